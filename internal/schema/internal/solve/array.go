package solve

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// arrayPlan is what a branch's atoms ask of an array.
type arrayPlan struct {
	*branch
	least, most int
	tail        int // the position from which the atoms treat all items alike
	meets       map[int][]Formula
	ranges      []*term // rules for all items from some position on
	wanted      []*term // such rules that some item must break
	enough      []*term // counts to reach
	few         []*term // counts to stay under
	unique      bool
	repeats     bool
}

func (b *branch) array() Result {
	p := arrayPlan{branch: b, meets: map[int][]Formula{}}
	p.least, p.most = b.sizes()
	for _, a := range b.atoms {
		p.note(a)
	}
	for _, reach := range p.enough {
		if slices.ContainsFunc(p.few, func(under *term) bool {
			return under.n <= reach.n && p.solve(p.And(reach.parts[0], under.parts[0].Not()), "").Verdict == None
		}) {
			return Result{}
		}
	}
	if !p.feasible() {
		return Result{}
	}
	return p.place(p.wanted)
}

func (p *arrayPlan) note(a atom) {
	switch {
	case a.op == opItem && a.negated:
		p.meets[a.n], p.least = append(p.meets[a.n], a.parts[0].Not()), max(p.least, a.n+1)
	case a.op == opItem:
		p.meets[a.n] = append(p.meets[a.n], a.parts[0])
	case a.op == opItems && a.negated:
		p.wanted = append(p.wanted, a.term)
	case a.op == opItems:
		p.ranges = append(p.ranges, a.term)
	case a.op == opCount && a.negated:
		p.few = append(p.few, a.term)
	case a.op == opCount:
		p.enough, p.least = append(p.enough, a.term), max(p.least, a.n)
	case a.op == opUnique && a.negated:
		p.repeats, p.least = true, max(p.least, 2)
	case a.op == opUnique:
		p.unique = true
	}
	if a.op == opItem {
		p.tail = max(p.tail, a.n+1)
	} else if a.op == opItems {
		p.tail = max(p.tail, a.n)
	}
}

// item returns all that is asked of the item at i.
func (p *arrayPlan) item(i int) Formula {
	meets := slices.Clip(p.meets[i])
	for _, rule := range p.ranges {
		if i >= rule.n {
			meets = append(meets, rule.parts[0])
		}
	}
	return p.And(meets...)
}

// horizon is a length within which every demand can have a position of its own.
func (p *arrayPlan) horizon() int { return p.tail + len(p.wanted) + 2*int(flag(p.repeats)) }

func (p *arrayPlan) feasible() bool {
	for i := range min(p.least, p.horizon()+1) {
		if p.solve(p.item(i), p.name).Verdict == None {
			return false
		}
	}
	return p.least <= p.most
}

// with goes on with an item at i that meets f.
func (p *arrayPlan) with(i int, f Formula, rest func() Result) (r Result) {
	meets, least := p.meets[i], p.least
	p.meets[i], p.least = append(slices.Clip(meets), f), max(least, i+1)
	if p.feasible() {
		r = rest()
	}
	p.meets[i], p.least = meets, least
	return r
}

// place finds an item to break each wanted rule.
func (p *arrayPlan) place(wanted []*term) (r Result) {
	switch {
	case p.Spent():
		return unknown(whySpent)
	case len(wanted) == 0 && p.repeats:
		return p.placeTwins()
	case len(wanted) == 0:
		return p.assemble(-1, -1)
	}
	for i := wanted[0].n; i < p.horizon() && r.Verdict != Found; i++ {
		r = r.or(p.with(i, wanted[0].parts[0].Not(), func() Result { return p.place(wanted[1:]) }))
	}
	return r
}

// placeTwins finds two positions for one value.
func (p *arrayPlan) placeTwins() (r Result) {
	for j := 1; j < p.horizon() && !p.Spent(); j++ {
		for i := 0; i < j && r.Verdict != Found; i++ {
			r = r.or(p.with(i, p.item(j), func() Result {
				return p.with(j, True, func() Result { return p.assemble(i, j) })
			}))
		}
	}
	return r
}

// assemble builds the shortest array, with a copy of item original at twin.
func (p *arrayPlan) assemble(original, twin int) Result {
	var items []ljson.Value
	counts := map[*term]int{}
	for i, size := 0, 0; i < p.least; i++ {
		r := p.pick(i, items, counts)
		if i == twin {
			r = found(items[original])
		}
		if r.Verdict == None && (p.horizon() > 0 || len(p.enough)+len(p.few) > 0) {
			return r.guessed() // other choices for the earlier items might have left one
		}
		if r.Verdict != Found {
			return r
		}
		if size += len(r.Value); size > MaxValueSize {
			return unknown(whyLarge)
		}
		items = append(items, r.Value)
		for _, count := range slices.Concat(p.enough, p.few) {
			counts[count] += int(flag(p.Holds(count.parts[0], r.Value)))
		}
	}
	return found(ljson.NewArray(items...))
}

// pick chooses the item at i, minding uniqueness and the counts so far.
func (p *arrayPlan) pick(i int, earlier []ljson.Value, counts map[*term]int) Result {
	f := p.item(i)
	if p.unique {
		f = p.And(f, p.Enum(earlier...).Not())
	}
	for _, count := range p.few {
		if counts[count] >= count.n-1 {
			f = p.And(f, count.parts[0].Not())
		}
	}
	for _, count := range p.enough {
		if counted := p.And(f, count.parts[0]); counts[count] < count.n && p.solve(counted, p.name).Verdict == Found {
			f = counted
		}
	}
	return p.solve(f, p.name)
}
