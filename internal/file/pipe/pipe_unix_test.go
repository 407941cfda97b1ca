//go:build unix

package pipe

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachKind runs a test on each thing that hosts give a server as its stdio.
func eachKind(t *testing.T, test func(t *testing.T, r, w *os.File)) {
	for name, open := range map[string]func(*testing.T) (r, w int){
		"pipe": func(t *testing.T) (int, int) {
			var fds [2]int
			must(t, unix.Pipe(fds[:]))
			return fds[0], fds[1]
		},
		"socket": func(t *testing.T) (int, int) {
			fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			must(t, err)
			return fds[0], fds[1]
		},
		"fifo": func(t *testing.T) (int, int) { // it refuses RWF_NOWAIT, as all pipes do before Linux 6.4
			path := filepath.Join(t.TempDir(), "fifo")
			must(t, unix.Mkfifo(path, 0o600))
			r, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
			must(t, err)
			w, err := unix.Open(path, unix.O_WRONLY, 0)
			must(t, err)
			return r, w
		},
	} {
		for mode, nonblocking := range map[string]bool{"blocking": false, "nonblocking": true} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				rfd, wfd := open(t)
				must(t, errors.Join(unix.SetNonblock(rfd, nonblocking), unix.SetNonblock(wfd, nonblocking)))
				r, w := os.NewFile(uintptr(rfd), "r"), os.NewFile(uintptr(wfd), "w")
				defer r.Close()
				defer w.Close()
				test(t, r, w)
			})
		}
	}
}

func TestEveryByteArrivesAndThenTheEnd(t *testing.T) {
	sent := make([]byte, 4<<20)
	rand.NewChaCha8([32]byte{}).Read(sent)
	eachKind(t, func(t *testing.T, r, w *os.File) {
		go func() {
			defer w.Close()
			random, out := rand.New(rand.NewPCG(1, 2)), Writer(w)
			for rest := sent; len(rest) > 0; {
				size := min(random.IntN(1<<random.IntN(20)), len(rest)) // from none to more than a pipe holds
				if n, err := out.Write(rest[:size]); n != size || err != nil {
					t.Errorf("wrote %d of %d: %v", n, size, err)
				}
				rest = rest[size:]
			}
		}()
		if got, err := io.ReadAll(Reader(r)); err != nil || !bytes.Equal(got, sent) {
			t.Errorf("got %d of %d bytes, or others: %v", len(got), len(sent), err)
		}
	})
}

func TestNoMessageWaitsForTheNextAndTheModeStays(t *testing.T) {
	eachKind(t, func(t *testing.T, r, w *os.File) {
		flags := func() (flags [2]int) {
			for i, file := range []*os.File{r, w} {
				raw, _ := file.SyscallConn()
				raw.Control(func(fd uintptr) { flags[i], _ = unix.FcntlInt(fd, unix.F_GETFL, 0) })
			}
			return flags
		}
		before, in, out, arrived := flags(), Reader(r), Writer(w), make(chan byte)
		go func() {
			defer close(arrived)
			for buffer := make([]byte, 8); ; arrived <- buffer[0] {
				if _, err := in.Read(buffer); err != nil {
					return
				}
			}
		}()
		for i := range 2000 {
			out.Write([]byte{byte(i)})
			if got := <-arrived; got != byte(i) {
				t.Fatalf("message %d arrived as %d", i, got)
			}
		}
		if after := flags(); after != before {
			t.Errorf("the flags went from %x to %x", before, after)
		}
		w.Close()
		if _, more := <-arrived; more {
			t.Error("a byte came after the end")
		}
	})
}

func TestErrorsAreTheFiles(t *testing.T) {
	eachKind(t, func(t *testing.T, r, w *os.File) {
		in, out := Reader(r), Writer(w)
		if r.SetReadDeadline(time.Now().Add(time.Millisecond)) == nil {
			if _, err := in.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("past the deadline: %v", err)
			}
		}
		r.Close()
		if _, err := in.Read(make([]byte, 1)); !errors.Is(err, os.ErrClosed) {
			t.Errorf("reading a closed file: %v", err)
		}
		if _, err := out.Write([]byte("x")); !errors.Is(err, syscall.EPIPE) {
			t.Errorf("writing to no reader: %v", err)
		}
	})
}
