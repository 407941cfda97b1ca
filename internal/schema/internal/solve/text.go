package solve

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/ecma"
)

// searchBudget is the part of the budget that one search of patterns may take,
// so that a hard pair leaves work for the rest of a schema.
const searchBudget = 150_000

// text tries strings that a person might write, and then searches the patterns.
func (b *branch) text() Result {
	q := ecma.Query{Accept: func(text string) bool { return b.fits(ljson.NewString(text)) }}
	q.Shortest, q.Longest = b.sizes()
	switch {
	case q.Shortest > q.Longest:
		return Result{}
	case q.Shortest > MaxValueSize:
		return unknown(whyLarge)
	}
	var samples []string
	why := whyPattern
	for _, a := range b.atoms {
		switch {
		case a.op == opPattern && a.negated:
			q.Avoid = append(q.Avoid, a.pattern)
		case a.op == opPattern:
			q.Want = append(q.Want, a.pattern)
		case a.op == opTest:
			why = whyFormat
			if !a.negated {
				samples = append(samples, formatSamples(a.text)...)
			}
		case a.op == opEnum:
			for _, v := range a.values {
				if v.Kind() == ljson.String {
					q.Except = append(q.Except, v.Str())
				}
			}
		}
	}
	samples = append(samples, sampleFor(b.name))
	numbered := samples[0] + strconv.Itoa(len(q.Except)+1)
	for _, sample := range slices.Concat(samples, []string{"example", numbered, "Example text", "EXAMPLE", "1"}) {
		if sample = resize(sample, q.Shortest, q.Longest); q.Accept(sample) {
			return found(ljson.NewString(sample))
		}
	}
	return b.search(q, why)
}

func (b *branch) search(q ecma.Query, why string) Result {
	allowed := min(b.work, searchBudget)
	work := allowed
	text, ok, certain := q.Search(&work)
	switch b.work -= allowed - work; {
	case ok:
		return found(ljson.NewString(text))
	case certain:
		return Result{}
	}
	return unknown(why)
}

// resize cuts or pads a sample to a length within the bounds. An address is
// padded before its @.
func resize(sample string, shortest, longest int) string {
	if len(sample) > longest {
		return sample[:longest]
	}
	end := strings.IndexByte(sample, '@')
	if end < 0 {
		end = len(sample)
	}
	return sample[:end] + strings.Repeat(sample[end-1:end], max(0, shortest-utf8.RuneCountInString(sample))) + sample[end:]
}

// formatSamples returns strings in a format: a usual one, then its rarer forms.
func formatSamples(format string) []string {
	switch format {
	case "date-time", "iso-date-time":
		return []string{"2026-01-15T09:30:00Z", "2026-01-15T09:30:00+01:00", "2026-01-15T09:30:00.123Z"}
	case "date":
		return []string{"2026-01-15", "1999-12-31"}
	case "time", "iso-time":
		return []string{"09:30:00Z", "09:30:00+01:00", "09:30:00.123Z"}
	case "duration":
		return []string{"PT1H", "P1D", "P1W"}
	case "email":
		return []string{"user@example.com", "First.Last+tag@example.org", "a@b.co", "a=b@example.com"}
	case "hostname":
		return []string{"example.com", "localhost", "WWW-1.example.org"}
	case "ipv4":
		return []string{"192.0.2.1", "203.0.113.254"}
	case "ipv6":
		return []string{"2001:db8::1", "::ffff:192.0.2.1"}
	case "uri", "url", "uri-reference", "uri-template":
		return []string{"https://example.com/page", "http://example.org/a?b=1#c", "file:///data/example.txt", "urn:example:a", "/page"}
	case "uuid":
		return []string{"3f2b8c1e-7a4d-4e9b-8c6f-1d2e3f4a5b6c", "3F2B8C1E-7A4D-1E9B-8C6F-1D2E3F4A5B6C", "12345678-1234-1234-1234-123456789012"}
	case "json-pointer":
		return []string{"/example"}
	case "json-pointer-uri-fragment":
		return []string{"#/example"}
	case "relative-json-pointer":
		return []string{"0/example"}
	case "byte":
		return []string{"ZXhhbXBsZQ=="}
	}
	return nil
}

// freshName is the name under which a made-up property name is asked for.
const freshName = "\x00"

// sampleFor returns a string that suits a property's name.
func sampleFor(name string) string {
	name = strings.TrimSuffix(strings.ToLower(name), "s")
	for _, sample := range [...][2]string{
		{freshName, "extra"},
		{"url", "https://example.com/page"}, {"uri", "https://example.com/page"},
		{"email", "user@example.com"}, {"mimetype", "text/plain"},
		{"path", "/data/example.txt"}, {"file", "example.txt"}, {"filename", "example.txt"},
		{"dir", "/data"}, {"directory", "/data"}, {"date", "2026-01-15"},
	} {
		if strings.HasSuffix(name, sample[0]) {
			return sample[1]
		}
	}
	return "example"
}
