// Package configfile reads a JSON file with comments, or a TOML file, into
// nodes that know their place in the text, and edits that text so that every
// other byte stays. Each edit has an inverse that gives the old bytes back.
package configfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
)

// MaxSize is the size, in bytes, of the largest file that is read.
const MaxSize = 64 << 20

// File is one version of a file. It never changes.
type File struct {
	Path string
	// Root is the top object; nil for a file with no value in it.
	Root *Node

	text string
	toml bool
	disk []byte // the bytes that were read, before any edit
	// isNew says that there was no file to read.
	isNew bool
}

// Read reads and parses a file. If it is missing, the error wraps
// fs.ErrNotExist.
func Read(path string) (*File, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadOrNew is Read, but takes a missing file for an empty one, which Save creates.
func ReadOrNew(path string) (*File, error) {
	f, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return f.with(f.text)
}

// ReadText is ReadOrNew for a file in any syntax. It has no Root.
func ReadText(path string) (*File, error) {
	data, err := readBytes(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	f, err := decode(path, data)
	f.isNew = isNew
	return &f, err
}

// WithText returns the next version of a file from ReadText.
func (f File) WithText(text string) *File {
	f.text = text
	return &f
}

func readBytes(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; name the host's configuration file", path)
	case info.Size() > MaxSize:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a host's configuration", path, MaxSize>>20)
	}
	return os.ReadFile(path)
}

// Parse parses the bytes of a file: as TOML if path ends in .toml. An error
// names the line, and quotes no value.
func Parse(path string, data []byte) (*File, error) {
	f, err := decode(path, data)
	if err != nil {
		return nil, err
	}
	return f.with(f.text)
}

func decode(path string, data []byte) (File, error) {
	text, err := textfile.Decode(path, data)
	return File{Path: path, text: string(text), toml: strings.EqualFold(filepath.Ext(path), ".toml"), disk: data}, err
}

func (f File) with(text string) (*File, error) {
	f.text = text
	parse, syntax := parseJSON, "JSON"
	if f.toml {
		parse, syntax = parseTOML, "TOML"
	}
	var fault *syntaxError
	if f.Root, fault = parse(text); fault == nil {
		return &f, nil
	}
	if err := textfile.Conflict(f.Path, []byte(text)); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s:%d: not valid %s: %s; fix that line", f.Path, fault.line, syntax, fault.cause)
}

type syntaxError struct {
	line  int
	cause string
}

// Text returns the file's text, with no byte order mark.
func (f *File) Text() string { return f.text }

// Line returns the line on which a member or element starts.
func (f *File) Line(n *Node) int { return lineAt(f.text, n.lead) }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// Bytes returns the text in the encoding that the file's byte order mark names.
func (f *File) Bytes() ([]byte, error) {
	encoder := encoding.Nop.NewEncoder()
	switch string(f.disk[:min(len(f.disk), 2)]) {
	case "\xef\xbb":
		encoder = unicode.UTF8BOM.NewEncoder()
	case "\xff\xfe":
		encoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	case "\xfe\xff":
		encoder = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder()
	}
	old, _ := textfile.Decode(f.Path, f.disk) // as Parse did
	if again, _ := encoder.Bytes(old); !bytes.Equal(again, f.disk) {
		return nil, fmt.Errorf("%s: its encoding cannot be written back; save it as UTF-8", f.Path)
	}
	return encoder.Bytes([]byte(f.text))
}

// ErrChanged is wrapped by Save's error when someone else wrote the file.
var ErrChanged = errors.New("the file changed while it was being edited, and is left as it is now; run the command again")

// Save replaces the file atomically, through any symbolic link and with its
// permissions, unless it no longer holds the bytes that were read.
func (f *File) Save() error {
	data, err := f.Bytes()
	if err != nil {
		return err
	}
	target := atomicfile.Resolve(f.Path)
	if f.isNew {
		if err = atomicfile.Create(target, data); errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s: %w", f.Path, ErrChanged)
		}
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, ErrChanged)
	}
	// The slow write comes before the comparison, and only a rename after it.
	staged := target + "." + rand.Text()[:8] + ".tmp"
	defer os.Remove(staged)
	if err := atomicfile.Write(staged, data, 0o600); err != nil {
		return fmt.Errorf("%s cannot be replaced; check that its folder is writable: %w", f.Path, err)
	}
	keepOwner(staged, info)
	if err := os.Chmod(staged, info.Mode().Perm()); err != nil {
		return err
	}
	// The lock keeps two of our own edits apart; hosts take none. On Windows a
	// lock on the file itself would block the rename.
	lock := flock.New(target, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		lock = flock.New(filepath.Join(os.TempDir(), "mcpreel-hosts.lock"))
	}
	lock.Lock() // where locks don't work, the comparison still does
	defer lock.Close()
	if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, f.disk) {
		return fmt.Errorf("%s: %w", f.Path, ErrChanged)
	}
	return atomicfile.Rename(staged, target)
}
