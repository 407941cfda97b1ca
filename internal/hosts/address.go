package hosts

import (
	"regexp"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// A URL that may hold a key moves to the entry's env, since other users of the
// machine can read a command line. The word that stands for it there has no $,
// which a host would fill in from its own environment.
const (
	urlVariable = "MCPREEL_URL"
	urlInEnv    = "env:" + urlVariable
)

// plainURL has no user, query or variable, and only short words and versions
// in its path.
var plainURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^https?://[\w.:\[\]-]+(/([a-z_.-]{0,15}|v\d{1,2}))*$`)
})

// address returns the value of a wrapped entry's only --url, or nil.
func (e *Entry) address() *configfile.Node {
	if w := e.wrapper(); w != nil {
		if at := w.values(urlFlag); len(at) == 1 {
			return e.args().Children()[at[0]]
		}
	}
	return nil
}

// hideURL moves a wrapped entry's URL to its env, unless it is plain.
func (e *Entry) hideURL() (*Entry, error) {
	address := e.address()
	if address == nil || plainURL().MatchString(address.Text()) {
		return e, nil
	}
	edit, env := e.file.Edit(), e.node().Get("env")
	if members := env.Children(); env.Kind() == configfile.Object && len(members) > 0 && !slices.ContainsFunc(members, nested) {
		edit.AddAfter(members[len(members)-1], urlVariable, e.file.Literal(address))
	} else {
		setAside(edit, env)
		edit.AddAfter(e.args(), "env", e.file.Object(urlVariable, e.file.Literal(address)))
	}
	edit.Set(address, configfile.Quote(urlInEnv))
	return e.apply(edit)
}

// revealURL is the inverse of hideURL, but for a key that was set aside.
func (e *Entry) revealURL() (*Entry, error) {
	address := e.address()
	if address.Text() != urlInEnv {
		return e, nil
	}
	edit, env := e.file.Edit(), e.node().Get("env")
	url := env.Get(urlVariable)
	if text(url) == "" {
		return nil, e.errorf(`no longer has its URL in "env", so it cannot be restored; put it back as %s`, urlVariable)
	}
	edit.Set(address, e.file.Literal(url))
	if len(env.Children()) > 1 {
		edit.Remove(url)
	} else {
		edit.RemoveTable(env)
	}
	return e.apply(edit)
}
