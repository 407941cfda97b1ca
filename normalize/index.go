package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Index finds the stored requests that a live one matches, at a cost that does
// not grow with their number. Once it is filled, Find is safe for concurrent use.
type Index struct {
	n     *Normalizer
	size  int
	exact map[string][]int
	// A loose request has holes. Those with holes at the same places share a
	// layout, in which they are looked up by all the rest.
	layouts []*layout
	byName  map[string]*layout
	classes map[string]*class
}

type layout struct {
	holes   map[string]bool // JSON Pointers into the essence
	classes map[string][]*class
}

// class is the stored requests that differ only in what their holes held.
type class struct {
	essence JSON
	numbers []int
	literal int // how much of it is no hole
}

// NewIndex returns an empty Index.
func (n *Normalizer) NewIndex() *Index {
	return &Index{n: n, exact: map[string][]int{}, byName: map[string]*layout{}, classes: map[string]*class{}}
}

// Add adds a stored request, and returns its number. Numbers count up from 0.
func (x *Index) Add(stored JSON) int {
	number := x.size
	x.size++
	essence := x.n.essence(stored)
	key := keyOf(essence)
	x.exact[key] = append(x.exact[key], number)
	if holes, outline := x.n.outline(essence); len(holes) > 0 {
		c := x.classes[outline]
		if c == nil {
			c = &class{essence: essence, literal: len(outline)}
			x.classes[outline] = c
			x.layoutOf(holes).add(c)
		}
		c.numbers = append(c.numbers, number)
	}
	return number
}

// Find returns the numbers of the stored requests that answer for live, in the
// order that they were added: those with its Key or, if there are none, those
// that match it and leave least to their placeholders. The caller must not
// change the slice.
func (x *Index) Find(live JSON) []int {
	essence := x.n.essence(live)
	if numbers := x.exact[keyOf(essence)]; numbers != nil {
		return numbers
	}
	best := &class{literal: -1}
	for _, l := range x.layouts {
		for _, c := range l.classes[l.rest(essence)] {
			if c.literal > best.literal && len(x.n.compare(c.essence, essence).differences) == 0 {
				best = c
			}
		}
	}
	return best.numbers
}

func (x *Index) layoutOf(holes []string) *layout {
	slices.Sort(holes)
	name := strings.Join(holes, "\x00")
	if x.byName[name] == nil {
		l := &layout{holes: map[string]bool{}, classes: map[string][]*class{}}
		for _, pointer := range holes {
			l.holes[pointer] = true
		}
		x.byName[name], x.layouts = l, append(x.layouts, l)
	}
	return x.byName[name]
}

func (l *layout) add(c *class) {
	rest := l.rest(c.essence)
	l.classes[rest] = append(l.classes[rest], c)
}

// rest returns the key of all that lies outside the layout's holes.
func (l *layout) rest(essence JSON) string {
	return keyOf(ljson.Rewrite(essence, func(path ljson.Path, _ JSON) JSON {
		if l.holes[path.Pointer()] {
			return JSON("0")
		}
		return nil
	}))
}

// outline returns the places of a stored request that have holes, and a key that
// leaves out what the holes held.
func (n *Normalizer) outline(essence JSON) (holes []string, key string) {
	volatile := n.volatile.InMessage(essence)
	if len(volatile) == 0 && len(n.volatilePatterns) == 0 && !mayHoldMark(essence) {
		return nil, ""
	}
	key = keyOf(ljson.Rewrite(essence, func(path ljson.Path, v JSON) JSON {
		var outline JSON
		switch {
		case len(path) == 0:
		case volatile.Has(v):
			outline = ljson.NewString("\x00")
		case v.Kind() == ljson.String:
			if g := n.globOf(decodeString(v)); g != nil {
				outline = ljson.NewString(string(g.outline()))
			}
		default:
			for key := range ljson.RawMembers(v) {
				if n.globOf(decodeString(key)) != nil {
					outline = v
				}
			}
		}
		if outline.Exists() {
			holes = append(holes, path.Pointer())
		}
		return outline
	}))
	return holes, key
}
