package hosts

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// A remote entry becomes a command in place: its address turns into "command"
// and "args", and its headers into "env". The values of the headers do not
// move, so the host's variables in them still work and none is on a command
// line.
const (
	urlFlag      = "--url"
	headerFlag   = "--header-env"
	bearerFlag   = "--bearer-env"
	caFlag       = "--ca-file"
	headerPrefix = "MCPREEL_HEADER_"
)

// transportKeys name an entry's transport, in one host or another.
var transportKeys = []string{"type", "transport"}

func (e *Entry) wrapRemote(edit *configfile.Edit, how Wrapping) error {
	if err := e.checkLayers(); err != nil {
		return err
	}
	url, local := e.url(), "stdio"
	if e.isOpenCode() {
		local = "local"
	}
	notes := []string{noteURL + ":" + url.Key}
	for _, n := range e.members(transportKeys...) {
		if text(n) != "" {
			notes = append(notes, n.Key+":"+n.Text())
			edit.SetWord(n, local)
		}
	}
	for _, n := range append(e.members(append([]string{"command", "args"}, urlKeys...)...), e.inTheWay()...) {
		if n != url {
			setAside(edit, n)
		}
	}
	flags := e.wrapHeaders(edit)
	var passed []string
	if e.isCodex() {
		more, variables := e.codexVariables()
		if slices.Contains(more, headerFlag) {
			notes = append(notes, noteOptional)
		}
		flags, passed = append(flags, more...), append(variables, networkVariables...)
	}
	binary := configfile.Quote(how.Binary)
	args := slices.Concat(how.head(notes), []configfile.Literal{configfile.Quote(urlFlag), e.file.Literal(url)}, configfile.QuoteAll(flags...))
	edit.Rename(url, "command")
	if e.isOpenCode() {
		edit.Set(url, configfile.List(slices.Insert(args, 0, binary)...))
		return nil
	}
	edit.Set(url, binary)
	edit.AddAfter(url, "args", configfile.List(args...))
	if len(passed) > 0 {
		edit.AddAfter(url, codexPassed, configfile.List(configfile.QuoteAll(passed...)...))
	}
	return nil
}

// wrapHeaders turns the headers into variables, and returns the flags that
// turn those back into headers.
func (e *Entry) wrapHeaders(edit *configfile.Edit) (flags []string) {
	headers := e.node().Get(e.headersKey())
	if len(headers.Children()) == 0 {
		if e.isCodex() {
			setAside(edit, headers)
		}
		return nil
	}
	setAside(edit, e.env())
	edit.Rename(headers, e.envKey())
	taken := map[string]bool{}
	for _, header := range headers.Children() {
		variable := headerPrefix + strings.ToUpper(strings.ReplaceAll(fileName(header.Key), "-", "_"))
		for taken[variable] {
			variable += "_"
		}
		taken[variable] = true
		edit.Rename(header, variable)
		flags = append(flags, headerFlag, header.Key+"="+variable)
	}
	return flags
}

// codexVariables returns the flags for the headers that Codex takes from its
// environment, and the variables that it must pass on for them.
func (e *Entry) codexVariables() (flags, variables []string) {
	entry := e.node()
	if variable := text(entry.Get(codexBearer)); variable != "" {
		flags, variables = []string{bearerFlag, variable}, []string{variable}
	}
	for _, header := range entry.Get(codexEnvHeaders).Children() {
		flags, variables = append(flags, headerFlag, header.Key+"="+header.Text()), append(variables, header.Text())
	}
	return flags, variables
}

func (e *Entry) unwrapRemote(edit *configfile.Edit, w *wrapper) error {
	entry, address := e.node(), w.values(urlFlag)
	urlKey, _ := w.note(noteURL)
	if len(address) != 1 || !slices.Contains(urlKeys, urlKey) || entry.Get("command").Kind() == configfile.Object {
		return e.errorf("no longer has the one %s that it was wrapped with, so it cannot be restored; edit the entry", urlFlag)
	}
	if slices.Contains(addedFlags(w.args), "--header") {
		return e.errorf("has a --header that was added by hand and would be lost; remove it, unwrap, and add it to the entry's headers")
	}
	for _, key := range transportKeys {
		if was, ok := w.note(key); ok && text(entry.Get(key)) != "" {
			edit.SetWord(entry.Get(key), was)
		}
	}
	edit.Rename(entry.Get("command"), urlKey)
	edit.Set(entry.Get("command"), e.file.Literal(e.args()[address[0]]))
	if list, first := e.argList(); first == 0 {
		edit.Remove(list)
	}
	if passed := entry.Get(codexPassed); e.isCodex() && passed.Kind() == configfile.Array {
		edit.Remove(passed)
	}
	return e.unwrapHeaders(edit, w)
}

func (e *Entry) unwrapHeaders(edit *configfile.Edit, w *wrapper) error {
	env := e.env()
	names := map[string]string{}
	for _, i := range w.values(headerFlag) {
		if name, variable, _ := strings.Cut(w.args[i], "="); env.Get(variable) != nil {
			names[variable] = name
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, n := range env.Children() {
		name, ok := names[n.Key]
		if !ok {
			return e.errorf("has gained the variable %s, which would turn into a header; remove it, then unwrap", n.Key)
		}
		edit.Rename(n, name)
	}
	edit.Rename(env, e.headersKey())
	return nil
}
