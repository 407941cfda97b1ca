//go:build !linux

package journal

import "os"

// mapFile maps nothing, so each entry is one write.
func mapFile(*os.File, int64, int) []byte { return nil }

func unmap([]byte) {}
