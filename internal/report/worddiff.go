package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// MaxDiffWords is the most words and marks that are aligned one by one, not
// counting a common start and end. A longer change shows as one replacement.
const MaxDiffWords = 4000

// diffContext is how many unchanged words and marks stay beside a change.
const diffContext = 16

// span is a run of text in a word diff; unchanged unless marked.
type span struct {
	Text           string
	Removed, Added bool
}

// wordDiff is wholeDiff, cut to fit a field.
func wordDiff(before, after string) []span { return fit(wholeDiff(before, after)) }

// wholeDiff aligns two texts word by word, and shortens long unchanged runs.
func wholeDiff(before, after string) []span {
	a, b := tokens(before), tokens(after)
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	edits := align(a[head:len(a)-tail], b[head:len(b)-tail])
	spans := []span{{Text: shorten(a[:head], 0, diffContext)}}
	for _, e := range edits {
		spans = append(spans,
			span{Text: strings.Join(e.removed, ""), Removed: true},
			span{Text: strings.Join(e.added, ""), Added: true},
			span{Text: shorten(e.kept, diffContext, diffContext)})
	}
	spans = append(spans, span{Text: shorten(a[len(a)-tail:], diffContext, 0)})
	return slices.DeleteFunc(spans, func(s span) bool { return s.Text == "" })
}

// edit is one replacement and the unchanged tokens that follow it.
type edit struct{ removed, added, kept []string }

func align(a, b []string) []edit {
	if len(a)+len(b) > MaxDiffWords {
		return []edit{{removed: a, added: b}}
	}
	codes := map[string]rune{}
	encode := func(list []string) []rune {
		runes := make([]rune, len(list))
		for i, token := range list {
			if codes[token] == 0 {
				codes[token] = rune(len(codes) + 1)
			}
			runes[i] = codes[token]
		}
		return runes
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // a deadline would make the output depend on the machine
	edits := []edit{{}}
	for _, d := range differ.DiffCleanupSemantic(differ.DiffMainRunes(encode(a), encode(b), false)) {
		if len(edits[len(edits)-1].kept) > 0 && d.Type != diffmatchpatch.DiffEqual {
			edits = append(edits, edit{})
		}
		e, n := &edits[len(edits)-1], utf8.RuneCountInString(d.Text)
		switch d.Type {
		case diffmatchpatch.DiffDelete:
			e.removed, a = append(e.removed, a[:n]...), a[n:]
		case diffmatchpatch.DiffInsert:
			e.added, b = append(e.added, b[:n]...), b[n:]
		default:
			e.kept, a, b = append(e.kept, a[:n]...), a[n:], b[n:]
		}
	}
	return edits
}

// tokens splits text into words, runs of white space and single marks.
func tokens(text string) []string {
	var list []string
	start, last := 0, 0
	for i, r := range text {
		class := 0
		switch {
		case unicode.IsSpace(r):
			class = 1
		case unicode.Is(unicode.Han, r):
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_':
			class = 2
		}
		if i > 0 && (class == 0 || class != last) {
			list, start = append(list, text[start:i]), i
		}
		last = class
	}
	if start < len(text) {
		list = append(list, text[start:])
	}
	return list
}

// shorten joins tokens, leaving out all but the first head and the last tail of
// a long run.
func shorten(list []string, head, tail int) string {
	if len(list) <= head+tail+diffContext {
		return strings.Join(list, "")
	}
	return strings.Join(list[:head], "") + "…" + strings.Join(list[len(list)-tail:], "")
}

// fit cuts the diff near MaxFieldLength. No one span
// takes more than half, so a long removal leaves room for what replaced it.
func fit(spans []span) []span {
	var kept []span
	room := MaxFieldLength
	for _, s := range spans {
		if room <= 0 {
			return append(kept, span{Text: "…"})
		}
		s.Text = term.Clip(s.Text, MaxFieldLength/2-1)
		room -= utf8.RuneCountInString(s.Text)
		kept = append(kept, s)
	}
	return kept
}
