package normalize

import (
	"math/rand/v2"
	"testing"
)

func TestOnlyWhatIsNoBase64BreaksARun(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 10_000 {
		w := r.Uint64()
		for shift := 0; shift < 64; shift += 8 {
			c, got := byte(w>>shift), breaksIn(w)>>shift&0x80 != 0
			if want := c < '+' || c == ',' || c == '.'; got != want || got && is(c, base64Char) {
				t.Fatalf("%q in %#x: %v", c, w, got)
			}
		}
	}
}
