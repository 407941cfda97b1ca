package hosts

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func (m Machine) cassettes() string { return filepath.Join(m.Home, ".mcpreel", "cassettes") }

// defaultCassette is outside any project, since a host's traffic is personal.
func (e *Entry) defaultCassette() string {
	folder := filepath.Join(e.machine.cassettes(), e.host.name)
	if owner := e.project; owner != "" || e.scope == fileScope {
		folder = filepath.Join(folder, fileName(filepath.Base(cmp.Or(owner, e.path)))+"-"+digest(cmp.Or(owner, e.path)))
	}
	name := fileName(e.Name)
	if name != e.Name {
		name += "-" + digest(e.Name)
	}
	if _, err := os.Stat(filepath.Join(folder, name+reel.Suffix)); err == nil { // from an earlier wrap --folder
		return filepath.Join(folder, name+reel.Suffix)
	}
	return filepath.Join(folder, name+".json")
}

func fileName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
			return r
		}
		return '-'
	}, term.Clip(name, 48))
}

func digest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }

// Cassette returns the file that a wrapped entry records to or replays, with
// the host's variables filled in where they can be, and otherwise "".
func (e *Entry) Cassette() string {
	w := e.wrapper()
	if w == nil {
		return ""
	}
	if path, err := e.expand(w.args[w.cassette]); err == nil {
		return path
	}
	return w.args[w.cassette]
}

// Prepare finds now what the host would only show as a server that fails to
// start: a pin or a cassette that a wrapped entry cannot read, or cannot write.
// Unless it is a dry run, it makes the cassette's folder.
func (e *Entry) Prepare(dryRun bool) error {
	path, replay := e.Cassette(), e.wrapper().args[0] == verbReplay
	if e.Pin() != "" && !replay && atomicfile.Same(e.Pin(), path) {
		return fmt.Errorf("%s is the cassette, where the server could add to what is approved; pin a copy of it", path)
	}
	if _, err := e.approved(); err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		return nil // only the host knows where that is
	}
	var err error
	for _, err = range cassette.Scan(path) {
		break // a folder may be large, and its first session will do
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && replay:
		return fmt.Errorf("%s: there is no cassette to replay; wrap without --replay and use the server first, or give --cassette", path)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case replay || dryRun:
		return nil
	}
	if strings.HasPrefix(path, e.machine.cassettes()) {
		os.MkdirAll(e.machine.cassettes(), 0o700) // CheckWritable reports a failure
	}
	return cassette.CheckWritable(path)
}
