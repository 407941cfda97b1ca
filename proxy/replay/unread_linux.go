package replay

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// unread returns 0 if nothing that was written to file still waits for a reader.
func unread(file syscall.Conn) (n int, known bool) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, true // it is closed
	}
	raw.Control(func(fd uintptr) {
		var stat unix.Stat_t
		err = unix.Fstat(int(fd), &stat)
		switch stat.Mode & unix.S_IFMT {
		case unix.S_IFIFO:
			n, err = unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		case unix.S_IFSOCK: // what Node gives a child as its stdout
			n, err = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
		}
	})
	return n, err == nil
}
