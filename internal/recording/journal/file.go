package journal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
)

const rewriteSuffix = ".rewrite"

// File is the journal of one session. Its lock must be held for Append, Size,
// Close and Release.
type File struct {
	sync.Mutex
	ID string

	lease  *Lease
	file   *os.File // nil once closed
	ended  *os.File // the file after Close, held so that Restore can read it
	size   int64    // of its entries, which filler may follow
	window window
	buffer []byte
	memory []byte // all of a journal that is in no file
}

// Create starts a journal. Only its user can read it.
func (l *Lease) Create(header Header) (*File, error) {
	header.Version = header.version()
	line, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	if err := l.renew(); err != nil {
		return nil, err
	}
	f := &File{ID: l.newID(header.Started), lease: l}
	if f.file, err = os.OpenFile(f.path(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, err
	}
	if err := f.write(append(line, '\n')); err != nil {
		f.Release()
		l.Folder.Remove(f.ID)
		return nil, err
	}
	return f, nil
}

func (f *File) path() string { return f.lease.Folder.path(f.ID + journalSuffix) }

// Append hands an entry to the system, so it outlives our process.
// After a failure the journal is closed, since a later entry could pair with
// the wrong earlier one. A closed journal takes nothing, silently.
func (f *File) Append(e *Entry) error {
	if f.memory != nil {
		f.memory = e.AppendTo(f.memory)
	}
	if f.file == nil {
		return nil
	}
	line := e.AppendTo(f.buffer[:0])
	if cap(line) <= 256<<10 {
		f.buffer = line
	}
	return f.write(line)
}

func (f *File) write(line []byte) error {
	if f.window.put(f.file, f.size, line) {
		f.size += int64(len(line))
		return nil
	}
	n, err := f.file.WriteAt(line, f.size)
	if f.size += int64(n); err != nil {
		f.Close()
	}
	return err
}

// Size returns the journal's length in bytes.
func (f *File) Size() int64 { return f.size }

// maxKept is how many ended journals of one recorder stay open.
const maxKept = 256

// Close ends the writing, and leaves the file to be folded.
func (f *File) Close() {
	if f.file == nil {
		return
	}
	f.window.close()
	// On Windows an open file would keep the fold from removing it.
	if runtime.GOOS != "windows" && f.lease.kept.Load() < maxKept {
		f.ended = f.file
		f.lease.kept.Add(1)
	} else {
		f.file.Close()
	}
	f.file, f.buffer = nil, nil
}

// Release lets go of the file for good.
func (f *File) Release() {
	if f.Close(); f.ended != nil {
		f.ended.Close()
		f.ended = nil
		f.lease.kept.Add(-1)
	}
}

// Restore makes the journal again if it was removed or replaced, as by git clean or
// git stash, from the file that is still open. It reports whether it did. It takes
// the lock itself, and must not run beside a Rewrite or a Remove.
func (f *File) Restore() (restored bool, err error) {
	f.Lock()
	defer f.Unlock()
	if err := f.lease.renew(); err != nil {
		return false, err
	}
	there, missing := os.Stat(f.path())
	held := cmp.Or(f.file, f.ended)
	if held == nil {
		if errors.Is(missing, fs.ErrNotExist) {
			return false, ErrRemoved
		}
		return false, nil
	}
	if info, err := held.Stat(); err != nil || missing == nil && os.SameFile(info, there) {
		return false, err
	}
	temp, err := f.createTemp()
	if err != nil {
		return false, err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if _, err := io.Copy(temp, io.NewSectionReader(held, 0, f.size)); err != nil {
		return false, err
	}
	return true, f.replaceWith(temp)
}

// ErrRemoved is Restore's error for a journal that is lost.
var ErrRemoved = errors.New("the journal of a session that had ended was removed before it was folded")

func (f *File) createTemp() (*os.File, error) {
	return os.OpenFile(f.lease.Folder.path(f.ID+rewriteSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// replaceWith puts what was written to temp in the journal's place. It needs the lock.
func (f *File) replaceWith(temp *os.File) error {
	size, err := temp.Seek(0, io.SeekCurrent)
	if err = errors.Join(err, temp.Close()); err != nil {
		return err
	}
	// Windows replaces no open file.
	wasOpen := f.file != nil
	f.Release()
	if err = atomicfile.Rename(temp.Name(), f.path()); err == nil {
		f.size = size
	}
	var openErr error
	if f.file, openErr = os.OpenFile(f.path(), os.O_RDWR, 0o600); !wasOpen {
		f.Close()
	}
	return errors.Join(err, openErr)
}

// Rewrite passes each entry through edit, which reports whether it changed it,
// and replaces the file if any did, which it reports. It takes the lock itself, and only for what
// was appended meanwhile. It must not run beside another Rewrite or a Remove.
func (f *File) Rewrite(edit func(*Entry) bool) (changed bool, err error) {
	f.Lock()
	size := f.size
	f.Unlock()
	old, err := os.Open(f.path())
	if err != nil {
		return changed, err
	}
	defer old.Close()
	temp, err := f.createTemp()
	if err != nil {
		return changed, err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	changed, err = copyEdited(temp, io.LimitReader(old, size), edit)
	if err != nil || !changed {
		return changed, err
	}

	f.Lock()
	defer f.Unlock()
	if _, err := copyEdited(temp, io.LimitReader(old, f.size-size), edit); err != nil {
		return changed, err
	}
	old.Close()
	return changed, f.replaceWith(temp)
}

func copyEdited(to io.Writer, from io.Reader, edit func(*Entry) bool) (changed bool, err error) {
	reader, writer := bufio.NewReader(from), bufio.NewWriter(to)
	for err == nil {
		var line []byte
		line, err = reader.ReadBytes('\n')
		if e, ok := parseEntry(line); ok && edit(&e) {
			line, changed = e.AppendTo(nil), true
		}
		writer.Write(line) // Flush reports a failure
	}
	if err != io.EOF {
		return false, err
	}
	return changed, writer.Flush()
}
