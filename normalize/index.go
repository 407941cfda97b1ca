package normalize

// Index finds the stored requests that a live one matches as Match has it, at a cost
// that does not grow with their number. Once it is filled, Find is safe for concurrent
// use. To serve a client, use a Matcher, which also knows what the client sent before.
type Index struct {
	n       *Normalizer
	size    int
	exact   map[string][]int
	byLoose map[string][]int // by the loose form's key, or if that has holes by its outline
	classes classes
}

// NewIndex returns an empty Index.
func (n *Normalizer) NewIndex() *Index {
	return &Index{n: n, exact: map[string][]int{}, byLoose: map[string][]int{}}
}

// Add adds a stored request, and returns its number. Numbers count up from 0.
func (x *Index) Add(stored JSON) int {
	number := x.size
	x.size++
	key, loose := x.n.Key(stored), x.n.looseForm(stored)
	x.exact[key] = append(x.exact[key], number)
	if s := shapeOf(loose, nil); s.outline != "" {
		x.classes.add(loose, s, nil, 0, number)
	} else {
		x.byLoose[keyOf(loose)] = append(x.byLoose[keyOf(loose)], number)
	}
	return number
}

// Find returns the numbers of the stored requests that answer for live, in the
// order that they were added: those with its Key or, if there are none, those
// that match it and leave least to their placeholders. The caller must not
// change the slice.
func (x *Index) Find(live JSON) (numbers []int) {
	if numbers = x.exact[x.n.Key(live)]; numbers != nil {
		return numbers
	}
	loose := x.n.looseForm(live)
	if numbers = x.byLoose[keyOf(loose)]; numbers != nil {
		return numbers
	}
	if found := x.classes.find(loose); found != nil {
		for _, v := range found[0].members[0].all {
			numbers = append(numbers, v.number)
		}
	}
	return numbers
}

func (n *Normalizer) looseForm(request JSON) JSON {
	essence := n.essence(request)
	return loosen(essence, n.varying.For(essence))
}

// Outline returns a text that two stored requests share if they differ only in
// what their placeholders and volatile places held, and so answer for the same
// live requests. It is "" for a request that has no such place.
func (n *Normalizer) Outline(stored JSON) string {
	loose := n.looseForm(stored)
	if outline := shapeOf(loose, nil).outline; outline != "" || keyOf(loose) == n.Key(stored) {
		return outline
	}
	return keyOf(loose)
}
