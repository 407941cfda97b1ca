package personal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
)

// The parts that every stand-in has. No issuer gives out such numbers, and
// example.com takes no mail.
const (
	mailLead, mailEnd = "person-", "@example.com"
	phoneLead         = "5550"
	cardLead          = "400000"
)

// The digits of the hash that a number's stand-in has. With more, one could try
// every number until one fits. With fewer, two would often meet.
const phoneDigits, cardDigits = 6, 4

// maxValues is how many values a Book remembers. Further ones get a stand-in too,
// but may share it.
const maxValues = 1 << 20

// Book remembers which stand-in is whose. It is safe for concurrent use, and the
// zero Book is empty.
type Book struct {
	mu sync.Mutex
	// owners holds each value that has a stand-in, by the stand-in's identity.
	owners map[string]string
	// stored holds the identities of the stand-ins in recorded requests.
	stored map[string]bool
}

// identity is what all spellings of a value share. A phone number may be written
// with or without its country's code, and with or without a 0 before its area's.
func identity(kind Kind, text string) string {
	const nationalDigits = 9
	if kind == Mail {
		return strings.ToLower(text)
	}
	digits := digitsOf(text)
	if kind == Phone {
		return digits[max(0, len(digits)-nationalDigits):]
	}
	return digits
}

// slot is what all spellings of a stand-in share.
func slot(kind Kind, standIn string) string {
	if digits := digitsOf(standIn); kind == Phone {
		return digits[max(len(digits)-phoneDigits, countryOf(standIn)+len(phoneLead)):]
	}
	return identity(kind, standIn)
}

// countryOf returns the number of digits in a phone number's country code, as far
// as its spelling shows.
func countryOf(number string) int {
	group := strings.IndexAny(number, " -.(")
	switch {
	case strings.HasPrefix(number, "+") && group >= 2 && group <= 4:
		return group - 1
	case strings.HasPrefix(number, "+"), strings.HasPrefix(number, "1") && len(digitsOf(number)) == 11:
		return 1
	}
	return 0
}

// IsStandIn reports whether v is spelled as a stand-in is.
func (v Value) IsStandIn() bool {
	switch v.Kind {
	case Mail:
		return len(v.Text) == len(mailLead)+8+len(mailEnd) && strings.HasPrefix(v.Text, mailLead) && strings.HasSuffix(v.Text, mailEnd)
	case Phone:
		return strings.HasPrefix(digitsOf(v.Text)[countryOf(v.Text):], phoneLead)
	}
	return strings.HasPrefix(digitsOf(v.Text), cardLead+"000")
}

// MayHoldStandIn turns down most texts that have no stand-in, at little cost.
func MayHoldStandIn(text []byte) bool {
	return bytes.Contains(text, []byte(mailLead)) || bytes.Contains(text, []byte("55")) || bytes.Contains(text, []byte(cardLead[:4]))
}

// standIn returns the stand-in of that rank, of which the first is 0.
func (v Value) standIn(rank int) string {
	sum := sha256.Sum256(fmt.Append(nil, "mcpreel ", v.Kind, " ", identity(v.Kind, v.Text), " ", rank))
	digits, hash := digitsOf(v.Text), fmt.Sprintf("%020d", binary.BigEndian.Uint64(sum[:]))
	fill := func(lead string, size, hashed int) string {
		hashed = min(hashed, size-len(lead))
		return lead + strings.Repeat("0", size-len(lead)-hashed) + hash[len(hash)-hashed:]
	}
	switch v.Kind {
	case Mail:
		return fmt.Sprintf("%s%x%s", mailLead, sum[:4], mailEnd)
	case Phone:
		return laidOut(v.Text, fill(digits[:countryOf(v.Text)]+phoneLead, len(digits), phoneDigits))
	}
	body := fill(cardLead, len(digits)-1, cardDigits)
	return laidOut(v.Text, body+string(checkDigit(body)))
}

// choose returns the stand-in that v has, or else the first that is nobody's.
func (b *Book) choose(v Value) (standIn string, has bool) {
	const maxRank = 32
	for rank := 0; ; rank++ {
		standIn = v.standIn(rank)
		owner, taken := b.owners[slot(v.Kind, standIn)]
		if has = taken && identity(v.Kind, owner) == identity(v.Kind, v.Text); has || !taken || rank == maxRank {
			return standIn, has
		}
	}
}

func (b *Book) give(v Value, standIn string) {
	if b.owners == nil {
		b.owners = map[string]string{}
	}
	if len(b.owners) < maxValues {
		b.owners[slot(v.Kind, standIn)] = v.Text
	}
}

// Hide returns the stand-in for a value, and "" if it needs none. fresh is true if
// the value had none yet.
func (b *Book) Hide(v Value) (standIn string, fresh bool) {
	if v.IsStandIn() {
		return "", false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	standIn, has := b.choose(v)
	if !has && v.Unsure && !v.Labelled {
		return "", false
	} else if !has {
		b.give(v, standIn)
	}
	return standIn, !has
}

// Note takes in a value of a recorded request, and reports whether it is a stand-in.
func (b *Book) Note(v Value) bool {
	if !v.IsStandIn() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stored == nil {
		b.stored = map[string]bool{}
	}
	b.stored[slot(v.Kind, v.Text)] = true
	return true
}

// Stored returns the stand-in for a live value if a recorded request has it, and
// else "".
func (b *Book) Stored(v Value) string {
	if v.IsStandIn() {
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	standIn, has := b.choose(v)
	if !b.stored[slot(v.Kind, standIn)] {
		return ""
	} else if !has {
		b.give(v, standIn)
	}
	return standIn
}

// Reveal returns the value that v stands in for, laid out as v is if it can be, and
// "" if that is not known.
func (b *Book) Reveal(v Value) string {
	if !v.IsStandIn() {
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	owner := b.owners[slot(v.Kind, v.Text)]
	if digits := digitsOf(owner); v.Kind != Mail && len(digits) == len(digitsOf(v.Text)) && (digits[0] != '0' || v.Text != digitsOf(v.Text)) {
		return laidOut(v.Text, digits)
	} else if v.Kind != Mail && v.Text == digitsOf(v.Text) { // it may be a number of JSON
		return ""
	}
	return owner
}
