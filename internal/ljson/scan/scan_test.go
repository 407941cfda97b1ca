package scan_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

func TestAStringEndsAtItsOwnQuote(t *testing.T) {
	pieces := []string{`\"`, `\"`, `\\`, `\n`, "a", "é", "\xa2", "some words", strings.Repeat("x", 70)}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := `"`
		for range r.IntN(30) {
			text += pieces[r.IntN(len(pieces))]
		}
		text += `"`
		if got := scan.SkipString([]byte(text+`, "next \" one"`[:r.IntN(15)]), 0); got != len(text) {
			t.Fatalf("%s ends at %d, not %d", text, len(text), got)
		}
	}
}
