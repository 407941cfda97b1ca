// Package journal is where a recorder puts each message before it passes it on:
// an append-only file for each session, in a git-ignored folder beside the
// cassette, and the locks that let many processes share that folder.
package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
)

// Folder holds one cassette's journals, leases and lock.
type Folder string

const (
	journalSuffix = ".journal"
	leaseSuffix   = ".lease"
)

// FolderOf returns the folder of the cassette at path. It may not exist yet.
func FolderOf(path string) Folder {
	path = atomicfile.Resolve(filepath.Clean(path))
	return Folder(filepath.Join(filepath.Dir(path), ".mcpreel", filepath.Base(path)+".d"))
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// create makes the folder, and has git ignore it.
func (f Folder) create() error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return err
	}
	ignore := f.path("../.gitignore")
	if info, err := os.Stat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o666)
}

// Lock waits for the right to change the cassette. It also clears away the
// temporary files of a writer that was killed while it had that right.
func (f Folder) Lock() (unlock func(), err error) {
	if err := f.create(); err != nil {
		return nil, err
	}
	lock := flock.New(f.path("lock"), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	for _, name := range f.names(".tmp") {
		os.Remove(f.path(name + ".tmp"))
	}
	return func() { lock.Unlock() }, nil
}

// names returns the files that have the suffix, less the suffix, in order.
func (f Folder) names(suffix string) []string {
	entries, _ := os.ReadDir(string(f))
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), suffix); ok {
			names = append(names, name)
		}
	}
	return names
}

// Journals returns the ids of the journals, oldest first.
func (f Folder) Journals() []string { return f.names(journalSuffix) }

// Read returns a journal's content, or nothing if it has gone or is another
// user's.
func (f Folder) Read(id string) ([]byte, error) {
	file, err := os.Open(f.path(id + journalSuffix))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	// Only what is there now is read. To follow a journal that grows would mean
	// copying all of it, which cannot be interrupted and so stalls the relay.
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return written(data), err
}

// Remove deletes a journal whose session is in the cassette for good.
func (f Folder) Remove(id string) {
	// One that stays, as on Windows while it is being read, folds to nothing.
	os.Remove(f.path(id + journalSuffix))
	os.Remove(f.path(id + rewriteSuffix))
}

// OwnerOf returns the name of the lease under which a journal was written.
func OwnerOf(id string) string {
	_, owner, _ := strings.Cut(id, "-")
	return owner
}

// Lease shows that a recorder lives: it holds a lock, which the system takes
// away however the process ends.
type Lease struct {
	Folder  Folder
	Name    string
	created atomic.Uint32 // journals
	kept    atomic.Int32  // journals that have ended, and are still open

	mu   sync.Mutex
	lock *flock.Flock // nil once released
	file fs.FileInfo  // the lock's
}

// Lease creates the folder, and takes a new lease in it.
func (f Folder) Lease() (*Lease, error) {
	l := &Lease{Folder: f, Name: strings.ToLower(rand.Text()[:10])}
	return l, l.take()
}

func (l *Lease) take() error {
	if err := l.Folder.create(); err != nil {
		return err
	}
	for range 10 {
		lock := flock.New(l.Folder.path(l.Name+leaseSuffix), flock.SetPermissions(0o666))
		if err := lock.Lock(); err != nil {
			return err
		}
		// Between its creation and its locking, Living may have swept it away.
		if info, err := os.Stat(lock.Path()); err == nil {
			l.lock, l.file = lock, info
			return nil
		}
		lock.Unlock()
	}
	return fmt.Errorf("%s: lock files keep vanishing", l.Folder)
}

// renew takes the lease again if its file was removed, as git clean does.
func (l *Lease) renew() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.lock
	if old == nil {
		return nil
	}
	if info, err := os.Stat(old.Path()); err == nil && os.SameFile(info, l.file) {
		return nil
	}
	old.Unlock()
	return l.take()
}

// Release gives the lease up. Its journals are then anyone's to fold.
func (l *Lease) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lock != nil {
		l.lock.Unlock()
		os.Remove(l.lock.Path())
		l.lock = nil
	}
}

// Living returns the names of the leases that are held, and removes the others.
func (f Folder) Living() map[string]bool {
	living := map[string]bool{}
	for _, name := range f.names(leaseSuffix) {
		lock := flock.New(f.path(name+leaseSuffix), flock.SetPermissions(0o666))
		if free, _ := lock.TryLock(); !free {
			living[name] = true
			continue
		}
		err := os.Remove(lock.Path())
		lock.Unlock()
		if err != nil {
			os.Remove(lock.Path()) // Windows removes no open file
		}
	}
	return living
}

// Lives reports whether the recorder of a journal still holds its lease. Unlike
// Living, it changes nothing.
func (f Folder) Lives(id string) bool {
	lock := flock.New(f.path(OwnerOf(id)+leaseSuffix), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	lock.Unlock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// newID returns an id that sorts by age, also within one tick of a coarse clock.
func (l *Lease) newID(started time.Time) string {
	return fmt.Sprintf("%016x%04x-%s", started.UnixNano(), uint16(l.created.Add(1)), l.Name)
}
