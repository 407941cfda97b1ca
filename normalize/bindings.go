package normalize

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Bindings are what a live request has in the place of a stored one's
// placeholders and volatile values. The zero Bindings is empty.
type Bindings struct {
	marks   map[string]JSON // by the mark's id
	renamed map[string]JSON // by the text of the stored value
}

// Merge adds other's bindings to b, over any that b has for the same value. A
// connection can keep its client's values that way, for later answers.
func (b *Bindings) Merge(other Bindings) {
	for id, v := range other.marks {
		b.fillValue(id, v)
	}
	for stored, v := range other.renamed {
		b.renameTo(stored, v)
	}
}

func (b *Bindings) fill(id, text string) { b.fillValue(id, ljson.NewString(text)) }

func (b *Bindings) fillValue(id string, v JSON) {
	if b.marks == nil {
		b.marks = map[string]JSON{}
	}
	b.marks[id] = slices.Clone(v)
}

func (b *Bindings) rename(stored, live string) { b.renameTo(stored, ljson.NewString(live)) }

func (b *Bindings) renameTo(stored string, live JSON) {
	// A shorter value, such as 1, turns up in an answer by chance.
	const leastRenamed = 4
	if len(stored) < leastRenamed {
		return
	}
	if b.renamed == nil {
		b.renamed = map[string]JSON{}
	}
	b.renamed[stored] = slices.Clone(live)
}

// renameAll pairs the strings and numbers of a volatile value.
func (b *Bindings) renameAll(stored, live JSON) {
	ljson.Walk(stored, func(path ljson.Path, v JSON) bool {
		text := leafText(v)
		if other := ljson.At(live, path); len(text) > 0 && len(leafText(other)) > 0 {
			if m, ok := soleMark(text); ok {
				b.fillValue(m.id, other)
			} else {
				b.renameTo(string(text), other)
			}
		}
		return true
	})
}

// Expand returns a stored message as a live client should get it: with this
// machine's value for each variable, and the client's own for each placeholder and
// volatile value that b binds. Any other mark stays.
func (n *Normalizer) Expand(message JSON, b Bindings) JSON {
	if len(b.renamed) == 0 && (len(b.marks)+len(n.vars) == 0 || !mayHoldMark(message)) {
		return message
	}
	x := expansion{n: n, Bindings: b}
	return applyEdits(message, x.inJSON(message, message, nil))
}

// Restore returns a stored request as a real server should get it: with the value
// of each variable, and of each secret that Rules.SecretEnv names, whatever the
// case and punctuation: API_KEY_2 fills <redacted:api-key.2>. No other secret is
// filled in, since a cassette must not choose what leaves this machine. missing are
// the marks that are left, such as "<redacted:password>"; a request with any is not
// fit to send.
func (n *Normalizer) Restore(request JSON) (restored JSON, missing []string) {
	if !mayHoldMark(request) {
		return request, nil
	}
	x := expansion{n: n, unbound: map[string]bool{}}
	n.vault.Lock()
	x.given = maps.Clone(n.vault.given)
	n.vault.Unlock()
	restored = applyEdits(request, x.inJSON(request, request, nil))
	return restored, slices.Sorted(maps.Keys(x.unbound))
}

type expansion struct {
	n *Normalizer
	Bindings
	given   map[string]string // secrets, by envName
	unbound map[string]bool   // if not nil, it collects the marks that stay
}

// inJSON adds the edits to v, which is a slice of text.
func (x *expansion) inJSON(text []byte, v JSON, edits []edit) []edit {
	for key, member := range ljson.RawMembers(v) {
		edits = x.inJSON(text, member, x.inJSON(text, key, edits))
	}
	for _, element := range v.Elements() {
		edits = x.inJSON(text, element, edits)
	}
	if changed := x.leaf(v); changed.Exists() {
		start, _ := ljson.Offset(text, v)
		edits = append(edits, edit{start: start, end: start + len(v), text: string(changed)})
	}
	return edits
}

// leaf returns what a string or number becomes, or nothing if it stays.
func (x *expansion) leaf(v JSON) JSON {
	text := leafText(v)
	if live := x.renamed[string(text)]; live.Kind() == v.Kind() {
		return live
	}
	if v.Kind() != ljson.String {
		return nil
	}
	if m, ok := soleMark(text); ok && x.marks[m.id].Kind() == ljson.Number {
		return x.marks[m.id]
	}
	if edits := x.inText(text); len(edits) > 0 {
		return editString(v, edits)
	}
	return nil
}

// inText returns the edits to a text, in order.
func (x *expansion) inText(text []byte) []edit {
	if root := ljson.Embedded(text); root.Exists() {
		return x.inJSON(text, root, nil)
	}
	var renames []edit
	for _, word := range x.storedIn(text) {
		renames = append(renames, edit{start: word.start, end: word.end, text: string(leafText(x.renamed[string(text[word.start:word.end])]))})
	}
	for b, data := range markedBlobs(text) {
		if inner := x.inText(data); len(inner) > 0 {
			renames = append(renames, b.replace(text, applyEdits(data, inner)))
		}
	}
	edits := settle(text, renames)
	for m := range marks(text) {
		if value, ok := x.valueOf(text, m); ok {
			edits = append(edits, edit{start: m.start, end: m.end, text: value})
		} else if x.unbound != nil {
			x.unbound["<"+m.id+">"] = true
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	return edits
}

// storedIn finds the renamed values in text.
func (x *expansion) storedIn(text []byte) (found []span) {
	for stored := range x.renamed {
		for start := range occurrences(text, stored) {
			if standsAlone(text, start, start+len(stored)) {
				found = append(found, span{start, start + len(stored)})
			}
		}
	}
	return found
}

// valueOf returns what takes the place of a mark in text.
func (x *expansion) valueOf(text []byte, m mark) (string, bool) {
	bound, ok := x.marks[m.id]
	value := string(leafText(bound))
	if name, isVar := strings.CutPrefix(m.id, varPrefix); !isVar && x.given != nil {
		value, ok = x.given[envName(strings.TrimPrefix(m.id, secretPrefix))]
	} else if isVar {
		if i := slices.IndexFunc(x.n.vars, func(v variable) bool { return v.name == name }); i >= 0 {
			value, ok = x.n.vars[i].value, true
		}
		if m.encoding == "" && hasAt(text, m.start-len("file://"), "file://") && !strings.Contains(string(text[m.end:]), " ") {
			m.encoding = "path"
		}
	}
	switch m.encoding {
	case "path":
		value = (&url.URL{Path: value}).EscapedPath()
	case "query":
		value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	}
	return value, ok && (bound.Kind() == ljson.Missing || bound.Kind() == ljson.String || bound.Kind() == ljson.Number)
}
