// Package reel is the layout of a folder cassette: which files it has, what they
// are called, and how a message is spelled in them. It knows nothing of what a
// session means. docs/folders.md describes the format.
package reel

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Version is the format's version.
const Version = 2

// Suffix ends the name of a folder cassette.
const Suffix = ".reel"

// What a folder holds.
const (
	Marker   = "reel.json" // has the version
	Sessions = "sessions"
	Listings = "listings"
	Blobs    = "blobs"
	// Attributes keeps git from taking a blob for text, and changing its line ends.
	Attributes = Blobs + "/.gitattributes"
)

// Is reports whether path stands for a folder cassette, which need not exist. A
// single file that was given such a name stays a single file.
func Is(path string) bool {
	if !strings.HasSuffix(filepath.Clean(path), Suffix) {
		return false
	}
	info, err := os.Stat(filepath.Clean(path))
	return err != nil || info.IsDir()
}

// Holding returns the folder cassette that file is one of the files of, going by
// the names alone, or "".
func Holding(file string) string {
	dir, name := filepath.Dir(file), filepath.Base(file)
	if slices.Contains([]string{Sessions, Listings, Blobs}, filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	} else if name != Marker {
		return ""
	}
	if !strings.HasSuffix(dir, Suffix) {
		return ""
	}
	return dir
}

// Folder is an open folder cassette. Files are named from its top, with slashes.
// No link leads a read or a write outside it.
type Folder struct {
	// Path is the folder as the user named it.
	Path string
	// Unknown holds the marker's fields besides the version.
	Unknown []ljson.Member
	// Draft is set for a folder that no reader knows of yet. Its files are written
	// plainly, which for many small ones is far faster.
	Draft bool

	files fs.FS
	root  *os.Root // nil unless it is on disk
}

// Open opens the folder at path. If there is none, the error wraps fs.ErrNotExist.
func Open(path string) (*Folder, error) {
	root, err := os.OpenRoot(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	f, err := OpenFS(path, root.FS())
	if err != nil {
		root.Close()
		return nil, err
	}
	f.root = root
	return f, nil
}

// OpenFS opens, for reading, the folder that is the top of files.
func OpenFS(path string, files fs.FS) (*Folder, error) {
	f := &Folder{Path: filepath.Clean(path), files: files}
	_, marker, err := f.ReadJSON(Marker)
	if errors.Is(err, fs.ErrNotExist) {
		return f, f.checkUnmarked()
	} else if err != nil {
		return nil, err
	}
	switch version, _ := marker.Get("mcpreel").Int(); {
	case version > Version:
		return nil, fmt.Errorf("%s:1: format version %d is newer than this mcpreel, which reads up to %d; upgrade mcpreel", f.Show(Marker), version, Version)
	case version != Version:
		return nil, fmt.Errorf(`%s:1: damaged cassette: this file must hold {"mcpreel": %d}; fix it, or restore it from git`, f.Show(Marker), Version)
	}
	for key, v := range marker.Members() {
		if key != "mcpreel" {
			f.Unknown = append(f.Unknown, ljson.M(key, v))
		}
	}
	return f, nil
}

// checkUnmarked accepts a folder without a marker if it holds nothing foreign.
func (f *Folder) checkUnmarked() error {
	names, err := f.List(".")
	for _, name := range names {
		if !slices.Contains([]string{Marker, Sessions, Listings, Blobs}, name) {
			return fmt.Errorf("%s is no folder cassette: it has no %s, and holds %s; check the name", f.Path, Marker, name)
		}
	}
	return err
}

// Create opens the folder at path for writing, and makes it if it is missing.
func Create(path string) (*Folder, error) {
	if err := os.MkdirAll(atomicfile.Resolve(filepath.Clean(path)), 0o777); err != nil {
		return nil, err
	}
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	if _, missing := f.root.Lstat(Marker); missing != nil {
		if err := f.Mark(nil); err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// Mark writes the marker, with the given fields besides the version.
func (f *Folder) Mark(unknown []ljson.Member) error {
	f.Unknown = unknown
	marker := ljson.NewObject(append([]ljson.Member{ljson.M("mcpreel", ljson.NewInt(Version))}, unknown...)...)
	return f.Write(Marker, append(marker.Indent(), '\n'))
}

// Close lets go of the folder.
func (f *Folder) Close() {
	if f.root != nil {
		f.root.Close()
	}
}

// Show returns the path of one of the files, as the user would type it.
func (f *Folder) Show(file string) string { return filepath.Join(f.Path, filepath.FromSlash(file)) }

// List returns the names in a subfolder, in no order, less the hidden ones.
func (f *Folder) List(dir string) (names []string, err error) {
	if f.root == nil {
		var entries []fs.DirEntry
		entries, err = fs.ReadDir(f.files, dir)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	} else if err = f.checkFolder(dir); err == nil {
		var file *os.File
		if file, err = f.root.Open(dir); err == nil {
			names, err = file.Readdirnames(-1) // ReadDir would look at every file
			file.Close()
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // git keeps no empty folder
		err = nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' }), err
}

func (f *Folder) checkFolder(dir string) error {
	info, err := f.root.Lstat(dir)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a link or a file, and must be a folder; put a copy of the folder in its place", f.Show(dir))
	}
	return err
}

// Stat describes a file, which must be a plain one.
func (f *Folder) Stat(file string) (fs.FileInfo, error) {
	info, err := fs.Lstat(f.files, file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", f.Show(file), fs.ErrNotExist)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file, and a folder cassette follows no link; put a copy of the file in its place", f.Show(file))
	}
	return info, nil
}

// Read returns a file's bytes. For a missing one the error wraps fs.ErrNotExist.
func (f *Folder) Read(file string) ([]byte, error) {
	info, err := f.Stat(file)
	if err != nil {
		return nil, err
	}
	if info.Size() > textfile.MaxSize {
		return nil, fmt.Errorf("%s holds more than the limit of %d MiB; restore it from git, or delete it", f.Show(file), textfile.MaxSize>>20)
	}
	data, err := fs.ReadFile(f.files, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return data, nil
}

// ReadJSON returns a file's text, and the value in it.
func (f *Folder) ReadJSON(file string) (text []byte, v ljson.Value, err error) {
	if text, err = f.Read(file); err == nil {
		text, err = textfile.Decode(f.Show(file), text)
	}
	if err == nil {
		v, err = textfile.ParseJSON(f.Show(file), text)
	}
	return text, v, err
}

// Write replaces a file atomically.
func (f *Folder) Write(file string, data []byte) error {
	if err := f.root.MkdirAll(path.Dir(file), 0o777); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	if err := f.checkFolder(path.Dir(file)); err != nil {
		return err
	}
	if _, err := f.Stat(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if f.Draft {
		return f.root.WriteFile(file, data, 0o666)
	}
	return atomicfile.Stream(f.Show(file), f.Path, 0o666, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Remove deletes a file, if it is there.
func (f *Folder) Remove(file string) error {
	if err := f.root.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

// Tidy deletes the temporary files of a writer that was killed. It is for the
// holder of the cassette's lock.
func (f *Folder) Tidy() {
	temporary, _ := fs.Glob(f.files, ".*.tmp")
	for _, file := range temporary {
		f.root.Remove(file)
	}
}

// Put stores a part in dir under a name that comes from its content, unless it
// is there already, and returns that name.
func (f *Folder) Put(dir, extension string, data []byte) (string, error) {
	if dir == Blobs {
		if _, err := f.Stat(Attributes); err != nil {
			if err := f.Write(Attributes, []byte("* -text\n")); err != nil {
				return "", err
			}
		}
	}
	// A file that someone has edited stays with the sessions that refer to it.
	for sum := sha256.Sum256(data); ; sum = sha256.Sum256(sum[:]) {
		name := fmt.Sprintf("%x%s", sum[:8], extension)
		stored, err := f.Read(dir + "/" + name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return name, f.Write(dir+"/"+name, data)
		case err != nil:
			return "", err
		case bytes.Equal(stored, data), dir == Listings && sameJSON(stored, data):
			return name, nil
		}
	}
}

// sameJSON reports whether a stored file differs from data only in how it was saved.
func sameJSON(stored, data []byte) bool {
	text, _ := textfile.Decode("", stored)
	v, err := ljson.Parse(text)
	return err == nil && bytes.Equal(v.Compact(), ljson.Value(data).Compact())
}

// Parts returns the files that sessions can refer to: listings and blobs. A file
// under any other kind of name is not ours, and is left out.
func (f *Folder) Parts() ([]string, error) {
	var files []string
	for _, dir := range []string{Listings, Blobs} {
		names, err := f.List(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if isPartName(name) {
				files = append(files, dir+"/"+name)
			}
		}
	}
	slices.Sort(files)
	return files, nil
}

// UnusedParts returns the Parts that no session refers to.
func (f *Folder) UnusedParts() ([]string, error) {
	parts, err := f.Parts()
	if err != nil {
		return nil, err
	}
	names, err := f.Names()
	used := map[string]bool{}
	for _, name := range names {
		_, session, err := f.ReadJSON(name.Path())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, part := range PartsOf(session) {
			used[part] = true
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return used[part] }), err
}

// IsNamedFor reports whether file has the name that Put gives to data.
func IsNamedFor(file string, data []byte) bool {
	return strings.HasPrefix(path.Base(file), fmt.Sprintf("%.8x", sha256.Sum256(data)))
}

func isPartName(name string) bool {
	sum, extension, _ := strings.Cut(name, ".")
	return len(sum) == 16 && strings.Trim(sum, "0123456789abcdef") == "" &&
		extension != "" && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}
