package report

import (
	"bufio"
	"fmt"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// MaxMarkdownSize is the size, in bytes, that a Markdown report stays within. A
// comment on GitHub holds 65,536 characters, which leaves room for a preamble.
const MaxMarkdownSize = 60_000

// markdownReserve is kept free for headings and closing lines.
const markdownReserve = 1000

// writeMarkdown prints a comment for a pull request: the verdict, and then as
// many findings as fit, gravest first.
func writeMarkdown(w *bufio.Writer, r Report, _ term.Style) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s mcpreel: %s\n", r.mark(), r.verdict())
	score := markdownScore(r.Score)
	room := MaxMarkdownSize - markdownReserve - len(score)
	shown, folded, section := 0, false, ""
	for _, it := range condense(r.Findings) {
		text := markdownItem(it)
		if len(text) > room/4 {
			text = markdownItem(item{finding.Finding{Rule: it.Rule, Kind: it.Kind, Name: it.Name, Message: term.Clip(it.Message, maxNameLength)}, it.names})
		}
		if b.Len()+len(text) > room {
			break
		}
		if section != label(it.Finding) {
			section, folded = label(it.Finding), markdownHeading(&b, r, it.Finding, folded)
		}
		b.WriteString(text)
		shown += it.size()
	}
	if folded {
		b.WriteString("\n</details>\n")
	}
	if left := len(r.Findings) - shown; left > 0 {
		fmt.Fprintf(&b, "\n**%s did not fit.** `--format html` and `--format json` hold them all.\n", term.Count(left, "more finding"))
	}
	_, err := w.WriteString(b.String() + score)
	return err
}

func (r Report) mark() string {
	switch {
	case r.Fails(finding.Error) || r.countTests(Failed) > 0:
		return "❌"
	case r.Fails(finding.Warning):
		return "⚠️"
	}
	return "✅"
}

// markdownHeading starts the section of f. Info is folded away beside graver
// findings; it returns whether a fold is open.
func markdownHeading(b *strings.Builder, r Report, f finding.Finding, folded bool) bool {
	switch {
	case folded:
	case f.Level == finding.Info && r.Fails(finding.Warning):
		fmt.Fprintf(b, "\n<details><summary>%d info</summary>\n\n", r.count(finding.Info))
		return true
	default:
		fmt.Fprintf(b, "\n### %s\n\n", heading(f))
	}
	return folded
}

func heading(f finding.Finding) string {
	if breaking(f) {
		return "Breaking"
	}
	return byLevel(f, "Errors", "Warnings", "Info")
}

func markdownItem(it item) string {
	var b strings.Builder
	f, about := it.Finding, it.heading()
	name := strings.TrimSpace(prose(about[0]) + " " + code(about[1]))
	fmt.Fprintf(&b, "- **%s**: %s\n", name, prose(message(f)))
	for _, d := range it.details() {
		fmt.Fprintf(&b, "  - %s: %s", d.Label, strings.TrimSpace(prose(d.Text)+" "+code(d.Code)))
		for _, s := range d.Diff {
			switch {
			case s.Removed:
				b.WriteString("<del>" + prose(s.Text) + "</del>")
			case s.Added:
				b.WriteString("<ins>" + prose(s.Text) + "</ins>")
			default:
				b.WriteString(prose(s.Text))
			}
		}
		b.WriteByte('\n')
	}
	fmt.Fprintf(&b, "  - rule %s", code(f.Rule))
	if at := place(f); at != "" {
		fmt.Fprintf(&b, " at %s", code(at))
	}
	return b.String() + "\n"
}

func markdownScore(score *Score) string {
	if score == nil || len(score.Deductions) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n### Deductions\n\n| Points | Rule | Category | Findings |\n|--:|---|---|--:|\n")
	for _, d := range score.Deductions {
		if b.Len() < MaxMarkdownSize/4 {
			fmt.Fprintf(&b, "| %d | %s | %s | %d |\n", -d.Points, code(term.Clip(d.Rule, maxNameLength)), prose(term.Clip(string(d.Category), maxNameLength)), d.Count)
		}
	}
	return b.String()
}

// prose returns text on one line, with each word that Markdown or a code host
// might act on set as code. A backslash would not do: hosts look for mentions,
// references and addresses after they have rendered the Markdown.
func prose(text string) string {
	words := strings.Split(safeLine(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text)), " ")
	for i, word := range words {
		core := strings.TrimRight(word, `,.;:!?"')`)
		tail := word[len(core):]
		core = strings.TrimLeft(core, `"'(`)
		if !plainWord(core) {
			words[i] = word[:len(word)-len(core)-len(tail)] + code(core) + tail
		}
	}
	return strings.Join(words, " ")
}

func plainWord(word string) bool {
	lower := strings.ToLower(word)
	if strings.Contains(lower, "www.") || strings.Contains(lower, "gh-") {
		return false
	}
	return !strings.ContainsFunc(word, func(r rune) bool {
		return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`,.;?"'()-/+=`, r)
	})
}

// code sets text as code, on one line.
func code(text string) string { return term.CodeSpan(safeLine(text), "@", entities) }

// entities spells what Markdown or a code host might act on as HTML entities.
func entities(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '@': // the comment keeps an address from becoming a link
			b.WriteString("&#64;<!---->")
		case strings.ContainsRune("\\`*_[]<>&|~!#$:.", r):
			fmt.Fprintf(&b, "&#%d;", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
