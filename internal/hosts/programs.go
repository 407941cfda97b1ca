package hosts

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
)

// Binary returns the path by which a host can start this program.
func Binary() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if isTemporary(path) {
		return "", errors.New("this mcpreel is a temporary binary of `go run`, which will be gone when the host looks for it; " +
			"run `go install ./cmd/mcpreel`, then wrap with the installed one")
	}
	// A package manager's link outlives the versioned file behind it.
	if typed, err := exec.LookPath(os.Args[0]); err == nil && atomicfile.Same(typed, path) {
		return filepath.Abs(typed)
	}
	return path, nil
}

// isTemporary knows the two places where go run keeps a program: its work
// folder, go-buildN/bN/exe, and an entry of the build cache, HASH-d.
func isTemporary(path string) bool {
	folders := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	slices.Reverse(folders)
	if len(folders) < 4 {
		return false
	}
	hash, cached := strings.CutSuffix(folders[1], "-d")
	return cached && len(hash) == 64 && strings.HasPrefix(hash, folders[2]) ||
		folders[1] == "exe" && strings.HasPrefix(folders[3], "go-build")
}

// canStart reports whether a command of the entry is a program here. One with a
// variable that only the host knows gets the benefit of the doubt.
func (e *Entry) canStart(command string) bool {
	r := resolver{Entry: e}
	command = r.fill(command)
	path, _ := e.machine.LookupEnv("PATH")
	folders := filepath.SplitList(r.fill(text(e.env().Get("PATH"))) + string(filepath.ListSeparator) + path)
	switch {
	case filepath.IsAbs(command):
		folders = []string{""}
	case strings.ContainsAny(command, "/"+string(filepath.Separator)):
		folders = []string{e.absolute(r.dir())}
	}
	return r.err != nil || slices.ContainsFunc(folders, func(folder string) bool {
		candidate := filepath.Join(folder, command)
		_, err := exec.LookPath(candidate)
		return filepath.IsAbs(candidate) && err == nil
	})
}

// isCommandLine reports whether the command is a program and its arguments in
// one string, which some hosts split and mcpreel does not.
func (e *Entry) isCommandLine() bool {
	first, _, spaced := strings.Cut(e.command(), " ")
	return spaced && !e.canStart(e.command()) && (e.canStart(first) || !strings.ContainsAny(first, `/\`))
}
