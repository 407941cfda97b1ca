package hosts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Listing is what may be printed of an entry. It has no argument, variable,
// header or path of a URL, since any of those can be a secret.
type Listing struct {
	Host      string `json:"host"`
	Scope     string `json:"scope"`
	Name      string `json:"name"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Transport string `json:"transport,omitempty"`
	Command   string `json:"command,omitempty"`
	URL       string `json:"url,omitempty"`
	Disabled  bool   `json:"disabled"`
	Wrapped   bool   `json:"wrapped"`
	Mode      string `json:"mode,omitempty"`
	Cassette  string `json:"cassette,omitempty"`
	// Pin is the approved file, and Drifted names what the recorder last saw to differ from it.
	Pin     string   `json:"pin,omitempty"`
	Drifted []string `json:"drifted,omitempty"`
	// Problems say why the host will fail to start the server.
	Problems []string `json:"problems"`
	// Advice is about a server that works, but could be set up better.
	Advice string `json:"advice,omitempty"`
}

// Listing describes the entry, and checks its programs.
func (e *Entry) Listing() Listing {
	l := Listing{Host: e.host.name, Scope: e.scope, Name: e.Name, File: e.path, Line: e.file.Line(e.node()), Disabled: e.disabled(), Problems: []string{}}
	if w := e.wrapper(); w != nil {
		l.Wrapped, l.Mode, l.Cassette = true, w.args[0], e.Cassette()
		if l.Mode != verbReplay {
			l.Advice = e.folderAdvice()
		}
		var err error
		l.Pin = e.Pin()
		if l.Drifted, err = e.drifted(); err != nil {
			l.Problems = append(l.Problems, err.Error())
		} else if l.Drifted != nil {
			l.Advice = strings.TrimSpace("see `" + e.reviewCommand() + "`  " + l.Advice)
		}
		if !e.canStart(e.command()) {
			l.Problems = append(l.Problems, fmt.Sprintf("the wrapper's binary is gone (%s not found); wrap it again, or unwrap it", e.command()))
		}
	}
	if fatal := e.fatalToCodex(); len(fatal) > 0 && e.command() != "" {
		problem := fmt.Sprintf("Codex loads no configuration while %q stands beside a command", fatal[0].Key)
		if l.Wrapped {
			problem += "; unwrap it, and wrap it again"
		}
		l.Problems = append(l.Problems, problem)
	}
	plain, _, err := e.Unwrap()
	switch {
	case err != nil:
	case plain.url() != nil:
		l.Transport, l.URL = "http", origin(plain.url().Text())
	case plain.command() != "":
		l.Transport, l.Command = "stdio", program(plain.command())
		if l.Mode != verbReplay && !plain.canStart(plain.command()) {
			problem := "command not found: " + l.Command
			if plain.isCommandLine() {
				problem += ` (it is a whole command line; move the arguments to "args")`
			}
			l.Problems = append(l.Problems, problem)
		}
	}
	return l
}

// CommandLine spells what the host starts for a wrapped entry, less whatever
// may be a secret: the server's arguments, and most of its URL.
func (e *Entry) CommandLine() string {
	w := e.wrapper()
	words := slices.Clone(w.args[:min(w.dash+2, len(w.args))])
	for i := w.cassette + 1; i < len(words); i++ {
		name, _, _ := strings.Cut(words[i], "=")
		switch before := w.args[i-1]; {
		case before == urlFlag && words[i] == urlInEnv:
		case before == urlFlag:
			words[i] = origin(words[i])
		case before == "--":
			words[i] = program(words[i])
		case strings.HasPrefix(name, "--") && name != markFlag:
			words[i] = name
		case before != headerFlag && before != bearerFlag && name != markFlag:
			words[i] = "..."
		}
	}
	if len(words) < len(w.args) {
		words = append(words, "...")
	}
	if w.guard != nil {
		words = append([]string{verbGuard, w.guard[1], "...", "--", e.command()}, words...)
	}
	return term.Command(append([]string{e.command()}, words...)...)
}

// program returns a command less any arguments or variables written into it.
func program(command string) string {
	first, _, spaced := strings.Cut(command, " ")
	if _, err := exec.LookPath(command); !spaced || err == nil {
		return command
	}
	if strings.Contains(first, "=") {
		return "..."
	}
	return first + " ..."
}

// origin returns the scheme and host of a URL.
func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return "..."
	}
	return u.Scheme + "://" + u.Host
}

// WriteJSON prints the entries, and the files that could not be read.
func (v *Inventory) WriteJSON(w io.Writer) error {
	document := struct {
		Servers []Listing `json:"servers"`
		Errors  []string  `json:"errors"`
	}{[]Listing{}, []string{}}
	for _, e := range v.Entries {
		document.Servers = append(document.Servers, e.Listing())
	}
	for _, err := range v.Unreadable {
		document.Errors = append(document.Errors, err.Error())
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// WriteText prints the entries under the names of their files.
func (v *Inventory) WriteText(w io.Writer) error {
	table, style := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), term.StyleFor(w)
	if len(v.Entries) == 0 {
		fmt.Fprintln(table, "No servers are configured here, for this user or this project.")
	}
	for i, e := range v.Entries {
		if i == 0 || e.file != v.Entries[i-1].file || e.scope != v.Entries[i-1].scope {
			fmt.Fprintf(table, "%s%s (%s)  %s\n", strings.Repeat("\n", min(i, 1)), style.Bold(e.host.name), e.scope, style.Dim(term.SafeLine(e.path)))
		}
		l := e.Listing()
		columns := []string{"  " + term.SafeLine(l.Name), term.SafeLine(cmp.Or(l.Command, l.URL, "-"))}
		if state := l.state(style); state != "" {
			columns = append(columns, state)
		}
		fmt.Fprintln(table, strings.Join(columns, "\t"))
	}
	return table.Flush()
}

func (l Listing) state(style term.Style) string {
	var parts []string
	if l.Wrapped {
		parts = append(parts, style.Green("wrapped: "+term.SafeLine(l.Mode+" "+l.Cassette)))
	}
	if l.Pin != "" {
		parts = append(parts, style.Green("pinned: "+term.SafeLine(l.Pin)))
	}
	if l.Drifted != nil {
		parts = append(parts, style.Red("✗ drifted: "+term.SafeLine(term.Clip(strings.Join(l.Drifted, ", "), 200))))
	}
	if l.Disabled {
		parts = append(parts, style.Dim("disabled"))
	}
	if l.Advice != "" {
		parts = append(parts, style.Yellow(term.SafeLine(l.Advice)))
	}
	for _, problem := range l.Problems {
		parts = append(parts, style.Red("✗ "+term.SafeLine(problem)))
	}
	return strings.Join(parts, "  ")
}
