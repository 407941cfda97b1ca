package solve

import (
	"math/big"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// KindOf returns the one kind of v.
func KindOf(v ljson.Value) Kinds {
	if v.Kind() == ljson.Number {
		if rational(v).IsInt() {
			return Integer
		}
		return Fraction
	}
	return [...]Kinds{ljson.Null: Null, ljson.Bool: Bool, ljson.String: String, ljson.Array: Array, ljson.Object: Object}[v.Kind()]
}

// rational reads a number. One too large for arithmetic counts as zero; package
// schema lets none through to a verdict.
func rational(v ljson.Value) *big.Rat {
	if r, ok := new(big.Rat).SetString(string(v)); ok {
		return r
	}
	return new(big.Rat)
}

// Holds reports whether f is true of v. Its answer means nothing once the
// solver is Spent.
func (s *Solver) Holds(f Formula, v ljson.Value) bool { return s.holds(f, v, KindOf(v)) }

func (s *Solver) holds(f Formula, v ljson.Value, kind Kinds) bool {
	s.work -= 1 + len(v)/1024
	if s.Spent() {
		return false
	}
	f, t := s.term(f)
	return s.termHolds(t, v, kind) != f.negated()
}

func (s *Solver) termHolds(t *term, v ljson.Value, kind Kinds) bool {
	switch t.op {
	case opAnd:
		for _, part := range t.parts {
			if !s.holds(part, v, kind) {
				return false
			}
		}
		return true
	case opKind:
		return t.kinds&kind != 0
	case opEnum:
		return t.kinds&kind != 0 && t.set[string(v.Canonical())]
	}
	return t.kinds&kind == 0 || s.atomHolds(t, v)
}

// atomHolds takes a value of a kind that the term speaks of.
func (s *Solver) atomHolds(t *term, v ljson.Value) bool {
	switch t.op {
	case opTest:
		s.work -= 20
		return t.test(v)
	case opBound:
		order := rational(v).Cmp(t.number)
		return order == 0 && !t.strict || order != 0 && order < 0 == t.upper
	case opMultiple:
		return divides(t.number, rational(v))
	case opSize:
		size := v.Len() + utf8.RuneCountInString(v.Str())
		return size == t.n || size < t.n == t.upper
	case opPattern:
		return s.matches(t, v.Str())
	case opHas:
		return v.Get(t.text).Exists()
	case opProperty:
		member := v.Get(t.text)
		return !member.Exists() || s.Holds(t.parts[0], member)
	case opEach:
		for name, member := range v.Members() {
			if s.Holds(t.parts[0], ljson.NewString(name)) && !s.Holds(t.parts[1], member) {
				return false
			}
		}
	case opItem:
		item := v.Index(t.n)
		return !item.Exists() || s.Holds(t.parts[0], item)
	case opItems:
		return s.count(v, t.n, t.parts[0].Not()) == 0
	case opCount:
		return s.count(v, 0, t.parts[0]) >= t.n
	case opUnique:
		return Distinct(v.List())
	}
	return true
}

// Distinct reports whether no two of the values are equal.
func Distinct(values []ljson.Value) bool {
	seen := map[string]bool{}
	for _, v := range values {
		seen[string(v.Canonical())] = true
	}
	return len(seen) == len(values)
}

// count returns how many items, from the given one on, meet f.
func (s *Solver) count(array ljson.Value, from int, f Formula) int {
	n := 0
	for i, item := range array.Elements() {
		if i >= from && s.Holds(f, item) {
			n++
		}
	}
	return n
}

// matches spends all the work that is left on a pattern that times out.
func (s *Solver) matches(t *term, text string) bool {
	s.work -= 4 + len(text)/16
	ok, err := t.pattern.Match(text)
	if err != nil {
		s.work = -1
	}
	return ok
}

func divides(step, n *big.Rat) bool { return new(big.Rat).Quo(n, step).IsInt() }
