package detect

import (
	"bytes"
	"encoding/base64"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file knows private keys, in the formats that they are filed in.

const (
	pemBegin  = "-----BEGIN "
	ssh2Begin = "---- BEGIN "
	// openSSHStart is "openssh-key-v1" in base64.
	openSSHStart = "b3BlbnNzaC1rZXktdjE"
	standard     = chars.Alnum | chars.PlusOrSlash | chars.Equals
)

// armouredKeyEnd takes in a PEM, OpenPGP or SSH2 block or, of one that was cut
// short, as much as there is. A heading with no key below it is only text.
func armouredKeyEnd(text []byte, start int) int {
	const leastKey, longestGap = 16, 200
	heading := chars.Forward(text, start+len(pemBegin), chars.Upper|chars.Digit|chars.Blank)
	if !bytes.Contains(text[start:heading], []byte("PRIVATE KEY")) || !chars.HasAt(text, heading, "----") {
		return 0
	}
	end := 0
	for i, gap := heading, 0; i < len(text) && gap < longestGap && prefixAt(text, i, pemBegin, ssh2Begin) == 0; {
		if n := prefixAt(text, i, "-----END ", "---- END "); n > 0 && end > 0 {
			return chars.Forward(text, chars.Forward(text, i+n, chars.Upper|chars.Digit|chars.Blank), chars.Hyphen)
		} else if n > 0 {
			break
		}
		run := max(chars.Forward(text, i, standard), i+1)
		if gap += run - i; run-i >= leastKey && (run-i >= 3*leastKey || Generated(text[i:run]) || chars.HasAt(text, i, "MI")) {
			end, gap = run, 0
		}
		i = run
	}
	return end
}

// puttyKeyEnd takes in the private lines of a PuTTY key.
func puttyKeyEnd(text []byte, start int) int {
	count := chars.Forward(text, start+len("Private-Lines: "), chars.Digit)
	if end := linesEnd(text, count); end > count+LeastToken {
		return end
	}
	return 0
}

// linesEnd returns the end of the lines of base64 that follow the line which ends
// at i.
func linesEnd(text []byte, i int) int {
	for anyAt(text, i, "\r\n") {
		start := chars.Forward(text, i+prefixAt(text, i, "\r\n", "\n"), chars.Blank)
		end := chars.Forward(text, start, standard)
		if end == start || end < len(text) && !anyAt(text, end, "\r\n\"'`<") {
			break
		}
		if i = end; end-start < LeastToken {
			break
		}
	}
	return i
}

// xmlKeyEnd takes in a key of .NET's that has a private exponent.
func xmlKeyEnd(text []byte, start int) int {
	const tag = "RSAKeyValue>"
	start += len("<" + tag)
	key, _, _ := bytes.Cut(text[start:], []byte(tag))
	if end := start + len(key) + len(tag); end <= len(text) && chars.EndsIn(key, "</") && bytes.Contains(key, []byte("<D>")) {
		return end
	}
	return 0
}

// bareKeyEnd takes in a key in base64 with no heading. PKCS #1, PKCS #8 and SEC 1
// all start with a sequence and a version of 0 or 1, as no certificate and no
// public key does. So does a PKCS #12 file, with the version 3.
func bareKeyEnd(text []byte, start int) int {
	const head, leastKey = 16, 60
	if chars.IsAt(text, start-1, chars.PlusOrSlash) || !chars.MadeOf(text[start:min(len(text), start+leastKey)], standard) || start+leastKey > len(text) {
		return 0
	}
	if chars.EndsIn(bytes.TrimRight(text[:start], "\r\n"), "TESTING KEY-----") { // as Go's own sources mark theirs
		return 0
	}
	var buffer [head]byte
	der, _ := base64.StdEncoding.AppendDecode(buffer[:0], text[start:start+head])
	if len(der) < head/4*3 {
		return 0
	}
	body := der[2:]
	if der[1] > 0x80 {
		body = body[der[1]&3:]
	}
	key := prefixAt(body, 0, "\x02\x01\x00\x02", "\x02\x01\x01\x04", "\x02\x01\x03\x30") > 0 ||
		chars.HasAt(body, 0, "\x02\x01\x00\x30") && body[5] == 6 // a request for a certificate has a name there
	if !key && !chars.HasAt(text, start, openSSHStart) {
		return 0
	}
	end := chars.Forward(text, start, standard)
	if width := end - start; width <= 76 && text[end-1] != '=' && int(der[1]) > width*3/4 {
		return linesEnd(text, end)
	}
	return end
}

// IsPrivateMember reports whether that member of a JSON Web Key, which is an
// object with a "kty", is secret (RFC 7518, section 6).
func IsPrivateMember(name []byte) bool {
	return len(name) <= 2 && oneOf(string(name), "d", "p", "q", "dp", "dq", "qi", "k")
}

// webKey finds the private members around the "kty" at i, for a JSON Web Key that
// stands in other text.
func (r *Reader) webKey(i int) {
	const longest = 8 << 10
	text := r.Text
	if !chars.HasAt(text, i, `"kty"`) || i < r.commanded {
		return
	}
	start := max(r.commanded, i-longest)
	start += bytes.LastIndexByte(text[start:i], '{') + 1
	r.commanded = min(len(text), i+longest)
	if n := bytes.IndexByte(text[i:r.commanded], '}'); n >= 0 {
		r.commanded = i + n
	}
	for colon := range chars.Positions(text[start:r.commanded], ':') {
		colon += start
		if v, ok := r.quoted(skipSpace(text, colon+1)); ok && IsPrivateMember(chars.LastWord(text, colon)) && v.end-v.start >= LeastToken {
			r.take(Find{Start: v.start, End: v.end, Name: "private-key"})
		}
	}
}
