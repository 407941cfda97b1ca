package diff

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// digestAt returns the digest of what is new at a finding's path: a whole entry, or a
// part that the old entry lacks. Where nothing is, it returns "".
func (c *comparison) digestAt(e entry, path string) string {
	fresh := ljson.AtPointer(e.after, path)
	isAnswer := strings.HasPrefix(path, "/result/")
	if !fresh.Exists() || isAnswer || path != "" && ljson.AtPointer(e.before, path).Exists() {
		return ""
	}
	if e.kind == finding.Resource {
		fresh = c.Normalizer.Mask(fresh)
	}
	return digest(string(c.Normalizer.MaskNamed(fresh).Canonical()))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
