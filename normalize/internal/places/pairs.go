package places

// Pairs ties the places of a stored run to those of another, one to one. The zero
// Pairs is empty.
type Pairs struct{ toOther, toStored map[string]string }

// Other returns what a stored place is in the other run.
func (p *Pairs) Other(stored string) (string, bool) {
	other, ok := p.toOther[stored]
	return other, ok
}

// Stored is the reverse of Other.
func (p *Pairs) Stored(other string) (string, bool) {
	stored, ok := p.toStored[other]
	return stored, ok
}

// Tie pairs two places unless either is taken, and reports whether they are a pair.
func (p *Pairs) Tie(stored, other string) bool {
	if was, taken := p.toOther[stored]; taken {
		return was == other
	}
	if _, taken := p.toStored[other]; taken || IsPort(stored) != IsPort(other) {
		return false
	}
	if p.toOther == nil {
		p.toOther, p.toStored = map[string]string{}, map[string]string{}
	}
	p.toOther[stored], p.toStored[other] = other, stored
	return true
}

// Untie frees a stored place.
func (p *Pairs) Untie(stored string) {
	if other, ok := p.toOther[stored]; ok {
		delete(p.toStored, other)
		delete(p.toOther, stored)
	}
}

// TieRoles pairs the places that have the same role in two runs, and the temporary
// folders around them.
func (p *Pairs) TieRoles(stored, other Set) {
	var tied [][2]string
	for _, role := range stored.RolesInOrder() {
		was, is := stored.Roles[role], other.Roles[role]
		if is != "" && role != TempRole && p.Tie(was, is) {
			tied = append(tied, [2]string{was, is})
		}
	}
	for _, pair := range tied {
		if outer, otherOuter := stored.Around(pair[0], other, pair[1]); outer != "" {
			p.Tie(outer, otherOuter)
		}
	}
}
