package ecma

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// machine is the deterministic form of a program, built as far as it is walked.
// Like a JSON Schema pattern, it matches anywhere in a string.
type machine struct {
	prog   *syntax.Prog
	wanted bool
	states []state
	ids    map[string]int
	moves  map[move]int
	work   *int
}

// state is the threads that wait for a character, and the kind of the last one.
type state struct {
	threads []uint32
	last    rune
}

type move struct {
	from int
	on   rune
}

// The states that every machine has.
const (
	matched = iota
	failed
	initial
)

func newMachine(prog *syntax.Prog, wanted bool, work *int) *machine {
	return &machine{prog: prog, wanted: wanted, work: work, states: []state{initial: {last: -1}},
		ids: map[string]int{}, moves: map[move]int{}}
}

// hopeless reports whether no ending can give the machine the outcome that it needs.
func (m *machine) hopeless(at int) bool { return at < initial && (at == matched) != m.wanted }

// content reports whether the machine has that outcome if the string ends here.
func (m *machine) content(at int) bool { return (m.next(at, -1) == matched) == m.wanted }

// next returns the state after the character c, or at the end for -1.
func (m *machine) next(at int, c rune) int {
	if at < initial {
		return at
	}
	to, ok := m.moves[move{at, c}]
	if !ok {
		to = m.advance(m.states[at], c)
		m.moves[move{at, c}] = to
	}
	return to
}

func (m *machine) advance(from state, c rune) int {
	context := syntax.EmptyOpContext(from.last, c)
	pending := append(slices.Clone(from.threads), uint32(m.prog.Start))
	seen := map[uint32]bool{}
	var threads []uint32
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		*m.work--
		switch inst := &m.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if c >= 0 && inst.MatchRune(c) {
				threads = append(threads, inst.Out)
			}
		}
	}
	if c < 0 || len(threads) == 0 && m.prog.StartCond()&syntax.EmptyBeginText != 0 {
		return failed
	}
	slices.Sort(threads)
	return m.intern(state{slices.Compact(threads), kindOf(c)})
}

func (m *machine) intern(s state) int {
	key := []byte{byte(s.last)}
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, ok := m.ids[string(key)]
	if !ok {
		id = len(m.states)
		m.ids[string(key)], m.states = id, append(m.states, s)
	}
	return id
}

// kindOf returns a character that ^, $ and \b cannot tell from c.
func kindOf(c rune) rune {
	switch {
	case syntax.IsWordChar(c):
		return 'a'
	case c == '\n':
		return c
	}
	return ' '
}

// readable are the characters to build strings from, the plainest first.
const readable = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_./: @+!#$%&*,;=?^~|()[]{}<>'`\"\\é\n"

// alphabet returns one character of each class that the machines tell apart.
func alphabet(machines []*machine, work *int) []rune {
	candidates := append([]rune(readable), 0)
	var tests []*syntax.Inst
	known := map[string]bool{}
	for _, m := range machines {
		for i := range m.prog.Inst {
			inst := &m.prog.Inst[i]
			if len(inst.Rune) == 0 {
				continue
			}
			*work -= 1 + len(inst.Rune)/64
			if key := string(inst.Rune) + string(rune(inst.Arg)); !known[key] {
				known[key], tests = true, append(tests, inst)
				for _, c := range inst.Rune {
					candidates = append(candidates, c, c+1, unicode.SimpleFold(c))
				}
			}
		}
	}
	candidates = append(candidates, 0xe000) // the first after the surrogates
	if *work -= len(candidates) * len(tests) / 16; *work < 0 {
		return nil
	}
	clear(known)
	return slices.DeleteFunc(candidates, func(c rune) bool {
		signature := []byte{byte(kindOf(c))}
		for i, test := range tests {
			if test.MatchRune(c) {
				signature = binary.AppendUvarint(signature, uint64(i))
			}
		}
		if !utf8.ValidRune(c) || known[string(signature)] {
			return true
		}
		known[string(signature)] = true
		return false
	})
}
