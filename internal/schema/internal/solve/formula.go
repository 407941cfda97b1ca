// Package solve decides statements about a JSON value: it finds a small value
// for which a formula holds, proves that there is none, or says that it cannot
// tell. The formulas are the keywords of JSON Schema under and, or and not, so
// "A and not B" asks for a value that one schema accepts and another rejects.
package solve

import (
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/ecma"
)

// Formula is a statement about a value, which belongs to the Solver that made
// it. Formulas that are built alike are equal, whatever the order of their parts.
//
// As in JSON Schema, a statement about one kind of value holds for all others.
type Formula int32

// The constant formulas.
const (
	True  Formula = 0
	False Formula = 1
)

// Not returns the negation of f.
func (f Formula) Not() Formula { return f ^ 1 }

func (f Formula) negated() bool { return f&1 == 1 }

// Kinds is a set of the kinds of value.
type Kinds uint8

// The kinds, in the order in which a value is looked for.
const (
	String Kinds = 1 << iota
	Integer
	Fraction
	Bool
	Object
	Array
	Null

	Number = Integer | Fraction
	Any    = Null<<1 - 1
)

type op uint8

const (
	opAnd      op = iota // all of parts
	opLazy               // what expand returns
	opKind               // one of kinds
	opEnum               // one of values, which are scalars
	opPrefer             // true; values are worth trying first
	opTest               // test; text is its name
	opBound              // at least number, or at most if upper
	opMultiple           // a multiple of number
	opSize               // at least n characters, items or properties, or at most if upper
	opPattern            // matches pattern
	opHas                // has the property text
	opProperty           // the property text, if present, meets parts[0]
	opEach               // each property whose name meets parts[0] has a value that meets parts[1]
	opItem               // item n, if present, meets parts[0]
	opItems              // each item from n on meets parts[0]
	opCount              // at least n items meet parts[0]
	opUnique             // no two items are equal
)

// term is a formula less its sign.
type term struct {
	op            op
	kinds         Kinds    // those that it speaks of
	allows        [2]Kinds // what Kinds returned for the term and for its negation
	upper, strict bool
	n             int
	text          string
	parts         []Formula
	number        *big.Rat
	values        []ljson.Value
	set           map[string]bool // of the values, in canonical form
	pattern       *ecma.Pattern
	test          func(ljson.Value) bool
	expand        func() Formula
}

func (s *Solver) add(t term) Formula {
	s.terms = append(s.terms, &t)
	return Formula(len(s.terms)-1) << 1
}

func (s *Solver) intern(t term) Formula {
	s.work -= 1 + len(t.parts)/4
	key := append(s.key[:0], byte(t.op), byte(t.kinds), flag(t.upper), flag(t.strict))
	key = binary.AppendVarint(key, int64(t.n))
	parts := t.parts
	if t.op == opAnd {
		s.sorted = append(s.sorted[:0], parts...)
		parts = s.sorted
		slices.Sort(parts)
	}
	for _, part := range parts {
		key = binary.AppendVarint(key, int64(part))
	}
	s.key = append(key, t.text...)
	f, ok := s.interned[string(s.key)]
	if !ok {
		f = s.add(t)
		s.interned[string(s.key)] = f
	}
	return f
}

func flag(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// term returns f, or what a lazy f stands for, and its term.
func (s *Solver) term(f Formula) (Formula, *term) {
	t := s.terms[f>>1]
	for t.op == opLazy {
		if t.parts == nil {
			t.parts = []Formula{t.expand()}
		}
		f = t.parts[0] ^ f&1
		t = s.terms[f>>1]
	}
	return f, t
}

// Lazy stands for the formula that expand returns when it is first needed. It
// ties the knot of a recursive schema, and must not be a part of itself except
// through a property or an item.
func (s *Solver) Lazy(expand func() Formula) Formula { return s.add(term{op: opLazy, expand: expand}) }

// And holds if all of its parts do.
func (s *Solver) And(parts ...Formula) Formula {
	const dedupUpTo = 32
	kept := make([]Formula, 0, len(parts))
	for _, part := range parts {
		near := kept[:min(len(kept), dedupUpTo)]
		if part == False || slices.Contains(near, part.Not()) {
			return False
		}
		if part != True && !slices.Contains(near, part) {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return True
	case 1:
		return kept[0]
	}
	return s.intern(term{op: opAnd, parts: kept})
}

// Or holds if one of its parts does. They are tried in order.
func (s *Solver) Or(parts ...Formula) Formula {
	negated := make([]Formula, len(parts))
	for i, part := range parts {
		negated[i] = part.Not()
	}
	return s.And(negated...).Not()
}

// Is holds for a value of one of the kinds.
func (s *Solver) Is(kinds Kinds) Formula {
	if kinds == Any {
		return True
	}
	return s.intern(term{op: opKind, kinds: kinds})
}

// Enum holds for each of the values.
func (s *Solver) Enum(values ...ljson.Value) Formula {
	scalars := term{op: opEnum, set: map[string]bool{}}
	choices := []Formula{False}
	var spelled []string
	for _, v := range values {
		s.work--
		if v.Kind() >= ljson.Array {
			choices = append(choices, s.structure(v))
		} else if key := string(v.Canonical()); !scalars.set[key] {
			scalars.set[key], scalars.kinds = true, scalars.kinds|KindOf(v)
			scalars.values, spelled = append(scalars.values, v), append(spelled, key)
		}
	}
	if len(spelled) > 0 {
		slices.Sort(spelled)
		scalars.text = string(ljson.NewStrings(spelled))
		choices[0] = s.intern(scalars)
	}
	return s.Or(choices...)
}

// structure holds for the values that equal an array or an object.
func (s *Solver) structure(v ljson.Value) Formula {
	if s.work -= len(v) / 64; s.Spent() {
		return False
	}
	kind, size := KindOf(v), v.Len()
	parts := []Formula{s.Is(kind), s.MinSize(kind, size), s.MaxSize(kind, size)}
	for i, item := range v.Elements() {
		parts = append(parts, s.Item(i, s.Enum(item)))
	}
	for name, member := range v.Members() {
		parts = append(parts, s.Has(name), s.Property(name, s.Enum(member)))
	}
	return s.And(parts...)
}

// Prefer always holds, and has the scalars among the values tried first.
func (s *Solver) Prefer(values ...ljson.Value) Formula {
	if len(values) == 0 {
		return True
	}
	return s.intern(term{op: opPrefer, kinds: Any, values: values, text: string(ljson.NewArray(values...))})
}

// Test holds for a value of the kinds if test says so. The solver can only try
// values on it. Tests of one name must be the same; a test of strings that is
// named after a format gets samples of that format.
func (s *Solver) Test(kinds Kinds, name string, test func(ljson.Value) bool) Formula {
	return s.intern(term{op: opTest, kinds: kinds, text: name, test: test})
}

// Minimum bounds a number from below.
func (s *Solver) Minimum(bound *big.Rat, exclusive bool) Formula {
	return s.intern(term{op: opBound, kinds: Number, number: bound, strict: exclusive, text: bound.RatString()})
}

// Maximum bounds a number from above.
func (s *Solver) Maximum(bound *big.Rat, exclusive bool) Formula {
	return s.intern(term{op: opBound, kinds: Number, number: bound, strict: exclusive, upper: true, text: bound.RatString()})
}

// MultipleOf holds for the multiples of a positive number.
func (s *Solver) MultipleOf(step *big.Rat) Formula {
	return s.intern(term{op: opMultiple, kinds: Number, number: step, text: step.RatString()})
}

// MinSize bounds the characters of a String, the items of an Array or the
// properties of an Object from below.
func (s *Solver) MinSize(kind Kinds, n int) Formula {
	if n <= 0 {
		return True
	}
	return s.intern(term{op: opSize, kinds: kind, n: min(n, unbounded-1)})
}

// MaxSize is MinSize from above.
func (s *Solver) MaxSize(kind Kinds, n int) Formula {
	return s.intern(term{op: opSize, kinds: kind, n: min(n, unbounded-1), upper: true})
}

// Matches holds for a string that the pattern matches.
func (s *Solver) Matches(p *ecma.Pattern) Formula {
	atom := func(p *ecma.Pattern) Formula {
		return s.intern(term{op: opPattern, kinds: String, pattern: p, text: p.String()})
	}
	want, avoid := p.Split()
	var parts []Formula
	for _, p := range want {
		parts = append(parts, atom(p))
	}
	for _, p := range avoid {
		parts = append(parts, s.Or(s.Is(String).Not(), atom(p).Not()))
	}
	return s.And(parts...)
}

// Has holds for an object that has the property.
func (s *Solver) Has(name string) Formula {
	return s.intern(term{op: opHas, kinds: Object, text: name})
}

// Property holds for an object that lacks the property or whose value of it meets f.
func (s *Solver) Property(name string, f Formula) Formula {
	if f == True {
		return True
	}
	return s.intern(term{op: opProperty, kinds: Object, text: name, parts: []Formula{f}})
}

// Each holds for an object in which each property whose name meets names has a
// value that meets f.
func (s *Solver) Each(names, f Formula) Formula {
	if f == True || names == False {
		return True
	}
	return s.intern(term{op: opEach, kinds: Object, parts: []Formula{names, f}})
}

// Item holds for an array that lacks item i or whose item i meets f.
func (s *Solver) Item(i int, f Formula) Formula {
	if f == True {
		return True
	}
	return s.intern(term{op: opItem, kinds: Array, n: i, parts: []Formula{f}})
}

// Items holds for an array whose items from the given one on all meet f.
func (s *Solver) Items(from int, f Formula) Formula {
	if f == True {
		return True
	}
	return s.intern(term{op: opItems, kinds: Array, n: from, parts: []Formula{f}})
}

// Contains holds for an array in which at least n items meet f.
func (s *Solver) Contains(n int, f Formula) Formula {
	switch {
	case n <= 0:
		return True
	case n == 1:
		return s.Or(s.Is(Array).Not(), s.Items(0, f.Not()).Not())
	}
	return s.intern(term{op: opCount, kinds: Array, n: n, parts: []Formula{f}})
}

// Unique holds for an array without two equal items.
func (s *Solver) Unique() Formula { return s.intern(term{op: opUnique, kinds: Array}) }
