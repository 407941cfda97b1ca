package against

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// gatherFolders puts one File in the place of all files of each folder cassette at
// or below asked.
func gatherFolders(asked string, files []File) []File {
	var gathered []File
	at := map[string]int{}
	for _, f := range files {
		folder := reel.Holding(f.Path)
		if below, err := filepath.Rel(asked, folder); folder == "" || err != nil || !filepath.IsLocal(below) {
			gathered = append(gathered, f)
			continue
		}
		if _, known := at[folder]; !known {
			at[folder] = len(gathered)
			gathered = append(gathered, File{Path: folder, InFolder: folder != filepath.Clean(asked), dir: f.dir, folder: true})
		}
		whole := &gathered[at[folder]]
		whole.Present = whole.Present || f.Present
		if f.Committed() {
			whole.members = append(whole.members, f)
		}
	}
	return gathered
}

// openFolder reads a folder cassette as it was at the ref. name is for errors.
func (f File) openFolder(ctx context.Context, name string) (*cassette.Cassette, error) {
	var request strings.Builder
	for _, member := range f.members {
		fmt.Fprintln(&request, member.blob)
	}
	// One process reads all. It applies no filter, since git would then give wrong sizes.
	batch, err := gitWithInput(ctx, f.dir, request.String(), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for _, member := range f.members {
		header, rest, _ := bytes.Cut(batch, []byte("\n"))
		size, err := strconv.Atoi(string(header[bytes.LastIndexByte(header, ' ')+1:]))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cat-file cannot read %s: %s; run `git fetch`", member.Path, header)
		}
		data := rest[:size]
		batch = rest[size+1:]
		file, _ := filepath.Rel(f.Path, member.Path)
		if file = filepath.ToSlash(file); isFiltered(file, data) {
			if data, err = member.Read(ctx); err != nil {
				return nil, err
			}
		}
		files[file] = &fstest.MapFile{Data: data}
	}
	return cassette.OpenFS(name, files)
}

// isFiltered reports whether git may hold something in a file's place, as Git LFS does.
func isFiltered(file string, data []byte) bool {
	if path.Ext(file) == ".json" {
		return !bytes.HasPrefix(data, []byte("{"))
	}
	return path.Base(file)[0] != '.' && !reel.IsNamedFor(file, data)
}
