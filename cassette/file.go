package cassette

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
)

// Open reads the file at path as Parse does, and adds the sessions in its
// journals. It writes nothing. If there is neither a file nor a journal, the
// error wraps fs.ErrNotExist.
func Open(path string) (*Cassette, error) {
	// The journals are read first. One that is folded meanwhile is then found in
	// the file, and one that is found in both adds nothing.
	folder := journal.FolderOf(path)
	var recordings []*recording
	for _, id := range folder.Journals() {
		data, err := folder.Read(id)
		if err != nil {
			return nil, err
		}
		if r, ok := assemble(id, data); ok && !r.Snapshot {
			recordings = append(recordings, r)
		}
	}
	c, err := read(path, true)
	switch {
	case len(recordings) > 0 && isVacant(path, err):
		c = &Cassette{}
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; check the name, or make it with `mcpreel record %s -- COMMAND`", err, path)
	case err != nil:
		return nil, err
	}
	if len(recordings) > 0 {
		m := newMerger(c, nil)
		for _, r := range recordings {
			m.add(r, r.ended || !folder.Lives(r.id))
		}
	}
	return c, nil
}

// CheckWritable returns an error if path holds something that a recorder must
// not replace, or is a place where it cannot write. It creates path's folder.
func CheckWritable(path string) error {
	if path == "" {
		return errors.New("the cassette's name is empty; give the path of a file")
	}
	if strings.HasPrefix(filepath.ToSlash(path), "~/") { // a host's configuration goes through no shell
		return fmt.Errorf("%s: only a shell expands ~; give the absolute path", path)
	}
	if _, err := read(path, false); err != nil && !isVacant(path, err) {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only; make it writable, or record to another file", path)
	}
	dir := filepath.Dir(atomicfile.Resolve(path))
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(dir, ".mcpreel-*.tmp"); err == nil {
			probe.Close()
			return os.Remove(probe.Name())
		}
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	dir, _ = filepath.Abs(dir)
	return fmt.Errorf("cannot write %s in %s: %w; give the absolute path of a file in a folder that you can write to", filepath.Base(path), dir, err)
}

// isVacant reports whether reading failed because there is nothing at path to
// lose: no file, or one of no bytes, as mktemp leaves.
func isVacant(path string, readErr error) bool {
	if readErr == nil || errors.Is(readErr, fs.ErrNotExist) {
		return readErr != nil
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

func read(path string, catalogs bool) (*Cassette, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return decode(path, text, catalogs)
}

// Save writes the cassette to path, atomically and over whatever is there. A
// name that ends in .zst is compressed. To change a cassette that a recorder
// may be writing to, use Update.
func (c *Cassette) Save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return c.save(path, "")
}

func (c *Cassette) save(path, scratch string) error {
	return atomicfile.Stream(path, scratch, 0o666, func(w io.Writer) error {
		if !strings.HasSuffix(path, ".zst") {
			return c.encode(w)
		}
		compressor, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		if err != nil {
			return err
		}
		return errors.Join(c.encode(compressor), compressor.Close())
	})
}
