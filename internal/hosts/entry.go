package hosts

import (
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// Entry is one server in one version of a host's file.
type Entry struct {
	Name string

	location
	machine Machine
	file    *configfile.File
	keys    []string // from the file's root to the entry
}

// Place returns the entry's file and line.
func (e *Entry) Place() string { return fmt.Sprintf("%s:%d", e.path, e.file.Line(e.node())) }

// HostTitle names the entry's host as its makers do.
func (e *Entry) HostTitle() string { return e.host.title }

// Save writes the version of the file that the entry belongs to.
func (e *Entry) Save() error { return e.file.Save() }

// Same reports whether two entries belong to the same text.
func (e *Entry) Same(other *Entry) bool { return e.file.Text() == other.file.Text() }

func (e *Entry) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %q %w", e.Place(), e.Name, fmt.Errorf(format, args...))
}

// apply returns the entry in the edited file.
func (e *Entry) apply(edit *configfile.Edit) (*Entry, error) {
	file, err := edit.Apply()
	if err != nil {
		return nil, err
	}
	edited := *e
	edited.file = file
	return &edited, nil
}

func (e *Entry) node() *configfile.Node { return e.file.Root.Get(e.keys...) }

// FullName names the entry among those of all hosts.
func (e *Entry) FullName() string { return e.host.name + ":" + e.scope + ":" + e.Name }

// Reread returns the entry as its file has it now.
func (e *Entry) Reread() (*Entry, error) {
	file, err := configfile.Read(e.path)
	if err != nil {
		return nil, err
	}
	if file.Root.Get(e.keys...).Kind() != configfile.Object {
		return nil, fmt.Errorf("%s: %w", e.path, configfile.ErrChanged)
	}
	now := *e
	now.file = file
	return &now, nil
}

// isOpenCode reports whether the entry has OpenCode's form, in which "command"
// is a list that holds the arguments too.
func (e *Entry) isOpenCode() bool {
	kind := text(e.node().Get("type"))
	return e.node().Get("command").Kind() == configfile.Array || e.keys[0] == "mcp" && kind == "remote"
}

// process returns the object that holds the command, its args and its env, and
// the command. Older versions of Zed nest them.
func (e *Entry) process() (object, command *configfile.Node) {
	object = e.node()
	switch command = object.Get("command"); {
	case command.Kind() == configfile.Object:
		return command, command.Get("path")
	case len(command.Children()) > 0:
		return object, command.Children()[0]
	}
	return object, command
}

func (e *Entry) command() string {
	_, command := e.process()
	return text(command)
}

// argList returns the list that holds the arguments, and the position of the
// first in it.
func (e *Entry) argList() (list *configfile.Node, first int) {
	object, _ := e.process()
	if list := object.Get("command"); list.Kind() == configfile.Array && len(list.Children()) > 0 {
		return list, 1
	}
	return object.Get("args"), 0
}

func (e *Entry) args() []*configfile.Node {
	list, first := e.argList()
	return list.Children()[first:]
}

func (e *Entry) argTexts() []string {
	list, first := e.argList()
	return list.Texts()[first:]
}

func (e *Entry) envKey() string {
	if e.isOpenCode() {
		return "environment"
	}
	return "env"
}

func (e *Entry) env() *configfile.Node {
	object, _ := e.process()
	return object.Get(e.envKey())
}

// urlKeys are the hosts' names for the address, the one that wins first.
var urlKeys = []string{"httpUrl", "serverUrl", "url"}

// url returns the address of an entry that has no command, or nil.
func (e *Entry) url() *configfile.Node {
	for _, key := range urlKeys {
		if n := e.node().Get(key); text(n) != "" && e.command() == "" {
			return n
		}
	}
	return nil
}

// Codex has keys of its own for headers, and passes on only the variables that
// an entry lists.
const (
	codexHeaders    = "http_headers"
	codexEnvHeaders = "env_http_headers"
	codexBearer     = "bearer_token_env_var"
	codexPassed     = "env_vars"
)

func (e *Entry) isCodex() bool { return e.keys[0] == "mcp_servers" }

func (e *Entry) headersKey() string {
	if e.isCodex() {
		return codexHeaders
	}
	return "headers"
}

func (e *Entry) disabled() bool {
	return e.node().Get("disabled").Text() == "true" || e.node().Get("enabled").Text() == "false"
}

// text returns the value of a string, and "" for any other kind.
func text(n *configfile.Node) string {
	if n.Kind() != configfile.String {
		return ""
	}
	return n.Text()
}

func nested(n *configfile.Node) bool {
	return n.Kind() != configfile.String && n.Kind() != configfile.Scalar
}

// check returns an error if the entry is no server that can be started or
// reached.
func (e *Entry) check() error {
	args, _ := e.argList()
	switch {
	case e.url() != nil:
		headers := e.node().Get(e.headersKey())
		if headers.Kind() != configfile.Missing && headers.Kind() != configfile.Object || slices.ContainsFunc(headers.Children(), nested) {
			return e.errorf("has %q that are not names with strings; fix the entry", e.headersKey())
		}
	case e.command() == "":
		return e.errorf("has neither a command nor a URL; if an extension provides it, configure it by its command instead")
	case args.Kind() != configfile.Missing && args.Kind() != configfile.Array || slices.ContainsFunc(args.Children(), nested):
		return e.errorf("has %q that are not a list of strings; fix the entry", args.Key)
	}
	return nil
}
