package scaffold

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/proxy"
)

// maxSampleFile is the size of the largest file whose text may go into a suite.
const maxSampleFile = 16 << 10

// Paths are real values for a tool's path arguments, since a server that is
// confined to a folder refuses made-up ones. Either may be "".
type Paths struct{ Folder, File string }

// PathsOf returns the last folder on a server's command line, and the first small
// .md or .txt file in it: other kinds are too likely to hold settings and keys.
func PathsOf(command *proxy.Command, suitePath string) (p Paths) {
	if command == nil {
		return p
	}
	for _, arg := range slices.Backward(command.Args[1:]) {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "-") {
			arg = value
		}
		folder := arg
		if !filepath.IsAbs(folder) {
			folder, _ = filepath.Abs(filepath.Join(command.Dir, arg))
		}
		if info, err := os.Stat(folder); arg != "" && err == nil && info.IsDir() {
			return Paths{steadyFolder(folder, suitePath), sampleFile(folder)}
		}
	}
	return p
}

// steadyFolder returns folder, or else the first one in it, that does not hold the
// suite: writing that would change the listing which it expects.
func steadyFolder(folder, suitePath string) string {
	suitePath, _ = filepath.Abs(suitePath)
	holdsSuite := func(folder string) bool {
		relative, err := filepath.Rel(folder, suitePath)
		return err == nil && filepath.IsLocal(relative)
	}
	if !holdsSuite(folder) {
		return folder
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if inner := filepath.Join(folder, entry.Name()); entry.IsDir() && entry.Name()[0] != '.' && !holdsSuite(inner) {
			return inner
		}
	}
	return ""
}

func sampleFile(folder string) string {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); name[0] == '.' || !hasSuffix(name, ".md", ".txt") {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= maxSampleFile {
			return filepath.Join(folder, entry.Name())
		}
	}
	return ""
}

// candidates returns the arguments to try in turn: with the file, with the
// folder, and as they were made up.
func (p Paths) candidates(madeUp ljson.Value) (all []ljson.Value) {
	for _, path := range []string{p.File, p.Folder} {
		if path != "" {
			all = append(all, p.fill(madeUp, path))
		}
	}
	return slices.CompactFunc(append(all, madeUp), ljson.Equal)
}

// fill puts path in each argument that is named like a path, and the folder in
// each that is named like a folder.
func (p Paths) fill(arguments ljson.Value, path string) ljson.Value {
	return ljson.Rewrite(arguments, func(at ljson.Path, v ljson.Value) ljson.Value {
		switch name := strings.TrimSuffix(at.Key(), "s"); {
		case v.Kind() != ljson.String:
		case hasSuffix(name, "dir", "directory", "folder"):
			return ljson.Optional(p.Folder)
		case hasSuffix(name, "path", "filename") || name == "file":
			return ljson.NewString(path)
		}
		return nil
	})
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) })
}
