//go:build linux

// Meter runs a command, drops its output, and prints its CPU time in microseconds
// and its peak memory in bytes. A benchmark cannot read the peak itself, since
// Linux starts a child's count at the size of its parent.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	state := cmd.ProcessState
	fmt.Println((state.UserTime() + state.SystemTime()).Microseconds(), state.SysUsage().(*syscall.Rusage).Maxrss*1024)
}
