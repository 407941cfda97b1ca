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

	"github.com/mcpreel/mcpreel/internal/atomicfile"
	"github.com/mcpreel/mcpreel/internal/textfile"
)

// Open reads the file at path as Parse does, and adds the sessions in its
// journals. It writes nothing. If there is neither a file nor a journal, the
// error wraps fs.ErrNotExist.
func Open(path string) (*Cassette, error) {
	c, err := read(path, true)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; check the name, or make it with `mcpreel record %s -- COMMAND`", err, path)
	}
	return c, err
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
