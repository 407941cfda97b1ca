package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// folderCassette returns the cassette for a Wrapping with Folder: the one that was
// given, or else the folder beside the entry's own or default one.
func (e *Entry) folderCassette(given string) (string, error) {
	if given != "" && !reel.Is(given) {
		return "", fmt.Errorf("--folder needs a --cassette whose name ends in %s, such as %s", reel.Suffix, reel.Beside(given))
	}
	if w := e.wrapper(); w != nil && given == "" {
		if given = w.args[w.cassette]; reel.Is(given) {
			return given, nil
		}
	}
	return reel.Beside(cmp.Or(given, e.defaultCassette())), nil
}

// TakeOver gives the folder cassette of a wrapped entry the sessions of the single
// file that the entry had before. It returns what to say of that, or "" if there
// are none. The file stays.
func (e *Entry) TakeOver(before *Entry, dryRun bool) (string, error) {
	file, folder := cmp.Or(before.Cassette(), before.defaultCassette()), e.Cassette()
	switch {
	case reel.Is(file):
		return "", nil
	case !filepath.IsAbs(file) || !filepath.IsAbs(folder):
		return fmt.Sprintf("Only the host knows where %s is; to keep its sessions, run `%s` there.", file, term.Command("mcpreel", "convert", file, "-o", folder)), nil
	case !reel.Is(folder):
		return "", fmt.Errorf("%s is a single file; give --cassette another name for the folder", folder)
	}
	if reel.SizeOfFile(file) == 0 {
		if _, err := cassette.Open(file); err != nil { // it may still have journals
			return "", nil
		}
	}
	if dryRun {
		return fmt.Sprintf("The sessions of %s would be copied into the folder.", file), nil
	}
	inputs := []string{file}
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		inputs = append(inputs, folder)
	}
	joined, err := cassette.Join(folder, inputs...)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("The folder has %s, with those of %s. That file stays, and a server that is running still records to it until the restart; `%s` adds what came meanwhile.",
		term.Count(joined.Sessions, "session"), file, term.Command("mcpreel", "convert", folder, file, "-o", folder)), nil
}

// folderAdvice returns what to do about a single file that has grown large, or "".
func (e *Entry) folderAdvice() string {
	size := reel.SizeOfFile(e.Cassette())
	if size <= reel.LargeFile {
		return ""
	}
	command := []string{"mcpreel", "hosts", "wrap", e.FullName(), "--folder"}
	if e.scope == fileScope {
		command = []string{"mcpreel", "hosts", "wrap", e.Name, "--file", e.path, "--folder"}
	}
	return fmt.Sprintf("the cassette holds %s, and each new session rewrites all of it; run `%s`", term.Size(int(size)), term.Command(command...))
}
