package normalize

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize/internal/handles"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// Recordings describes the two runs that an Aligner compares. Each field makes
// it more exact, and may be left out.
type Recordings struct {
	// From and Till are when the fresh run was made. Only times close to that are
	// volatile; without them, any that a clock can have shown and no client sent.
	// Leave Till out while that run goes on.
	From, Till time.Time
	// Stored and Fresh yield all messages of each run, in their order. They show which
	// values are handles, and which ids are stable. Leave Fresh out while that run is
	// being made: it is then taken to send back what the stored one did.
	Stored, Fresh iter.Seq[JSON]
	// StoredFacts and FreshFacts are those of the two runs.
	StoredFacts, FreshFacts Facts
	// Places ties folders and ports of the stored run to those of the fresh one.
	Places map[string]string
	// Writes says whether a request may change the server. Without it, any may.
	Writes func(request JSON) bool
}

// Aligner gives the volatile values of a fresh run the values that a stored run
// has in their places. Handles, folders, ports and ids are renamed one to one,
// wherever they recur; times and what rules name are taken by position. Give it the
// messages in their order, each request before its answers. It is not safe for
// concurrent use.
type Aligner struct {
	n          *Normalizer
	recordings Recordings
	rules      rules.Set
	// request is the stored one whose answers are being aligned.
	request JSON

	ids, freshIDs renaming // fresh to stored, and back
	// displaced holds the fresh values that are renamed only because their own is taken,
	// by what they are renamed to.
	displaced map[string]string
	// Values that are taken by position are renamed only where a client sends
	// them back.
	echoes, freshEchoes renaming
	// These are made when first needed.
	handles *handlePair
	places  *placePair

	// changed holds the ids and times that the evidence says did not differ by chance.
	changed map[string]bool

	chosen, inStored, inFresh vocabulary
	sentTimes                 map[string]bool // those in the fresh run's requests
	bound                     int             // counts the ids
	sameSerials               map[string]bool // by a placeholder's name: both runs have as many
}

// NewAligner returns an Aligner that has seen no message yet.
func (n *Normalizer) NewAligner(r Recordings) *Aligner {
	return &Aligner{n: n, recordings: r, rules: n.rulesWith(slices.Concat(r.StoredFacts.Learned, r.FreshFacts.Learned)), chosen: vocabulary{}}
}

// Align returns fresh, a message from the server, with stored's volatile values.
// The result is Equal to stored if they differ in nothing else.
func (a *Aligner) Align(stored, fresh JSON) JSON { return a.align(stored, fresh, false) }

// AlignRequest is Align for a message from the client, in which only what the
// server issued earlier, folders and ports, what the rules name, and the trace and
// call ids in _meta are volatile.
func (a *Aligner) AlignRequest(stored, fresh JSON) JSON {
	if method := fresh.Get("method").Str(); method != "" && !strings.HasPrefix(method, "notifications/") {
		if a.request = stored; !stored.Exists() {
			a.request = fresh
		}
	}
	return a.align(stored, fresh, true)
}

// Rename returns a fresh message with the stored values of the handles, folders,
// ports and ids seen so far.
func (a *Aligner) Rename(fresh JSON) JSON { return a.rename(fresh, a.renameText) }

// RenameRequest is Rename for a message from the client, which may also send
// back a time. The result is what the stored run's client would have sent.
func (a *Aligner) RenameRequest(fresh JSON) JSON {
	return a.rename(fresh, func(text string) string { return a.echoes.text(a.renameText(text)) })
}

func (a *Aligner) rename(fresh JSON, text func(string) string) JSON {
	if a.n.exact {
		return fresh
	}
	if a.handles != nil {
		fresh = a.handles.fresh.Rewrite(fresh, cmp.Or(rules.CallOf(fresh), rules.CallOf(a.request)), (*handles.Handle).OtherIfShort)
	}
	return renameIn(fresh, text)
}

func (a *Aligner) renameText(fresh string) string { return a.ids.text(a.storedPlaces(fresh)) }

// Carry is the reverse of RenameRequest: it returns a stored request as the
// fresh run's client would send it.
func (a *Aligner) Carry(stored JSON) JSON {
	if a.n.exact {
		return stored
	}
	stored = a.readHandles().stored.Rewrite(stored, cmp.Or(rules.CallOf(stored), rules.CallOf(a.request)), (*handles.Handle).OtherIfShort)
	return renameIn(stored, func(text string) string { return a.freshPlaces(a.freshEchoes.text(a.freshIDs.text(text))) })
}

// Key is Normalizer.Key for a request in the stored run's terms, less all that rules name.
func (a *Aligner) Key(request JSON) string {
	essence := a.n.essence(request)
	if a.n.exact {
		return a.n.Key(request)
	}
	return keyOf(loosen(essence, a.rules.For(essence)))
}

// SameByEvidence reports whether two answers to a request differ only in what rules name,
// and in folders and ports that have the same role in both runs. How a value looks does
// not count, so it suits a catalog, whose every other change is real.
func (a *Aligner) SameByEvidence(request, stored, fresh JSON) bool {
	if a.n.exact {
		return ljson.Equal(stored, fresh)
	}
	var byRole places.Pairs
	known := places.NewSet(a.recordings.FreshFacts.Places)
	byRole.TieRoles(places.NewSet(a.recordings.StoredFacts.Places), known)
	fresh = renameIn(fresh, func(text string) string { return known.Replace(text, byRole.Stored) })
	set := rules.Set{Volatile: a.rules.For(request).Volatile, Patterns: a.rules.Patterns}
	return ljson.Equal(loosen(stored, set), loosen(fresh, set))
}

// Chosen notes a fresh message from the client that has no stored counterpart,
// so that the ids which the client made up in it are never renamed.
func (a *Aligner) Chosen(fresh JSON) { a.chosen.add(fresh) }

func (a *Aligner) align(stored, fresh JSON, client bool) JSON {
	if a.n.exact || !fresh.Exists() {
		return fresh
	}
	same := bytes.Equal(stored, fresh) || bytes.Equal(stored.Compact(), fresh)
	if !client && stored.Exists() {
		a.follow(stored, fresh, same)
	}
	if same {
		return fresh
	}
	if client {
		fresh = withBookkeepingOf(stored, fresh)
	}
	call := a.request
	if fresh.Get("method").Exists() && !fresh.Get("method").Is(revision.Progress) && !client {
		call = fresh // a log message may fall anywhere, so its rules go by its own method
	}
	volatile := a.rules.For(call).Volatile
	w := alignment{Aligner: a, client: client}
	r := ruled{all: volatile, at: rules.Locate(volatile, fresh)}
	bound := a.bound
	aligned := w.value(stored, fresh, "", r)
	if a.bound != bound && !ljson.Equal(aligned, stored) {
		aligned = w.value(stored, fresh, "", r) // an id may stand in text before its key
	}
	return aligned
}

// bind makes two ids one, if neither is spoken for.
func (a *Aligner) bind(stored, fresh string) bool {
	if to, known := a.ids.to[fresh]; known && a.displaced[to] != fresh {
		return to == stored
	}
	a.readRecordings()
	_, taken := a.freshIDs.to[stored]
	_, renamed := a.freshIDs.to[fresh]
	if taken || renamed || a.chosen.has(fresh) || a.inStored.has(fresh) || a.inFresh.has(stored) {
		return false
	}
	a.tie(stored, fresh)
	return true
}

// bindOrNote is bind for a fresh id that Rename turns into renamed. It notes a change if
// that is an id which the stored run has for something else.
func (a *Aligner) bindOrNote(stored, fresh, renamed string) bool {
	if a.bind(stored, fresh) {
		return true
	}
	if a.readRecordings(); a.inStored.has(renamed) {
		a.noteChange(stored, renamed)
	}
	return false
}

func (a *Aligner) noteChange(values ...string) {
	for _, v := range values {
		put(&a.changed, v, true)
	}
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
