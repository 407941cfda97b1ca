//go:build !race

package pipe

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// end is one end of a pipe or socket, and the call that is being made on it.
type end struct {
	file *os.File
	raw  syscall.RawConn // nil once a call has failed, as where the system lacks RWF_NOWAIT
	trap uintptr
	call func(fd uintptr) // kept, so that a message allocates nothing

	data  unix.Iovec
	n     int
	errno syscall.Errno
}

// open returns nil for what is no pipe or socket.
func open(stream any, trap uintptr) *end {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return nil
	}
	e := &end{file: file, trap: trap}
	e.raw, _ = file.SyscallConn() // fails only for a nil file
	e.call = func(fd uintptr) {
		const noOffset = ^uintptr(0)
		n, _, errno := unix.RawSyscall6(e.trap, fd, uintptr(unsafe.Pointer(&e.data)), 1, noOffset, noOffset, unix.RWF_NOWAIT)
		e.n, e.errno = max(int(n), 0), errno
	}
	return e
}

// begin prepares a call on p, which must not be empty.
func (e *end) begin(p []byte) {
	e.data.Base, e.n, e.errno = &p[0], 0, 0
	e.data.SetLen(len(p))
}

// finish returns how many bytes the call moved.
func (e *end) finish() int {
	e.data.Base = nil
	if e.errno != 0 && e.errno != unix.EAGAIN {
		e.raw = nil
	}
	return e.n
}

type writer struct{ *end }

func newWriter(w io.Writer) io.Writer {
	if e := open(w, unix.SYS_PWRITEV2); e != nil {
		return writer{e}
	}
	return w
}

func (w writer) Write(p []byte) (int, error) {
	if w.raw == nil || len(p) == 0 {
		return w.file.Write(p)
	}
	w.begin(p)
	w.raw.Control(w.call) // a closed file takes nothing, and says so below
	sent := w.finish()
	if sent == len(p) {
		return sent, nil
	}
	n, err := w.file.Write(p[sent:])
	return sent + n, err
}

type reader struct {
	*end
	watch  *os.File // what watchBlocking returned
	await  func(fd uintptr)
	waited bool
}

func newReader(from io.Reader) io.Reader {
	e := open(from, unix.SYS_PREADV2)
	if e == nil {
		return from
	}
	r := &reader{end: e, waited: true}
	var err error
	e.raw.Control(func(fd uintptr) { r.watch, err = watchBlocking(int(fd)) })
	if err != nil {
		return from
	}
	ready, _ := cmp.Or(r.watch, e.file).SyscallConn()
	var source uintptr
	try := func(uintptr) (done bool) {
		r.call(source)
		r.waited = r.waited || r.errno == unix.EAGAIN
		return r.errno != unix.EAGAIN
	}
	r.await = func(fd uintptr) {
		source = fd
		ready.Read(try)
	}
	return r
}

// watchBlocking returns a file that is ready whenever fd is, if fd is in blocking
// mode, as stdin usually is. The runtime's poller takes no such file itself.
func watchBlocking(fd int) (*os.File, error) {
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
		return nil, err
	}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if err = unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}); err == nil {
		err = unix.SetNonblock(epoll, true)
	}
	if err != nil {
		unix.Close(epoll)
		return nil, err
	}
	return os.NewFile(uintptr(epoll), "epoll"), nil
}

func (r *reader) Read(p []byte) (int, error) {
	// While a stream never pauses, only the monitor thread looks after the other
	// direction. So a read that did not have to wait is followed by a usual one.
	if r.raw != nil && r.waited && len(p) > 0 {
		r.waited = false
		r.begin(p)
		r.raw.Control(r.await) // after an error or a deadline, the file has the same below
		if n := r.finish(); n > 0 {
			return n, nil
		}
	}
	r.waited = true
	n, err := r.file.Read(p)
	if r.watch != nil && (err != nil || r.raw == nil) {
		r.watch.Close()
		r.watch, r.raw = nil, nil
	}
	return n, err
}
