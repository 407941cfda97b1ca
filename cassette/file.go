package cassette

import (
	"cmp"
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
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// CheckWritable returns an error if path holds something that a recorder must
// not replace, or is a place where it cannot write. It creates path's folder.
func CheckWritable(path string) error {
	if path == "" {
		return errors.New("the cassette's name is empty; give the path of a file")
	}
	if strings.HasPrefix(filepath.ToSlash(path), "~/") { // a host's configuration goes through no shell
		return fmt.Errorf("%s: only a shell expands ~; give the absolute path", path)
	}
	if err := checkStored(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only; make it writable, or record to another file", path)
	}
	dir := filepath.Dir(atomicfile.Resolve(filepath.Clean(path)))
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

// checkStored returns an error if what path holds is no cassette. A large file is
// left for the fold to judge, since a host is waiting for its server.
func checkStored(path string) error {
	if reel.Is(path) {
		files, err := reel.Open(path)
		if err == nil {
			files.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if reel.SizeOfFile(path) > reel.LargeFile && beginsAsCassette(path) {
		return nil
	}
	if _, err := read(path, false); !isVacant(path, err) && !(errors.Is(err, textfile.ErrTooLarge) && beginsAsCassette(path)) {
		return err
	}
	return nil
}

func beginsAsCassette(path string) bool {
	start := make([]byte, 64)
	textfile.Stream(path, func(text io.Reader) error {
		_, err := io.ReadFull(text, start)
		return err
	})
	return strings.HasPrefix(strings.Join(strings.Fields(string(start)), ""), `{"mcpreel":1,`)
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
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, fmt.Errorf("%s holds %w; %s", path, textfile.ErrTooLarge, reel.Advice(path))
	} else if err != nil {
		return nil, err
	}
	return decode(path, text, catalogs)
}

// Save writes the cassette to path, over whatever is there, and each file
// atomically. A name that ends in .zst is compressed, and one that ends in .reel
// is a folder. To change a cassette that a recorder may be writing to, use Update.
func (c *Cassette) Save(path string) error {
	if reel.Is(path) {
		return c.saveFolder(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return c.saveFile(path, "")
}

func (c *Cassette) saveFile(path, scratch string) error {
	err := writeFile(path, scratch, c.encode)
	if errors.Is(err, textfile.ErrTooLarge) {
		return fmt.Errorf("%s would hold %w, so it was left as it is; %s", path, err, reel.Advice(path))
	}
	return err
}

// writeFile replaces a single file, unless no reader would take the result.
func writeFile(path, scratch string, encode func(io.Writer) error) error {
	return atomicfile.Stream(path, scratch, 0o666, func(w io.Writer) error {
		if !strings.HasSuffix(path, ".zst") {
			return encode(&readable{w: w})
		}
		compressor, err := zstd.NewWriter(&readable{w: w}, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		if err != nil {
			return err
		}
		return cmp.Or(encode(&readable{w: compressor}), compressor.Close())
	})
}
