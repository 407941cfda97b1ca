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
	headerPrefix = "MCPREEL_HEADER_"
)

// transportKeys name an entry's transport, in one host or another.
var transportKeys = []string{"type", "transport"}

func (e *Entry) wrapRemote(edit *configfile.Edit, how Wrapping) error {
	entry, url := e.node(), e.url()
	if entry.Get("headersHelper") != nil {
		return e.errorf(`gets its headers from "headersHelper", which only the host runs; put them in "headers" first`)
	}
	for _, header := range entry.Get(e.headersKey()).Children() {
		if header.Text() == "" {
			return e.errorf("has an empty header, %s, which %s would refuse; fill it in or remove it", header.Key, headerFlag)
		}
	}
	notes := []string{noteURL + ":" + url.Key}
	for _, key := range transportKeys {
		if n := entry.Get(key); n.Text() == "ws" {
			return e.errorf("uses WebSockets, and mcpreel speaks only stdio, Streamable HTTP and SSE")
		} else if text(n) != "" {
			notes = append(notes, key+":"+n.Text())
			edit.SetWord(n, "stdio")
		}
	}
	for _, key := range slices.Concat(urlKeys, []string{"command", "args"}) {
		if key != url.Key {
			setAside(edit, entry.Get(key))
		}
	}
	flags := e.wrapHeaders(edit)
	var passed []string
	if e.isCodex() {
		var more []string
		more, passed = e.wrapCodexHeaders(edit)
		flags = append(flags, more...)
	}
	edit.Rename(url, "command")
	edit.Set(url, configfile.Quote(how.Binary))
	server := []configfile.Literal{configfile.Quote(urlFlag), e.file.Literal(url)}
	edit.AddAfter(url, "args", configfile.List(slices.Concat(how.head(notes), server, configfile.QuoteAll(flags...))...))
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
	setAside(edit, e.node().Get("env"))
	edit.Rename(headers, "env")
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

// wrapCodexHeaders handles the headers that Codex takes from its environment.
// It refuses their keys beside a command, and ignores keys it does not know.
func (e *Entry) wrapCodexHeaders(edit *configfile.Edit) (flags, variables []string) {
	entry := e.node()
	if variable := text(entry.Get(codexBearer)); variable != "" {
		flags, variables = []string{bearerFlag, variable}, []string{variable}
	}
	for _, header := range entry.Get(codexEnvHeaders).Children() {
		flags, variables = append(flags, headerFlag, header.Key+"="+header.Text()), append(variables, header.Text())
	}
	for _, key := range []string{codexBearer, codexEnvHeaders, codexPassed, "oauth", "oauth_resource"} {
		setAside(edit, entry.Get(key))
	}
	return flags, variables
}

func (e *Entry) unwrapRemote(edit *configfile.Edit, w *wrapper) error {
	entry, address := e.node(), w.values(urlFlag)
	urlKey, _ := w.note(noteURL)
	if len(address) != 1 || !slices.Contains(urlKeys, urlKey) || text(entry.Get("command")) == "" {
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
	edit.Set(entry.Get("command"), e.file.Literal(e.args().Children()[address[0]]))
	edit.Remove(e.args())
	if passed := entry.Get(codexPassed); e.isCodex() && passed.Kind() == configfile.Array {
		edit.Remove(passed)
	}
	return e.unwrapHeaders(edit, w)
}

func (e *Entry) unwrapHeaders(edit *configfile.Edit, w *wrapper) error {
	env := e.node().Get("env")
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
