package normalize

import (
	"bytes"
	"regexp"
	"slices"
)

// hole is a span of a stored text that a live text may fill with something else.
type hole struct {
	span
	// Exactly one of these is set.
	mark    *mark
	pattern *regexp.Regexp // the span is a volatile value
	inner   *glob          // the span is base64 with marks inside
}

// glob is a stored text with holes, in order.
type glob struct {
	text  []byte
	holes []hole
}

// globOf finds the holes in a stored text, and returns nil if it has none.
func (n *Normalizer) globOf(text []byte) *glob {
	var holes []hole
	if mayHoldMark(text) {
		for m := range marks(text) {
			holes = append(holes, hole{span: span{m.start, m.end}, mark: &m})
		}
		for b, data := range markedBlobs(text) {
			if inner := n.globOf(data); inner != nil {
				holes = append(holes, hole{span: span(b), inner: inner})
			}
		}
	}
	for _, pattern := range n.volatilePatterns {
		for _, at := range pattern.FindAllIndex(text, -1) {
			if at[0] < at[1] {
				holes = append(holes, hole{span: span{at[0], at[1]}, pattern: pattern})
			}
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
		edits[i] = edit{start: h.start, end: h.end, text: "\x00"}
		if h.inner != nil {
			edits[i].text += string(h.inner.outline()) + "\x00"
		} else if h.pattern != nil {
			edits[i].text += h.pattern.String() + "\x00"
		}
	}
	return applyEdits(g.text, edits)
}

// maxTries bounds the ways of filling the holes of one text that are tried and
// given up.
const maxTries = 10_000

// match reports whether live is the text with its holes filled, and adds what
// fills them to b. Each hole takes as little as it can, and the last the rest.
func (g *glob) match(live []byte, b *Bindings) bool {
	live, ok := bytes.CutPrefix(live, g.text[:g.holes[0].start])
	if !ok {
		return false
	}
	if live, ok = bytes.CutSuffix(live, g.text[g.holes[len(g.holes)-1].end:]); !ok {
		return false
	}
	tries := maxTries
	return g.fillFrom(0, live, b, &tries)
}

// fillFrom matches live against hole i and all that follows it.
func (g *glob) fillFrom(i int, live []byte, b *Bindings, tries *int) bool {
	h := g.holes[i]
	fits := func(filling []byte, b *Bindings) bool { return h.fill(g.text[h.start:h.end], filling, b) }
	if i+1 == len(g.holes) {
		return fits(live, &Bindings{}) && fits(live, b)
	}
	between := g.text[h.end:g.holes[i+1].start]
	for end := 0; end <= len(live) && *tries > 0; end++ {
		at := bytes.Index(live[end:], between)
		if end += at; at < 0 {
			break
		}
		if fits(live[:end], &Bindings{}) && g.fillFrom(i+1, live[end+len(between):], b, tries) {
			return fits(live[:end], b)
		}
		*tries--
	}
	return false
}

func (h hole) fill(stored, live []byte, b *Bindings) bool {
	switch {
	case h.inner != nil:
		live = percents.decode(backslashes.decode(live))
		data, valid := blob{0, len(live)}.decode(live)
		return valid.end == len(live) && h.inner.match(data, b)
	case h.pattern != nil:
		b.rename(string(stored), string(live))
		return bytes.Equal(stored, live) || len(h.pattern.Find(live)) == len(live) && len(live) > 0
	case h.mark.encoding != "":
		live = percents.decode(live)
	}
	b.fill(h.mark.id, string(live))
	return true
}
