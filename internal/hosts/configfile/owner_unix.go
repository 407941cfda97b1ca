//go:build unix

package configfile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives path the old file's owner and group where it may, so that an
// edit under sudo does not lock the user out.
func keepOwner(path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		os.Chown(path, int(stat.Uid), int(stat.Gid))
	}
}
