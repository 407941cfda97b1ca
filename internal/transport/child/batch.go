package child

import "strings"

// batchCommandLine returns the command line on which cmd.exe runs a .cmd or
// .bat file, such as npm's shims, with each argument arriving as it is. It is
// built on every platform, so that every platform tests it.
func batchCommandLine(script string, args []string) string {
	var b strings.Builder
	b.WriteString(`cmd.exe /e:on /v:off /d /s /c "`)
	for i, word := range append([]string{script}, args...) {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(batchWord(word))
	}
	b.WriteByte('"')
	return b.String()
}

// batchWord quotes one word. Inside quotes cmd.exe acts only on quotes, percent
// signs and line ends. A doubled quote keeps it inside; an empty substring of
// %cd% after a percent sign keeps that from opening a variable; a line end
// cannot be passed, and becomes a space.
func batchWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\r\n\"%&|<>^(),;=!") {
		return word
	}
	var b strings.Builder
	b.WriteByte('"')
	slashes := 0
	for _, r := range word {
		switch r {
		case '"':
			b.WriteString(strings.Repeat(`\`, slashes) + `""`)
		case '%':
			b.WriteString("%%cd:~,%")
		case '\r', '\n':
			b.WriteByte(' ')
		default:
			b.WriteRune(r)
		}
		if slashes++; r != '\\' {
			slashes = 0
		}
	}
	b.WriteString(strings.Repeat(`\`, slashes) + `"`)
	return b.String()
}
