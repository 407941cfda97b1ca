package replay

import (
	"io"
	"syscall"
	"time"
)

const (
	// maxCatchUp is how long an answer waits for the client to read its progress.
	maxCatchUp = 250 * time.Millisecond
	// blindCatchUp is the wait where the system does not say what has been read.
	blindCatchUp = 5 * time.Millisecond
)

// catchUpWith returns a function that waits until the other end of a pipe or
// socket has read all that was written to out. It is nil for any other writer.
func catchUpWith(out io.Writer) func() {
	file, ok := out.(syscall.Conn)
	if !ok {
		return nil
	}
	// A client that writes all of its requests before it reads is waited for once.
	patience := maxCatchUp
	return func() {
		n, known := unread(file)
		if !known {
			time.Sleep(blindCatchUp)
			return
		}
		for start := time.Now(); n > 0; n, _ = unread(file) {
			if time.Since(start) >= patience {
				patience = 0
				return
			}
			time.Sleep(50 * time.Microsecond)
		}
		patience = maxCatchUp
	}
}
