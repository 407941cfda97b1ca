package normalize

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/selector"
)

// Scrub returns a JSON-RPC message, or its body, with each secret replaced by
// <redacted:NAME> and each variable by <var:NAME>. Every other byte stays, and a
// message with nothing to replace is returned without a copy. places are the JSON
// Pointers of the values that held a secret.
//
// A secret that Scrub finds by its shape or its place is remembered, and from
// then on goes wherever it occurs. Scrubbing the result again changes nothing
// until Known grows.
func (n *Normalizer) Scrub(message JSON) (scrubbed JSON, places []string) {
	scrubbed = n.untilClean(message, func(text []byte) ([]edit, func()) {
		w := walker{n: n, text: text, redact: n.redact.InMessage(text), keep: n.keep.InMessage(text)}
		w.value(text, place{})
		return w.edits, func() { places = append(places, pointers(text, w.edits)...) }
	})
	if len(places) > 1 {
		seen := map[string]bool{}
		places = slices.DeleteFunc(places, func(p string) bool { repeat := seen[p]; seen[p] = true; return repeat })
	}
	return scrubbed, places
}

// ScrubText is Scrub for text that is no message: a log line, an error, a header.
func (n *Normalizer) ScrubText(text string) string {
	return string(n.untilClean([]byte(text), func(text []byte) ([]edit, func()) {
		s := scanner{n: n}
		return s.edits(text, 0), func() {}
	}))
}

// untilClean applies the edits that find gives until there are none, since one
// replacement can bare another secret. It calls accept for the edits that it uses.
func (n *Normalizer) untilClean(text []byte, find func([]byte) (edits []edit, accept func())) []byte {
	const maxRounds = 16
	n.vault.open()
	defer n.vault.Unlock()
	for round := range maxRounds {
		known := n.Known()
		edits, accept := find(text)
		if n.Known() > known && round < maxRounds/2 {
			continue // what it learned may also occur earlier in the text
		}
		if len(edits) == 0 {
			break
		}
		accept()
		for _, s := range secretsOf(edits) {
			n.vault.counts[s.key]++
		}
		text = applyEdits(text, edits)
	}
	return text
}

// walker finds the edits that scrub one message, in order.
type walker struct {
	n            *Normalizer
	text         JSON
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
	case "content":
		p.data = p.data || p.caution == free && v.Kind() == ljson.Object && !v.Get("type").Exists() // a filled form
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

func (w *walker) value(v JSON, p place) {
	p.kept, p.redacted = p.kept || w.keep.Has(v), p.redacted || w.redact.Has(v)
	switch v.Kind() {
	case ljson.Object:
		w.object(v, p)
	case ljson.Array:
		for _, element := range v.Elements() {
			w.value(element, p)
		}
	case ljson.String:
		w.string(v, p)
	case ljson.Number:
		known := w.n.vault.byValue[string(v)]
		switch {
		case p.kept:
		case p.redacted:
			w.replace(v, w.n.vault.learn(string(p.key), string(v), named))
		case known != nil && p.data && p.caution == free && (len(v) >= 8 || keySuspicion(p.key) == certain || string(p.key) == known.key):
			w.replace(v, known)
		}
	}
}

func (w *walker) object(object JSON, p place) {
	var label []byte // the name in {"name": "API_KEY", "value": "..."}
	for quoted, v := range ljson.RawMembers(object) {
		key := decodeString(quoted)
		if p.depth == 0 && oneOf(string(key), "jsonrpc", "id", "method") {
			continue
		}
		w.scan(quoted, key, place{caution: max(p.caution, described), kept: p.kept})
		inner := p.enter(key, v)
		switch string(key) {
		case "name", "key":
			label = leafText(v)
		case "value":
			if keySuspicion(label) != innocent && v.Kind() == ljson.String {
				inner.key = label
			}
		}
		w.value(v, inner)
	}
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
		m, marked := markAt(value, 0)
		return named, len(bytes.TrimSpace(value)) > 0 && !(marked && value[0] == '<' && m.end == len(value))
	}
	suspicion := keySuspicion(p.key)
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
	s := scanner{n: w.n, caution: p.caution}
	if p.kept {
		w.edit(v, settle(text, s.variables(text)))
	} else {
		w.edit(v, s.edits(text, 0))
	}
}

// edit adds edits to the text of the string v.
func (w *walker) edit(v JSON, edits []edit) {
	if len(edits) == 0 {
		return
	}
	offset, _ := ljson.Offset(w.text, v)
	for _, e := range backslashes.carry(v[1:len(v)-1], edits) {
		e.start, e.end = e.start+offset+1, e.end+offset+1
		w.edits = append(w.edits, e)
	}
}

// replace puts a placeholder in the place of a number.
func (w *walker) replace(v JSON, s *secret) {
	offset, _ := ljson.Offset(w.text, v)
	e := redaction(offset, offset+len(v), s)
	e.text = `"` + e.text + `"`
	w.edits = append(w.edits, e)
}

// pointers returns the place of each edit to message that takes out a secret.
func pointers(message JSON, edits []edit) []string {
	// The keys on the way are read from the result, since a key may be a secret.
	var starts []int
	shift := 0
	for _, e := range edits {
		if len(e.secrets) > 0 {
			starts = append(starts, e.start+shift)
		}
		shift += len(e.text) - (e.end - e.start)
	}
	var places []string
	result := JSON(applyEdits(message, edits))
	ljson.Walk(result, func(path ljson.Path, v JSON) bool {
		start, _ := ljson.Offset(result, v)
		reach := start + len(v)
		if v.Kind() >= ljson.Array {
			reach = start // only its key; what is inside has a place of its own
		}
		if len(starts) > 0 && starts[0] < reach {
			places = append(places, path.Pointer())
		}
		for len(starts) > 0 && starts[0] < reach {
			starts = starts[1:]
		}
		return len(starts) > 0 && starts[0] < start+len(v)
	})
	return places
}
