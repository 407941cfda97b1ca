package journal

import (
	"bytes"
	"os"
	"runtime/debug"
	"sync"
)

// filler stands where a journal has room for entries to come, so a journal ends at
// the first one. No JSON holds this byte, which also marks an entry that is half
// copied. It is not zero, for which some file systems keep no space.
const filler = 0x1A

// written returns the part of a journal's file that holds entries.
func written(data []byte) []byte {
	data, _, _ = bytes.Cut(data, []byte{filler})
	return data
}

const (
	// windowSize is how much room is made at a time. An ended journal keeps what it
	// did not use, until it is folded.
	windowSize = 32 << 10
	// mappedFrom is the size up to which a journal is too short for a window to pay.
	mappedFrom = 4 << 10
	// longestMapped is the size of an entry above which one write costs less than
	// the page faults.
	longestMapped = 4 << 10
)

var fillers = sync.OnceValue(func() []byte { return bytes.Repeat([]byte{filler}, windowSize) })

// window is the end of a journal, mapped into memory. What is copied there is in
// the system's cache of the file, as after a write: other processes read it, and it
// outlives ours. But it takes no system call.
type window struct {
	memory  []byte
	start   int64 // of memory in the file
	refused bool
}

// put stores line at offset, the end of file's entries. If it reports false, as on
// a full disk, the line is left to a write, which has the error if there is one.
func (w *window) put(file *os.File, offset int64, line []byte) (stored bool) {
	if w.refused || offset < mappedFrom || len(line) > longestMapped {
		return false
	}
	if offset+int64(len(line)) > w.start+int64(len(w.memory)) && !w.move(file, offset) {
		w.refused = true
		return false
	}
	// The copy faults if someone has cut the file short, or if a file system that
	// never overwrites is full.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { w.refused = recover() != nil }()
	copy(w.memory[offset-w.start:], line)
	return true
}

// move makes room at offset, and maps it from the start of its page.
func (w *window) move(file *os.File, offset int64) bool {
	w.close()
	w.start = offset &^ int64(os.Getpagesize()-1)
	if w.memory = mapFile(file, w.start, int(offset-w.start)+windowSize); w.memory == nil {
		return false
	}
	// Writing the room first reserves it on the disk.
	_, err := file.WriteAt(fillers(), offset)
	return err == nil
}

func (w *window) close() {
	if w.memory != nil {
		unmap(w.memory)
	}
	*w = window{}
}
