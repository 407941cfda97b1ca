package solve

import (
	"math"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// MaxValueSize is the size in bytes of the largest value that is built.
const MaxValueSize = 2 << 20

const (
	maxNesting = 100 // of a value
	unbounded  = math.MaxInt32
)

// Verdict says whether a formula holds for some value.
type Verdict uint8

// The verdicts, from the worst news to the best.
const (
	None    Verdict = iota // proven: it holds for no value
	Unknown                // neither proven nor found
	Found
)

// Result is the answer to a formula.
type Result struct {
	Verdict Verdict
	// Value is set if one was Found.
	Value ljson.Value
	// Why says what left the verdict Unknown, as a clause.
	Why string
}

func found(v ljson.Value) Result { return Result{Verdict: Found, Value: v} }
func unknown(why string) Result  { return Result{Verdict: Unknown, Why: why} }

// Why a verdict is unknown.
const (
	whySpent   = "the schemas take more work than the budget allows"
	whyLarge   = "a value that shows it would be too large"
	whyPattern = "the patterns are too complex to compare"
	whyFormat  = "no sample of the format shows it"
	whyMixed   = "the keywords combine in a way that cannot be searched in full"
)

// or returns the better of two alternatives.
func (r Result) or(other Result) Result {
	if other.Verdict > r.Verdict {
		return other
	}
	return r
}

// guessed returns r as the outcome of a search that did not try everything.
func (r Result) guessed() Result { return r.or(unknown(whyMixed)) }

// Solver builds formulas and answers them, within one budget for all its work.
// It is not safe for concurrent use.
type Solver struct {
	terms    []*term
	interned map[string]Formula
	key      []byte
	sorted   []Formula
	work     int

	answers map[goal]Result
	empty   map[Formula]bool
	emptied []Formula        // the keys of empty, in order
	active  map[Formula]bool // the goals being solved; true once one was assumed empty
}

type goal struct {
	formula Formula
	name    string
}

// New returns a solver that may take the given number of steps. A step is well
// under a microsecond, and their count is the same on every run.
func New(budget int) *Solver {
	return &Solver{terms: []*term{{op: opAnd}}, interned: map[string]Formula{}, work: budget,
		answers: map[goal]Result{}, empty: map[Formula]bool{}, active: map[Formula]bool{}}
}

// Spent reports whether the budget is used up. Every verdict is then Unknown.
func (s *Solver) Spent() bool { return s.work < 0 }

// Spend counts the caller's own steps against the budget.
func (s *Solver) Spend(steps int) { s.work -= steps }

// Allow sets how many steps are left.
func (s *Solver) Allow(steps int) { s.work = steps }

// Solve looks for a small value for which all the formulas hold.
func (s *Solver) Solve(all ...Formula) Result { return s.solve(s.And(all...), "") }

// solve takes the name of the property that the value is for, to make it plausible.
//
// A goal that comes up inside itself counts as empty there, since the smallest
// value that meets it holds no other that does. What was proven empty under that
// assumption is forgotten if the goal turns out not to be.
func (s *Solver) solve(f Formula, name string) Result {
	if s.work--; s.Spent() {
		return unknown(whySpent)
	}
	if f, _ = s.term(f); f == False || s.empty[f] {
		return Result{}
	}
	if r, ok := s.answers[goal{f, name}]; ok {
		return r
	}
	if _, inside := s.active[f]; inside {
		s.active[f] = true
		return Result{}
	}
	if len(s.active) > maxNesting {
		return unknown(whyLarge)
	}
	s.active[f] = false
	mark := len(s.emptied)
	r := s.searchKinds(f, name)
	if s.active[f] && r.Verdict != None {
		for _, doubtful := range s.emptied[mark:] {
			delete(s.empty, doubtful)
		}
		s.emptied = s.emptied[:mark]
	}
	delete(s.active, f)
	if r.Verdict == None {
		s.empty[f], s.emptied = true, append(s.emptied, f)
	} else {
		s.answers[goal{f, name}] = r
	}
	return r
}

func (s *Solver) searchKinds(f Formula, name string) (r Result) {
	b := branch{Solver: s, name: name, assumed: map[Formula]bool{}}
	possible := s.Kinds(f)
	for b.kind = String; b.kind <= Null && r.Verdict != Found; b.kind <<= 1 {
		if possible&b.kind != 0 {
			r = r.or(b.try(f))
		}
	}
	if s.Spent() {
		return unknown(whySpent)
	}
	return r
}

// Kinds returns the kinds that the types and enums of f allow. It may return
// more than can meet f, and never fewer.
func (s *Solver) Kinds(f Formula) Kinds {
	f, t := s.term(f)
	sign := f & 1
	if t.allows[sign] != 0 {
		return t.allows[sign] & Any
	}
	kinds := Any
	switch {
	case t.op == opAnd && !f.negated():
		for _, part := range t.parts {
			kinds &= s.Kinds(part)
		}
	case t.op == opAnd:
		kinds = 0
		for _, part := range t.parts {
			kinds |= s.Kinds(part.Not())
		}
	case t.op == opKind && f.negated():
		kinds &^= t.kinds
	case (t.op == opKind || t.op == opEnum) != f.negated():
		kinds = t.kinds
	}
	t.allows[sign] = kinds | ^Any // the spare bit tells "none" from "not yet known"
	return kinds
}

// branch is the search for a value of one kind. It builds a value from the atoms
// that it has assumed, and splits a disjunction only when that value fails it.
type branch struct {
	*Solver
	kind    Kinds
	name    string
	assumed map[Formula]bool
	trail   []Formula // the keys of assumed, in order
	atoms   []atom
	choices []choice
}

// atom is a term that is assumed, or whose negation is.
type atom struct {
	*term
	negated bool
}

// choice is a disjunction: one of the negations of parts must hold.
type choice struct {
	formula Formula
	parts   []Formula
	split   bool
}

// try searches on with f assumed, and leaves the branch as it was.
func (b *branch) try(f Formula) (r Result) {
	trail, atoms, choices := len(b.trail), len(b.atoms), len(b.choices)
	if b.assume(f) {
		r = b.explore()
	}
	for _, undone := range b.trail[trail:] {
		delete(b.assumed, undone)
	}
	b.trail, b.atoms, b.choices = b.trail[:trail], b.atoms[:atoms], b.choices[:choices]
	return r
}

// assume reports false if f plainly contradicts the branch.
func (b *branch) assume(f Formula) bool {
	b.work--
	f, t := b.term(f)
	switch {
	case b.Kinds(f)&b.kind == 0 || b.assumed[f.Not()]:
		return false
	case b.assumed[f] || t.op == opKind:
		return true
	}
	b.assumed[f], b.trail = true, append(b.trail, f)
	switch {
	case t.op == opAnd && f.negated():
		b.choices = append(b.choices, choice{formula: f, parts: t.parts})
	case t.op == opAnd:
		return !slices.ContainsFunc(t.parts, func(part Formula) bool { return !b.assume(part) })
	case t.op == opPrefer && f.negated():
		return false
	case t.kinds&b.kind != 0:
		b.atoms = append(b.atoms, atom{t, f.negated()})
	}
	return true
}

func (b *branch) explore() Result {
	if b.work -= 2 + len(b.atoms) + len(b.choices)/4; b.Spent() {
		return unknown(whySpent)
	}
	r := b.build()
	if r.Verdict == None {
		return r
	}
	i := slices.IndexFunc(b.choices, func(c choice) bool {
		return !c.split && (r.Verdict != Found || !b.holds(c.formula, r.Value, b.kind))
	})
	if i < 0 {
		return r
	}
	b.choices[i].split = true
	r = Result{}
	for _, part := range b.choices[i].parts {
		if r = r.or(b.try(part.Not())); r.Verdict == Found || b.Spent() {
			break
		}
	}
	b.choices[i].split = false
	return r
}

// build returns a value for which the atoms hold.
func (b *branch) build() Result {
	switch b.kind {
	case Object:
		return b.checked(b.object())
	case Array:
		return b.checked(b.array())
	}
	for _, a := range b.atoms {
		if a.op == opPrefer {
			if r := b.first(a.values...); r.Verdict == Found {
				return r
			}
		}
	}
	for _, a := range b.atoms {
		if a.op == opEnum && !a.negated {
			return b.first(a.values...)
		}
	}
	switch b.kind {
	case String:
		return b.text()
	case Bool:
		return b.first(ljson.NewBool(true), ljson.NewBool(false))
	case Null:
		return b.first(ljson.Value("null"))
	}
	return b.number()
}

// fits reports whether v is of the branch's kind and the atoms hold for it.
func (b *branch) fits(v ljson.Value) bool {
	b.work -= 1 + len(b.atoms)*(1+len(v)/1024)
	return !b.Spent() && KindOf(v) == b.kind &&
		!slices.ContainsFunc(b.atoms, func(a atom) bool { return b.termHolds(a.term, v, b.kind) == a.negated })
}

func (b *branch) first(candidates ...ljson.Value) Result {
	if i := slices.IndexFunc(candidates, b.fits); i >= 0 {
		return found(candidates[i])
	}
	return Result{}
}

// checked puts a built value to the atoms that the builder could only guess at.
func (b *branch) checked(r Result) Result {
	switch {
	case len(r.Value) > MaxValueSize:
		return unknown(whyLarge)
	case r.Verdict == Found && !b.fits(r.Value):
		return unknown(whyMixed)
	}
	return r
}

// sizes returns the bounds that the atoms put on the size of the value.
func (b *branch) sizes() (least, most int) {
	most = unbounded
	for _, a := range b.atoms {
		switch {
		case a.op != opSize:
		case a.upper && a.negated:
			least = max(least, a.n+1)
		case a.upper:
			most = min(most, a.n)
		case a.negated:
			most = min(most, a.n-1)
		default:
			least = max(least, a.n)
		}
	}
	return least, most
}
