package journal

import (
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
)

// Watcher reads a folder's journals as they grow. It writes nothing.
type Watcher struct {
	folder  Folder
	watched map[string]*watched
}

// watched keeps its file open, so that the last entries can still be read when
// the recorder has folded and removed it.
type watched struct {
	file *os.File
	info fs.FileInfo
	end  int64 // of the entries that were read
}

// Change is the whole new content of a journal.
type Change struct {
	ID   string
	Data []byte
}

// Watch returns a Watcher that has seen nothing yet.
func (f Folder) Watch() *Watcher { return &Watcher{f, map[string]*watched{}} }

// Poll returns the journals that have changed since the last call, oldest first.
func (w *Watcher) Poll() []Change {
	for _, id := range w.folder.Journals() {
		if w.watched[id] == nil {
			w.watched[id] = &watched{}
		}
	}
	var changes []Change
	for _, id := range slices.Sorted(maps.Keys(w.watched)) {
		data, gone := w.watched[id].poll(w.folder.path(id + journalSuffix))
		if len(data) > 0 {
			changes = append(changes, Change{id, data})
		}
		if gone {
			delete(w.watched, id)
		}
	}
	return changes
}

func (j *watched) poll(path string) (data []byte, gone bool) {
	info, err := os.Stat(path)
	if err == nil && j.info != nil && os.SameFile(info, j.info) && info.Size() == j.info.Size() && !j.roomWasTaken() {
		return nil, false
	}
	j.info = info
	file, err := os.Open(path)
	if gone = err != nil; !gone {
		j.close()
		j.file = file
	}
	if j.file != nil {
		data, _ = io.ReadAll(io.NewSectionReader(j.file, 0, math.MaxInt64))
		data = written(data)
		j.end = int64(len(data))
	}
	// On Windows an open file would keep the recorder from replacing it.
	if gone || runtime.GOOS == "windows" {
		j.close()
	}
	return data, gone
}

// roomWasTaken reports whether an entry has come in the place of filler, which
// leaves the file's size as it was.
func (j *watched) roomWasTaken() bool {
	if j.file == nil {
		return false
	}
	var next [1]byte
	n, _ := j.file.ReadAt(next[:], j.end)
	return n == 1 && next[0] != filler
}

func (j *watched) close() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

// Close lets go of the journals.
func (w *Watcher) Close() {
	for _, j := range w.watched {
		j.close()
	}
}
