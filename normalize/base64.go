package normalize

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"iter"
	"math/bits"
	"unicode/utf8"
)

// blob is a stretch of base64 in a text. An edit inside one is made to the bytes
// that it stands for, which are then encoded again: clients refuse a blob that is
// not valid base64.
type blob struct{ start, end int }

const (
	// leastBlob is the shortest run that is tried as base64 when nothing known
	// points to it.
	leastBlob = 16
	// leastLine is the shortest line of wrapped base64.
	leastLine = 60
)

// blobs yields the runs of text, of at least that length, that may be base64.
func blobs(text []byte, least int) iter.Seq[blob] {
	return func(yield func(blob) bool) {
		// Look back from the last byte that a run would need, so that most bytes of
		// ordinary text are never read.
		for start := 0; start+least <= len(text); {
			if least >= 8 {
				if breaks := breaksIn(binary.LittleEndian.Uint64(text[start+least-8:])); breaks != 0 {
					start += least - bits.LeadingZeros64(breaks)/8
					continue
				}
			}
			if from := start + backward(text[start:], least, base64Char); from > start {
				start = from
				continue
			}
			b := blobFrom(text, start, base64Char)
			if !yield(b) {
				return
			}
			start = b.end + 1
		}
	}
}

// breaksIn sets the high bit of each of eight bytes that is a dot, a comma, or below
// "+", as blanks, quotes and round brackets are. Those end most runs.
func breaksIn(w uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	below := func(w, limit uint64) uint64 { return ^((w | highs) - ones*limit) &^ w & highs }
	return below(w, '+') | below((w|ones*('.'-','))^ones*'.', 1)
}

// blobFrom returns the blob that starts at start, with its further lines and its
// padding.
func blobFrom(text []byte, start int, alphabet charset) blob {
	end := forward(text, start, alphabet)
	for line, width := start, end-start; end-line == width && width >= leastLine && width%4 == 0; {
		line = end + len(lineEndAt(text, end))
		next := forward(text, line, alphabet)
		if line == end || next == line || next-line > width || next-line < width && isAt(text, next, blank|dot|symbol) {
			break
		}
		end = next
	}
	return blob{start, forward(text[:min(len(text), end+2)], end, equalsSign)}
}

// blobAround returns the longest blob that holds text[start:end], where a group of
// four begins at start.
func blobAround(text []byte, start, end int) (longest blob, ok bool) {
	for _, alphabet := range [...]charset{alnum | plusOrSlash, wordChar} {
		if start < 0 || !madeOf(text[start:end], alphabet) {
			continue
		}
		b := blobFrom(text, start-(start-backward(text, start, alphabet))/4*4, alphabet)
		// The last group must be whole, or have enough characters for a byte.
		if run := forward(text, start, alphabet); ((run-start)%4 != 1 || run > end) && b.end-b.start > longest.end-longest.start {
			longest, ok = b, true
		}
	}
	return longest, ok
}

func lineEndAt(text []byte, i int) string {
	for _, end := range [...]string{"\n", "\r\n"} {
		if hasAt(text, i, end) {
			return end
		}
	}
	return ""
}

// encoding returns the alphabet that b is in, with no padding.
func (b blob) encoding(text []byte) *base64.Encoding {
	if run := text[b.start:b.end]; bytes.IndexByte(run, '-') >= 0 || bytes.IndexByte(run, '_') >= 0 {
		return base64.RawURLEncoding
	}
	return base64.RawStdEncoding
}

// decode returns the bytes of b, as far as it is valid, and the part of b that
// they come from.
func (b blob) decode(text []byte) ([]byte, blob) {
	run := bytes.TrimRight(text[b.start:b.end], "=")
	data, err := b.encoding(text).AppendDecode(nil, run)
	if err == nil {
		return data, b
	}
	// Whole groups of four are left.
	end := b.start
	for chars := len(data) / 3 * 4; chars > 0; end++ {
		if is(text[end], base64Char) {
			chars--
		}
	}
	return data[:len(data)/3*3], blob{b.start, end}
}

// wrapped reports whether b has several lines.
func (b blob) wrapped(text []byte) bool { return bytes.IndexByte(text[b.start:b.end], '\n') >= 0 }

// holdsText reports whether b starts as text would.
func (b blob) holdsText(text []byte) bool {
	var buffer [leastBlob / 4 * 3]byte
	head := blob{b.start, b.start + leastBlob}
	n, err := head.encoding(text).Decode(buffer[:], text[head.start:head.end])
	for rest := buffer[:n]; len(rest) >= utf8.UTFMax; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			return false
		}
		rest = rest[size:]
	}
	return err == nil
}

// mayHoldText is holdsText for a run that may start with other text.
func (b blob) mayHoldText(text []byte) bool {
	for skip := 0; skip < 4 && b.start+skip+leastBlob <= b.end; skip++ {
		if (blob{b.start + skip, b.end}).holdsText(text) {
			return true
		}
	}
	return b.wrapped(text)
}

// replace returns the edit that puts data in b's place, spelled as b is.
func (b blob) replace(text, data []byte) edit {
	run, encoding := text[b.start:b.end], b.encoding(text)
	width := forward(run, 0, base64Char)
	if run[len(run)-1] == '=' || encoding == base64.RawStdEncoding && (len(run)%4 == 0 || b.wrapped(text)) {
		encoding = encoding.WithPadding(base64.StdPadding)
	}
	encoded := encoding.AppendEncode(nil, data)
	var out []byte
	for end := lineEndAt(run, width); end != "" && len(encoded) > width; encoded = encoded[width:] {
		out = append(append(out, encoded[:width]...), end...)
	}
	return edit{start: b.start, end: b.end, text: string(append(out, encoded...))}
}
