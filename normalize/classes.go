package normalize

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// classes finds the stored requests with holes that a live one fills, at a cost that
// does not grow with their number. Requests that have holes in the same strings share
// a layout. In it, they are looked up by all that lies outside those strings, and then
// by one word inside them.
type classes struct {
	layouts   []*layout
	byLayout  map[string]*layout
	byOutline map[string]*class
}

type layout struct {
	holes map[string]bool // JSON Pointers into the essence
	// shelves holds the classes by the rest of the request, and then by a word.
	shelves map[string]map[string][]*class
	// sizes holds how many values each of those rests has.
	sizes map[int]bool
}

// class is the stored requests that differ only in what their holes stand for.
type class struct {
	essence JSON // of the first
	places  *places.Set
	literal int // how much of it is no hole
	// members holds the requests, a session at a time.
	members []*variants
}

// variants are the requests of one session in a class, in the order of their first use.
type variants struct {
	session int
	all     []variant
	// with holds their positions, by what their holes stand for.
	with map[string][]int
}

type variant struct {
	essence JSON
	number  int
	ids     []string
}

// shape is what a stored request has in common with the others of its class.
type shape struct {
	outline string
	// pointers lead to the values with holes. words are those that stand beside the
	// holes, and ids are what the holes stand for.
	pointers, words, ids []string
}

// shapeOf returns the zero shape for a request with no hole.
func shapeOf(essence JSON, known *places.Set) (s shape) {
	holey := mayHoldMark(essence)
	if known != nil && !holey {
		texts(essence.Without("method"), func(text string) { holey = holey || len(known.Find(text)) > 0 })
	}
	if !holey {
		return s
	}
	outline := ljson.Rewrite(essence, func(path ljson.Path, v JSON) (outline JSON) {
		if v.Kind() == ljson.String {
			if g := globOf(decodeString(v), known); g != nil {
				text := string(g.outline())
				outline, s.words, s.ids = ljson.NewString(text), append(s.words, wholeWords(text)...), append(s.ids, g.ids()...)
				if slices.ContainsFunc(g.holes, func(h hole) bool { return h.inner != nil }) {
					s.words = nil // those in base64 are no words of the live text
				}
			}
		}
		for key := range ljson.RawMembers(v) {
			if g := globOf(decodeString(key), known); g != nil {
				outline, s.ids = v, append(s.ids, g.ids()...)
			}
		}
		if outline.Exists() {
			s.pointers = append(s.pointers, path.Pointer())
		}
		return outline
	})
	if s.pointers != nil {
		s.outline = keyOf(outline)
	}
	return s
}

// wholeWords returns the words of a text that touch no gap.
func wholeWords(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) && string(r) != gap })
	return slices.DeleteFunc(words, func(word string) bool { return strings.Contains(word, gap) })
}

// add files a stored request, which has that shape, under a number.
func (x *classes) add(essence JSON, s shape, known *places.Set, session, number int) {
	c := x.byOutline[s.outline]
	if c == nil {
		c = &class{essence: essence, places: known, literal: len(s.outline) - strings.Count(s.outline, `\u0001`)*len(`\u0001`)}
		put(&x.byOutline, s.outline, c)
		x.layoutOf(s.pointers).shelve(c, s.words)
	}
	if len(c.members) == 0 || c.members[len(c.members)-1].session != session {
		c.members = append(c.members, &variants{session: session, with: map[string][]int{}})
	}
	own := c.members[len(c.members)-1]
	for _, id := range slices.Compact(slices.Sorted(slices.Values(s.ids))) {
		own.with[id] = append(own.with[id], len(own.all))
	}
	own.all = append(own.all, variant{essence, number, s.ids})
}

// put sets a key of a map that is made when first needed.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (x *classes) layoutOf(pointers []string) *layout {
	name := strings.Join(slices.Sorted(slices.Values(pointers)), "\x00")
	if x.byLayout[name] == nil {
		l := &layout{holes: map[string]bool{}, shelves: map[string]map[string][]*class{}}
		for _, pointer := range pointers {
			l.holes[pointer] = true
		}
		put(&x.byLayout, name, l)
		x.layouts = append(x.layouts, l)
	}
	return x.byLayout[name]
}

// shelve files a class under that one of its words which has the fewest so far.
func (l *layout) shelve(c *class, words []string) {
	rest, _ := l.split(c.essence)
	shelf, word := l.shelves[rest], ""
	if len(words) > 0 {
		word = slices.MinFunc(words, func(a, b string) int { return len(shelf[a]) - len(shelf[b]) })
	}
	put(&shelf, word, append(shelf[word], c))
	l.shelves[rest] = shelf
	put(&l.sizes, l.sizeOutside(sizesIn(c.essence)), true)
}

// sizesIn counts the values in each value of an essence, itself included, by its pointer.
func sizesIn(essence JSON) map[string]int {
	sizes := map[string]int{}
	ljson.Walk(essence, func(path ljson.Path, _ JSON) bool {
		pointer := path.Pointer()
		for end := len(pointer); end >= 0; end = strings.LastIndexByte(pointer[:end], '/') {
			sizes[pointer[:end]]++
		}
		return true
	})
	return sizes
}

// sizeOutside counts the values outside the layout's holes. That rules most layouts out
// without a split, where there are many: each turn of a model's conversation has its own.
func (l *layout) sizeOutside(sizes map[string]int) int {
	size := sizes[""]
	for pointer := range l.holes {
		if sizes[pointer] == 0 {
			return -1
		}
		size -= sizes[pointer]
	}
	return size
}

// split returns the key of all that lies outside the layout's holes, and the words inside.
func (l *layout) split(essence JSON) (rest string, words []string) {
	rest = keyOf(ljson.Rewrite(essence, func(path ljson.Path, v JSON) JSON {
		if !l.holes[path.Pointer()] {
			return nil
		}
		words = append(words, wholeWords(v.Str())...)
		return JSON("0")
	}))
	return rest, words
}

// filled is a class that a live request fills, and with what.
type filled struct {
	*class
	fillings []filling
}

// find returns the classes that a live essence fills, those that leave least to their
// holes first.
func (x *classes) find(live JSON) (found []filled) {
	sizes := sync.OnceValue(func() map[string]int { return sizesIn(live) })
	for _, l := range x.layouts {
		if !l.sizes[l.sizeOutside(sizes())] {
			continue
		}
		rest, words := l.split(live)
		shelf := l.shelves[rest]
		if shelf == nil {
			continue
		}
		slices.Sort(words)
		for _, word := range append(slices.Compact(words), "") {
			for _, class := range shelf[word] {
				if c := (comparer{places: class.places}); c.same(class.essence, live) {
					found = append(found, filled{class, c.fillings})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b filled) int { return cmp.Compare(b.literal, a.literal) })
	return found
}
