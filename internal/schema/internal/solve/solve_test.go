package solve

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/ecma"
)

const ample = 1_000_000

func number(text string) *big.Rat { return rational(ljson.Value(text)) }

func TestVerdicts(t *testing.T) {
	s := New(ample)
	matches := func(source string) Formula {
		p, err := ecma.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		return s.Matches(p)
	}
	between := func(low, high string) Formula {
		return s.And(s.Minimum(number(low), true), s.Maximum(number(high), true))
	}
	var endless, chain Formula
	endless = s.Lazy(func() Formula { return s.And(s.Is(Object), s.Has("next"), s.Property("next", endless)) })
	chain = s.Lazy(func() Formula { return s.Or(s.And(s.Is(Object), s.Has("next"), s.Property("next", chain)), s.Is(Null)) })

	// Where there is a value, it is the only one, or plainly the smallest.
	const none, undecided = "none", "unknown"
	for name, tt := range map[string]struct {
		all  []Formula
		want string
	}{
		"one integer between":      {[]Formula{s.Is(Integer), between("4", "6")}, "5"},
		"no integer between":       {[]Formula{s.Is(Integer), between("4", "5")}, none},
		"past float64":             {[]Formula{s.Is(Integer), between("9007199254740992", "9007199254740994")}, "9007199254740993"},
		"a decimal multiple":       {[]Formula{s.Is(Number), between("0.2", "0.4"), s.MultipleOf(number("0.1"))}, "0.3"},
		"4 divides, 2 does not":    {[]Formula{s.Is(Number), s.MultipleOf(number("4")), s.MultipleOf(number("2")).Not()}, none},
		"the value that was cut":   {[]Formula{s.Enum(ljson.Value(`"a"`), ljson.Value(`"b"`)), s.Enum(ljson.Value(`"a"`)).Not()}, `"b"`},
		"1.0 is 1":                 {[]Formula{s.Enum(ljson.Value(`1.0`)), s.Enum(ljson.Value(`1`)).Not()}, none},
		"a preferred value":        {[]Formula{s.Is(String), s.MinSize(String, 2), s.Prefer(ljson.Value(`"x"`), ljson.Value(`"Oslo"`))}, `"Oslo"`},
		"one pattern less another": {[]Formula{s.Is(String), matches("^[ab]c$"), matches("^a").Not()}, `"bc"`},
		"a pattern too long":       {[]Formula{s.Is(String), matches("^a{3}$"), s.MaxSize(String, 2)}, none},
		"a forbidden property":     {[]Formula{s.Is(Object), s.Has("a"), s.Each(True, False)}, none},
		"only what is required":    {[]Formula{s.Is(Object), s.Has("a"), s.Property("a", s.Is(Null)), s.Property("b", s.Is(Null))}, `{"a":null}`},
		"two equal items":          {[]Formula{s.Is(Array), s.Items(0, s.Is(Null)), s.Unique().Not()}, `[null,null]`},
		"more than fit":            {[]Formula{s.Is(Array), s.Contains(3, s.Is(Null)), s.MaxSize(Array, 2)}, none},
		"recursion with no end":    {[]Formula{endless}, none},
		"recursion with an end":    {[]Formula{chain, s.Is(Object)}, `{"next":null}`},
		"a test proves nothing":    {[]Formula{s.Is(String), s.Test(String, "never", func(ljson.Value) bool { return false })}, undecided},
		"too large to build":       {[]Formula{s.Is(String), s.MinSize(String, 2*MaxValueSize)}, undecided},
	} {
		s.Allow(ample)
		r := s.Solve(tt.all...)
		if got := [...]string{None: none, Unknown: undecided, Found: r.Value.String()}[r.Verdict]; got != tt.want || (r.Why != "") != (got == undecided) {
			t.Errorf("%s: got %s (%s), want %s", name, got, r.Why, tt.want)
		}
	}
}

func TestASpentBudgetProvesNothing(t *testing.T) {
	seen := map[Verdict]bool{}
	for budget := range 300 {
		s := New(budget)
		r := s.Solve(s.Is(Object), s.Has("a"), s.Property("a", s.And(s.Is(Array), s.MinSize(Array, 2), s.Items(0, s.Is(Integer)))))
		if seen[r.Verdict] = true; r.Verdict == None || r.Verdict == Unknown && r.Why != whySpent {
			t.Fatalf("with %d steps: %+v", budget, r)
		}
	}
	if !seen[Found] || !seen[Unknown] {
		t.Errorf("the budgets gave only %v", seen)
	}
}

// claim is a formula, and the same statement as plain Go.
type claim struct {
	formula Formula
	holds   func(ljson.Value) bool
}

func drawClaim(t *rapid.T, s *Solver, depth int) claim {
	n := rapid.IntRange(0, 3).Draw(t, "n")
	name, bound := "ab"[n%2:][:1], big.NewRat(int64(n), 1)
	about := func(kind ljson.Kind, f Formula, holds func(ljson.Value) bool) claim {
		return claim{f, func(v ljson.Value) bool { return v.Kind() != kind || holds(v) }}
	}
	choice := rapid.IntRange(0, 6+7*min(depth, 1)).Draw(t, "keyword")
	switch choice {
	case 0:
		kind := []ljson.Kind{ljson.Number, ljson.String, ljson.Array, ljson.Object}[n]
		return claim{s.Is([]Kinds{Number, String, Array, Object}[n]), func(v ljson.Value) bool { return v.Kind() == kind }}
	case 1:
		only := rapid.SampledFrom(smallValues).Draw(t, "const")
		return claim{s.Enum(only), func(v ljson.Value) bool { return ljson.Equal(v, only) }}
	case 2:
		return about(ljson.Number, s.Minimum(bound, false), func(v ljson.Value) bool { return rational(v).Cmp(bound) >= 0 })
	case 3:
		return about(ljson.Number, s.MultipleOf(big.NewRat(int64(n+1), 1)), func(v ljson.Value) bool {
			return new(big.Rat).Quo(rational(v), big.NewRat(int64(n+1), 1)).IsInt()
		})
	case 4:
		return about(ljson.String, s.MaxSize(String, n), func(v ljson.Value) bool { return len([]rune(v.Str())) <= n })
	case 5:
		return about(ljson.Array, s.MinSize(Array, n), func(v ljson.Value) bool { return v.Len() >= n })
	case 6:
		return about(ljson.Object, s.Has(name), func(v ljson.Value) bool { return v.Get(name).Exists() })
	}
	a := drawClaim(t, s, depth-1)
	switch choice {
	case 7, 8:
		return claim{a.formula.Not(), func(v ljson.Value) bool { return !a.holds(v) }}
	case 9:
		return about(ljson.Object, s.Property(name, a.formula), func(v ljson.Value) bool { return !v.Get(name).Exists() || a.holds(v.Get(name)) })
	case 10:
		return about(ljson.Array, s.Contains(n, a.formula), func(v ljson.Value) bool {
			count := 0
			for _, item := range v.Elements() {
				if a.holds(item) {
					count++
				}
			}
			return count >= n
		})
	}
	b := drawClaim(t, s, depth-1)
	if choice == 11 {
		return claim{s.Or(a.formula, b.formula), func(v ljson.Value) bool { return a.holds(v) || b.holds(v) }}
	}
	return claim{s.And(a.formula, b.formula), func(v ljson.Value) bool { return a.holds(v) && b.holds(v) }}
}

var smallValues = func() (all []ljson.Value) {
	for _, text := range strings.Fields(`null true -1 0 0.5 1 2 3 4 "" "a" "abcd" [] {}`) {
		v := ljson.Value(text)
		all = append(all, v, ljson.NewArray(v), ljson.NewArray(v, v, v), ljson.NewObject(ljson.M("a", v)), ljson.NewObject(ljson.M("a", v), ljson.M("b", v)))
	}
	return all
}()

func TestVerdictsAgreeWithPlainEvaluation(t *testing.T) {
	verdicts := map[Verdict]int{}
	testkit.Property(t, 2000, func(t *rapid.T) {
		s := New(ample)
		a, b := drawClaim(t, s, 3), drawClaim(t, s, 3)
		r := s.Solve(a.formula, b.formula.Not())
		if verdicts[r.Verdict]++; r.Verdict == Found && (!a.holds(r.Value) || b.holds(r.Value)) {
			t.Fatalf("%s is no solution", r.Value)
		}
		for _, v := range smallValues {
			if r.Verdict == None && a.holds(v) && !b.holds(v) {
				t.Fatalf("it proved that there is none, and %s is one", v)
			}
			if s.Holds(a.formula, v) != a.holds(v) {
				t.Fatalf("Holds is wrong about %s", v)
			}
		}
	})
	if verdicts[None] == 0 || verdicts[Found] == 0 || verdicts[Unknown] > verdicts[Found]/20 {
		t.Errorf("none, unknown and found: %v", verdicts)
	}
}
