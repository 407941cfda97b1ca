// Package textfile reads text files as people and their tools save them.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// MaxSize is the size, in bytes, of the largest file that is read, before or
// after decompression.
const MaxSize = 512 << 20

// Read returns the text of a file, as Decode does. For a missing file the error
// wraps fs.ErrNotExist.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a file in it", path)
	case info.Size() > MaxSize:
		return nil, tooLarge(path)
	}
	if info.Mode().IsRegular() {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return Decode(path, data)
	}
	stream, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return ReadStream(path, stream)
}

// ReadArgument is Read for a file that a command line names, where "-" is stdin.
// It also returns the name for errors.
func ReadArgument(path string) (name string, text []byte, err error) {
	if path == "-" {
		text, err = ReadStream("stdin", os.Stdin)
		return "stdin", text, err
	}
	text, err = Read(path)
	return path, text, err
}

// ReadStream is Read for stdin, a pipe or a device. name is for errors.
func ReadStream(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, tooLarge(name)
	}
	return Decode(name, data)
}

// ErrTooLarge is wrapped by the error for a file past MaxSize.
var ErrTooLarge = errors.New("more than the limit of 512 MiB")

func tooLarge(name string) error {
	return fmt.Errorf("%s holds %w; split it into smaller files", name, ErrTooLarge)
}

// Stream gives use the text of a file of any size, decoded as Decode does.
func Stream(path string, use func(text io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var data io.Reader = buffered
	if start, _ := buffered.Peek(4); IsCompressed(start) {
		decoder, err := newDecoder(data)
		if err != nil {
			return err
		}
		defer decoder.Close()
		data = decoder
	}
	return use(transform.NewReader(data, unicode.BOMOverride(transform.Nop)))
}

func newDecoder(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
}

// IsCompressed reports whether data is in the zstd format.
func IsCompressed(data []byte) bool { return bytes.HasPrefix(data, []byte{0x28, 0xb5, 0x2f, 0xfd}) }

// Decode turns the bytes of a file into UTF-8 with no byte order mark. It
// undoes zstd, reads UTF-16 that has its mark, and leaves line ends as they
// are. name is for errors.
func Decode(name string, data []byte) ([]byte, error) {
	if IsCompressed(data) {
		var err error
		if data, err = decompress(name, data); err != nil {
			return nil, err
		}
	}
	if !bytes.HasPrefix(data, []byte("{")) { // spares a large cassette the copy
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot read
	}
	if slices.Contains(data[:min(len(data), 4)], 0) {
		return nil, fmt.Errorf("%s:1: its encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8", name)
	}
	if bytes.HasPrefix(data, []byte("version https://git-lfs")) {
		return nil, fmt.Errorf("%s:1: this is a Git LFS pointer, not the file itself; run `git lfs pull`", name)
	}
	return data, nil
}

// decompress measures the text first, so that a file that expands without end
// is refused before any of it is kept.
func decompress(name string, data []byte) ([]byte, error) {
	decoder, err := newDecoder(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(decoder, MaxSize+1))
	if size > MaxSize {
		return nil, tooLarge(name)
	}
	var text []byte
	if err == nil {
		text, err = decoder.DecodeAll(data, make([]byte, 0, size+64))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: its zstd data is damaged (%v); restore the file from git", name, err)
	}
	return text, nil
}

// Conflict returns an error if text holds git's conflict markers. Call it to
// explain text that did not parse.
func Conflict(name string, text []byte) error {
	if line := ConflictLine(text); line > 0 {
		return fmt.Errorf("%s:%d: git conflict markers; resolve the merge, or take one side with `git checkout --theirs`", name, line)
	}
	return nil
}

// ConflictLine returns the line of the first conflict marker, or 0.
func ConflictLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if bytes.HasPrefix(line, []byte("<<<<<<<")) {
			return number
		}
	}
	return 0
}

// ParseJSON parses the decoded text of a file. An error names the file, the
// line, the cause and the next step.
func ParseJSON(name string, text []byte) (ljson.Value, error) {
	v, err := ljson.Parse(text)
	var syntax *ljson.SyntaxError
	if !errors.As(err, &syntax) {
		return v, err
	}
	if err := Conflict(name, text); err != nil {
		return nil, err
	}
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return nil, fmt.Errorf("%s:1: the file is empty; restore it from git, or delete it and make it again", name)
	case syntax.Line == 1 && !bytes.ContainsAny(bytes.TrimSpace(text)[:1], "{["):
		return nil, fmt.Errorf("%s:1: not valid JSON: %s; this is another kind of file, so check its name", name, syntax.Cause)
	case syntax.Truncated:
		return nil, fmt.Errorf("%s:%d: the file is truncated: %s; restore it from git, or delete it and make it again", name, syntax.Line, syntax.Cause)
	}
	return nil, fmt.Errorf("%s:%d: not valid JSON: %s; fix that line, or restore the file from git", name, syntax.Line, syntax.Cause)
}
