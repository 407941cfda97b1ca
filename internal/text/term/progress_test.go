package term

import (
	"strings"
	"testing"
)

func TestProgressStaysOnOneLineAndIsErased(t *testing.T) {
	var out strings.Builder
	progress, erase := ProgressLine(&out, "verifying")
	progress(1, 12, "evil\x1b[2J\n"+strings.Repeat("x", 200))
	erase()
	line, rest, _ := strings.Cut(out.String()[1:], "\r")
	if !strings.HasPrefix(line, `verifying 2/12 evil\u001b`) || strings.ContainsAny(line, "\x1b\n") || rest != strings.Repeat(" ", len([]rune(line)))+"\r" {
		t.Errorf("it wrote %q", out.String())
	}
}
