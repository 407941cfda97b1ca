package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// Install returns a host's entry as it is, and as it is once it starts command, which is
// mcpreel and a verb with its flags. It writes nothing. An entry that starts the same verb
// keeps its other keys. Where there is none, before only stands for the file.
func (m Machine) Install(where Where, name string, command []string) (before, after *Entry, remarks []string, err error) {
	l, err := m.installAt(where)
	if err != nil {
		return nil, nil, nil, err
	}
	file, err := configfile.ReadOrNew(l.path)
	if err != nil {
		return nil, nil, nil, err
	}
	before = &Entry{Name: name, location: l, machine: m, file: file, keys: append(tableOf(l, file), name)}
	edit := file.Edit()
	if before.node() == nil {
		err = edit.AddObject(before.keys, membersOf(before.keys[0], l.host, command)...)
	} else {
		err = before.restart(edit, command)
	}
	if err == nil {
		after, err = before.apply(edit)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	if s, err := after.Server(); err != nil || !slices.Equal(s.Command, command) {
		return nil, nil, nil, fmt.Errorf("%s would take part of a path in %q for a variable; move the project or mcpreel", l.host.title, command)
	}
	if l.scope == projectScope {
		remarks = append(remarks, "This file belongs to the project, and now holds paths of this machine; do not commit the entry.")
		if after.isCodex() {
			remarks = append(remarks, "Codex reads it only in a project that you have marked as trusted.")
		}
	}
	return before, after, remarks, nil
}

// installAt chooses the file: the working folder's where the host has one, or else the
// user's, and of several one that exists.
func (m Machine) installAt(where Where) (location, error) {
	if err := where.check(); err != nil {
		return location{}, err
	}
	if where.File != "" {
		return m.locate(m.absolute(m.Dir, where.File)), nil
	}
	i := slices.IndexFunc(known, func(h host) bool { return h.name == where.Host })
	if i < 0 {
		return location{}, errors.New("say where to install, with --host HOST or --file CONFIG; the hosts are " + strings.Join(Names(), ", "))
	}
	all := m.locations(known[i])
	choices := slices.DeleteFunc(slices.Clone(all), func(l location) bool { return l.project != m.Dir })
	// An older Windsurf reads no project's file, and nor does `copilot -p` in a new folder.
	if len(choices) == 0 || where.Host == "windsurf" || where.Host == "copilot" {
		choices = slices.DeleteFunc(all, func(l location) bool { return l.scope != userScope })
	}
	exists := func(l location) bool { _, err := os.Stat(l.path); return err == nil }
	return choices[max(slices.IndexFunc(choices, exists), 0)], nil
}

// tableOf returns the keys under which a file has its servers, or should get them.
func tableOf(l location, file *configfile.File) []string {
	key := l.host.key
	if i := slices.IndexFunc(serverKeys, func(key string) bool { return file.Root.Get(key) != nil }); key == "" && i >= 0 {
		key = serverKeys[i]
	} else if key == "" && strings.HasSuffix(l.path, ".toml") {
		key = "mcp_servers"
	}
	switch key = cmp.Or(key, "mcpServers"); {
	case key == "mcp" && file.Root.Get(key, "servers") != nil && !isServer(file.Root.Get(key, "servers")):
		return []string{key, "servers"}
	case key == "mcpServers" && l.scope != userScope && onlyServers(file.Root):
		return nil
	}
	return []string{key}
}

// membersOf spells a new entry as the host wants it.
func membersOf(table string, h host, command []string) []configfile.Member {
	member := func(key string, value configfile.Literal) configfile.Member {
		return configfile.Member{Key: key, Value: value}
	}
	words := configfile.QuoteAll(command...)
	plain := []configfile.Member{member("command", words[0]), member("args", configfile.List(words[1:]...))}
	switch {
	case h.name == "opencode", table == "mcp" && h.name == unknownHost.name:
		return []configfile.Member{member("type", `"local"`), member("command", configfile.List(words...))}
	case h.name == "copilot":
		return append(plain, member("type", `"local"`), member("tools", `["*"]`))
	case table == "servers":
		return append(plain, member("type", `"stdio"`))
	}
	return plain
}

// restart gives an entry that Install has made another command.
func (e *Entry) restart(edit *configfile.Edit, command []string) error {
	args := e.argTexts()
	if len(args) == 0 || args[0] != command[1] || !isOurs(e.command()) && e.command() != command[0] {
		return e.errorf("starts something else; unwrap, rename or remove that entry first")
	}
	if slices.Equal(append([]string{e.command()}, args...), command) {
		return nil
	}
	_, program := e.process()
	list, first := e.argList()
	words := configfile.QuoteAll(command...)
	if first == 0 {
		edit.Set(program, words[0])
		words = words[1:]
	}
	edit.Set(list, configfile.List(words...))
	return nil
}
