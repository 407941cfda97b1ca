package cassette

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// A server may write text in another encoding than UTF-8. In memory its message
// has the bytes that it wrote. In a file, which is always UTF-8, each run of such
// bytes is spelled as [bytes:d6d0], and the message has the member bytesKey.
const (
	bytesKey  = "mcpreel:bytes"
	bytesOpen = "[bytes:"
)

// spelledBytes matches only bytes that cannot break the string around them.
var spelledBytes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[bytes:(?:[89a-f][0-9a-f]|5b)+\]`)
})

// spellBytes returns a message as a file holds it.
func spellBytes(message JSON) JSON {
	if utf8.Valid(message) {
		return message
	}
	// Text that only looks like spelled bytes has its bracket spelled.
	rest := bytes.ReplaceAll(message, []byte(bytesOpen), []byte(bytesOpen+"5b]"+bytesOpen[1:]))
	out := make([]byte, 0, 2*len(rest))
	for inRun := false; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		invalid := r == utf8.RuneError && size == 1
		switch {
		case invalid && !inRun:
			out = append(out, bytesOpen...)
		case !invalid && inRun: // at the latest, the string's closing quote
			out = append(out, ']')
		}
		if inRun = invalid; invalid {
			out = hex.AppendEncode(out, rest[:1])
		} else {
			out = append(out, rest[:size]...)
		}
		rest = rest[size:]
	}
	return JSON(out).With(bytesKey, JSON("true"))
}

// restoreBytes is the reverse of spellBytes, for a message that was read from s.
func (s *source) restoreBytes(stored JSON) JSON {
	if !bytes.Contains(stored, []byte(bytesKey)) || !stored.Get(bytesKey).True() {
		return stored
	}
	// Each line is padded to its old length, so that Line still finds its values.
	var padded JSON
	for line := range bytes.Lines(stored) {
		restored := spelledBytes().ReplaceAllFunc(line, func(run []byte) []byte {
			raw, _ := hex.AppendDecode(nil, run[len(bytesOpen):len(run)-1]) // the pattern has checked it
			return raw
		})
		padded = append(append(padded, restored...), bytes.Repeat([]byte{' '}, len(line)-len(restored))...)
	}
	message := padded.Without(bytesKey)
	s.copies = append(s.copies, copied{padded, stored})
	for key, value := range ljson.RawMembers(message) {
		s.copies = append(s.copies, copied{value, padded.Get(key.Str())})
	}
	return message
}
