// Package personal finds mail addresses, phone numbers and card numbers in text,
// and makes stand-ins for them that keep their format:
//
//	ada@lovelace.org      person-84f75cda@example.com
//	+1 (415) 867-5309     +1 (555) 031-3295
//	5425 2334 3010 9903   4000 0000 0004 8506
//
// A stand-in is made from a few digits of the value's hash. So each run gives a
// value the same one, whatever the order of the calls, and a replay can tell which
// of them a client's real value belongs to.
package personal

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// Kind is what a value is, as a summary of redactions names it.
type Kind string

// The kinds.
const (
	Mail  Kind = "mail-address"
	Phone Kind = "phone-number"
	Card  Kind = "card-number"
)

// Value is a personal value, or a stand-in for one, in a text.
type Value struct {
	Kind       Kind
	Start, End int
	Text       string
	// Unsure: it is digits that only a label, or an earlier sight of the same digits,
	// can show to be a phone number.
	Unsure bool
	// Labelled: such a label stands before it.
	Labelled bool
}

// Find yields the values in a text that stands under key, which may be empty.
func Find(key, text []byte) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for at := range chars.Positions(text, '@') {
			if start, end, ok := addressAround(text, at); ok && !yield(Value{Kind: Mail, Start: start, End: end, Text: string(text[start:end])}) {
				return
			}
		}
		for i := 0; i < len(text); i++ {
			if !chars.Is(text[i], chars.Digit) {
				continue
			}
			v := numberAt(key, text, i)
			if i = v.End; v.Kind != "" && !yield(v) {
				return
			}
		}
	}
}

func addressAround(text []byte, at int) (start, end int, ok bool) {
	start = at
	for start > 0 && (chars.Is(text[start-1], chars.Word|chars.Dot) || text[start-1] == '+' || text[start-1] == '\'' && chars.IsAt(text, start-2, chars.Letter) ||
		text[start-1] >= 0xc3 && text[start-1] <= 0xc5 || start > 1 && text[start-2] >= 0xc3 && text[start-2] <= 0xc5) { // Latin letters with accents
		start--
	}
	if chars.HasAt(text, start-1, `\`) { // the n of \n
		return 0, 0, false
	}
	end = max(at+1, chars.Backward(text, chars.Forward(text, at+1, chars.Alnum|chars.Hyphen|chars.Dot), chars.Dot|chars.Hyphen))
	top := text[chars.Backward(text, end, chars.Letter):end]
	file := slices.Contains([]string{"png", "jpg", "svg", "webp", "js", "css", "json", "service"}, string(top))
	account := chars.EndsIn(text[:start], "://") || string(text[start:at]) == "git" || start > 2 && text[start-1] == '%' // or the 20 of %20
	return start, end, start < at && len(top) >= 2 && end-len(top) > at+2 && text[end-len(top)-1] == '.' && !file && !account
}

// numberAt reads the groups of digits that start at i. The Kind is empty if they
// are nobody's number.
func numberAt(key, text []byte, i int) Value {
	v := Value{Start: i}
	for _, lead := range [...]string{"(", "+"} {
		if chars.HasAt(text, v.Start-1, lead) && (lead == "+" || chars.HasAt(text, chars.Forward(text, i, chars.Digit), ")")) {
			v.Start--
		}
	}
	// The longest run of groups that is a number counts, since a date or a count may follow.
	var ends []int
	for next, digits := i, 0; chars.IsAt(text, next, chars.Digit) && digits < longestCard; {
		end := chars.Forward(text, next, chars.Digit)
		ends, digits, next = append(ends, end), digits+end-next, end
		for _, gap := range [...]string{") ", " (", ")-", ")", " ", "-", "."} {
			if chars.HasAt(text, end, gap) {
				next += len(gap)
				break
			}
		}
	}
	v.End = ends[0]
	if chars.IsAt(text, v.Start-1, chars.Alnum|chars.Underscore) || chars.IsAt(text, v.Start-1, chars.Dot|chars.Hyphen) && chars.IsAt(text, v.Start-2, chars.Alnum) {
		return v
	}
	labelled := ends[len(ends)-1]-i >= shortestPhone && (namesPhone(chars.LastWord(text, v.Start)) || v.Start == 0 && namesPhone(key))
	if v.Start == i && ends[0]-i < 3 && !labelled && !chars.HasAt(text, i, "1-") { // as in a table of small numbers
		return v
	}
	for _, end := range slices.Backward(ends) {
		if end-i < shortestPhone || chars.IsAt(text, end, chars.Alnum|chars.Underscore|chars.Equals) || chars.HasAt(text, end, "@") ||
			chars.IsAt(text, end, chars.Dot|chars.Hyphen) && chars.IsAt(text, end+1, chars.Alnum) {
			continue
		}
		found := Value{Start: v.Start, End: end, Text: string(text[v.Start:end])}
		digits, layout := digitsOf(found.Text), layoutOf(found.Text)
		switch {
		case isCard(digits, layout):
			found.Kind = Card
		case len(digits) < shortestPhone || len(digits) > longestPhone, strings.HasPrefix(found.Text, "+1") && len(digits) > len("14158675309"):
		case layout[0] == '+' && len(digits) >= 9 && strings.Count(layout, ".") != 1,
			slices.Contains([]string{"(000) 000-0000", "(000)000-0000", "(000) 000 0000", "000-000-0000", "000.000.0000", "0-000-000-0000"}, layout):
			found.Kind = Phone
		case !strings.HasPrefix(layout, "0000-00-00"):
			if found.Labelled = labelled; labelled || end == ends[0] {
				found.Kind, found.Unsure = Phone, true
			}
		}
		if found.Kind != "" {
			return found
		}
	}
	return v
}

const (
	shortestPhone, longestPhone = 7, 15
	shortestCard, longestCard   = 14, 19
)

func digitsOf(number string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, number)
}

// layoutOf returns a number with each digit as 0.
func layoutOf(number string) string { return laidOut(number, strings.Repeat("0", len(number))) }

// laidOut returns a number with other digits.
func laidOut(number, digits string) string {
	out := []byte(number)
	for i, c := range out {
		if chars.Is(c, chars.Digit) {
			out[i], digits = digits[0], digits[1:]
		}
	}
	return string(out)
}

// isCard knows a card by its issuer's digits, its length, its groups and its check
// digit. One in ten long ids has that too, so a number with no groups must be as
// long as most cards are.
func isCard(digits, layout string) bool {
	if len(digits) < shortestCard || len(digits) > longestCard || checkDigit(digits[:len(digits)-1]) != digits[len(digits)-1] {
		return false
	}
	issued := digits[0] >= '3' && digits[0] <= '6' || digits[:2] >= "22" && digits[:2] <= "27"
	if len(layout) == len(digits) {
		return issued && (len(digits) == 16 || len(digits) < 16 && (digits[0] == '3' || strings.HasPrefix(digits, cardLead)))
	}
	return issued && (strings.HasPrefix(layout, "0000 0000") || strings.HasPrefix(layout, "0000-0000"))
}

// checkDigit is Luhn's.
func checkDigit(digits string) byte {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return byte('0' + (10-sum%10)%10)
}

func namesPhone(label []byte) bool {
	label = bytes.ToLower(label)
	return !chars.EndsIn(label, "id") && (bytes.Contains(label, []byte("phone")) || bytes.Contains(label, []byte("mobile")) ||
		slices.Contains([]string{"tel", "fax", "cell", "msisdn"}, string(label)))
}
