package normalize

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestDecodingByWordsEqualsDecodingByEscapes(t *testing.T) {
	parts := rapid.SampledFrom([]string{`\n`, `\"`, `\\`, `\`, `\q`, `\u00e9`, `\ud83d\ude00`, `\u12`, "a", "]", "é", "1234567", strings.Repeat("-", 31)})
	testkit.Property(t, 1000, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(parts, 0, 60).Draw(t, "parts"), ""))
		var want []byte
		for rest := text; len(rest) > 0; {
			char, n, size := [4]byte{rest[0]}, 1, 1
			if rest[0] == '\\' {
				char, n, size = backslashes.at(rest)
			}
			want, rest = append(want, char[:n]...), rest[size:]
		}
		if got := backslashes.decode(text); string(got) != string(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
