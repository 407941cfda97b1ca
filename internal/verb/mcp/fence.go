package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/recording/journal"
)

// fence tells the files below the working folder from all others.
type fence struct {
	root *os.Root
	// spellings are the folder's absolute path, as it was entered and with no link in it.
	spellings []string
}

func newFence() (f fence, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return f, err
	}
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return f, err
	}
	f.spellings = []string{dir, real}
	f.root, err = os.OpenRoot(dir)
	return f, err
}

// admit returns a client's path as the verbs should get it, or the error of check.
func (f fence) admit(path string) (string, error) {
	path = f.relative(filepath.Clean(path))
	return path, f.check(path)
}

// relative spells a path from the working folder, if it starts there.
func (f fence) relative(path string) string {
	for _, dir := range f.spellings {
		if inner, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inner) {
			return inner
		}
	}
	return path
}

// check refuses a path that leads outside, whether or not there is a file. A cassette is
// read together with its journals, so those must stay inside too.
func (f fence) check(path string) error {
	if err := f.checkOne(path); err != nil || f.relative(path) == "." {
		return err
	}
	folder := string(journal.FolderOf(path))
	if err := f.checkOne(folder); err != nil {
		return err
	}
	entries, _ := os.ReadDir(folder) // most cassettes have none
	for _, entry := range entries {
		if err := f.checkOne(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (f fence) checkOne(path string) error {
	// After a link, ".." leads elsewhere than it seems to.
	if inner := f.relative(path); !filepath.IsLocal(inner) || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return fmt.Errorf("%s is outside the working folder, %s; name a file below that", path, f.spellings[0])
	}
	switch info, err := f.root.Stat(f.relative(path)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fmt.Errorf("%s cannot be used (%w); a link must be relative, and stay below the working folder", path, errors.Unwrap(err))
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder; name one", path)
	}
	return nil
}
