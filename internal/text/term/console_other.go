//go:build !windows

package term

import (
	"os"
	"syscall"
)

func enableEscapes(*os.File) bool { return true }

var readerGone = []syscall.Errno{syscall.EPIPE}
