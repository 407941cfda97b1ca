//go:build unix

package child

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// running reports whether the group has a live process. In a container whose
// first process reaps no orphans, the dead still answer to signals, so /proc has
// the last word where there is one.
func (g *group) running() bool {
	if !g.signal(syscall.Signal(0)) {
		return false
	}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		// After the name in brackets come the state, the parent and the group.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 2 && string(fields[2]) == strconv.Itoa(g.id) && string(fields[0]) != "Z" {
			return true
		}
	}
	return len(files) == 0
}
