package normalize

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// hole is a span of a stored text that a live text may fill with something else.
type hole struct {
	span
	// Exactly one of these is set.
	mark  *mark
	place string
	inner *glob // the span is base64 with marks inside
}

// id names what the hole stands for: a mark's id, or the place.
func (h hole) id() string {
	if h.mark != nil {
		return h.mark.id
	}
	return h.place
}

// glob is a stored text with holes, in order.
type glob struct {
	text  []byte
	holes []hole
}

// globOf finds the holes in a stored text, and returns nil if it has none. With no
// set of places, only marks are holes.
func globOf(text []byte, known *places.Set) *glob {
	var holes []hole
	if mayHoldMark(text) {
		for m := range marks(text) {
			holes = append(holes, hole{span: span{m.start, m.end}, mark: &m})
		}
		for b, data := range markedBlobs(text) {
			if inner := globOf(data, nil); inner != nil {
				holes = append(holes, hole{span: span(b), inner: inner})
			}
		}
	}
	if known != nil && mayHoldPlace(text) {
		for _, s := range known.Find(string(text)) {
			holes = append(holes, hole{span: span{s.Start, s.End}, place: s.Value})
		}
	}
	if len(holes) == 0 {
		return nil
	}
	slices.SortStableFunc(holes, func(a, b hole) int { return a.start - b.start })
	g := &glob{text: text, holes: holes[:1]}
	for _, h := range holes[1:] {
		if h.start >= g.holes[len(g.holes)-1].end {
			g.holes = append(g.holes, h)
		}
	}
	return g
}

// whole reports whether the text is one mark and no more.
func (g *glob) whole() bool {
	return g.holes[0].mark != nil && g.holes[0].span == span{0, len(g.text)}
}

// outline returns the text less what its holes held, so that two globs with one
// outline match the same texts.
func (g *glob) outline() []byte {
	edits := make([]edit, len(g.holes))
	for i, h := range g.holes {
		edits[i] = edit{start: h.start, end: h.end, text: gap}
		if h.inner != nil {
			edits[i].text += string(h.inner.outline()) + gap
		} else if h.mark == nil {
			edits[i].text += "/" + gap
		}
	}
	return applyEdits(g.text, edits)
}

// gap stands for a hole in an outline.
const gap = "\x01"

// ids returns what the holes stand for, in order.
func (g *glob) ids() (ids []string) {
	for _, h := range g.holes {
		if h.inner != nil {
			ids = append(ids, h.inner.ids()...)
		} else {
			ids = append(ids, h.id())
		}
	}
	return ids
}

// filling is what a live request has in a hole.
type filling struct {
	hole
	value JSON
}

// filler collects the fillings of one request.
type filler struct {
	// allows, if set, says whether a filling may join those so far.
	allows   func(f filling, sofar []filling) bool
	fillings []filling
}

func (f *filler) add(h hole, value JSON) bool {
	next := filling{h, value}
	if f.allows != nil && !f.allows(next, f.fillings) {
		return false
	}
	f.fillings = append(f.fillings, next)
	return true
}

// maxTries bounds the ways of filling the holes of one text that are tried and
// given up.
const maxTries = 10_000

// match reports whether live is the text with its holes filled, and adds what
// fills them to f. Each hole takes as little as it can, and the last the rest.
func (g *glob) match(live []byte, f *filler) bool {
	live, ok := bytes.CutPrefix(live, g.text[:g.holes[0].start])
	if !ok {
		return false
	}
	if live, ok = bytes.CutSuffix(live, g.text[g.holes[len(g.holes)-1].end:]); !ok {
		return false
	}
	tries := maxTries
	return g.fillFrom(0, live, f, &tries)
}

// fillFrom matches live against hole i and all that follows it.
func (g *glob) fillFrom(i int, live []byte, f *filler, tries *int) bool {
	h, before := g.holes[i], len(f.fillings)
	if i+1 == len(g.holes) {
		return !g.spills(h, live) && h.fill(live, f)
	}
	between := g.text[h.end:g.holes[i+1].start]
	for end := 0; end <= len(live) && *tries > 0; end++ {
		at := bytes.Index(live[end:], between)
		if at < 0 {
			break
		}
		end += at
		if !g.spills(h, live[:end]) && h.fill(live[:end], f) && g.fillFrom(i+1, live[end+len(between):], f, tries) {
			return true
		}
		f.fillings = f.fillings[:before]
		*tries--
	}
	return false
}

// spills reports whether live has more lines than a hole can take. The value of an
// assignment ends with its line or its quote, unless it is a key in PEM form, or JSON.
func (g *glob) spills(h hole, live []byte) bool {
	if h.inner != nil || !bytes.ContainsRune(live, '\n') {
		return false
	}
	before := bytes.TrimRight(g.text[:h.start], " \t")
	if len(before) == 0 || bytes.HasPrefix(live, []byte("-----BEGIN")) || !bytes.ContainsAny(before[len(before)-1:], ":=\"'`") {
		return false
	}
	if quote := before[len(before)-1]; quote != ':' && quote != '=' && bytes.IndexByte(live, quote) < 0 {
		return false
	}
	return !ljson.Embedded(string(live)).Exists()
}

func (h hole) fill(live []byte, f *filler) bool {
	switch {
	case h.inner != nil:
		live = percents.decode(backslashes.decode(live))
		data, valid := blob{0, len(live)}.decode(live)
		return valid.end == len(live) && h.inner.match(data, f)
	case h.mark == nil:
		return (places.IsPort(string(live)) || places.IsAbsolute(string(live))) && f.add(h, ljson.NewString(string(live)))
	case h.mark.encoding != "":
		live = percents.decode(live)
	}
	return f.add(h, ljson.NewString(string(live)))
}
