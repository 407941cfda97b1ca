// Package against compares the cassettes in a work tree with their versions at a
// git ref.
package against

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
)

// pair is one file on both sides. At most one of them is nil.
type pair struct {
	path     string
	old, new *cassette.Cassette
}

// list returns the files that paths stand for, each once.
func list(ctx context.Context, ref string, paths []string) ([]File, error) {
	var all []File
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := List(ctx, ref, path)
		if err != nil {
			return nil, err
		}
		if _, missing := os.Stat(path); len(files) == 0 && missing != nil {
			return nil, fmt.Errorf("%s is neither here nor at %s; check the name", path, ref)
		}
		for _, f := range gatherFolders(path, files) {
			absolute, _ := filepath.Abs(f.Path)
			if !seen[absolute] && (!f.InFolder || f.folder || slices.Contains([]string{".json", ".zst"}, filepath.Ext(f.Path))) {
				seen[absolute], all = true, append(all, f)
			}
		}
	}
	return all, nil
}

// version is a file on one side.
type version struct {
	data     []byte
	cassette *cassette.Cassette
	err      error
}

// foreign reports whether the file was never meant to be a cassette, as opposed
// to one that is damaged or cannot be read.
func (v version) foreign() bool {
	if v.err == nil || errors.Is(v.err, cassette.ErrNotCassette) {
		return v.cassette == nil
	}
	text, err := textfile.Decode("", v.data)
	return err == nil && len(text) > 0 && !bytes.Contains(text, []byte(`"mcpreel"`)) && !bytes.Contains(text, []byte(`"inputSchema"`))
}

// open reads both sides of a file, and returns a digest of the side that a lone
// file has. For another kind of file in a folder, both sides are nil.
func open(ctx context.Context, ref string, f File) (pair, [sha256.Size]byte, error) {
	var old, fresh version
	if f.Committed() && f.folder {
		old.cassette, old.err = f.openFolder(ctx, ref+":"+f.Path)
	} else if f.Committed() {
		if old.data, old.err = f.Read(ctx); old.err == nil {
			old.cassette, old.err = cassette.Parse(ref+":"+f.Path, old.data)
		}
	}
	if f.Present {
		if fresh.cassette, fresh.err = cassette.Open(f.Path); fresh.err != nil {
			fresh.data = contents(f.Path)
		}
	}
	if f.InFolder && old.foreign() && fresh.foreign() {
		return pair{}, [sha256.Size]byte{}, nil
	}
	var digest [sha256.Size]byte
	if lone := cmp.Or(old.cassette, fresh.cassette); lone != nil && (!f.Committed() || !f.Present) {
		digest = sha256.Sum256(lone.Bytes()) // the same in either form, so convert is a move
	}
	if fresh.err != nil {
		return pair{}, digest, fresh.err
	}
	return pair{f.Path, old.cassette, fresh.cassette}, digest, old.err
}

// contents returns a file's bytes, or none if it is too large or cannot be read.
func contents(path string) []byte {
	if info, err := os.Stat(path); err != nil || info.Size() > textfile.MaxSize {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}
