package cassette

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"hash/fnv"
	"iter"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// To find the stored session that a fresh one repeats, we compare it with the
// likeliest first, and stop after a few. So one more session costs the same in a
// large cassette as in a small one. Traits, which are cheap and depend on no
// rule, say which are likely. They never decide that two sessions are the same.

const (
	// fewPeers is how many stored sessions a fresh one is always compared with.
	fewPeers = 4
	// searchBudget is how many bytes one fold may compare before it keeps to fewPeers.
	searchBudget = 1 << 20
)

// likeness says how well a stored session's traits fit a fresh one's.
type likeness int

const (
	lacksCalls likeness = iota // it cannot hold the fresh session
	moreCalls
	sameCalls
	sameRequests
	sameContent
)

func likenessOf(stored, fresh reel.Traits) likeness {
	switch {
	case fresh.Calls&^stored.Calls != 0:
		return lacksCalls
	case stored.Calls != fresh.Calls:
		return moreCalls
	case stored.Asked != fresh.Asked:
		return sameCalls
	case stored.Content != fresh.Content:
		return sameRequests
	}
	return sameContent
}

// peers yields the finished sessions that r may repeat, the likeliest first and
// of those the newest. It ends early once the loop has compared enough of them.
func (m *merger) peers(r *recording) iter.Seq2[int, *Session] {
	var peers []*Session
	for _, s := range slices.Backward(m.c.Sessions) {
		if s.journal == "" && s.Name == r.Name && s.Snapshot == r.Snapshot && s.Model == r.Model {
			peers = append(peers, s)
		}
	}
	if len(peers) > fewPeers {
		fresh, likenesses := traitsOf(r.Session), make(map[*Session]likeness, len(peers))
		for _, s := range peers {
			likenesses[s] = likenessOf(m.traitsFor(s, fresh), fresh)
		}
		slices.SortStableFunc(peers, func(a, b *Session) int { return cmp.Compare(likenesses[b], likenesses[a]) })
	}
	return func(yield func(int, *Session) bool) {
		before := m.comparisons
		for i, s := range peers {
			if m.comparisons-before >= fewPeers && m.comparedBytes > searchBudget || !yield(i, s) {
				return
			}
		}
	}
}

// traitsFor returns a stored session's traits. The costly one, Content, is left
// out until the others fit.
func (m *merger) traitsFor(s *Session, fresh reel.Traits) reel.Traits {
	t, known := m.traits[s]
	if !known {
		t = requestTraits(s)
	}
	if t.Content == 0 && likenessOf(t, fresh) >= sameRequests {
		t.Content = s.contentSum().trait()
	}
	m.traits[s] = t
	return t
}

func traitsOf(s *Session) reel.Traits {
	t := requestTraits(s)
	t.Content = s.contentSum().trait()
	return t
}

// requestTraits returns Calls and Asked, in which neither the order of requests
// nor their repeats count. Folders have them in their files' names, so a change
// here would make a re-record miss the session that it repeats.
func requestTraits(s *Session) reel.Traits {
	var t reel.Traits
	seen := map[uint32]bool{}
	for _, e := range s.Exchanges {
		method, params := e.Method(), e.Params()
		if method == revision.Ping {
			continue
		}
		subject := []byte(method + " " + params.Get("name").Str())
		t.Calls |= 1 << (quickSum(subject) % reel.TraitBits)
		if revision.IsHandshake(method) {
			continue
		}
		if sum := quickSum(appendStable(subject, params.Without("_meta").Canonical())); !seen[sum] {
			seen[sum], t.Asked = true, (t.Asked+sum)%(1<<reel.TraitBits)
		}
	}
	return t
}

func quickSum(data []byte) uint32 {
	hash := fnv.New64a()
	hash.Write(data)
	return uint32(hash.Sum64() * 0x9e3779b97f4a7c15 >> 32) // spreads the last bytes over all bits
}

// appendStable appends text less its long words that have a digit, as ids and times do.
func appendStable(dst, text []byte) []byte {
	const long = 8
	start, digit := len(dst), false
	endWord := func() {
		if digit && len(dst)-start >= long {
			dst = dst[:start]
		}
	}
	for _, c := range text {
		if isDigit := c >= '0' && c <= '9'; isDigit || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '-' || c == '_' || c == '.' || c == ':' && len(dst) > start {
			dst, digit = append(dst, c), digit || isDigit
			continue
		}
		endWord()
		dst = append(dst, c)
		start, digit = len(dst), false
	}
	endWord()
	return dst
}

// contentSum is a digest of all that is stored of a session, less white space and
// the mark of one that is still being recorded.
type contentSum [sha256.Size]byte

func (s *Session) contentSum() contentSum {
	hash := sha256.New()
	rest := *s
	rest.Exchanges, rest.journal = nil, ""
	text, _ := rest.document() // without exchanges it is within the limit
	buffer := ljson.AppendCompact(nil, text)
	hash.Write(buffer)
	for _, e := range s.Exchanges {
		buffer = ljson.AppendCompact(buffer[:0], e.encode())
		hash.Write(buffer)
	}
	return contentSum(hash.Sum(nil))
}

func (sum contentSum) trait() uint32 { return binary.BigEndian.Uint32(sum[:]) >> (32 - reel.TraitBits) }

// size returns the length of the session's messages, in bytes.
func (s *Session) size() int {
	size := 0
	for message := range s.messages {
		size += len(message)
	}
	return size
}
