package reel

import (
	"fmt"
	"os"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// LargeFile is the size past which a single file had better be a folder, since
// every session that is added rewrites all of it.
const LargeFile = 32 << 20

// Beside returns the name of the folder cassette that would replace a single file.
func Beside(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(file, ".zst"), ".json"), Suffix) + Suffix
}

// SizeOfFile returns the size of a single file, and 0 for anything else.
func SizeOfFile(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// Advice says how to move a single file into a folder.
func Advice(file string) string {
	return fmt.Sprintf("move it into a folder cassette with `mcpreel hosts wrap NAME --folder` if a host records it, or else with `%s`",
		term.Command("mcpreel", "convert", file, "-o", Beside(file)))
}

// LargeFileNote returns what to tell the user of a file past LargeFile, or "".
func LargeFileNote(file string) string {
	if SizeOfFile(file) <= LargeFile {
		return ""
	}
	return fmt.Sprintf("%s is over %d MiB, and each new session rewrites all of it; %s", file, LargeFile>>20, Advice(file))
}
