//go:build !linux

package replay

import "syscall"

func unread(syscall.Conn) (n int, known bool) { return 0, false }
