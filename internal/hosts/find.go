package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Where narrows a search to one host, or to one file. Its zero value searches
// every host.
type Where struct {
	Host, File string
	// EveryProject takes in what a user's file holds for other projects.
	EveryProject bool
}

func (w Where) check() error {
	switch {
	case w.File != "" && w.Host != "":
		return errors.New("--host and --file each say where to look; keep one")
	case w.Host != "" && !slices.Contains(Names(), w.Host):
		return fmt.Errorf("unknown host %q (the hosts are %s)%s", w.Host, strings.Join(Names(), ", "), suggest.Hint(w.Host, Names()))
	}
	return nil
}

// Inventory is what a search found.
type Inventory struct {
	Entries []*Entry
	// Unreadable has an error for each file that could not be read.
	Unreadable []error
}

// Scan reads the hosts' configuration. A file that does not parse stops
// nothing, unless it is the one asked for.
func (m Machine) Scan(where Where) (*Inventory, error) {
	if err := where.check(); err != nil {
		return nil, err
	}
	if where.File != "" {
		return m.scanFile(where)
	}
	found := &Inventory{}
	for _, h := range known {
		if where.Host != "" && where.Host != h.name {
			continue
		}
		for _, l := range m.locations(h) {
			file, err := configfile.Read(l.path)
			if err == nil {
				found.Entries = append(found.Entries, m.entries(l, file, where, h.key)...)
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				found.Unreadable = append(found.Unreadable, err)
			}
		}
	}
	return found, nil
}

func (m Machine) scanFile(where Where) (*Inventory, error) {
	path := m.absolute(m.Dir, where.File)
	file, err := configfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file; `mcpreel hosts list` shows the files that hosts read", path)
	} else if err != nil {
		return nil, err
	}
	l := m.locate(path)
	entries := m.entries(l, file, where, serverKeys...)
	// A host's general settings need not mention servers at all.
	onlyForServers := l.scope == fileScope || strings.Contains(filepath.Base(path), "mcp")
	hasTable := slices.ContainsFunc(serverKeys, func(key string) bool { return file.Root.Get(key).Kind() == configfile.Object })
	if len(entries) == 0 && onlyForServers && !hasTable && len(file.Root.Children()) > 0 {
		return nil, fmt.Errorf("%s: unknown layout: mcpreel looks for servers by name under %s, or at the top of the file",
			path, strings.Join(serverKeys, ", "))
	}
	return &Inventory{Entries: entries}, nil
}

// serverKeys are the keys under which one host or another keeps its servers.
var serverKeys = []string{"mcpServers", "servers", "mcp", "context_servers", "mcp_servers"}

// entries returns the servers under the given keys of a file, and those that
// it holds for the current project.
func (m Machine) entries(l location, file *configfile.File, where Where, keys ...string) []*Entry {
	var entries []*Entry
	add := func(l location, table ...string) {
		servers := file.Root.Get(table...)
		for _, n := range servers.Children() {
			// OpenCode and VS Code keep settings under "mcp" too.
			setting := slices.Equal(table, []string{"mcp"}) && !isServer(n) && n.Get("enabled") == nil
			if n.Kind() == configfile.Object && servers.Get(n.Key) == n && !setting {
				entries = append(entries, &Entry{Name: n.Key, location: l, machine: m, file: file, keys: append(slices.Clip(table), n.Key)})
			}
		}
	}
	for _, key := range keys {
		if add(l, key); key == "mcp" && !isServer(file.Root.Get(key, "servers")) {
			add(l, key, "servers")
		}
	}
	if len(entries) == 0 && (where.File != "" || l.scope == projectScope && l.host.key == "mcpServers") && onlyServers(file.Root) {
		add(l)
	}
	projects := file.Root.Get("projects")
	for _, n := range projects.Children() {
		if dir, ok := m.projectAt(n.Key); (ok || where.EveryProject) && projects.Get(n.Key) == n {
			add(location{l.host, localScope, l.path, dir}, "projects", n.Key, "mcpServers")
		}
	}
	return entries
}

// onlyServers reports whether a file has servers and nothing else, as a plugin's .mcp.json may.
func onlyServers(root *configfile.Node) bool {
	notServer := func(n *configfile.Node) bool { return !isServer(n) && !isComment(n.Key) }
	return slices.ContainsFunc(root.Children(), isServer) && !slices.ContainsFunc(root.Children(), notServer)
}

func isServer(n *configfile.Node) bool {
	command := n.Get("command")
	return text(command) != "" || command.Kind() == configfile.Array ||
		slices.ContainsFunc(urlKeys, func(key string) bool { return text(n.Get(key)) != "" })
}

// projectAt reports whether a path is one of the current project's folders, and
// returns it as the project spells it.
func (m Machine) projectAt(path string) (dir string, ok bool) {
	path = filepath.Clean(path)
	for _, dir := range m.projectDirs() {
		if real, _ := filepath.EvalSymlinks(dir); path == dir || path == real {
			return dir, true
		}
	}
	return path, false
}

// Names returns the name of each entry.
func (v *Inventory) Names() []string {
	names := make([]string, len(v.Entries))
	for i, e := range v.Entries {
		names[i] = e.Name
	}
	return names
}

// spellings are the names that an entry answers to, the shortest first.
func (e *Entry) spellings() []string {
	return []string{e.Name, e.host.name + ":" + e.Name, e.FullName(), e.path + ":" + e.Name}
}

func (e *Entry) answersTo(name string) bool {
	file, qualified := strings.CutSuffix(name, ":"+e.Name)
	return slices.Contains(e.spellings(), name) || qualified && atomicfile.Same(e.machine.absolute(e.machine.Dir, file), e.path)
}

func (v *Inventory) named(name string) []*Entry {
	return slices.DeleteFunc(slices.Clone(v.Entries), func(e *Entry) bool { return !e.answersTo(name) })
}

// Find returns the one entry called NAME, HOST:NAME, HOST:SCOPE:NAME or
// FILE:NAME. For an unknown name, the error suggests the nearest of the
// entries' names and of others.
func (v *Inventory) Find(name string, others ...string) (*Entry, error) {
	matches := v.named(name)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, v.ambiguous(name, matches)
	}
	others = slices.Clone(others)
	for _, e := range v.Entries {
		others = append(others, e.spellings()...)
	}
	hint := suggest.Hint(name, others)
	if hint == "" {
		hint = ", or anything else, in the files that were searched; `mcpreel hosts list` shows what there is"
	}
	if len(v.Unreadable) > 0 {
		return nil, fmt.Errorf("%w\nno server is called %q in the files that could be read", errors.Join(v.Unreadable...), name)
	}
	return nil, fmt.Errorf("no server is called %q%s", name, hint)
}

// FindWrapped is Find, but of several entries with the name it takes the only
// wrapped one.
func (v *Inventory) FindWrapped(name string) (*Entry, error) {
	if wrapped := slices.DeleteFunc(v.named(name), func(e *Entry) bool { return e.wrapper() == nil }); len(wrapped) == 1 {
		return wrapped[0], nil
	}
	return v.Find(name)
}

func (v *Inventory) ambiguous(name string, matches []*Entry) error {
	var b strings.Builder
	for _, e := range matches {
		spellings := e.spellings()[1:]
		unique := slices.IndexFunc(spellings, func(s string) bool { return len(v.named(s)) == 1 })
		fmt.Fprintf(&b, "\n  %s  (%s)", spellings[max(unique, 0)], e.Place())
	}
	return fmt.Errorf("%d servers are called %q; name one of them in full:%s", len(matches), name, b.String())
}
