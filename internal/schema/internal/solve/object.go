package solve

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// objectPlan is what a branch's atoms ask of an object. The object gets no
// property that they do not call for.
type objectPlan struct {
	*branch
	least, most int
	names       []string // every name that is mentioned or made up, in order
	slots       map[string]*slot
	present     int
	each        []*term // rules for all properties
	wanted      []*term // such rules that some property must break
}

// slot is what is asked of the property of one name.
type slot struct {
	present, absent bool
	meets           []Formula
}

func (b *branch) object() Result {
	p := objectPlan{branch: b, slots: map[string]*slot{}}
	p.least, p.most = b.sizes()
	for _, a := range b.atoms {
		if a.op == opProperty && !a.negated {
			s := p.slot(a.text)
			s.meets = append(s.meets, a.parts[0])
		}
	}
	for _, a := range b.atoms {
		p.note(a)
	}
	if p.least > p.most || p.present > p.most {
		return Result{}
	}
	for _, name := range p.names {
		if s := p.slots[name]; s.present && (s.absent || p.value(name).Verdict == None) {
			return Result{}
		}
	}
	// A demand that fails alone is settled, whatever names are made up for the others.
	for i := 1; i < len(p.wanted); i++ {
		if p.place(p.wanted[i:i+1]).Verdict == None {
			return Result{}
		}
	}
	return p.place(p.wanted)
}

func (p *objectPlan) slot(name string) *slot {
	if p.slots[name] == nil {
		p.slots[name], p.names = &slot{}, append(p.names, name)
	}
	return p.slots[name]
}

func (p *objectPlan) note(a atom) {
	switch {
	case a.op == opEach && a.negated:
		p.wanted = append(p.wanted, a.term)
	case a.op == opEach:
		p.each = append(p.each, a.term)
	case a.op == opHas && a.negated:
		p.slot(a.text).absent = true
	case a.op == opHas, a.op == opProperty && a.negated:
		s := p.slot(a.text)
		if !s.present {
			s.present, p.present = true, p.present+1
		}
		if a.op == opProperty {
			s.meets = append(s.meets, a.parts[0].Not())
		}
	}
}

func (p *objectPlan) value(name string) Result {
	meets := slices.Clip(p.slots[name].meets)
	for _, rule := range p.each {
		if p.holds(rule.parts[0], ljson.NewString(name), String) {
			meets = append(meets, rule.parts[1])
		}
	}
	return p.solve(p.And(meets...), name)
}

// with goes on with a property that is present and meets f.
func (p *objectPlan) with(name string, f Formula, rest func() Result) (r Result) {
	s := p.slot(name)
	before, present := *s, p.present
	if !s.present {
		p.present++
	}
	s.present, s.meets = true, append(slices.Clip(s.meets), f)
	if !s.absent && p.present <= p.most && p.value(name).Verdict != None {
		r = rest()
	}
	*s, p.present = before, present
	return r
}

// place finds a property to break each wanted rule: a known one, or a new one.
func (p *objectPlan) place(wanted []*term) (r Result) {
	if len(wanted) == 0 {
		return p.fill(0)
	}
	names, breach := wanted[0].parts[0], wanted[0].parts[1].Not()
	rest := func() Result { return p.place(wanted[1:]) }
	known := p.names
	for _, name := range known {
		if p.holds(names, ljson.NewString(name), String) {
			if r = r.or(p.with(name, breach, rest)); r.Verdict == Found {
				return r
			}
		}
	}
	if p.present >= p.most {
		return r
	}
	name := p.fresh(known, names, breach)
	if name.Verdict != Found {
		return r.or(name)
	}
	r = r.or(p.with(name.Value.Str(), breach, rest))
	if len(wanted) > 1 {
		return r.guessed() // another new name might have served the other rules too
	}
	return r
}

// fresh makes up a name that meets names, for a property whose value can meet f.
func (p *objectPlan) fresh(known []string, names, f Formula) Result {
	taken := ljson.NewStrings(known).List()
	return p.freshUnder(p.each, p.And(p.Is(String), names, p.Enum(taken...).Not()), f)
}

// freshUnder tries names outside and inside each of the rules.
func (p *objectPlan) freshUnder(rules []*term, names, f Formula) Result {
	if p.solve(f, "").Verdict == None {
		return Result{}
	}
	name := p.solve(names, freshName)
	if name.Verdict == None || len(rules) == 0 || p.Spent() {
		return name
	}
	covered, value := rules[0].parts[0], rules[0].parts[1]
	r := p.freshUnder(rules[1:], p.And(names, covered.Not()), f)
	if r.Verdict == Found {
		return r
	}
	return r.or(p.freshUnder(rules[1:], p.And(names, covered), p.And(f, value)))
}

// fill adds properties, from names[from] on, until there are enough.
func (p *objectPlan) fill(from int) Result {
	if p.present >= p.least {
		return p.assemble()
	}
	for i, name := range p.names[from:] {
		if s := p.slots[name]; !s.present && !s.absent && p.value(name).Verdict != None {
			return p.with(name, True, func() Result { return p.fill(from + i + 1) })
		}
	}
	name := p.fresh(p.names, True, True)
	if name.Verdict != Found {
		return name
	}
	return p.with(name.Value.Str(), True, func() Result { return p.fill(len(p.names)) })
}

func (p *objectPlan) assemble() Result {
	members := make([]ljson.Member, 0, p.present)
	size := 0
	for _, name := range p.names {
		if p.slots[name].present {
			r := p.value(name)
			if r.Verdict != Found {
				return r
			}
			if size += len(r.Value); size > MaxValueSize {
				return unknown(whyLarge)
			}
			members = append(members, ljson.M(name, r.Value))
		}
	}
	return found(ljson.NewObject(members...))
}
