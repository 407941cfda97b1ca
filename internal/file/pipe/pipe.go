// Package pipe reads and writes the pipes and sockets of a relay with less delay
// than an *os.File does.
//
// Each system call through package os wakes the Go runtime's monitor thread, in case
// the call blocks, and that thread then polls for a while. For a relay that is idle
// between messages, this costs more than the calls. On Linux a call can be told not
// to block (RWF_NOWAIT), so the runtime need not know of it, and the file's own
// mode, which other processes may share, stays as it is. Whatever such a call does
// not do, the file does as usual, so ends, errors and deadlines are the file's.
package pipe

import "io"

// Reader returns a reader of r for one goroutine at a time. Read it to its end or
// to an error, which frees what it holds.
func Reader(r io.Reader) io.Reader { return newReader(r) }

// Writer returns a writer to w for one goroutine at a time.
func Writer(w io.Writer) io.Writer { return newWriter(w) }
