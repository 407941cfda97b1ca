// Package atomicfile replaces a file so that a reader, or a crash, finds either
// all of the old content or all of the new.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Write replaces the file at path with data. A symbolic link is followed and
// stays. An existing file keeps its permissions, and a new one gets perm less
// the umask.
func Write(path string, data []byte, perm fs.FileMode) error {
	return Stream(path, "", perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is Write for content that fill produces. The temporary file lives in
// scratch, a folder on the same file system, or beside the target if scratch
// is "". If fill fails, the target is left as it was.
func Stream(path, scratch string, perm fs.FileMode, fill func(io.Writer) error) error {
	path = Resolve(path)
	if scratch == "" {
		scratch = filepath.Dir(path)
	}
	temp := filepath.Join(scratch, "."+rand.Text()[:12]+".tmp")
	old, statErr := os.Stat(path)
	if statErr == nil {
		perm = old.Mode().Perm()
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err = fill(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil && statErr == nil {
		err = os.Chmod(temp, perm) // past the umask
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = Rename(temp, path)
	}
	if err != nil {
		os.Remove(temp)
	}
	return err
}

// Create writes a file that must not exist yet, and makes its folder.
func Create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// Resolve returns the file that path stands for, past any symbolic links, also
// when that file does not exist yet.
func Resolve(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				break
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

// Same reports whether two paths name one file, or will once it exists.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(Resolve(a))
	b, errB = filepath.Abs(Resolve(b))
	return errA == nil && errB == nil && a == b
}

// RelativeTo spells path as seen from the folder of a file, with slashes.
func RelativeTo(file, path string) string {
	from, _ := filepath.Abs(filepath.Dir(file))
	to, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); err == nil {
		to = relative
	}
	return filepath.ToSlash(to)
}

// Rename is os.Rename with patience on Windows, which refuses to replace a file
// while a reader or a virus scanner has it open.
func Rename(from, to string) error {
	err := os.Rename(from, to)
	for wait := time.Millisecond; runtime.GOOS == "windows" && err != nil && !errors.Is(err, fs.ErrNotExist) && wait < 2*time.Second; wait *= 2 {
		time.Sleep(wait)
		err = os.Rename(from, to)
	}
	return err
}
