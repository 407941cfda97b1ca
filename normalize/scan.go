package normalize

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/detect"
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
	// opaque text is a cursor, a state or the bytes of a binary file. Only known secrets go.
	opaque
	// fixed text is a schema or a word of the protocol. Only distinct secrets go.
	fixed
)

// scanner finds the secrets and variables in one text. The vault must be locked.
type scanner struct {
	n       *Normalizer
	caution caution
	// kept text loses only its variables, which needs no vault.
	kept bool
	// setting and source are given for the value of a variable or flag, whose
	// secrets are named after it.
	setting string
	source  source
	// sent text is part of a call's arguments.
	sent bool
	// file is set where the base64 of an image, a sound or a resource stands.
	file bool
	// waiting text is a decoded copy of one in which a place was just found. Its
	// own places are read in the next round, so that no value is read twice.
	waiting bool
	// probing: the scan learns nothing, and gives an edit for any sign of a secret.
	probing bool
	// key is the one that the text stands under, and swap what becomes of its personal values.
	key  []byte
	swap swap
}

// edits returns the settled edits that scrub text, which lies under that many
// layers of encoding.
func (s *scanner) edits(text []byte, layers int) []edit {
	if len(text) < detect.AnchorSize {
		return settle(text, s.variables(text))
	}
	if s.caution == free && !s.kept && !s.waiting && !s.probing && layers < maxLayers && mayBeJSON(text) {
		if s.isClean(text, layers) {
			return nil
		} else if root := ljson.Embedded(text); root.Exists() {
			return s.inJSON(text, root, layers)
		}
	}
	edits, inner := s.variables(text), *s
	if !s.kept {
		var finds []detect.Find
		edits, finds = s.anchored(text, layers, edits)
		if s.probing && len(finds) > 0 {
			return []edit{{}}
		}
		inner.file = s.file && len(finds) > 0 && isFile(text)
		for _, f := range outsideFiles(text, finds, inner.file) {
			if inner.file { // it is a key and nothing else, and a client still needs base64
				e := s.found(text, f)
				e.text = base64.StdEncoding.EncodeToString([]byte(e.text))
				return []edit{e}
			}
			edits, inner.waiting = append(edits, s.found(text, f)), inner.waiting || !f.Shaped
		}
	}
	if inner.file = false; layers < maxLayers {
		edits = inner.encoded(text, layers, edits)
	}
	if len(edits) == 0 || s.swap != hide { // else in the next round, so that no password is taken for a part of an address
		edits = append(edits, s.personal(text)...)
	}
	if s.probing && len(edits) > 0 {
		return []edit{{}}
	}
	return settle(text, edits)
}

func mayBeJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return hasAt(text, 0, "{") && endsIn(text, "}") || hasAt(text, 0, "[") && endsIn(text, "]")
}

// isClean reports whether a text has nothing that a walk of it as JSON could change.
// One scan tells that of most, several times as fast as the walk would.
func (s *scanner) isClean(text []byte, layers int) bool {
	v, probe := &s.n.vault, *s
	probe.probing = true
	digests := len(v.changed) > 0 && slices.ContainsFunc([]string{`"digest`, `"sha256`, `"hash`, `"checksum`}, func(key string) bool { return bytes.Contains(text, []byte(key)) })
	return len(s.n.redact)+len(v.ownKeys) == 0 && !v.people.hidden && !digests && len(probe.edits(text, layers)) == 0
}

// inJSON returns the edits for a text that is JSON, as the text blocks of tools
// often are. It is scrubbed as structuredContent is.
func (s *scanner) inJSON(text []byte, root JSON, layers int) []edit {
	w := walker{n: s.n, setting: s.setting, source: s.source, layers: layers + 1, tokens: ljson.Tokens{Text: root}, redact: s.n.redact.InText(root), keep: s.n.keep.InText(root)}
	edits := w.walk(location{depth: 2, data: true, sent: s.sent})
	offset, _ := ljson.Offset(text, root)
	for i := range edits {
		edits[i].start, edits[i].end = edits[i].start+offset, edits[i].end+offset
	}
	if s.n.vault.quoted && len(w.keep) == 0 {
		only := scanner{n: s.n, caution: fixed}
		spanning, _ := only.anchored(text, maxLayers, nil)
		for _, e := range spanning {
			if bytes.IndexByte(text[e.start:e.end], '"') >= 0 {
				edits = append(edits, e)
			}
		}
		return settle(text, edits)
	}
	return edits
}

// learn returns the secret with that value.
func (s *scanner) learn(key string, value []byte, from source) *secret {
	return s.n.vault.learn(cmp.Or(s.setting, key), string(value), max(from, s.source))
}

// found learns a secret of text, and returns the edit that takes it out.
func (s *scanner) found(text []byte, f detect.Find) edit {
	from := placed
	if f.Shaped || f.Sent || s.sent && f.User != nil {
		from = guessed
	}
	if v := &s.n.vault; bytes.Equal(f.User, f.Value) && len(v.ordinary) < maxSecrets {
		v.ordinary[string(f.Value)] = true
	}
	return quoteIfNumber(text, redaction(f.Start, f.End, s.learn(f.Name, f.Value, from)))
}

func (s *scanner) variables(text []byte) (edits []edit) {
	for _, v := range s.n.vars {
		if s.swap != hide || s.caution == opaque || s.caution != free && madeOf([]byte(v.value), wordChar|dot) {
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

// anchored is the one pass over a text. It adds the edits for the values that are
// known, and returns those that their shape or their place gives away.
func (s *scanner) anchored(text []byte, layers int, edits []edit) ([]edit, []detect.Find) {
	v := &s.n.vault
	first := v.filter.next(text, 0)
	if first < 0 && len(v.ownKeys) == 0 {
		return edits, nil
	}
	reader := detect.Reader{Text: text, Memory: v, ShapesOnly: s.caution == described || s.waiting, Setting: s.source == declared}
	// How far long needles, and blobs of each alignment, have reached.
	long, decoded := 0, [4]int{}
	for i := first; i >= 0; i = v.filter.next(text, i+1) {
		for _, size := range v.lengths[detect.AnchorOf(text[i:])] {
			if i+size > len(text) || size > longValue && i < long {
				continue
			}
			if n, ok := v.needles[string(text[i:i+size])]; ok {
				if edits = s.needle(text, span{i, i + size}, n, layers, &decoded, edits); size > longValue {
					long = i + size
				}
			}
		}
		if s.caution <= described {
			reader.At(i)
		}
		if s.probing && (reader.Warned || len(reader.Finds) > 0) {
			return nil, []detect.Find{{}}
		}
	}
	if s.caution == free && len(v.ownKeys) > 0 {
		for key := range v.ownKeys {
			for start := range occurrences(text, key) {
				if standsAlone(text, start, start+len(key)) {
					reader.Named(start, start+len(key))
				}
			}
		}
	}
	return edits, reader.Finds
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

// isIntroduced reports whether the word text[start:end] is given as the value of
// key or of another credential, as in `password is "test"` and `--password test`,
// and not as in "the password test passed".
func isIntroduced(text []byte, start, end int, key string) bool {
	word := labelBefore(text, start)
	if !standsAlone(text, start, end) || isAt(text, end, hyphen|plusOrSlash) || hasAt(text, end, ":/") ||
		string(word) != key && detect.GradeOfSetting(string(word)) != detect.Certain {
		return false
	}
	labelStart, _ := ljson.Offset(text, word)
	gap := string(text[labelStart+len(word) : start])
	if hasAt(text, labelStart-2, "--") || strings.ContainsAny(gap, "=:") && !strings.ContainsAny(gap, ",\n") {
		return true
	}
	next := forward(text, end, blank)
	following := string(text[next:forward(text, next, letter)])
	return !strings.ContainsAny(gap, ",\n") && oneOf(following, "", "for", "is", "was", "at", "on", "to", "and")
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
	margin := surroundings
	if !s.kept {
		margin += s.n.vault.tallest
	}
	for _, e := range [...]escaping{backslashes, percents} {
		for from := 0; ; {
			part, ok := e.nextPart(text, from, margin)
			if from = part.end; !ok {
				break
			}
			edits = s.inPart(e, text, part, layers, edits)
		}
	}
	if !s.kept && s.n.vault.spaced && bytes.IndexByte(text, '+') >= 0 && bytes.IndexByte(text, '%') >= 0 { // a form's encoding
		spaced := bytes.ReplaceAll(text, []byte("+"), []byte(" "))
		only := scanner{n: s.n, caution: max(s.caution, opaque)}
		decoded := percents.decode(spaced)
		known, _ := only.anchored(decoded, maxLayers, nil)
		edits = append(edits, percents.carry(spaced, settle(decoded, known))...)
	}
	for b := range blobs(text, leastBlob) {
		if b.holdsText(text) || b.wrapped(text) {
			edits = s.inBlob(text, b, layers, edits)
		}
	}
	return edits
}

// surroundings is how much text on each side of an escape's line is decoded with
// it, to show what kind of text that is.
const surroundings = 200

// inPart adds the edits that a part of text needs once its escapes are undone.
func (s *scanner) inPart(e escaping, text []byte, part span, layers int, edits []edit) []edit {
	spelled := text[part.start:part.end]
	for _, d := range e.carry(spelled, s.edits(e.decode(spelled), layers+1)) {
		// A line with no escape was read before, and with all its surroundings.
		if s.probing || len(spelled) == len(text) || e.isOnLines(spelled, span{d.start, d.end}) {
			d.start, d.end = d.start+part.start, d.end+part.start
			edits = append(edits, d)
		}
	}
	return edits
}

// inBlob adds the edit that scrubs the bytes which b stands for.
func (s *scanner) inBlob(text []byte, b blob, layers int, edits []edit) []edit {
	inner := *s
	data, b := b.decode(text)
	if inner.file = false; detect.IsCursorName(labelBefore(text, b.start)) || isBinary(data) {
		inner.caution = max(s.caution, opaque)
	}
	found := inner.edits(data, layers+1)
	if len(found) == 0 {
		return edits
	}
	e := b.replace(text, applyEdits(data, found))
	e.secrets = secretsOf(found)
	return append(edits, e)
}
