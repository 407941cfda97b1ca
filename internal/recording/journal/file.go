package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
)

const rewriteSuffix = ".rewrite"

// File is the journal of one session. Its lock must be held for Append, Size
// and Close.
type File struct {
	sync.Mutex
	ID string

	folder Folder
	file   *os.File // nil once closed
	size   int64
	buffer []byte
	memory []byte // all of a journal that is in no file
}

// Create starts a journal. Only its user can read it.
func (l *Lease) Create(header Header) (*File, error) {
	header.Version = Version
	line, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	f := &File{ID: l.newID(header.Started), folder: l.Folder}
	if f.file, err = os.OpenFile(f.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	if err := f.write(append(line, '\n')); err != nil {
		l.Folder.Remove(f.ID)
		return nil, err
	}
	return f, nil
}

func (f *File) path() string { return f.folder.path(f.ID + journalSuffix) }

// Append hands an entry to the system in one write, so it outlives our process.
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
	n, err := f.file.Write(line)
	if f.size += int64(n); err != nil {
		f.Close()
	}
	return err
}

// Size returns the journal's length in bytes.
func (f *File) Size() int64 { return f.size }

// Close ends the writing, and leaves the file to be folded.
func (f *File) Close() {
	if f.file != nil {
		f.file.Close()
		f.file, f.buffer = nil, nil
	}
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
	temp, err := os.OpenFile(f.folder.path(f.ID+rewriteSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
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
	if _, err := copyEdited(temp, old, edit); err != nil {
		return changed, err
	}
	if size, err = temp.Seek(0, io.SeekCurrent); err != nil {
		return changed, err
	}
	// Windows replaces no open file.
	wasOpen := f.file != nil
	f.Close()
	if err = errors.Join(old.Close(), temp.Close()); err == nil {
		err = atomicfile.Rename(temp.Name(), f.path())
	}
	if err == nil {
		f.size = size
	}
	if wasOpen {
		var openErr error
		f.file, openErr = os.OpenFile(f.path(), os.O_WRONLY|os.O_APPEND, 0o600)
		err = errors.Join(err, openErr)
	}
	return changed, err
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
