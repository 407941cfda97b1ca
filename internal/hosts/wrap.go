package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// Wrapping says how to wrap an entry.
type Wrapping struct {
	// Binary is the absolute path of mcpreel.
	Binary string
	// Cassette may be "", for the entry's present cassette or else a default.
	Cassette string
	// Folder asks for a folder cassette, also in the place of the present one.
	Folder bool
	Replay bool
	// Pin, if set, is an approved file to which a guard holds the server. An entry
	// keeps the pin that it has.
	Pin string
	// KeepKeys are keys of the entry that may stay although they are not known.
	KeepKeys []string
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
	bare, guard, err := e.unpin()
	if err == nil {
		wrapped, remarks, err = bare.wrap(how)
	}
	if err == nil {
		wrapped, err = wrapped.pin(guard, how)
	}
	return wrapped, remarks, err
}

func (e *Entry) wrap(how Wrapping) (wrapped *Entry, remarks []string, err error) {
	if err := e.check(); err != nil {
		return nil, nil, err
	}
	switch variable := strings.HasPrefix(how.Cassette, "${") || strings.HasPrefix(how.Cassette, "{env:"); {
	case variable && e.dialect() == noVariables:
		return nil, nil, fmt.Errorf("--cassette starts with a variable, and %s fills in none; give a path", e.host.title)
	case variable && (e.dialect() == openCodeVariables) != (how.Cassette[0] == '{'):
		return nil, nil, fmt.Errorf("--cassette starts with a variable in a spelling that %s does not fill in; give a path", e.host.title)
	case !variable && how.Cassette != "":
		how.Cassette = e.machine.absolute(e.machine.Dir, how.Cassette)
	}
	if how.Folder {
		if how.Cassette, err = e.folderCassette(how.Cassette); err != nil {
			return nil, nil, err
		}
	}
	if e.disabled() {
		remarks = append(remarks, "The server is disabled; enable it in "+e.host.title+".")
	}
	var more []string
	w := e.wrapper()
	if w == nil {
		wrapped, err = e.wrapPlain(how)
	} else {
		wrapped, more, err = e.rewrap(w, how)
	}
	if remarks = append(remarks, more...); err == nil {
		wrapped, more, err = wrapped.carry()
	}
	if err != nil {
		return nil, nil, err
	}
	if remarks = append(remarks, more...); w != nil {
		return wrapped, remarks, nil
	}
	if restored, _, err := wrapped.Unwrap(); err != nil || !restored.Same(e) {
		return nil, nil, e.errorf("is spelled in a way that unwrap could not restore; look for repeated keys, escapes in keys, and keys that start with %q", asidePrefix)
	}
	if err := wrapped.checkWrapped(); err != nil {
		return nil, nil, err
	}
	if e.isCodex() && slices.ContainsFunc(wrapped.node().Children(), isAside) {
		remarks = append(remarks, "Codex will say that it ignores the keys that start with "+asidePrefix+"; they are kept for unwrap.")
	}
	if e.scope == projectScope {
		remarks = append(remarks, "This file belongs to the project, and now holds paths of this machine; unwrap before you commit it.")
	}
	return wrapped, remarks, nil
}

func (e *Entry) wrapPlain(how Wrapping) (*Entry, error) {
	if err := e.checkKeys(how.KeepKeys); err != nil {
		return nil, err
	}
	how.Cassette = cmp.Or(how.Cassette, e.defaultCassette())
	edit, wrap := e.file.Edit(), e.wrapCommand
	if e.url() != nil {
		wrap = e.wrapRemote
	}
	if err := wrap(edit, how); err != nil {
		return nil, err
	}
	wrapped, err := e.apply(edit)
	if err != nil {
		return nil, err
	}
	if wrapped.wrapper() == nil {
		return nil, e.errorf("has a key twice; remove one")
	}
	return wrapped.hideURL()
}

func (e *Entry) wrapCommand(edit *configfile.Edit, how Wrapping) error {
	if e.isCommandLine() {
		return e.errorf(`has a whole command line as its command; move the arguments to "args" first`)
	}
	_, command := e.process()
	binary, dash := configfile.Quote(how.Binary), configfile.Quote("--")
	list, first := e.argList()
	if first > 0 {
		edit.Insert(list, 0, slices.Concat([]configfile.Literal{binary}, how.head(nil), []configfile.Literal{dash})...)
		return nil
	}
	edit.Set(command, binary)
	if list.Kind() == configfile.Array {
		edit.Insert(list, 0, append(how.head(nil), dash, e.file.Literal(command))...)
		return nil
	}
	setAside(edit, list)
	edit.AddAfter(command, "args", configfile.List(append(how.head([]string{noteNoArgs}), dash, e.file.Literal(command))...))
	return nil
}

// rewrap changes only the words that differ, so flags added by hand stay.
func (e *Entry) rewrap(w *wrapper, how Wrapping) (*Entry, []string, error) {
	edit, args := e.file.Edit(), e.args()
	list, first := e.argList()
	set := func(n *configfile.Node, value string) {
		if value != "" && n.Text() != value {
			edit.Set(n, configfile.Quote(value))
		}
	}
	_, command := e.process()
	set(command, how.Binary)
	set(args[w.cassette], how.Cassette)
	set(args[0], how.verb())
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
			edit.Drop(list, first+next, first+w.mark+1)
		} else {
			edit.Drop(list, first+next, first+w.mark)
		}
	}
	if w.mark < 0 && next < len(w.args) && (switched || !how.Replay && !isOurs(how.Binary)) {
		edit.Insert(list, first+next, configfile.Quote(markFlag))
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
	if w.guard != nil {
		if e, _, err = e.unpin(); err != nil {
			return nil, nil, err
		}
		restored, remarks, err = e.Unwrap()
		return restored, append(remarks, "The server is no longer held to "+w.guard[1]+"."), err
	}
	if e, err = e.dropCarried(); err == nil {
		e, err = e.revealURL()
	}
	if err != nil {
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
	list, first := e.argList()
	if first > 0 {
		edit.Drop(list, 0, first+w.dash+1)
		return nil
	}
	edit.Set(command, e.file.Literal(e.args()[w.dash+1]))
	if _, had := w.note(noteNoArgs); had && w.dash+2 == len(w.args) {
		edit.Remove(list)
	} else {
		edit.Drop(list, 0, w.dash+2)
	}
	return nil
}

// asidePrefix goes before a key that would be in a wrapped entry's way.
const asidePrefix = "mcpreel_"

func isAside(n *configfile.Node) bool { return strings.HasPrefix(n.Key, asidePrefix) }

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
