package solve

import (
	"math"
	"math/big"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// interval is the numbers between two bounds, of which either may be nil.
type interval struct {
	low, high         *big.Rat
	lowOpen, highOpen bool
}

func (in *interval) narrow(bound *big.Rat, upper, open bool) {
	if upper {
		if in.high == nil || bound.Cmp(in.high) < 0 || bound.Cmp(in.high) == 0 && open {
			in.high, in.highOpen = bound, open
		}
	} else if in.low == nil || bound.Cmp(in.low) > 0 || bound.Cmp(in.low) == 0 && open {
		in.low, in.lowOpen = bound, open
	}
}

func (in interval) contains(n *big.Rat) bool {
	return (in.low == nil || n.Cmp(in.low) >= int(flag(in.lowOpen))) &&
		(in.high == nil || in.high.Cmp(n) >= int(flag(in.highOpen)))
}

// nearest returns the number that is nearest to n, of the interval and its bounds.
func (in interval) nearest(n *big.Rat) *big.Rat {
	switch {
	case in.low != nil && n.Cmp(in.low) < 0:
		return in.low
	case in.high != nil && n.Cmp(in.high) > 0:
		return in.high
	}
	return n
}

func (b *branch) number() Result {
	var in interval
	var step *big.Rat
	var avoid []*big.Rat
	if one := big.NewRat(1, 1); b.kind == Integer {
		step = one
	} else {
		avoid = append(avoid, one)
	}
	tries := 64
	for _, a := range b.atoms {
		switch {
		case a.op == opBound:
			in.narrow(a.number, a.upper != a.negated, a.strict != a.negated)
		case a.op == opMultiple && a.negated:
			avoid = append(avoid, a.number)
		case a.op == opMultiple:
			step = commonMultiple(step, a.number)
		case a.op == opEnum:
			tries += len(a.values)
		}
	}
	if step == nil {
		return b.fraction(in, tries)
	}
	if slices.ContainsFunc(avoid, func(n *big.Rat) bool { return divides(n, step) }) {
		return Result{}
	}
	return b.multiple(in, step, tries)
}

// commonMultiple returns the least one. a may be nil.
func commonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil {
		return b
	}
	ratio := new(big.Rat).Quo(a, b)
	return ratio.Mul(a, new(big.Rat).SetInt(ratio.Denom()))
}

// fraction tries halves, then tenths, hundredths and so on.
func (b *branch) fraction(in interval, tries int) Result {
	if in.low != nil && in.high != nil && in.low.Cmp(in.high) >= 0 {
		return b.first(decimal(in.low))
	}
	r := b.multiple(in, big.NewRat(1, 2), tries)
	for scale := int64(10); r.Verdict != Found && scale <= 1e15; scale *= 10 {
		r = b.multiple(in, big.NewRat(1, scale), tries)
	}
	return r.guessed()
}

// multiple tries the multiples of step, upwards and then downwards from the one
// nearest to 1.
func (b *branch) multiple(in interval, step *big.Rat, tries int) (r Result) {
	ratio := new(big.Rat).Quo(in.nearest(big.NewRat(1, 1)), step)
	floor := new(big.Int).Div(ratio.Num(), ratio.Denom())
	for _, direction := range []int64{1, -1} {
		for i := range int64(tries) + 1 {
			b.work -= 8
			n := new(big.Rat).SetInt(new(big.Int).Add(floor, big.NewInt(direction*i)))
			if n.Mul(n, step); !in.contains(n) {
				if i > 0 {
					break
				}
			} else if v := decimal(n); b.fits(v) {
				r = r.or(found(v))
				if b.survivesRounding(n) {
					return found(v)
				}
			}
			if i == int64(tries) {
				r = r.guessed()
			}
		}
	}
	return r
}

// survivesRounding reports whether a validator that divides in floating point,
// to which 0.3 is no multiple of 0.1, judges n as we do.
func (b *branch) survivesRounding(n *big.Rat) bool {
	return !slices.ContainsFunc(b.atoms, func(a atom) bool {
		if a.op != opMultiple {
			return false
		}
		value, _ := n.Float64()
		step, _ := a.number.Float64()
		return (value/step == math.Trunc(value/step)) == a.negated
	})
}

func decimal(n *big.Rat) ljson.Value {
	digits, _ := n.FloatPrec()
	return ljson.Value(n.FloatString(digits))
}
