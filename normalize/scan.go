package normalize

import (
	"bytes"
	"cmp"
)

// maxLayers is how many encodings, one inside another, a scan looks through.
const maxLayers = 5

// caution is how sure a scan must be before it changes a text.
type caution int

const (
	// free text is the data of a call: whatever looks like a secret goes.
	free caution = iota
	// described text says what a server offers, and is full of examples. Only
	// well-known shapes and distinct secrets go.
	described
	// opaque text is a cursor or a state. Only known secrets go.
	opaque
	// fixed text is a schema or a word of the protocol. Only distinct secrets go.
	fixed
)

// scanner finds the secrets and variables in one text. The vault must be open.
type scanner struct {
	n       *Normalizer
	caution caution
	// kept text loses only its variables, which needs no vault.
	kept bool
	// setting and source are given for the value of a variable or flag, whose
	// secrets are named after it.
	setting string
	source  source
}

// edits returns the settled edits that scrub text, which lies under that many
// layers of encoding.
func (s *scanner) edits(text []byte, layers int) []edit {
	edits := s.variables(text)
	if len(text) < anchorSize {
		return settle(text, edits)
	}
	var kept []span
	if !s.kept {
		if s.caution == free && len(s.n.redact)+len(s.n.keep) > 0 {
			var redactions []edit
			redactions, kept = s.n.selected(text)
			edits = append(edits, redactions...)
		}
		edits = s.anchored(text, layers, s.labelled(text, edits))
	}
	if layers < maxLayers {
		edits = s.encoded(text, layers, edits)
	}
	return settle(text, outside(kept, edits))
}

// found learns the secret at text[start:end], and returns the edit that takes it
// out.
func (s *scanner) found(key string, value []byte, start, end int) edit {
	return redaction(start, end, s.n.vault.learn(cmp.Or(s.setting, key), string(value), s.source))
}

func (s *scanner) variables(text []byte) (edits []edit) {
	for _, v := range s.n.vars {
		if s.caution == opaque || s.caution != free && madeOf([]byte(v.value), wordChar|dot) {
			continue
		}
		for start := range occurrences(text, v.value) {
			// A secret that followed may have continued the word.
			if end := start + len(v.value); standsAlone(text, start, end) && !(isAt(text, end-1, alnum) && hasAt(text, end, "<"+secretPrefix)) {
				edits = append(edits, edit{start: start, end: end, text: "<" + varPrefix + v.name + ">"})
			}
		}
	}
	return edits
}

// longValue is the size past which a scan does not look for more inside a value.
// Text that repeats itself would otherwise take quadratic time.
const longValue = 256

// anchored is the one pass that finds every known value and every shape.
func (s *scanner) anchored(text []byte, layers int, edits []edit) []edit {
	v := &s.n.vault
	// How far shapes, long needles, and blobs of each alignment have reached.
	shaped, long, decoded := 0, 0, [4]int{}
	for i := v.filter.next(text, 0); i >= 0; i = v.filter.next(text, i+1) {
		for _, size := range v.lengths[anchorOf(text[i:])] {
			if i+size > len(text) || size > longValue && i < long {
				continue
			}
			if n, ok := v.needles[string(text[i:i+size])]; ok {
				if edits = s.needle(text, span{i, i + size}, n, layers, &decoded, edits); size > longValue {
					long = i + size
				}
			}
		}
		if s.caution <= described && i >= shaped {
			if e, ok := s.shaped(text, i); ok {
				edits, shaped = append(edits, e), e.end
			}
		}
	}
	return edits
}

// needle adds the edit for one spelling of a known secret.
func (s *scanner) needle(text []byte, at span, n needle, layers int, decoded *[4]int, edits []edit) []edit {
	if group := at.start - n.lead; n.lead >= 0 {
		if at.start < decoded[group&3] {
			return edits
		}
		// Without a blob around it, it was cut off, and is no valid base64 to keep so.
		if b, ok := blobAround(text, group, at.end); ok && layers < maxLayers {
			decoded[group&3] = b.end
			return s.inBlob(text, b, layers, edits)
		}
	}
	return s.known(text, at.start, at.end, n.secret, edits)
}

func (s *scanner) shaped(text []byte, start int) (edit, bool) {
	for _, shape := range shapesByAnchor()[anchorOf(text[start:])] {
		if end := shape.match(text, start); end > 0 && !isCursorName(labelBefore(text, start)) {
			return s.found(shape.name, text[start:end], start, end), true
		}
	}
	return edit{}, false
}

// known adds the edit for a known secret's text, if it is the secret there.
func (s *scanner) known(text []byte, start, end int, secret *secret, edits []edit) []edit {
	const leastInWord = 8 // a shorter value inside a longer word is chance
	whole := start == 0 && end == len(text)
	switch {
	case s.caution == opaque && (secret.plain || whole && secret.source == guessed),
		(s.caution == described || s.caution == fixed) && !secret.distinct:
		return edits
	case (end-start < leastInWord || secret.source == guessed && madeOf(text[start:end], letter)) && !standsAlone(text, start, end):
		return edits
	case secret.plain:
		if !isIntroduced(text, start, end, secret.key) {
			return edits
		}
	}
	return append(edits, quoteIfNumber(text, redaction(start, end, secret)))
}

// quoteIfNumber keeps JSON in a text valid where an edit replaces a number of it.
func quoteIfNumber(text []byte, e edit) edit {
	if hasAt(text, backward(text, e.start, blank)-2, `":`) && madeOf(text[e.start:e.end], digit|dot|hyphen) {
		e.text = `"` + e.text + `"`
	}
	return e
}

// encoded looks through one layer of each encoding.
func (s *scanner) encoded(text []byte, layers int, edits []edit) []edit {
	for _, e := range [...]escaping{backslashes, percents} {
		if decoded := e.decode(text); len(decoded) < len(text) {
			edits = append(edits, e.carry(text, s.edits(decoded, layers+1))...)
		}
	}
	if !s.kept && s.n.vault.spaced && bytes.IndexByte(text, '+') >= 0 && bytes.IndexByte(text, '%') >= 0 { // a form's encoding
		spaced := bytes.ReplaceAll(text, []byte("+"), []byte(" "))
		only := scanner{n: s.n, caution: max(s.caution, opaque)}
		decoded := percents.decode(spaced)
		edits = append(edits, percents.carry(spaced, settle(decoded, only.anchored(decoded, maxLayers, nil)))...)
	}
	for b := range blobs(text, leastBlob) {
		if b.holdsText(text) || b.wrapped(text) {
			edits = s.inBlob(text, b, layers, edits)
		}
	}
	return edits
}

// inBlob adds the edit that scrubs the bytes which b stands for.
func (s *scanner) inBlob(text []byte, b blob, layers int, edits []edit) []edit {
	inner := *s
	if isCursorName(labelBefore(text, b.start)) {
		inner.caution = max(s.caution, opaque)
	}
	data, b := b.decode(text)
	found := inner.edits(data, layers+1)
	if len(found) == 0 {
		return edits
	}
	e := b.replace(text, applyEdits(data, found))
	e.secrets = secretsOf(found)
	return append(edits, e)
}
