package normalize

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/normalize/internal/detect"
)

// maxSecrets is the number of found values that a Normalizer looks for, and the
// number of others whose names it remembers. Further ones are redacted where they
// are found, and not looked for elsewhere.
const maxSecrets = 10_000

// source is how a secret came to be known, least sure first.
type source int

const (
	placed   source = iota // by its place alone, so it is looked for nowhere else
	guessed                // by its shape, or by its place if it looks generated or a client sent it
	declared               // by the name of a variable, flag or header
	named                  // by a rule of the user's
)

// secret is a value to keep out. It never changes.
type secret struct {
	name   string // what its placeholder says, such as "password.2"
	key    string // the name that it was found under
	value  string
	source source
	// plain: it could be an ordinary word, so it is redacted only where it
	// follows its key or another credential's.
	plain bool
	// distinct: it is no guess even in a schema or another protocol field.
	distinct bool
}

// isLabel is true of a guess such as "token" in "Bearer token", which code and
// prose put after a credential's name all the time.
func (s *secret) isLabel() bool {
	return s.source == guessed && oneOf(strings.ToLower(s.value), "token", "secret", "password", "pass", "key")
}

// needle is one spelling of a secret.
type needle struct {
	secret *secret
	// lead is negative for the value itself. For a stretch of base64, it is the
	// number of characters before the stretch in its group of four.
	lead int
}

// A scan hashes the four bytes at each offset of a text, and looks further
// only where some needle or rule starts with bytes of that hash. So its cost
// does not grow with the number of secrets.
const filterBits = 18

type filter struct {
	anchors hashSet
	// Any anchor has three bytes in a row that start at an odd offset. So one look
	// at this coarser table rules out two offsets.
	triples hashSet
}

// hashSet has a bit for each hash.
type hashSet [1 << filterBits / 64]uint64

func (s *hashSet) add(hash uint32) { s[hash/64] |= 1 << (hash % 64) }

// has returns a number that is odd if the set has the hash.
func (s *hashSet) has(hash uint32) uint64 { return s[hash/64] >> (hash % 64) }

func slot(anchor uint32) uint32 { return anchor * 0x9E3779B1 >> (32 - filterBits) }

// triple hashes the low three bytes of w.
func triple(w uint64) uint32 { return uint32(w) * 0x3779B100 >> (32 - filterBits) }

func (f *filter) add(anchor uint32) {
	f.anchors.add(slot(anchor))
	f.triples.add(triple(uint64(anchor)))
	f.triples.add(triple(uint64(anchor >> 8)))
}

// next returns the first offset from i on where something may start, or -1.
func (f *filter) next(text []byte, i int) int {
	const step = 6
	for last := len(text) - detect.AnchorSize; i <= last; {
		for ; i+9 <= len(text); i += step {
			if w := binary.LittleEndian.Uint64(text[i+1:]); (f.triples.has(triple(w))|f.triples.has(triple(w>>16))|f.triples.has(triple(w>>32)))&1 != 0 {
				break
			}
		}
		for end := min(i+step-1, last); i <= end; i++ {
			if f.anchors.has(slot(detect.AnchorOf(text[i:])))&1 != 0 {
				return i
			}
		}
	}
	return -1
}

// vault holds the secrets that are known. Its mutex guards all but size.
type vault struct {
	sync.Mutex
	size     atomic.Int64
	byValue  map[string]*secret
	keys     map[string]int  // how many values were found under each key
	ownKeys  map[string]bool // the keys of plain secrets that a rule named
	filter   *filter
	lengths  map[uint32][]int // of the needles with each anchor
	needles  map[string]needle
	counts   map[string]int                // redactions by key
	given    map[string]string             // the values of Rules.SecretEnv, by envName
	ordinary map[string]bool               // names of users and databases, which people reuse as passwords
	spaced   bool                          // some secret has a space in it
	quoted   bool                          // some secret has a quote in it, and so may span values of JSON
	tallest  int                           // the size of the longest secret that has several lines
	placed   int                           // how many of byValue are looked for nowhere
	changed  map[[sha256.Size]byte]version // files, by the digest that they had
	people   people                        // it has a lock of its own
}

// lock locks the vault, and makes its tables on first use.
func (v *vault) lock() {
	v.Lock()
	if v.filter != nil {
		return
	}
	v.byValue, v.keys, v.ownKeys, v.counts = map[string]*secret{}, map[string]int{}, map[string]bool{}, map[string]int{}
	v.given, v.ordinary = map[string]string{}, map[string]bool{}
	v.filter, v.lengths, v.needles = new(filter), map[uint32][]int{}, map[string]needle{}
	for anchor := range detect.Anchors() {
		v.filter.add(anchor)
	}
}

// learn returns the secret with that value, which is named after key if it is
// new. The vault must be locked.
func (v *vault) learn(key, value string, from source) *secret {
	if from == placed && detect.Generated([]byte(value)) {
		from = guessed
	}
	known := v.byValue[value]
	if known != nil && (known.source >= from || !known.plain && known.distinct) {
		return known
	}
	key = markName(key)
	s := &secret{name: key, key: key, value: value, source: from}
	switch {
	case known != nil: // it is now known more surely
		if s.name, s.key = known.name, known.key; known.source == placed {
			v.placed--
		}
	case from == placed && v.placed >= maxSecrets, from > placed && from != declared && len(v.byValue)-v.placed >= maxSecrets:
		return s
	default:
		if v.keys[key]++; v.keys[key] > 1 {
			s.name = fmt.Sprintf("%s.%d", key, v.keys[key])
		}
	}
	if v.byValue[value] = s; from == placed {
		v.placed++
		return s
	}
	s.plain = v.isPlain(key, value, from)
	s.distinct = !s.plain && (detect.MayBeGenerated([]byte(value)) && (len(value) >= 12 || from > guessed) || from > guessed && len(value) >= 16)
	if s.plain && from == named {
		v.ownKeys[key] = true
	}
	v.size.Add(1)
	v.addNeedles(s)
	return s
}

// sought returns the secret with that value, if it is one that is looked for.
func (v *vault) sought(value []byte) *secret {
	if s := v.byValue[string(value)]; s != nil && s.source > placed {
		return s
	}
	return nil
}

// Knows and Unescape make an open vault a detect.Memory.
func (v *vault) Knows(value []byte) bool {
	s := v.sought(value)
	return s != nil && !s.isLabel()
}

func (v *vault) Unescape(lead byte, text []byte) []byte { return escaping(lead).decode(text) }

// reserve keeps the names of the placeholders in text from further secrets.
func (v *vault) reserve(text string) {
	v.lock()
	defer v.Unlock()
	for _, at := range findPlaceholders(text) {
		key, serial, _ := strings.Cut(text[at[0]+len("<"+secretPrefix):at[1]-1], ".")
		if number, err := strconv.Atoi(cmp.Or(serial, "1")); err == nil && number <= maxSecrets && len(v.keys) < maxSecrets {
			v.keys[key] = max(v.keys[key], number)
		}
	}
}

// isPlain weighs a leak against a false alarm: the surer it is that a value is a
// secret, the more ordinary it must be to stay in other text.
func (v *vault) isPlain(key, value string, from source) bool {
	switch {
	case detect.IsCommon(value):
		return true
	case from == named:
		return false
	case len(value) < 6 || v.ordinary[value] && !detect.MayBeGenerated([]byte(value)):
		return true
	}
	return from == guessed && detect.IsPlain(value) && !strings.Contains(strings.ToLower(key), "pass")
}

func (v *vault) addNeedles(s *secret) {
	if s.isLabel() {
		return
	}
	v.addNeedle(s.value, needle{s, -1})
	if s.plain {
		return
	}
	if strings.Contains(s.value, "\n") {
		v.tallest = max(v.tallest, len(s.value))
	}
	v.quoted = v.quoted || strings.Contains(s.value, `"`)
	v.spaced = v.spaced || strings.Contains(s.value, " ")
	v.addNeedle(strings.ReplaceAll(s.value, " ", "+"), needle{s, -1})
	if s.source > guessed && strings.Contains(s.value, "\n") { // a log may print a key line by line
		for line := range strings.Lines(s.value) {
			if line = strings.TrimSpace(line); len(line) >= detect.LeastToken && detect.MayBeGenerated([]byte(line)) {
				v.addNeedle(line, needle{s, -1})
			}
		}
	}
	// In base64, a value has three spellings, by its offset in a group of three
	// bytes. The characters at each end also depend on its neighbours.
	for offset, lead := range [...]int{0, 2, 3} {
		padded := append(make([]byte, offset), s.value...)
		for _, encoding := range [...]*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			if stretch := encoding.EncodeToString(padded)[lead : len(padded)*8/6]; len(stretch) >= 7 {
				v.addNeedle(stretch, needle{s, lead})
			}
		}
	}
}

func (v *vault) addNeedle(text string, n needle) {
	if old, taken := v.needles[text]; len(text) < detect.AnchorSize || taken && old.lead < 0 && n.lead >= 0 {
		return
	}
	anchor := detect.AnchorOf([]byte(text[:detect.AnchorSize]))
	v.needles[text] = n
	v.filter.add(anchor)
	if !slices.Contains(v.lengths[anchor], len(text)) {
		v.lengths[anchor] = append(v.lengths[anchor], len(text))
	}
}

// Known returns a number that grows whenever a secret is learned. What was
// scrubbed while it was smaller may still hold that secret, or the digest of a
// file that held it.
func (n *Normalizer) Known() int { return int(n.vault.size.Load()) }

// Summary counts the redactions so far by name, on one line, such as "redacted 3
// values: API_KEY (2), password (1)". It is "" if there were none.
func (n *Normalizer) Summary() string {
	n.vault.Lock()
	defer n.vault.Unlock()
	total, parts := 0, []string(nil)
	for _, key := range slices.Sorted(maps.Keys(n.vault.counts)) {
		total += n.vault.counts[key]
		parts = append(parts, fmt.Sprintf("%s (%d)", key, n.vault.counts[key]))
	}
	switch total {
	case 0:
		return ""
	case 1:
		return "redacted 1 value: " + parts[0]
	}
	return fmt.Sprintf("redacted %d values: %s", total, strings.Join(parts, ", "))
}
