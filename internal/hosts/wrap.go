package hosts

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// Wrapping says how to wrap an entry.
type Wrapping struct {
	// Binary is the absolute path of mcpreel.
	Binary string
	// Cassette may be "", for the entry's present cassette or else a default.
	Cassette string
	Replay   bool
}

func (w Wrapping) verb() string {
	if w.Replay {
		return verbReplay
	}
	return verbRecord
}

// head returns the args that come before the server.
func (w Wrapping) head(notes []string) []configfile.Literal {
	args := []string{w.verb(), w.Cassette}
	if w.Replay || len(notes) > 0 || !isOurs(w.Binary) {
		args = append(args, mark(notes))
	}
	return configfile.QuoteAll(append(args, "--timing", "--stderr")...)
}

// Wrap returns the entry as it is once wrapped, and what else the user should
// know. It writes nothing. An entry that is wrapped already takes on the new
// binary, cassette and mode.
func (e *Entry) Wrap(how Wrapping) (wrapped *Entry, remarks []string, err error) {
	if err := e.check(); err != nil {
		return nil, nil, err
	}
	switch variable := strings.HasPrefix(how.Cassette, "${"); {
	case variable && e.host.variables == noVariables:
		return nil, nil, fmt.Errorf("--cassette starts with a variable, and %s fills in none; give a path", e.host.title)
	case !variable && how.Cassette != "":
		how.Cassette = e.machine.absolute(e.machine.Dir, how.Cassette)
	}
	if e.disabled() {
		remarks = append(remarks, "The server is disabled; enable it in "+e.host.title+".")
	}
	if w := e.wrapper(); w != nil {
		wrapped, more, err := e.rewrap(w, how)
		return wrapped, append(remarks, more...), err
	}
	how.Cassette = cmp.Or(how.Cassette, e.defaultCassette())
	edit := e.file.Edit()
	if e.url() == nil {
		err = e.wrapCommand(edit, how)
	} else if err = e.wrapRemote(edit, how); !how.Replay {
		remarks = append(remarks, "If the server uses OAuth, the host's sign-in does not carry over; run `mcpreel login` with its URL, or with --server and its name.")
	}
	if err == nil {
		wrapped, err = e.apply(edit)
	}
	if err == nil {
		wrapped, err = wrapped.hideURL()
	}
	if err != nil {
		return nil, nil, err
	}
	if restored, _, err := wrapped.Unwrap(); err != nil || !restored.Same(e) {
		return nil, nil, e.errorf("is spelled in a way that unwrap could not restore; look for repeated keys, escapes in keys, and keys that start with %q", asidePrefix)
	}
	if e.scope == projectScope {
		remarks = append(remarks, "This file belongs to the project, and now holds paths of this machine; unwrap before you commit it.")
	}
	return wrapped, remarks, nil
}

func (e *Entry) wrapCommand(edit *configfile.Edit, how Wrapping) error {
	if e.isCommandLine() {
		return e.errorf(`has a whole command line as its command; move the arguments to "args" first`)
	}
	_, command := e.process()
	server := []configfile.Literal{configfile.Quote("--"), e.file.Literal(command)}
	edit.Set(command, configfile.Quote(how.Binary))
	if args := e.args(); args.Kind() == configfile.Array {
		edit.Insert(args, 0, append(how.head(nil), server...)...)
		return nil
	}
	setAside(edit, e.args())
	edit.AddAfter(command, "args", configfile.List(append(how.head([]string{noteNoArgs}), server...)...))
	return nil
}

// rewrap changes only the words that differ, so flags added by hand stay.
func (e *Entry) rewrap(w *wrapper, how Wrapping) (*Entry, []string, error) {
	edit, args := e.file.Edit(), e.args()
	set := func(n *configfile.Node, value string) {
		if value != "" && n.Text() != value {
			edit.Set(n, configfile.Quote(value))
		}
	}
	_, command := e.process()
	set(command, how.Binary)
	set(args.Children()[w.cassette], how.Cassette)
	set(args.Children()[0], how.verb())
	next, switched := w.cassette+1, w.args[0] != how.verb()
	var remarks []string
	switch {
	case switched && (w.cassette != 1 || max(next, w.mark+1) == len(w.args) || w.mark < 0 && w.args[0] != verbRecord):
		return nil, nil, e.errorf("was wrapped by hand, so its mode cannot be switched; put the server's own command back, then wrap it")
	case switched && how.Replay:
		if added := addedFlags(w.args[max(next, w.mark):w.dash]); len(added) > 0 {
			remarks = append(remarks, fmt.Sprintf("Flags behind %s have no effect in a replay: %s.", markFlag, strings.Join(added, " ")))
		}
	case switched:
		remarks = dropped(w.args[next:w.mark])
		if w.args[w.mark] == markFlag && isOurs(how.Binary) {
			edit.Drop(args, next, w.mark+1)
		} else {
			edit.Drop(args, next, w.mark)
		}
	}
	if w.mark < 0 && next < len(w.args) && (switched || !how.Replay && !isOurs(how.Binary)) {
		edit.Insert(args, next, configfile.Quote(markFlag))
	}
	wrapped, err := e.apply(edit)
	if err == nil && wrapped.wrapper() == nil {
		return nil, nil, e.errorf("was wrapped by hand, in a form that cannot be changed; put the server's own command back, then wrap it")
	}
	return wrapped, remarks, err
}

func dropped(args []string) []string {
	if added := addedFlags(args); len(added) > 0 {
		return []string{"Flags that were added by hand are dropped: " + strings.Join(added, " ") + "."}
	}
	return nil
}

// Unwrap returns the entry as it was before it was wrapped, with any edits made
// since, and what else the user should know. It writes nothing.
func (e *Entry) Unwrap() (restored *Entry, remarks []string, err error) {
	w := e.wrapper()
	if w == nil {
		return e, nil, nil
	}
	if e, err = e.revealURL(); err != nil {
		return nil, nil, err
	}
	edit := e.file.Edit()
	if _, remote := w.note(noteURL); remote {
		err = e.unwrapRemote(edit, w)
	} else {
		err = e.unwrapCommand(edit, w)
	}
	if err != nil {
		return nil, nil, err
	}
	object, _ := e.process()
	bringBack(edit, object)
	restored, err = e.apply(edit)
	return restored, dropped(w.args[:w.dash]), err
}

func (e *Entry) unwrapCommand(edit *configfile.Edit, w *wrapper) error {
	if w.dash+1 >= len(w.args) {
		return e.errorf("was wrapped by hand and has no command after --, so it cannot be restored; edit the entry")
	}
	_, command := e.process()
	args := e.args()
	edit.Set(command, e.file.Literal(args.Children()[w.dash+1]))
	if _, had := w.note(noteNoArgs); had && w.dash+2 == len(w.args) {
		edit.Remove(args)
	} else {
		edit.Drop(args, 0, w.dash+2)
	}
	return nil
}

// asidePrefix goes before a key that would be in a wrapped entry's way.
const asidePrefix = "mcpreel_"

func setAside(edit *configfile.Edit, members ...*configfile.Node) {
	for _, n := range members {
		if n != nil {
			edit.Rename(n, asidePrefix+n.Key)
		}
	}
}

func bringBack(edit *configfile.Edit, object *configfile.Node) {
	for _, n := range object.Children() {
		if key, ok := strings.CutPrefix(n.Key, asidePrefix); ok {
			edit.Rename(n, key)
		}
	}
}
