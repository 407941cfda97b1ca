package reference

import (
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// This file makes a server's text into Markdown. Its code spans, code blocks and
// lists stay. Nothing in it can make HTML, a link, an image or a heading, or break
// out of a table.

// plain escapes text for one line.
func plain(text string) string {
	runes := []rune(term.SafeLine(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '&' && (inWord(i+1) || i+1 < len(runes) && runes[i+1] == '#'):
			b.WriteString("&amp;")
		case strings.ContainsRune("\\`*[]|~#$", r), r == '_' && !(inWord(i-1) && inWord(i+1)):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// code makes a code span that is safe in a table.
func code(text string) string { return term.CodeSpan(term.SafeLine(text), "", plain) }

// inline is plain, but keeps the code spans of text.
func inline(text string) string {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 || strings.Contains(text, "``") {
		return plain(text)
	}
	for i, part := range parts {
		parts[i] = plain(part)
		if i%2 == 1 {
			parts[i] = " "
			if span := code(part); span != "" {
				parts[i] = span
			}
		}
	}
	return strings.Join(parts, "")
}

// cell makes text fit one cell of a table.
func cell(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, inline(line))
		}
	}
	return strings.Join(lines, "<br>")
}

// paragraphs makes blocks of text, which keeps its line breaks.
func paragraphs(text string) string {
	var blocks, run []string
	flush := func() {
		if run != nil {
			blocks, run = append(blocks, strings.Join(run, "\n")), nil
		}
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		marker, item := listItem(line)
		switch title := strings.TrimLeft(line, "#"); {
		case line == "":
			flush()
		case strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
			start := i + 1
			for i++; i < len(lines) && !strings.HasPrefix(strings.TrimSpace(lines[i]), "```"); i++ {
			}
			flush()
			blocks = append(blocks, fenced("", strings.Join(lines[start:i], "\n")))
		case title != line && strings.HasPrefix(title, " "):
			flush()
			blocks = append(blocks, "**"+inline(strings.TrimSpace(title))+"**")
		case marker != "":
			run = append(run, marker+startOfLine(item))
		default:
			if run != nil {
				run[len(run)-1] += "<br>"
			}
			run = append(run, startOfLine(line))
		}
	}
	flush()
	return strings.Join(blocks, "\n\n")
}

// listItem parts the marker of a list's item from its text.
func listItem(line string) (marker, text string) {
	marker, text, found := strings.Cut(line, " ")
	number := strings.TrimRight(marker, ".)")
	switch {
	case !found:
	case marker == "-" || marker == "*" || marker == "+":
		return "- ", strings.TrimSpace(text)
	case len(number) == len(marker)-1 && number != "" && strings.Trim(number, "0123456789") == "":
		return number + ". ", strings.TrimSpace(text)
	}
	return "", line
}

// startOfLine is inline for text that must not start a block of its own.
func startOfLine(text string) string {
	if strings.IndexAny(text, ">=-+:") == 0 {
		return `\` + inline(text)
	}
	return inline(text)
}

// fenced makes a code block that text cannot close.
func fenced(language, text string) string {
	text = strings.TrimRight(term.Safe(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + text + "\n" + fence
}

// table takes cells that are Markdown already.
func table(head []string, rows [][]string) string {
	lines := []string{"| " + strings.Join(head, " | ") + " |", strings.Repeat("|---", len(head)) + "|"}
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

func firstSentence(text string) string {
	const limit = 160
	text, _, _ = strings.Cut(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n\n")
	words := strings.Fields(text)
	for i, word := range words {
		if strings.HasSuffix(word, ".") && !strings.HasSuffix(word, "e.g.") && !strings.HasSuffix(word, "i.e.") {
			words = words[:i+1]
			break
		}
	}
	return term.Clip(strings.Join(words, " "), limit)
}

// slug returns a heading's anchor.
func slug(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, term.SafeLine(text))
}
