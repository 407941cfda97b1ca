package normalize

import (
	"bytes"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
)

// walker finds the edits that scrub one message, in order.
type walker struct {
	n            *Normalizer
	tokens       ljson.Tokens
	redact, keep selector.Places
	edits        []edit
}

// place is what the way to a value says about it.
type place struct {
	key      []byte // the nearest key above it
	depth    int
	caution  caution
	data     bool // it is a tool's or a user's own, where keys mean nothing to MCP
	redacted bool
	kept     bool
}

// enter returns the place of the member of an object at p.
func (p place) enter(key []byte, v JSON) place {
	p.key = key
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
		if v.Kind() < ljson.Array && (isCursorName(key) || !p.data && string(key) == "taskId") {
			p.caution = max(p.caution, opaque)
		}
	}
	return p
}

// value takes the value whose first token is v.
func (w *walker) value(v JSON, p place) {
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

func (w *walker) number(v JSON, p place) {
	if p.kept {
		return
	}
	switch known := w.n.vault.byValue[string(v)]; {
	case p.redacted:
		w.replace(v, w.n.vault.learn(string(p.key), string(v), named))
	case known != nil && p.data && p.caution == free && (len(v) >= 8 || keySuspicion(p.key) == certain || string(p.key) == known.key):
		w.replace(v, known)
	}
}

func (w *walker) array(p place) {
	var flag []byte // as in ["--password", "..."]
	for v := w.tokens.Next(); v.Exists(); v = w.tokens.Next() {
		inner := p
		if keySuspicion(flag) != innocent && !hasAt(v, 0, `"--`) {
			inner.key = flag
		}
		w.value(v, inner)
		if flag = nil; hasAt(v, 0, `"--`) && madeOf(v[1:len(v)-1], wordChar) {
			flag = v[len(`"--`) : len(v)-1]
		}
	}
}

func (w *walker) object(p place) {
	var label []byte // the name in {"name": "API_KEY", "value": "..."}
	for quoted := w.tokens.Next(); quoted.Exists(); quoted = w.tokens.Next() {
		key, v := decodeString(quoted), w.tokens.Next()
		if p.depth == 0 && v.Kind() < ljson.Array && oneOf(string(key), "jsonrpc", "id", "method") {
			continue
		}
		w.key(quoted, key, p)
		inner := p.enter(key, v)
		switch string(key) {
		case "content":
			start, _ := ljson.Offset(w.tokens.Text, v)
			form := v.Kind() == ljson.Object && !ljson.HasAny(w.tokens.Text[start:], "type") // and no content block
			inner.data = inner.data || form && inner.caution == free
		case "name", "key", "Name", "Key":
			label = leafText(v)
		case "value", "Value":
			if v.Kind() != ljson.String {
				break
			}
			if keySuspicion(label) != innocent {
				inner.key = label
			} else if keySuspicion(p.key) != innocent && looksGenerated(decodeString(v)) { // {"password": {"value": "..."}}
				inner.key = p.key
			}
		}
		w.value(v, inner)
	}
}

// key scrubs a key of the object at p. Only one that is no plain name is as free
// as a value.
func (w *walker) key(quoted JSON, text []byte, p place) {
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

func (w *walker) string(v JSON, p place) {
	text := decodeString(v)
	from, secret := w.judge(text, p)
	if !secret {
		w.scan(v, text, p)
		return
	}
	start := credentialIn(text)
	key := string(p.key)
	if start > 0 {
		w.n.learnCredential(key, string(text), from)
	}
	w.edit(v, []edit{redaction(start, len(text), w.n.vault.learn(key, string(text[start:]), from))})
}

// judge reports whether the place of a string makes it a secret.
func (w *walker) judge(text []byte, p place) (source, bool) {
	if p.kept || len(text) == 0 {
		return 0, false
	}
	value := text[credentialIn(text):]
	if p.redacted {
		_, marked := soleMark(value)
		return named, len(bytes.TrimSpace(value)) > 0 && !marked
	}
	suspicion := keySuspicion(p.key)
	if isPwd(p.key, value) {
		suspicion = possible
	} else if isAsset(p.key, value) && w.n.vault.byValue[string(value)] == nil {
		suspicion = innocent
	}
	if p.caution > described || suspicion == innocent && !w.n.vault.ownKeys[string(p.key)] || isStandIn(value) || hasMark(value) {
		return 0, false
	}
	if p.caution == described || suspicion != certain {
		return guessed, p.caution == free && w.n.vault.byValue[string(value)] != nil || suspicion != innocent && looksGenerated(value)
	}
	return guessed, true
}

// scan scrubs inside the string v, whose text is given.
func (w *walker) scan(v JSON, text []byte, p place) {
	s := scanner{n: w.n, caution: p.caution, kept: p.kept}
	w.edit(v, s.edits(text, 0))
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
