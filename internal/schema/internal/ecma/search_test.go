package ecma

import (
	"strings"
	"testing"
)

var sources = []string{
	`^a`, `b$`, `^[a-z]+$`, `^\w{2}$`, `\d`, `^\S+$`, `^[\s\S]$`, `^.$`, `^[^]$`, `\bb`, `^\u0061`, `^[[a]`, `^\p{Lu}`, `^(a|ab)*$`, `^$`,
	`^(?!a)(?=.*\d).+`, `^(?!a)b|1`, `a(?=b)`, `(?<!a)b`, `^(.)\1$`,
}

func mustCompile(t testing.TB, source string) *Pattern {
	p, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func matches(p *Pattern, text string) bool {
	ok, _ := p.Match(text)
	return ok
}

// shortTexts are all the strings of up to three characters of a small alphabet.
func shortTexts() []string {
	texts := []string{""}
	for i := 0; len([]rune(texts[i])) < 3; i++ {
		for _, c := range "ab1É \n\u00a0" {
			texts = append(texts, texts[i]+string(c))
		}
	}
	return texts
}

func difference(want, avoid *Pattern) (text string, found, certain bool) {
	work := 100_000
	return Query{Want: []*Pattern{want}, Avoid: []*Pattern{avoid}, Longest: 100,
		Accept: func(text string) bool { return matches(want, text) && !matches(avoid, text) }}.Search(&work)
}

func TestSearchAgreesWithMatching(t *testing.T) {
	texts := shortTexts()
	for _, a := range sources {
		for _, b := range sources {
			want, avoid := mustCompile(t, a), mustCompile(t, b)
			_, found, certain := difference(want, avoid)
			if !certain && !strings.Contains(a+b, "(?") && !strings.Contains(a+b, `\1`) {
				t.Errorf("%s without %s is regular, and was left open", a, b)
			}
			for _, text := range texts {
				if certain && !found && matches(want, text) && !matches(avoid, text) {
					t.Fatalf("%q matches %s and not %s, which was ruled out", text, a, b)
				}
			}
		}
	}
}

func TestSplit(t *testing.T) {
	for _, source := range sources {
		p := mustCompile(t, source)
		want, avoid := p.Split()
		for _, text := range shortTexts() {
			all := true
			for i, part := range append(want, avoid...) {
				all = all && matches(part, text) == (i < len(want))
			}
			if all != matches(p, text) {
				t.Fatalf("the parts of %s differ from it on %q", source, text)
			}
		}
	}
	if want, avoid := mustCompile(t, `^(?!a)(?=.*\d).+`).Split(); len(want) != 2 || len(avoid) != 1 {
		t.Error(want, avoid)
	}
}

func FuzzPatterns(f *testing.F) {
	for _, source := range sources {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		p, err := Compile(source)
		if err != nil || len(source) > 100 {
			t.Skip()
		}
		p.Split()
		if text, found, _ := difference(p, mustCompile(t, `^a`)); found && strings.HasPrefix(text, "a") {
			t.Errorf("%q starts with a", text)
		}
	})
}
