package hosts

import (
	"regexp"
	"slices"
	"strings"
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
			return e.args()[at[0]]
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
	edit := e.file.Edit()
	e.setVariable(edit, urlVariable, e.file.Literal(address))
	edit.Set(address, configfile.Quote(urlInEnv))
	return e.apply(edit)
}

// revealURL is the inverse of hideURL, but for a key that was set aside.
func (e *Entry) revealURL() (*Entry, error) {
	address := e.address()
	if address.Text() != urlInEnv {
		return e, nil
	}
	edit, url := e.file.Edit(), e.env().Get(urlVariable)
	if text(url) == "" {
		return nil, e.errorf(`no longer has its URL in %q, so it cannot be restored; put it back as %s`, e.envKey(), urlVariable)
	}
	edit.Set(address, e.file.Literal(url))
	e.removeVariable(edit, url)
	return e.apply(edit)
}

func (e *Entry) setVariable(edit *configfile.Edit, name string, value configfile.Literal) {
	env := e.env()
	switch members := env.Children(); {
	case env.Kind() != configfile.Object || len(members) == 0 || slices.ContainsFunc(members, nested):
		list, _ := e.argList()
		setAside(edit, env)
		edit.AddAfter(list, e.envKey(), e.file.Object(name, value))
	case env.Get(name) != nil:
		edit.Set(env.Get(name), value)
	default:
		edit.AddAfter(members[len(members)-1], name, value)
	}
}

func (e *Entry) removeVariable(edit *configfile.Edit, variable *configfile.Node) {
	if env := e.env(); len(env.Children()) > 1 {
		edit.Remove(variable)
	} else {
		edit.RemoveTable(env)
	}
}

// The variables that mcpreel needs to reach a remote server in the host's
// place, and that many hosts do not pass on to a command.
var (
	storeVariables = []string{"MCPREEL_TOKEN_FILE", "XDG_CONFIG_HOME"}
	proxyVariables = []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}
	// caVariables name a file of certificates that the host trusts.
	caVariables = []string{"CODEX_CA_CERTIFICATE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"}
	// networkVariables are all that decide how a connection is made.
	networkVariables = slices.Concat(caVariables, []string{"SSL_CERT_DIR"}, proxyVariables)
)

// needed returns the NAME=VALUE pairs that the bridge to a remote server must be
// given, and the names of those whose values do not belong in a file.
func (e *Entry) needed() (pairs, withheld []string) {
	m := e.machine
	names := storeVariables
	if !e.host.passesEnvironment && !e.isCodex() { // Codex is told their names
		names = slices.Concat(names, networkVariables)
	}
	for _, name := range names {
		value, _ := m.LookupEnv(name)
		switch proxy := slices.Contains(proxyVariables, name); {
		case value == "", m.OS == "windows" && name != strings.ToUpper(name):
		case name == "XDG_CONFIG_HOME" && (m.OS == "windows" || m.OS == "darwin" || value == m.absolute("", "~/.config")):
		case proxy && strings.Contains(value, "@"):
			withheld = append(withheld, name)
		case proxy:
			pairs = append(pairs, name+"="+value)
		default:
			pairs = append(pairs, name+"="+m.absolute(m.Dir, value))
		}
	}
	return pairs, withheld
}

// carried returns the variables that carry has added to the entry's env.
func (w *wrapper) carried() []string {
	names, _ := w.note(noteCarried)
	return strings.Fields(strings.ReplaceAll(names, "+", " "))
}

// carry gives a wrapped remote entry the variables that it needs, with the
// values that they have now.
func (e *Entry) carry() (carrying *Entry, remarks []string, err error) {
	if _, remote := e.wrapper().note(noteURL); !remote {
		return e, nil, nil
	}
	pairs, withheld := e.needed()
	var copied []string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		w, edit := e.wrapper(), e.file.Edit()
		switch present, ours := e.env().Get(name), slices.Contains(w.carried(), name); {
		case present != nil && (!ours || present.Text() == value):
			continue
		case !ours:
			edit.Set(e.args()[w.mark], configfile.Quote(w.markWith(noteCarried, strings.Join(append(w.carried(), name), "+"))))
		}
		e.setVariable(edit, name, configfile.Quote(value))
		if e, err = e.apply(edit); err != nil {
			return nil, nil, err
		}
		copied = append(copied, name)
	}
	if len(copied) > 0 {
		remarks = append(remarks, "The entry now sets "+strings.Join(copied, ", ")+" as this shell does; wrap it again after a change.")
	}
	for _, name := range withheld {
		if e.env().Get(name) == nil {
			remarks = append(remarks, name+" holds a password, so it was not copied; if the server needs it, add it to the entry's "+e.envKey()+".")
		}
	}
	return e, remarks, nil
}

// dropCarried is the inverse of carry, but for a key that was set aside.
func (e *Entry) dropCarried() (dropped *Entry, err error) {
	for _, name := range slices.Backward(e.wrapper().carried()) {
		if variable := e.env().Get(name); variable != nil && !nested(variable) {
			edit := e.file.Edit()
			e.removeVariable(edit, variable)
			if e, err = e.apply(edit); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}
