package normalize

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/normalize/internal/detect"
)

// walker finds the edits that scrub one message, or the JSON in a text.
type walker struct {
	n            *Normalizer
	setting      string // setting and source are as a scanner's
	source       source
	layers       int
	swap         swap
	tokens       ljson.Tokens
	redact, keep selector.Places
	edits        []edit
}

// location is what the way to a value says about it.
type location struct {
	key      []byte // the nearest key above it
	depth    int
	caution  caution
	data     bool // it is a tool's or a user's own, where keys mean nothing to MCP
	redacted bool
	kept     bool
	sent     bool // it is an argument of a call, or a user's reply to a form
	// grade is set where a neighbour says more of it than its key does.
	grade detect.Grade
}

// enter returns the location of the member of an object at p.
func (p location) enter(key []byte, v JSON) location {
	p.sent = p.sent || p.depth == 1 && (string(key) == "arguments" || string(key) == "inputResponses")
	p.key, p.grade = key, detect.Innocent
	p.depth++
	switch string(key) {
	case "inputSchema", "outputSchema", "requestedSchema":
		p.caution = fixed
	case "arguments", "structuredContent", "data", "input":
		p.data = p.data || p.caution == free
	case "tools", "prompts", "resourceTemplates", "capabilities", "serverInfo", "clientInfo", "instructions", "name":
		if !p.data && p.depth == 2 {
			p.caution = max(p.caution, described)
		}
	case "type", "role", "mimeType", "protocolVersion", "action", "level", "resultType", "status", "stopReason", "mode":
		if !p.data && v.Kind() == ljson.String && madeOf(v[1:len(v)-1], base64Char|dot) {
			p.caution = fixed
		}
	default:
		if v.Kind() < ljson.Array && (detect.IsCursorName(key) || !p.data && string(key) == "taskId") {
			p.caution = max(p.caution, opaque)
		}
	}
	return p
}

// walk returns the edits to the whole text, in order.
func (w *walker) walk(p location) []edit {
	w.value(w.tokens.Next(), p)
	slices.SortFunc(w.edits, func(a, b edit) int { return a.start - b.start })
	return w.edits
}

// value takes the value whose first token is v.
func (w *walker) value(v JSON, p location) {
	p.kept, p.redacted = p.kept || w.keep.Has(v), p.redacted || w.redact.Has(v)
	switch v.Kind() {
	case ljson.Object:
		w.object(p)
	case ljson.Array:
		w.array(p)
	case ljson.String:
		w.string(v, p)
	case ljson.Number:
		w.number(v, p)
	}
}

func (w *walker) number(v JSON, p location) {
	if p.kept {
		w.personalNumber(v, p)
		return
	}
	switch known := w.n.vault.sought(v); {
	case p.redacted:
		w.replace(v, w.n.vault.learn(string(p.key), string(v), named))
	case known != nil && p.data && p.caution == free && (len(v) >= 8 || detect.GradeOf(p.key) == detect.Certain || string(p.key) == known.key):
		w.replace(v, known)
	case w.n.vault.people.hidden:
		w.personalNumber(v, p)
	}
}

// personalNumber swaps a phone number or a card number that is a number of JSON.
func (w *walker) personalNumber(v JSON, p location) {
	s := scanner{n: w.n, caution: p.caution, kept: p.kept, key: p.key, swap: w.swap}
	for _, e := range s.personal(v) {
		offset, _ := ljson.Offset(w.tokens.Text, v)
		e.start, e.end = e.start+offset, e.end+offset
		w.edits = append(w.edits, e)
	}
}

func (w *walker) array(p location) {
	var previous JSON
	for i, v := 0, w.tokens.Next(); v.Exists(); i, v = i+1, w.tokens.Next() {
		if v.Kind() == ljson.String && previous.Kind() == ljson.String {
			w.value(v, p.following(previous, v, i))
		} else {
			w.value(v, p)
		}
		previous = v
	}
}

func (w *walker) object(p location) {
	var o neighbours
	var buffer [2]member
	held := buffer[:0]
	for quoted := w.tokens.Next(); quoted.Exists(); quoted = w.tokens.Next() {
		key, v := decodeString(quoted), w.tokens.Next()
		if p.depth == 0 && v.Kind() < ljson.Array && oneOf(string(key), "jsonrpc", "id", "method") {
			continue
		}
		w.key(quoted, key, p)
		if v.Kind() < ljson.Array && o.note(key, v) {
			held = append(held, member{key, v})
			continue
		}
		inner := p.enter(key, v)
		if string(key) == "content" && v.Kind() == ljson.Object && inner.caution == free {
			start, _ := ljson.Offset(w.tokens.Text, v)
			form := !ljson.HasAny(w.tokens.Text[start:], "type") // and no content block
			inner.data, inner.sent = inner.data || form, inner.sent || form && !p.data
		}
		if v.Kind() == ljson.String && detect.IsCookieName(p.key) && !isCookieField(key) && detect.IsSecretCookie(key, decodeString(v)) {
			inner.grade = detect.Certain // {"cookies": {"sid": "..."}}
		}
		w.value(v, inner)
	}
	for _, m := range held {
		if !w.followFile(m, o.digest, p) {
			w.value(m.v, o.locationOf(m, p))
		}
	}
}

// key scrubs a key of the object at p. Only one that is no plain name is as free
// as a value.
func (w *walker) key(quoted JSON, text []byte, p location) {
	const shortName = 16 // no shape, and no distinct secret of letters alone, is shorter
	name := madeOf(text, letter|underscore)
	if name && len(text) < shortName {
		return
	}
	if name || !p.data {
		p.caution = max(p.caution, described)
	}
	w.scan(quoted, text, p)
}

func (w *walker) string(v JSON, p location) {
	text := decodeString(v)
	if p.kept || p.caution > described && !p.redacted {
		w.scan(v, text, p)
		return
	}
	s := scanner{n: w.n, setting: w.setting, source: w.source}
	if cookies, ok := detect.Cookies(p.key, text); ok && p.caution == free && !p.redacted {
		var edits []edit
		for _, f := range cookies {
			edits = append(edits, redaction(f.Start, f.End, s.learn(f.Name, f.Value, p.evidence())))
		}
		if len(edits) > 0 {
			w.edit(v, edits)
			return
		}
	} else if start := detect.AfterScheme(text); w.isSecret(text[start:], p) {
		if start > 0 {
			w.n.learnCredential(cmp.Or(w.setting, string(p.key)), string(text), max(p.evidence(), w.source))
		}
		w.edit(v, []edit{redaction(start, len(text), s.learn(string(p.key), text[start:], p.evidence()))})
		return
	}
	w.scan(v, text, p)
}

// holdsFile reports whether p is where the base64 of an image, a sound or a resource
// stands.
func (p location) holdsFile() bool {
	return string(p.key) == "blob" || string(p.key) == "data" && p.depth > 2
}

// evidence is how surely a value is known that is found at p.
func (p location) evidence() source {
	switch {
	case p.redacted:
		return named
	case p.sent:
		return guessed
	}
	return placed
}

// isSecret reports whether the place of a string makes it a secret.
func (w *walker) isSecret(value []byte, p location) bool {
	if p.redacted {
		_, marked := soleMark(value)
		return len(bytes.TrimSpace(value)) > 0 && !marked
	}
	grade := p.grade
	if grade == detect.Innocent {
		grade = detect.GradeOf(p.key)
	}
	if own := w.n.vault.ownKeys; len(own) > 0 && own[string(p.key)] && w.n.vault.sought(value) != nil {
		return p.caution == free
	}
	switch {
	case grade == detect.Innocent || hasMark(value):
		return false
	case p.caution == described:
		return detect.IsSecret(min(grade, detect.Possible), p.key, value)
	case grade > detect.Faint && w.n.vault.Knows(value):
		return true
	case p.sent:
		return detect.IsSentSecret(grade, p.key, value)
	}
	return detect.IsSecret(grade, p.key, value)
}

// scan scrubs inside the string v, whose text is given.
func (w *walker) scan(v JSON, text []byte, p location) {
	s := scanner{n: w.n, caution: p.caution, kept: p.kept, setting: w.setting, source: w.source, sent: p.sent, key: p.key, swap: w.swap, file: p.holdsFile()}
	edits := s.edits(text, w.layers)
	if len(edits) > 0 && !p.kept {
		w.n.vault.noteFile(p.key, text, edits)
	}
	w.edit(v, edits)
}

// edit adds edits to the text of the string v.
func (w *walker) edit(v JSON, edits []edit) {
	if len(edits) == 0 {
		return
	}
	offset, _ := ljson.Offset(w.tokens.Text, v)
	for _, e := range backslashes.carry(v[1:len(v)-1], edits) {
		e.start, e.end = e.start+offset+1, e.end+offset+1
		w.edits = append(w.edits, e)
	}
}

// replace puts a placeholder in the place of a number.
func (w *walker) replace(v JSON, s *secret) {
	offset, _ := ljson.Offset(w.tokens.Text, v)
	e := redaction(offset, offset+len(v), s)
	e.text = `"` + e.text + `"`
	w.edits = append(w.edits, e)
}
