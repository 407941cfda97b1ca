package schema

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// CompareInputs returns the changes between two versions of a tool's input schema,
// where it is narrowing that harms. Only objects count as arguments.
func CompareInputs(before, after *Schema) []Change { return compare(before, after, true) }

// CompareOutputs is CompareInputs for an output schema, where widening harms.
func CompareOutputs(before, after *Schema) []Change { return compare(before, after, false) }

// compare walks twice: first for the harmful changes, with their witnesses, and
// then the other way for the harmless ones.
func compare(before, after *Schema, input bool) []Change {
	l, found := newLogic(MaxSteps), &changeSet{index: map[changeKey]int{}}
	for _, harmful := range []bool{true, false} {
		w := walk{logic: l, found: found, from: before, to: after, forward: harmful == input, harmful: harmful, input: input,
			visited: map[[2]string]visit{}}
		if !w.forward {
			w.from, w.to = after, before
		}
		w.run()
		if l.Spent() && harmful {
			return append(found.list, Change{Topic: Budget, Proof: Undecided, Narrowed: input})
		}
		l.Allow(MaxSteps)
	}
	return found.list
}

// walk goes through two schemas side by side, and finds the values that from
// accepts and to rejects. Each such value breaks some one demand of to, so the walk
// asks the solver about each demand in turn and misses none.
type walk struct {
	*logic
	from, to *Schema
	forward  bool // from is the old schema
	harmful  bool
	input    bool
	found    *changeSet
	declares formula // holds for the values that from declares
	visited  map[[2]string]visit
	// pending is a queue, so that a change is met at the shallowest place that has it.
	pending []step
	masked  bool // the values around the current place rule out a gap that it has
}

type step struct {
	place
	from, to []*node
}

// visit is how far a pair of unions has been compared.
type visit struct {
	times   int
	settled bool // its gaps were looked for, and not only its annotations
}

// maxVisits is how many surroundings a pair of unions is tried in.
const maxVisits = 8

// place is a position in a value.
type place struct {
	subject, variant string
	depth            int
	// whole turns a formula on the value here into one on the whole value. It is
	// nil where the values around leave no gap to find.
	whole func(formula) formula
	// anchor is the nearest subschema of the new side.
	anchor *node
	// alternatives are the views of both sides that are being paired off here.
	alternatives []*view
	// rivals are the views of to, where from has only one and no tag picks among them.
	rivals []*view
}

// given returns the place with its value known to meet f.
func (w *walk) given(p place, f formula) place {
	if outer := p.whole; outer != nil {
		p.whole = func(inner formula) formula { return outer(w.And(f, inner)) }
	}
	return p
}

// inside returns the place of a member. all says that every such member meets a formula.
func (p place) inside(step string, all func(formula) formula) place {
	p.depth++
	if p.subject += step; p.subject[0] == '.' {
		p.subject = p.subject[1:]
	}
	if outer := p.whole; outer != nil {
		p.whole = func(inner formula) formula { return outer(all(inner.Not()).Not()) }
	}
	return p
}

// ordered returns the two sides of a walk as old and new.
func ordered[T any](w *walk, from, to T) (before, after T) {
	if w.forward {
		return from, to
	}
	return to, from
}

func (w *walk) run() {
	from, to := w.union([]*node{w.from.root}), w.union([]*node{w.to.root})
	w.declares = w.declared(from, anyEntries)
	root := place{whole: func(f formula) formula { return f }}
	if w.input {
		root = w.given(root, w.Is(solve.Object))
	}
	w.pending = []step{{root, from.nodes, to.nodes}}
	for ; len(w.pending) > 0 && !w.Spent(); w.pending = w.pending[1:] {
		w.compare(w.pending[0].place, w.pending[0].from, w.pending[0].to)
	}
	// A recursive schema is walked once, so a gap that only its deeper levels have
	// is looked for as a whole.
	if w.harmful && !slices.ContainsFunc(w.found.list, func(c Change) bool { return c.Proof > Unchecked }) {
		gap := root.whole(w.And(from.formula, to.formula.Not()))
		if w.declares = w.declared(from, noEntries); w.Solve(gap).Verdict != solve.None && w.Solve(w.declares, gap).Verdict == solve.Found {
			_, after := ordered(w, w.from.root, w.to.root)
			w.ask(root, Change{Topic: Condition}.at(after, ""), gap)
		}
	}
}

func (w *walk) compare(p place, fromNodes, toNodes []*node) {
	if w.Spend(8); w.Spent() || w.alike(fromNodes, toNodes) {
		return
	}
	from, to := w.union(fromNodes), w.union(toNodes)
	if _, after := ordered(w, from, to); len(after.nodes) > 0 {
		p.anchor = after.nodes[0]
	}
	gap := w.And(from.formula, to.formula.Not())
	if p.whole != nil && w.Solve(gap).Verdict == solve.None {
		p.whole = nil
	}
	if p.whole != nil && p.depth > MaxDepth {
		w.Allow(-1)
		return
	}
	key := [2]string{from.key, to.key}
	seen := w.visited[key]
	if seen.times > 0 && (p.whole == nil || seen.settled || seen.times >= maxVisits) {
		return
	}
	w.masked = false
	if w.forward && seen.times == 0 {
		w.compareAnnotations(p, from, to)
	}
	w.compareUnions(w.given(p, gap), from, to)
	w.visited[key] = visit{seen.times + 1, p.whole != nil && !w.masked}
}

// alike reports whether two lists of subschemas are the same in every respect.
func (w *walk) alike(from, to []*node) bool {
	return slices.EqualFunc(from, to, func(a, b *node) bool {
		return w.of(a) == w.of(b) && bytes.Equal(a.raw, b.raw) && !hasReference(a.raw)
	})
}

func hasReference(text ljson.Value) bool {
	return bytes.Contains(text, []byte(`$ref"`)) || bytes.Contains(text, []byte(`Ref"`))
}

// ask records the change if some value at the place meets gap, and reports whether one may.
func (w *walk) ask(p place, c Change, gap formula) bool {
	c, ok := w.prove(p, c, gap)
	if ok {
		w.record(p, c)
	}
	return ok
}

// prove sets the change's proof, and reports false if there is no such change.
func (w *walk) prove(p place, c Change, gap formula) (Change, bool) {
	if p.whole == nil || gap == solve.False || w.Spent() {
		return c, false
	}
	whole := p.whole(gap)
	r := w.Solve(whole)
	if r.Verdict == solve.None || w.Spent() {
		return c, false
	}
	if !w.harmful {
		return c, true
	}
	c.Proof, c.shows, c.logic = Undeclared, whole, w.logic
	switch strict := w.Solve(w.declares, whole); {
	case strict.Verdict == solve.Found:
		r, c.Proof = strict, Witnessed
	case strict.Verdict == solve.Unknown:
		r = strict
	}
	if r.Verdict == solve.Unknown {
		c.Proof, c.Why = Undecided, r.Why
	} else if w.from.Validate(r.Value) == nil && w.to.Rejects(r.Value) {
		c.Witness, c.Why = r.Value, w.to.Validate(r.Value).Error()
	} else {
		c.Proof, c.Why = Undecided, "the validator did not confirm the value that was found"
	}
	return c, !w.Spent()
}

// at points the change at a keyword of a subschema of the new side.
func (c Change) at(n *node, keyword string) Change {
	if n == nil {
		return c
	}
	c.Pointer, c.placed = n.pointer, n.raw.Exists()
	if keyword != "" {
		c.Pointer = ljson.Below(n.pointer, keyword)
	}
	return c
}

func (w *walk) record(p place, c Change) {
	c.Narrowed, c.Case = w.forward, p.variant
	if c.Subject == "" {
		c.Subject = p.subject
	}
	if !c.placed {
		c = c.at(p.anchor, "")
	}
	w.found.add(c)
}

// changeSet keeps one change for each place in the new schema, with the strongest
// proof. So a shared definition is reported once, and a type that both lost and
// gained values is one change.
type changeSet struct {
	list  []Change
	index map[changeKey]int
}

type changeKey struct {
	topic                   Topic
	pointer, name, old, new string
}

func (s *changeSet) add(c Change) {
	key := changeKey{c.Topic, c.Pointer, c.Name, c.Old, c.New}
	switch c.Topic {
	case Values:
		key.name = strconv.FormatBool(c.Narrowed) + string(ljson.NewArray(c.Values...))
	case Required, Property:
		key.name += strconv.FormatBool(c.Narrowed)
	}
	i, known := s.index[key]
	if !known {
		s.index[key], s.list = len(s.list), append(s.list, c)
		return
	}
	kept := &s.list[i]
	if kept.logic != nil && c.logic != nil {
		either := c.logic.Or(kept.shows, c.shows)
		kept.shows, c.shows = either, either
	}
	if c.Proof > kept.Proof {
		*kept = c
	}
}
