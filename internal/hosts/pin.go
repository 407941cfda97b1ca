package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// A pinned entry starts a guard, whose server is the wrapped entry. Its args are
//
//	guard APPROVED [FLAG...] -- BINARY ARGS
//
// where ARGS are a wrapper's. So the cassette has what the server really said. Each
// edit takes the guard off, works on the wrapper, and puts the guard back.
const verbGuard = "guard"

// guardWords returns how many of args belong to a guard in front of a wrapper.
func guardWords(args []string) int {
	dash := dashIn(args)
	if dash < 2 || args[0] != verbGuard || strings.HasPrefix(args[1], "-") || dash+2 >= len(args) || !slices.Contains([]string{verbRecord, verbReplay}, args[dash+2]) {
		return 0
	}
	return dash + 2
}

// unpin returns the entry less its guard, and the guard's words before "--".
func (e *Entry) unpin() (_ *Entry, guard []configfile.Literal, _ error) {
	w := e.wrapper()
	if w == nil || w.guard == nil {
		return e, nil, nil
	}
	for _, n := range e.args()[:len(w.guard)] {
		guard = append(guard, e.file.Literal(n))
	}
	edit := e.file.Edit()
	list, first := e.argList()
	edit.Drop(list, first, first+len(w.guard)+2)
	bare, err := e.apply(edit)
	return bare, guard, err
}

// pin puts a guard in front of a wrapped entry, if it had one or how asks for one.
func (e *Entry) pin(guard []configfile.Literal, how Wrapping) (*Entry, error) {
	switch path := e.machine.absolute(e.machine.Dir, how.Pin); {
	case how.Pin == "" && guard == nil:
		return e, nil
	case how.Pin == "":
	case guard != nil: // flags that were added by hand stay
		guard[1] = configfile.Quote(path)
	case e.scope == fileScope: // --server does not look there
		guard = configfile.QuoteAll(verbGuard, path)
	default:
		guard = configfile.QuoteAll(verbGuard, path, "--entry", e.FullName())
	}
	edit := e.file.Edit()
	list, first := e.argList()
	edit.Insert(list, first, append(guard, configfile.QuoteAll("--", how.Binary)...)...)
	return e.apply(edit)
}

// Pin returns the approved file of a pinned entry, and otherwise "".
func (e *Entry) Pin() string {
	w := e.wrapper()
	if w == nil || w.guard == nil {
		return ""
	}
	if path, err := e.expand(w.guard[1]); err == nil {
		return path
	}
	return w.guard[1]
}

// approved reads the pin as the guard will. It returns nil if there is none, or only the
// host knows where it is.
func (e *Entry) approved() (*approval.Approved, error) {
	path := e.Pin()
	if !filepath.IsAbs(path) {
		return nil, nil
	}
	settings, err := config.For("", path)
	if err != nil {
		return nil, err
	}
	rules, err := settings.Rules(normalize.Rules{})
	if err != nil {
		return nil, err
	}
	n, err := normalize.New(rules)
	if err != nil {
		return nil, err
	}
	n.LearnEnv(os.Environ())
	skip, err := listed.ParseSkip(e.wrapper().skipped())
	if err != nil {
		return nil, err
	}
	approved, err := approval.Open(path, n, skip)
	if err != nil {
		return nil, fmt.Errorf("the guard cannot start: %v; approve the server with `%s`", err, e.commandOnPin("snapshot"))
	}
	return approved, nil
}

// skipped returns the values of the guard's --skip.
func (w *wrapper) skipped() (names []string) {
	for i, word := range w.guard[1:] {
		if value, joined := strings.CutPrefix(word, "--skip="); joined || w.guard[i] == "--skip" {
			names = append(names, strings.Split(value, ",")...)
		}
	}
	return names
}

// reviewCommand shows the changes that the guard acts on.
func (e *Entry) reviewCommand() string {
	flags := []string{"--policy", "approval"}
	for _, name := range e.wrapper().skipped() {
		flags = append(flags, "--skip", name)
	}
	return e.commandOnPin("diff", flags...)
}

func (e *Entry) commandOnPin(verb string, flags ...string) string {
	command := term.Command(append([]string{"mcpreel", verb, e.Pin()}, flags...)...)
	if e.scope == fileScope {
		return command + " SERVER"
	}
	return command + " " + term.Command("--server", e.FullName())
}

// drifted names what is not approved, as the recorder last saw each part of the server.
func (e *Entry) drifted() (names []string, err error) {
	approved, err := e.approved()
	if approved == nil || !filepath.IsAbs(e.Cassette()) {
		return nil, err
	}
	type latest struct {
		session *cassette.Session
		items   map[string]listed.Item
	}
	parts := map[listed.Part]latest{}
	for s, err := range cassette.Scan(e.Cassette()) {
		if errors.Is(err, fs.ErrNotExist) {
			break // the host has not started it yet
		} else if err != nil {
			return nil, err
		}
		for seen := range listed.In(&cassette.Cassette{Sessions: []*cassette.Session{s}}) {
			if parts[seen.Part].session != s {
				parts[seen.Part] = latest{s, map[string]listed.Item{}}
			}
			parts[seen.Part].items[seen.Name] = seen.Item
		}
	}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		last := parts[part]
		for _, name := range slices.Sorted(maps.Keys(last.items)) {
			if approval.Refuses(approved.Judge(last.items[name], last.session.Protocol)) {
				names = append(names, string(part.Kind())+" "+name)
			}
		}
	}
	return names, nil
}
