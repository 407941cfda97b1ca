package normalize

import (
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/personal"
)

// people is what a Normalizer knows of personal values and their stand-ins.
type people struct {
	hidden   bool        // Rules.RedactPersonal
	recorded atomic.Bool // some recorded request has a stand-in
	book     personal.Book
}

// swap is what a scan does with personal values.
type swap int

const (
	// hide: it gives each a stand-in, if the rules ask for that.
	hide swap = iota
	// note: it takes in the stand-ins of a recorded request.
	note
	// asStored: it puts in the stand-ins that recorded requests have.
	asStored
	// reveal: it puts back the values that a client has sent.
	reveal
)

// personal returns the edits to the personal values in a text under that key.
func (s *scanner) personal(text []byte) (edits []edit) {
	p := &s.n.vault.people
	if s.caution != free || s.swap == hide && (!p.hidden || s.kept || s.setting != "") {
		return nil
	}
	for v := range personal.Find(s.key, text) {
		e := edit{start: v.Start, end: v.End}
		switch s.swap {
		case hide:
			var fresh bool
			if e.text, fresh = p.book.Hide(v); fresh && v.Kind == personal.Phone {
				s.n.vault.size.Add(1) // its bare digits may have passed already
			}
			e.secrets = []*secret{{key: string(v.Kind)}}
		case note:
			if p.book.Note(v) {
				p.recorded.Store(true)
			}
		case asStored:
			e.text = p.book.Stored(v)
		case reveal:
			e.text = p.book.Reveal(v)
		}
		if e.text != "" {
			edits = append(edits, e)
		}
	}
	return edits
}

// swapped returns a message with its personal values swapped, and nothing else
// changed. It costs little for a cassette that has no stand-in in any request.
func (n *Normalizer) swapped(message JSON, how swap) JSON {
	if how == note && !personal.MayHoldStandIn(message) || how != note && !n.vault.people.recorded.Load() {
		return message
	}
	w := walker{n: n, swap: how, tokens: ljson.Tokens{Text: message}}
	return applyEdits(message, w.walk(location{kept: true}))
}
