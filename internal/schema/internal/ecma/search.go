package ecma

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

// Query describes a string to find.
type Query struct {
	// Want are patterns that it must match, and Avoid ones that it must not.
	Want, Avoid []*Pattern
	// Except are strings that it must not be.
	Except []string
	// Shortest and Longest bound its length in characters.
	Shortest, Longest int
	// Accept has the last word on a candidate. It must check the patterns, since
	// the search only approximates those that are not regular.
	Accept func(string) bool
}

// visit is a string that the search reached, as a step from a shorter one.
type visit struct {
	states         []int
	parent, length int
	last           rune
}

// Search returns a shortest string that fits the query. If it finds none, certain
// says whether there is none. It counts its steps off work, and stops at zero.
func (q Query) Search(work *int) (text string, found, certain bool) {
	machines := q.machines(work)
	letters := alphabet(machines, work)
	visits := []visit{{states: slices.Repeat([]int{initial}, len(machines))}}
	seen := map[string]bool{}
	certain = true
	for i := 0; i < len(visits) && *work > 0; i++ {
		at := visits[i]
		if at.length >= q.Shortest && allContent(machines, at.states) {
			if text := spell(visits, i); q.Accept(text) {
				return text, true, true
			}
			certain = false
		}
		if at.length >= q.Longest {
			continue
		}
		for _, c := range letters {
			*work--
			states, key := step(machines, at.states, c)
			key = binary.AppendUvarint(key, uint64(min(at.length+1, q.Shortest)))
			if states != nil && !seen[string(key)] {
				seen[string(key)] = true
				visits = append(visits, visit{states, i, at.length + 1, c})
			}
		}
	}
	return "", false, certain && *work > 0
}

// machines leaves out what could make the search miss a string.
func (q Query) machines(work *int) []*machine {
	var machines []*machine
	for _, p := range q.Want {
		if prog, _ := p.automaton(); prog != nil {
			machines = append(machines, newMachine(prog, true, work))
		}
	}
	avoid := slices.Clone(q.Avoid)
	if len(q.Except) > 0 {
		quoted := make([]string, len(q.Except))
		for i, text := range q.Except {
			quoted[i] = regexp.QuoteMeta(text)
			*work -= len(text)
		}
		avoid = append(avoid, &Pattern{source: "^(?:" + strings.Join(quoted, "|") + ")$"})
	}
	for _, p := range avoid {
		if prog, exact := p.automaton(); exact {
			machines = append(machines, newMachine(prog, false, work))
		}
	}
	return machines
}

// step moves every machine on. It returns nil if that leaves one without hope.
func step(machines []*machine, from []int, c rune) (states []int, key []byte) {
	states = make([]int, len(machines))
	for i, m := range machines {
		if states[i] = m.next(from[i], c); m.hopeless(states[i]) {
			return nil, nil
		}
		key = binary.AppendUvarint(key, uint64(states[i]))
	}
	return states, key
}

func allContent(machines []*machine, states []int) bool {
	for i, m := range machines {
		if !m.content(states[i]) {
			return false
		}
	}
	return true
}

func spell(visits []visit, end int) string {
	text := make([]rune, visits[end].length)
	for at := visits[end]; at.length > 0; at = visits[at.parent] {
		text[at.length-1] = at.last
	}
	return string(text)
}
