package normalize_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/normalize"
)

// All passwords here are made up as the test runs.

const (
	lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	allPunctuation   = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	// perKind is the number of passwords of each kind that each form is given.
	perKind = 25
)

var dictionary = strings.Fields(`velvet maple orbit ember harbor walnut pigeon lantern meadow copper falcon thistle summer winter dragon
	monkey sunshine marble canyon otter biscuit tundra violet anchor quartz juniper saddle comet pepper willow`)

func drawn(r *rand.Rand, alphabet string, size int) string {
	out := make([]byte, size)
	for i := range out {
		out[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(out)
}

// kind makes passwords, with no punctuation but what their form can hold.
type kind struct {
	name string
	make func(r *rand.Rand, punctuation string) string
}

var kinds = []kind{
	{"letters and digits", func(r *rand.Rand, _ string) string { return drawn(r, lettersAndDigits, 12+r.IntN(21)) }},
	{"punctuation", func(r *rand.Rand, punctuation string) string {
		if r.IntN(2) == 0 { // as Django makes its keys
			return drawn(r, lettersAndDigits[:26]+"0123456789"+strings.Map(func(c rune) rune {
				if strings.ContainsRune(punctuation, c) {
					return c
				}
				return -1
			}, "!@#$%^&*(-_=+)"), 50)
		}
		return drawn(r, lettersAndDigits+punctuation, 12+r.IntN(13))
	}},
	{"passphrase", func(r *rand.Rand, _ string) string {
		var words []string
		for _, i := range r.Perm(len(dictionary))[:4] {
			words = append(words, dictionary[i])
		}
		return strings.Join(words, "-")
	}},
	{"chosen", func(r *rand.Rand, _ string) string {
		word := dictionary[r.IntN(len(dictionary))]
		if r.IntN(2) == 0 {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		return fmt.Sprint(word, []int{10 + r.IntN(90), 1990 + r.IntN(40)}[r.IntN(2)], []string{"", "!", "@1"}[r.IntN(3)])
	}},
}

// spellings say how a form writes a password, and what it cannot hold: a bare
// value starts with no sign that its format reserves, and a word has none that a
// shell or a list would act on.
var spellings = map[string]struct {
	punctuation, notFirst string
	spell                 func(string) string
}{
	"raw":       {allPunctuation, "", strings.NewReplacer().Replace},
	"bare":      {allPunctuation, "\"'`#;&*!|>{[%@", strings.NewReplacer().Replace},
	"word":      {"!%+-./:=@^_~", "-", strings.NewReplacer().Replace},
	"backslash": {allPunctuation, "", strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace},
	"single":    {allPunctuation, "", strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace},
	"doubled":   {allPunctuation, "", strings.NewReplacer(`'`, `''`).Replace},
	"shell":     {allPunctuation, "", strings.NewReplacer(`'`, `'\''`).Replace},
	"xml":       {allPunctuation, "", html.EscapeString},
	"url":       {allPunctuation, "", url.QueryEscape},
}

// sample is one form with one password in it.
type sample struct {
	form, kind    string
	before, after string
	spelled       string
}

func (s sample) text() string { return s.before + s.spelled + s.after }

// leaks reports whether six characters of the password are in a text, other than
// those that the form has anyway.
func (s sample) leaks(text string) bool {
	const least = 6
	for i := 0; i+least <= len(s.spelled); i++ {
		if part := s.spelled[i : i+least]; strings.Count(text, part) > strings.Count(s.before+"\x00"+s.after, part) {
			return true
		}
	}
	return false
}

func corpus(t *testing.T, files ...string) (samples []sample) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, file := range files {
		archive, err := txtar.ParseFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range archive.Files {
			before, rest, _ := strings.Cut(string(form.Data), "«")
			how, after, _ := strings.Cut(rest, "»")
			spelling := spellings[how]
			for _, kind := range kinds {
				for made := 0; made < perKind; {
					if password := kind.make(r, spelling.punctuation); !strings.Contains(spelling.notFirst, password[:1]) {
						samples, made = append(samples, sample{form.Name, kind.name, before, after, spelling.spell(password)}), made+1
					}
				}
			}
		}
	}
	return samples
}

var (
	anyMark      = regexp.MustCompile(`<redacted:[\w.-]+>`)
	lineWithMark = regexp.MustCompile(`.*<redacted:.*`)
)

var formFiles = []string{"forms.txtar", "later_forms.txtar", "blind_forms.txtar"}

func TestNoPasswordOfTheCorpusLeaks(t *testing.T) {
	testkit.Slow(t)
	for _, file := range formFiles {
		samples := corpus(t, file)
		leaked, inexact, shown := 0, 0, map[string]int{}
		for _, s := range samples {
			got := textOf(scrubbed(new(normalize.Normalizer), textResult(s.text())))
			switch {
			case s.leaks(got):
				leaked++
			case anyMark.ReplaceAllString(got, "X") != s.before+"X"+s.after:
				inexact++
			default:
				continue
			}
			if shown[s.form]++; shown[s.form] <= 2 {
				t.Errorf("%s: %s became %q", s.form, s.spelled, strings.TrimSuffix(strings.TrimPrefix(got, s.before), s.after))
			}
		}
		t.Logf("%s: of %d passwords in %d forms, %d leaked, and %d more were not replaced exactly %v", file, len(samples), len(samples)/perKind/len(kinds), leaked, inexact, shown)
	}
}
