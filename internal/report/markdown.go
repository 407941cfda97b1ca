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
// many findings as fit, gravest first. It counts the findings of one cause as one.
func writeMarkdown(w *bufio.Writer, r Report, _ term.Style) error {
	counted := r
	counted.Findings, counted.Accepted = nil, r.Accepted-len(r.Excused)+len(r.acceptedItems())
	for _, it := range condense(r.Findings) {
		counted.Findings = append(counted.Findings, it.Finding)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "## %s mcpreel: %s\n%s", r.mark(), counted.verdict(), markdownServers(counted)+markdownGrid(r))
	if remarks := r.remarks(); remarks != nil {
		fmt.Fprintf(&b, "\n%s\n", prose(term.Clip(strings.Join(remarks, " "), MaxFieldLength/4)))
	}
	score := markdownScore(r.Score)
	room := MaxMarkdownSize - markdownReserve - len(score)
	shown, folded, section := 0, false, ""
	items := r.items(r.Findings)
	for i, it := range items {
		text := markdownItem(it, it.details())
		if len(text) > room/4 {
			it.Message = term.Clip(it.Message, maxNameLength)
			text = markdownItem(it, nil)
		}
		if b.Len()+len(text) > room {
			break
		}
		if group := r.startsGroup(items, i); group != "" {
			fmt.Fprintf(&b, "\n### %s\n\n", group)
		}
		if r.ByOWASP { // no heading says the level
			text = "- " + label(it.Finding) + " in " + strings.TrimPrefix(text, "- ")
		} else if section != label(it.Finding) {
			section, folded = label(it.Finding), markdownHeading(&b, counted, it.Finding, folded)
		}
		b.WriteString(text)
		shown += it.size()
	}
	if folded {
		b.WriteString("\n</details>\n")
	}
	shown += markdownAccepted(&b, r.acceptedItems(), room)
	markdownConversations(&b, r, room)
	if left := len(r.Findings) + len(r.Excused) - shown; left > 0 {
		fmt.Fprintf(&b, "\n**%s did not fit.** `--format html` and `--format json` hold them all.\n", term.Count(left, "more finding"))
	}
	_, err := w.WriteString(b.String() + score)
	return err
}

// markdownAccepted adds a fold of as many items as fit, and counts their findings.
func markdownAccepted(b *strings.Builder, items []item, room int) (shown int) {
	if len(items) == 0 {
		return 0
	}
	fmt.Fprintf(b, "\n<details><summary>%d accepted</summary>\n\n", len(items))
	for _, it := range items {
		if text := markdownItem(it, it.reasonDetails()); b.Len()+len(text) <= room {
			b.WriteString(text)
			shown += it.size()
		}
	}
	b.WriteString("\n</details>\n")
	return shown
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

func markdownItem(it item, details []detail) string {
	var b strings.Builder
	f, about := it.Finding, it.heading()
	name := strings.TrimSpace(phrase(prose(about[0]), code(about[1]), prose(about[2])))
	fmt.Fprintf(&b, "- **%s**: %s\n", name, prose(message(f)))
	for _, d := range details {
		fmt.Fprintf(&b, "  - %s: %s", d.Label, strings.TrimSpace(phrase(prose(d.Text), code(d.Code), codeList(d.Names))))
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
	words := joinCode(strings.Split(safeLine(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text)), " "))
	for i, word := range words {
		core := strings.TrimRight(word, `,.;:!?"')`)
		tail := word[len(core):]
		core = strings.TrimLeft(core, `"'(`)
		lead := word[:len(word)-len(core)-len(tail)]
		if inner := strings.Trim(core, "`"); strings.TrimSpace(inner) != "" && core == "`"+inner+"`" {
			words[i] = lead + code(inner) + tail
		} else if !plainWord(core) {
			words[i] = lead + code(core) + tail
		}
	}
	return strings.Join(words, " ")
}

// joinCode makes one word of those that spell a JSON object, or a command in backticks.
func joinCode(words []string) (joined []string) {
	const longest = 40 // words
	for i := 0; i < len(words); i++ {
		closed := func(text string) bool { return strings.Count(text, "{") <= strings.Count(text, "}") }
		if strings.HasPrefix(words[i], "`") {
			closed = func(text string) bool { return strings.Count(text, "`") > 1 }
		}
		word := words[i]
		for end := i + 1; strings.IndexAny(word, "{`") == 0 && end <= min(len(words), i+longest); end++ {
			if whole := strings.Join(words[i:end], " "); closed(whole) {
				word, i = whole, end-1
				break
			}
		}
		joined = append(joined, word)
	}
	return joined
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

func codeList(names []string) string {
	spans := make([]string, len(names))
	for i, name := range names {
		spans[i] = code(name)
	}
	return strings.Join(spans, ", ")
}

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
