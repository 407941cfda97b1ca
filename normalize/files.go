package normalize

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/detect"
)

// This file keeps the files that pass through usable. A binary one is not changed
// for what its bytes or its base64 spell by chance, and the digest and size of one
// that is changed follow it.

// isBinary reports whether bytes are no text, in any encoding of one byte or UTF-8.
func isBinary(data []byte) bool {
	const head = 512
	return bytes.IndexByte(data, 0) >= 0 || slices.ContainsFunc(data[:min(len(data), head)], func(c byte) bool { return c < '\t' || c > '\r' && c < ' ' && c != 0x1b })
}

// isFile reports whether a text may be the base64 of a whole file.
func isFile(text []byte) bool {
	const longestToken, ed25519Key = 64, "MC4CAQAw" // the shortest file that is a secret
	return len(text)%4 == 0 && madeOf(text, alnum|plusOrSlash|equalsSign) && (len(text) > longestToken || bytes.ContainsAny(text, "+/=") || hasAt(text, 0, ed25519Key))
}

// outsideFiles drops the finds that lie in the base64 of a file. whole says that
// all of text is one.
func outsideFiles(text []byte, finds []detect.Find, whole bool) []detect.Find {
	// A run is a file's if it is longer than a token with a path before it, or
	// starts as PNG, JPEG, GIF, RIFF, MP3, Ogg, PDF, zip or gzip does.
	const leastFile, longestLead = 200, 64
	if len(finds) == 0 {
		return nil
	}
	if whole {
		return slices.DeleteFunc(finds, func(f detect.Find) bool { return f.Start > 0 || f.End < len(text) })
	}
	type file struct {
		span
		sure bool
	}
	var files []file
	for b := range blobs(text, leastBlob) {
		run := text[b.start:b.end]
		sure := endsIn(text[:b.start], "base64,") || slices.ContainsFunc([]string{"iVBORw0K", "/9j/", "R0lGOD", "UklGR", "SUQz", "T2dnU", "JVBER", "UEsDB", "H4sI"},
			func(start string) bool { return hasAt(run, 0, start) })
		if mixed := bytes.ContainsAny(run, "-_") && bytes.ContainsAny(run, "+/\n"); sure || len(run) >= leastFile && !mixed {
			files = append(files, file{span(b), sure})
		}
	}
	return slices.DeleteFunc(finds, func(f detect.Find) bool {
		i, _ := slices.BinarySearchFunc(files, f.Start+1, func(b file, offset int) int { return b.end - offset })
		if !f.Shaped || i == len(files) || f.Start <= files[i].start {
			return false
		}
		return files[i].sure || f.End < files[i].end || f.Start-files[i].start > longestLead
	})
}

// version is what redaction made of a file.
type version struct {
	digest     [sha256.Size]byte
	size, from int // now, and before the change
}

// noteFile takes in the edits to the text under that key, if that may be a file.
// A variable does not count, since a replay puts its value back.
func (v *vault) noteFile(key, text []byte, edits []edit) {
	if !oneOf(string(key), "text", "blob", "content", "data") || len(v.changed) >= maxSecrets {
		return
	}
	edits = slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return len(e.secrets) == 0 })
	if len(edits) == 0 {
		return
	}
	after := applyEdits(text, edits)
	v.noteChange(text, after)
	was, wasErr := base64.StdEncoding.AppendDecode(nil, text)
	if is, err := base64.StdEncoding.AppendDecode(nil, after); err == nil && wasErr == nil {
		v.noteChange(was, is)
	}
}

func (v *vault) noteChange(before, after []byte) {
	digest, now := sha256.Sum256(before), version{sha256.Sum256(after), len(after), len(before)}
	if v.changed[digest] == now {
		return
	}
	if v.changed == nil {
		v.changed = map[[sha256.Size]byte]version{}
	}
	v.changed[digest] = now
	v.size.Add(1) // its digest may have passed already
}

// followFile brings a member that is a changed file's digest or size up to date,
// and reports whether it is one. digest is that of the object at p, if it has one.
func (w *walker) followFile(m member, digest JSON, p location) bool {
	const digits = 2 * sha256.Size
	if p.kept || len(w.n.vault.changed) == 0 || len(digest) < digits+2 || w.keep.Has(m.v) || digest.Kind() != ljson.String {
		return false
	}
	var old [sha256.Size]byte
	start := len(digest) - 1 - digits
	if _, err := hex.Decode(old[:], digest[start:start+digits]); err != nil || isAt(digest, start-1, alnum) {
		return false
	}
	now, ok := w.n.vault.changed[old]
	offset, _ := ljson.Offset(w.tokens.Text, m.v)
	switch {
	case ok && bytes.Equal(m.v, digest):
		w.edits = append(w.edits, edit{start: offset + start, end: offset + start + digits, text: hex.EncodeToString(now.digest[:])})
	case ok && string(m.key) == "size" && string(m.v) == strconv.Itoa(now.from):
		w.edits = append(w.edits, edit{start: offset, end: offset + len(m.v), text: strconv.Itoa(now.size)})
	default:
		return false
	}
	return true
}
