package normalize

import "github.com/mcpreel/mcpreel/internal/ljson"

// spareKeys are the keys of a stored object that a fresh one lacks. Where keys
// are ids, a server or a formatter that sorts them puts them in any order, so a
// fresh key pairs with one whose value is like its own, and else with the next.
type spareKeys struct {
	n       *Normalizer
	inOrder []string
	byLooks map[string][]string
	taken   map[string]bool
}

func (w *alignment) spareKeys(stored, fresh ljson.Value) *spareKeys {
	s := &spareKeys{n: w.n, byLooks: map[string][]string{}, taken: map[string]bool{}}
	for key := range fresh.Members() {
		s.taken[key], s.taken[w.renameText(key)] = true, true
	}
	for key, v := range stored.Members() {
		if !s.taken[key] {
			looks := s.looks(key, v)
			s.inOrder, s.byLooks[looks] = append(s.inOrder, key), append(s.byLooks[looks], key)
		}
	}
	return s
}

func (s *spareKeys) looks(key string, v ljson.Value) string {
	return string(s.n.Mask(ljson.NewArray(ljson.NewString(key), v)).Canonical())
}

// take returns the stored key in the place of a fresh member's.
func (s *spareKeys) take(key string, v ljson.Value) (was string, ok bool) {
	looks := s.looks(key, v)
	if was, s.byLooks[looks], ok = s.next(s.byLooks[looks]); !ok {
		was, s.inOrder, ok = s.next(s.inOrder)
	}
	return was, ok
}

func (s *spareKeys) next(keys []string) (key string, rest []string, ok bool) {
	for i, key := range keys {
		if !s.taken[key] {
			s.taken[key] = true
			return key, keys[i+1:], true
		}
	}
	return "", nil, false
}
