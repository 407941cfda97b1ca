package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestManualQuotesRealMessages(t *testing.T) {
	var source strings.Builder
	filepath.WalkDir(testkit.Root(), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			text, _ := os.ReadFile(path)
			source.Write(text)
		}
		return nil
	})
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)`").FindAllStringSubmatch(manualPage(t, "docs/troubleshooting.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, row := range rows {
		for part := range strings.SplitSeq(row[1], "…") {
			if !strings.Contains(source.String(), part) {
				t.Errorf("docs/troubleshooting.md quotes %q, which mcpreel does not say", part)
			}
		}
	}
}
