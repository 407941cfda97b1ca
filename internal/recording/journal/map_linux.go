package journal

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile returns nil unless the file is on a local file system. On a shared one,
// such as a container's view of its host's folder, a reader on the other side would
// not see the mapped entries for a while.
func mapFile(file *os.File, offset int64, size int) []byte {
	var system unix.Statfs_t
	fd := int(file.Fd())
	if unix.Fstatfs(fd, &system) != nil {
		return nil
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		memory, _ := unix.Mmap(fd, offset, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		return memory
	}
	return nil
}

func unmap(memory []byte) { unix.Munmap(memory) }
