package normalize

import (
	"bytes"
	"iter"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
)

// Recordings describes the two runs that an Aligner compares. Each field makes
// it more exact, and may be left out.
type Recordings struct {
	// From and Till are when the fresh run was made. Only times close to that are
	// volatile; without them, every time is.
	From, Till time.Time
	// Stored and Fresh yield all messages of each run. An id that occurs in both
	// is stable, and never renamed.
	Stored, Fresh iter.Seq[JSON]
}

// Aligner gives the volatile values of a fresh run the values that a stored run
// has in their places. Ids are renamed one to one, wherever they recur; times are
// taken by position. Give it the messages in their order. It is not safe for
// concurrent use.
type Aligner struct {
	n          *Normalizer
	recordings Recordings

	ids, freshIDs renaming // fresh to stored, and back
	// Values that are taken by position are renamed only where a client sends
	// them back.
	echoes, freshEchoes renaming

	chosen, inStored, inFresh vocabulary
	bound                     int             // counts the ids
	sameSerials               map[string]bool // by a placeholder's name: both runs have as many
}

// NewAligner returns an Aligner that has seen no message yet.
func (n *Normalizer) NewAligner(r Recordings) *Aligner {
	return &Aligner{n: n, recordings: r, chosen: vocabulary{}}
}

// Align returns fresh, a message from the server, with stored's volatile values.
// The result is Equal to stored if they differ in nothing else.
func (a *Aligner) Align(stored, fresh JSON) JSON { return a.align(stored, fresh, false) }

// AlignRequest is Align for a message from the client, in which only what the
// server issued earlier, what the rules name, and the trace and call ids in _meta
// are volatile.
func (a *Aligner) AlignRequest(stored, fresh JSON) JSON {
	return a.align(stored, fresh, true)
}

// Rename returns a fresh message with the stored values of the ids seen so far.
func (a *Aligner) Rename(fresh JSON) JSON { return a.ids.value(fresh) }

// RenameRequest is Rename for a message from the client, which may also send
// back a time. The result is what the stored run's client would have sent.
func (a *Aligner) RenameRequest(fresh JSON) JSON {
	return a.echoes.value(a.ids.value(fresh))
}

// Carry is the reverse of RenameRequest: it returns a stored request as the
// fresh run's client would send it.
func (a *Aligner) Carry(stored JSON) JSON {
	return a.freshEchoes.value(a.freshIDs.value(stored))
}

// Chosen notes a fresh message from the client that has no stored counterpart,
// so that the ids which the client made up in it are never renamed.
func (a *Aligner) Chosen(fresh JSON) { a.chosen.add(fresh) }

func (a *Aligner) align(stored, fresh JSON, client bool) JSON {
	if a.n.exact || !fresh.Exists() || bytes.Equal(stored, fresh) || bytes.Equal(stored.Compact(), fresh) {
		return fresh
	}
	if client {
		fresh = withBookkeepingOf(stored, fresh)
	}
	w := alignment{Aligner: a, client: client, named: a.n.volatile.InMessage(fresh)}
	bound := a.bound
	aligned := w.value(stored, fresh, "")
	if a.bound != bound && !ljson.Equal(aligned, stored) {
		aligned = w.value(stored, fresh, "") // an id may stand in text before its key
	}
	return aligned
}

// bind makes two ids one, if neither is spoken for.
func (a *Aligner) bind(stored, fresh string) bool {
	if to, known := a.ids.to[fresh]; known {
		return to == stored
	}
	a.readRecordings()
	_, taken := a.freshIDs.to[stored]
	_, renamed := a.freshIDs.to[fresh]
	if taken || renamed || a.chosen.has(fresh) || a.inStored.has(fresh) || a.inFresh.has(stored) {
		return false
	}
	a.ids.add(fresh, stored)
	a.freshIDs.add(stored, fresh)
	a.bound++
	return true
}

// renumbers reports whether two placeholders can be one secret that came in
// another order: both recordings have as many of that name, and
// neither is spoken for.
func (a *Aligner) renumbers(stored, fresh string) bool {
	if to, known := a.echoes.to[fresh]; known {
		return to == stored
	}
	if a.readRecordings(); a.sameSerials == nil {
		a.sameSerials = map[string]bool{}
	}
	name := unnumbered(fresh)
	if _, known := a.sameSerials[name]; !known {
		a.sameSerials[name] = a.inStored.serials(name) == a.inFresh.serials(name)
	}
	_, taken := a.freshEchoes.to[stored]
	return !taken && unnumbered(stored) == name && a.sameSerials[name]
}

func (a *Aligner) readRecordings() {
	if a.inStored == nil {
		a.inStored, a.inFresh = vocabularyOf(a.recordings.Stored), vocabularyOf(a.recordings.Fresh)
	}
}

func vocabularyOf(messages iter.Seq[JSON]) vocabulary {
	words := vocabulary{}
	if messages != nil {
		for message := range messages {
			words.add(message)
		}
	}
	return words
}

// alignment walks one pair of messages.
type alignment struct {
	*Aligner
	client bool
	named  selector.Places // what the rules call volatile
}

func (w *alignment) rename(fresh JSON) JSON {
	if w.client {
		return w.RenameRequest(fresh)
	}
	return w.Rename(fresh)
}

// take notes that a fresh value was replaced for its position alone.
func (w *alignment) take(stored, fresh string, named bool) {
	const shortest = 4
	if stored == fresh || len(fresh) < shortest || len(stored) < shortest {
		return
	}
	if named && (w.client || looksRandom(fresh)) && w.bind(stored, fresh) {
		return
	}
	w.echoes.add(fresh, stored)
	w.freshEchoes.add(stored, fresh)
}

// value aligns two values that stand under key.
func (w *alignment) value(stored, fresh JSON, key string) JSON {
	switch {
	case stored.Exists() && w.named.Has(fresh):
		w.take(scalarText(stored), scalarText(fresh), true)
		return stored
	case holdsSchema(key):
		return fresh
	case stored.Kind() != fresh.Kind():
		return w.rename(fresh)
	}
	switch fresh.Kind() {
	case ljson.Object:
		return w.object(stored, fresh)
	case ljson.Array:
		old, list := stored.List(), fresh.List()
		old = append(old, make([]JSON, max(0, len(list)-len(old)))...)
		for i, element := range list {
			list[i] = w.value(old[i], element, key)
		}
		return ljson.NewArray(list...)
	case ljson.String, ljson.Number:
		if bytes.Equal(stored, fresh) {
			return fresh
		}
		was, is := scalarText(stored), scalarText(fresh)
		switch text := w.text(was, is, key); {
		case text == is:
			return fresh
		case text == was:
			return stored
		case fresh.Kind() == ljson.String:
			return ljson.NewString(text)
		}
	}
	return fresh
}

// scalarText returns the text of a string or number, and "" for other kinds.
func scalarText(v JSON) string {
	if v.Kind() == ljson.Number {
		return string(v)
	}
	return v.Str()
}

func (w *alignment) object(stored, fresh JSON) JSON {
	old := map[string]JSON{}
	for key, v := range stored.Members() {
		old[key] = v
	}
	var spare *spareKeys
	var members []ljson.Member
	changed := false
	for key, v := range fresh.Members() {
		name := key
		if !old[key].Exists() { // the key may itself be an id or a time
			if name = w.ids.text(key); name == key {
				if spare == nil {
					spare = w.spareKeys(stored, fresh)
				}
				if was, ok := spare.take(key, v); ok {
					name = w.text(was, key, "")
				}
			}
		}
		aligned := w.value(old[name], v, key)
		members, changed = append(members, ljson.M(name, aligned)), changed || name != key || !bytes.Equal(aligned, v)
	}
	if !changed {
		return fresh
	}
	return ljson.NewObject(members...)
}

// text aligns two strings that stand under key.
func (w *alignment) text(stored, fresh, key string) string {
	if stored == fresh {
		return fresh
	}
	if !w.client && isHandleKey(key) && areHandles(stored, fresh) && w.bind(stored, fresh) {
		return stored
	}
	if was, is := ljson.Embedded(stored), ljson.Embedded(fresh); was.Exists() && is.Exists() {
		inner := alignment{Aligner: w.Aligner, client: w.client, named: w.n.volatile.InText(is)}
		if w.client {
			inner.named = nil // a replay would not match it
		}
		if ljson.Equal(inner.value(was, is, ""), was) && (len(inner.named) > 0 || strings.Count(stored, "\n") == strings.Count(fresh, "\n")) {
			return stored
		}
	} else if was, ok := innerText(stored); ok {
		if is, ok := innerText(fresh); ok {
			return encodeText(w.text(was, is, ""))
		}
	}
	if fresh = w.ids.text(fresh); w.client {
		fresh = w.echoes.text(fresh)
	}
	if fresh == stored {
		return stored
	}
	return w.spans(stored, fresh)
}

// areHandles reports whether two values can be draws of one generator. One draw
// in many looks like a word, so the other may vouch for it.
func areHandles(a, b string) bool {
	alike := min(len(a), len(b)) >= shortestHandle && max(len(a)-len(b), len(b)-len(a)) <= 2 && !strings.ContainsAny(a+b, " \n<")
	return looksRandom(a) && looksRandom(b) || alike && (looksRandom(a) || looksRandom(b))
}

// spans pairs the volatile parts of two texts by their order.
func (w *alignment) spans(stored, fresh string) string {
	olds, news := w.n.volatileSpans(stored), w.n.volatileSpans(fresh)
	if len(olds) != len(news) {
		return fresh
	}
	var b strings.Builder
	end := 0
	for i, span := range news {
		was, is := stored[olds[i].start:olds[i].end], fresh[span.start:span.end]
		if was != is && span.kind == olds[i].kind && w.replaces(was, is, span.kind) {
			b.WriteString(fresh[end:span.start])
			b.WriteString(was)
			end = span.end
		}
	}
	return b.String() + fresh[end:]
}

func (w *alignment) replaces(stored, fresh string, kind volatility) bool {
	switch {
	case kind == volatileNamed:
	case w.client:
		return false
	case kind == volatileID:
		return w.bind(stored, fresh)
	case kind == volatileHandle:
		return areHandles(stored, fresh) && w.bind(stored, fresh)
	case kind == volatileSerial:
		if !w.renumbers(stored, fresh) {
			return false
		}
	case !(period{w.recordings.From, w.recordings.Till}).explains(fresh) || timeShape(stored) != timeShape(fresh):
		return false
	}
	w.take(stored, fresh, kind == volatileNamed)
	return true
}

// timeShape tells the spellings of a time apart, since a change from one to
// another is real. Zones and the length of a fraction don't count.
func timeShape(text string) string {
	if _, ok := epoch(text); ok {
		whole, _, _ := strings.Cut(text, ".")
		return strings.Repeat("0", len(whole))
	}
	var shape []byte
	for i := 0; i < len(text) && text[i] != ':'; i++ {
		if c := text[i]; !isWordByte(c) && (c != ' ' || len(shape) == 0 || shape[len(shape)-1] != ' ') {
			shape = append(shape, c)
		}
	}
	if strings.Contains(text, ":") {
		shape = append(shape, ':')
	}
	return string(shape)
}
