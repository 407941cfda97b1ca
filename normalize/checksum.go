package normalize

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// leastChecksummed is the length of the shortest secret that gets a checksum.
const leastChecksummed = 20

// checksum returns 24 bits of a hash. A random value of 20 characters has at least 80,
// so that far too many values share its checksum for anyone to find it by that.
func checksum(value string) string {
	sum := sha256.Sum256([]byte("mcpreel checksum " + value))
	return hex.EncodeToString(sum[:3])
}

// Checksums returns one for each placeholder in some scrubbed requests, by its name, if
// the secret is so long and random that a checksum cannot give it away. Unless given is
// set, it leaves out the secrets that n was told of, and did not find in the traffic.
func (n *Normalizer) Checksums(requests []JSON, given bool) (sums map[string]string) {
	wanted := map[string]bool{}
	for _, request := range requests {
		for _, id := range shapeOf(n.essence(request), nil).ids {
			wanted[id] = true
		}
	}
	n.vault.Lock()
	defer n.vault.Unlock()
	for value, s := range n.vault.byValue {
		if wanted[secretPrefix+s.name] && (given || s.source != declared) && isLongAndRandom(value) {
			put(&sums, s.name, checksum(identity(ljson.NewString(value))))
		}
	}
	return sums
}

// isLongAndRandom is false for anything that a person may have made of words, which
// could be guessed and then checked.
func isLongAndRandom(value string) bool {
	text := []byte(value)
	if len(text) < leastChecksummed || !madeOf(text, tokenChar) {
		return false
	}
	turns, distinct := 0, map[byte]bool{}
	for i := 1; i < len(text); i++ {
		distinct[text[i]] = true
		if a, b := text[i-1], text[i]; is(a, alnum) && is(b, alnum) && (is(a, digit) != is(b, digit) || is(a, lowerCase) && is(b, upperCase)) {
			turns++
		}
	}
	return turns*5 >= min(len(text), 40) && len(distinct) >= 10
}
