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
type Where struct{ Host, File string }

// Inventory is what a search found.
type Inventory struct {
	Entries []*Entry
	// Unreadable has an error for each file that could not be read.
	Unreadable []error
}

// Scan reads the hosts' configuration. A file that does not parse stops
// nothing, unless it is the one asked for.
func (m Machine) Scan(where Where) (*Inventory, error) {
	if where.File != "" && where.Host != "" {
		return nil, errors.New("--host and --file each say where to look; keep one")
	}
	if where.File != "" {
		return m.scanFile(where.File)
	}
	if where.Host != "" && !slices.Contains(Names(), where.Host) {
		return nil, fmt.Errorf("unknown host %q (the hosts are %s)%s", where.Host, strings.Join(Names(), ", "), suggest.Hint(where.Host, Names()))
	}
	found := &Inventory{}
	for _, h := range known {
		if where.Host != "" && where.Host != h.name {
			continue
		}
		for _, l := range m.locations(h) {
			file, err := configfile.Read(l.path)
			if err == nil {
				found.Entries = append(found.Entries, m.entries(l, file, []string{h.key})...)
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				found.Unreadable = append(found.Unreadable, err)
			}
		}
	}
	return found, nil
}

func (m Machine) scanFile(path string) (*Inventory, error) {
	path = m.absolute(m.Dir, path)
	file, err := configfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file; `mcpreel hosts list` shows the files that hosts read", path)
	} else if err != nil {
		return nil, err
	}
	return &Inventory{Entries: m.anyEntries(file)}, nil
}

// anyEntries returns the servers under every key that some host uses.
func (m Machine) anyEntries(file *configfile.File) []*Entry {
	return m.entries(m.locate(file.Path), file,
		[]string{"mcpServers"}, []string{"servers"}, []string{"mcp", "servers"}, []string{"context_servers"}, []string{"mcp_servers"})
}

// entries returns the servers under the given keys of a file, and those that
// it holds for the current project.
func (m Machine) entries(l location, file *configfile.File, tables ...[]string) []*Entry {
	var entries []*Entry
	add := func(l location, table ...string) {
		servers := file.Root.Get(table...)
		for _, n := range servers.Children() {
			if n.Kind() == configfile.Object && servers.Get(n.Key) == n {
				entries = append(entries, &Entry{Name: n.Key, location: l, machine: m, file: file, keys: append(slices.Clip(table), n.Key)})
			}
		}
	}
	for _, table := range tables {
		add(l, table...)
	}
	projects := file.Root.Get("projects")
	for _, dir := range m.projectDirs() {
		real, _ := filepath.EvalSymlinks(dir)
		for _, n := range projects.Children() {
			if key := filepath.Clean(n.Key); (key == dir || key == real) && projects.Get(n.Key) == n {
				add(location{l.host, localScope, l.path, dir}, "projects", n.Key, "mcpServers")
			}
		}
	}
	return entries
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
	return []string{e.Name, e.host.name + ":" + e.Name, e.host.name + ":" + e.scope + ":" + e.Name, e.path + ":" + e.Name}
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
