package normalize

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Scrub returns a JSON-RPC message, or its body, with each secret replaced by
// <redacted:NAME> and each variable by <var:NAME>. Every other byte stays, and a
// message with nothing to replace is returned without a copy. places are the JSON
// Pointers of the values that held a secret.
//
// A secret that Scrub finds by its shape is remembered, and from then on goes
// wherever it occurs. So is one that it finds by its place, if that looks generated
// or a client sent it as a credential. Scrubbing the result again changes nothing
// until Known grows.
func (n *Normalizer) Scrub(message JSON) (scrubbed JSON, places []string) {
	scrubbed = n.untilClean(message, func(text []byte) []edit {
		w := walker{n: n, tokens: ljson.Tokens{Text: text}, redact: n.redact.InMessage(text), keep: n.keep.InMessage(text)}
		return w.walk(location{})
	}, func(text []byte, edits []edit) { places = append(places, pointers(text, edits)...) })
	if len(places) > 1 {
		seen := map[string]bool{}
		places = slices.DeleteFunc(places, func(p string) bool { repeat := seen[p]; seen[p] = true; return repeat })
	}
	return scrubbed, places
}

// ScrubText is Scrub for text that is no message: a log line, an error, a header.
// No secret that is learned later takes the name of a placeholder in text.
func (n *Normalizer) ScrubText(text string) string {
	n.vault.reserve(text)
	return string(n.untilClean([]byte(text), func(text []byte) []edit {
		s := scanner{n: n}
		return s.edits(text, 0)
	}, func([]byte, []edit) {}))
}

// untilClean applies the edits that find gives until there are none, since one
// replacement can bare another secret. It calls accept for the edits that it uses.
func (n *Normalizer) untilClean(text []byte, find func([]byte) []edit, accept func([]byte, []edit)) []byte {
	const maxRounds = 16
	n.vault.lock()
	defer n.vault.Unlock()
	for round := range maxRounds {
		known := n.Known()
		edits := find(text)
		if n.Known() > known && round < maxRounds/2 {
			continue // what it learned may also occur earlier in the text
		}
		if len(edits) == 0 {
			break
		}
		accept(text, edits)
		for _, s := range secretsOf(edits) {
			n.vault.counts[s.key]++
		}
		text = applyEdits(text, edits)
	}
	return text
}

// pointers returns the location of each edit to message that takes out a secret.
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
