package normalize

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// Bindings are what a live request has in the place of a stored one's
// placeholders and volatile values. The zero Bindings is empty.
type Bindings struct {
	marks   map[string]JSON // by the mark's id
	renamed renaming        // from the text of a stored value
}

// Merge adds other's bindings to b, over any that b has for the same value.
func (b *Bindings) Merge(other Bindings) {
	for id, v := range other.marks {
		b.fill(id, v)
	}
	for stored, live := range other.renamed.to {
		b.rename(stored, live)
	}
}

func (b *Bindings) fill(id string, v JSON) { put(&b.marks, id, slices.Clone(v)) }

func (b *Bindings) fillAll(fillings []filling) {
	for _, f := range fillings {
		if !holdsAnything(f.value.Str()) {
			b.fill(f.id(), f.value)
		}
	}
}

func (b *Bindings) rename(stored, live string) {
	// A shorter value, such as 1, turns up in an answer by chance.
	const leastRenamed = 4
	if len(stored) >= leastRenamed {
		b.renamed.addWord(stored, live)
	}
}

// renameAll pairs the strings and numbers of a volatile value.
func (b *Bindings) renameAll(stored, live JSON) {
	ljson.Walk(stored, func(path ljson.Path, v JSON) bool {
		text := leafText(v)
		if other := ljson.At(live, path); len(text) > 0 && len(leafText(other)) > 0 {
			if m, ok := soleMark(text); ok {
				b.fill(m.id, other)
			} else {
				b.rename(string(text), string(leafText(other)))
			}
		}
		return true
	})
}

// Expand returns a stored message as a live client should get it: with this
// machine's value for each variable, and the client's own for each placeholder and
// volatile value that b binds. Any other mark stays.
func (n *Normalizer) Expand(message JSON, b Bindings) JSON {
	x := expansion{n: n, layers: []*Bindings{&b}}
	return x.message(message)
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
	restored = applyEdits(request, x.inJSON(request, request, false, nil))
	return restored, slices.Sorted(maps.Keys(x.unbound))
}

type expansion struct {
	n *Normalizer
	// layers are the bindings, of which the first that has a value wins.
	layers []*Bindings
	// places and pairs are set if a folder or port is to be replaced.
	places  *places.Set
	pairs   *places.Pairs
	given   map[string]string // secrets, by envName
	unbound map[string]bool   // if not nil, it collects the marks that stay
}

func (x *expansion) message(message JSON) JSON {
	renames, marks := x.places != nil, len(x.n.vars) > 0
	for _, b := range x.layers {
		renames, marks = renames || len(b.renamed.to) > 0, marks || len(b.marks) > 0
	}
	if !renames && (!marks || !mayHoldMark(message)) {
		return message
	}
	return applyEdits(message, x.inJSON(message, message, false, nil))
}

func (x *expansion) bound(id string) JSON {
	for _, b := range x.layers {
		if v := b.marks[id]; v.Exists() {
			return v
		}
	}
	return nil
}

// inJSON adds the edits to v, which is a slice of text. fixed is set for a key, and
// for a value that says what its object is: a plain word there is no echo.
func (x *expansion) inJSON(text []byte, v JSON, fixed bool, edits []edit) []edit {
	for key, member := range ljson.RawMembers(v) {
		kind := key.Is("type") || key.Is("role") || key.Is("method") || key.Is("mimeType") || key.Is("resultType")
		edits = x.inJSON(text, member, kind, x.inJSON(text, key, true, edits))
	}
	for _, element := range v.Elements() {
		edits = x.inJSON(text, element, false, edits)
	}
	if fixed && v.Kind() == ljson.String && madeOf(v[1:len(v)-1], letter|underscore|plusOrSlash) && v[1] != '/' {
		return edits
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
	if v.Kind() == ljson.Number {
		for _, b := range x.layers {
			if live := b.renamed.number(v); live.Exists() {
				return live
			}
		}
	}
	if v.Kind() != ljson.String {
		return nil
	}
	if m, ok := soleMark(text); ok && x.bound(m.id).Kind() == ljson.Number {
		return x.bound(m.id)
	}
	if edits := x.inText(text); len(edits) > 0 {
		return editString(v, edits)
	}
	return nil
}

// inText returns the edits to a text, in order.
func (x *expansion) inText(text []byte) []edit {
	if root := ljson.Embedded(text); root.Exists() {
		return x.inJSON(text, root, false, nil)
	}
	var renames []edit
	for _, b := range x.layers {
		if len(b.renamed.to) > 0 {
			renames = append(renames, b.renamed.edits(string(text))...)
		}
	}
	if x.places != nil && mayHoldPlace(text) {
		for _, s := range x.places.Find(string(text)) {
			if live, ok := x.pairs.Other(s.Value); ok && live != s.Value {
				renames = append(renames, edit{start: s.Start, end: s.End, text: s.Respell(live)})
			}
		}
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

// valueOf returns what takes the place of a mark in text.
func (x *expansion) valueOf(text []byte, m mark) (string, bool) {
	bound := x.bound(m.id)
	value, ok := string(leafText(bound)), bound.Exists()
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
