package hosts

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// Server is how to start or reach an entry's server, with the host's variables
// filled in. Either Command or URL is set.
type Server struct {
	// Command includes the arguments.
	Command []string
	// Env holds NAME=VALUE pairs to add to the environment.
	Env []string
	// Dir is the working directory, or "" for the current one.
	Dir string

	URL     string
	Headers http.Header
}

// Server returns the real server, also for an entry that is wrapped.
func (e *Entry) Server() (Server, error) { return e.server(nil) }

// server is Server, with each text edited before its variables are filled in, if
// edit is set.
func (e *Entry) server(edit func(string) string) (Server, error) {
	plain := e
	if unwrapped, _, err := e.Unwrap(); err == nil {
		plain = unwrapped
	} else if e.wrapper().namesServer() {
		// If that name is the entry's own, starting it would start it again.
		return Server{}, e.errorf("only starts mcpreel with --server, and is no server itself; describe the real one under servers: in mcpreel.yaml, and give --config if that file is elsewhere")
	}
	if err := plain.check(); err != nil {
		return Server{}, err
	}
	r := resolver{Entry: plain, edit: edit}
	resolve := r.local
	if plain.url() != nil {
		resolve = r.remote
	}
	server := resolve()
	if r.err != nil {
		return Server{}, e.errorf("%w", r.err)
	}
	return server, nil
}

// resolver keeps the first variable that it could not fill in.
type resolver struct {
	*Entry
	edit func(string) string
	err  error
}

func (r *resolver) fill(text string) string {
	if r.edit != nil {
		text = r.edit(text)
	}
	filled, err := r.expand(text)
	r.err = cmp.Or(r.err, err)
	return filled
}

func (r *resolver) local() Server {
	object, _ := r.process()
	s := Server{Command: []string{r.fill(r.command())}, Dir: r.dir()}
	for _, arg := range r.argTexts() {
		s.Command = append(s.Command, r.fill(arg))
	}
	if file := text(object.Get("envFile")); file != "" {
		data, err := textfile.Read(r.absolute(r.fill(file)))
		if err != nil {
			r.err = cmp.Or(r.err, fmt.Errorf("needs its envFile: %w", err))
		}
		s.Env = dotenv(string(data))
	}
	for _, variable := range r.env().Children() {
		if variable.Kind() != configfile.Missing { // null
			s.Env = append(s.Env, variable.Key+"="+r.fill(variable.Text()))
		}
	}
	return s
}

func (r *resolver) dir() string {
	if cwd := text(r.node().Get("cwd")); cwd != "" {
		return r.absolute(r.fill(cwd))
	}
	return r.project
}

func (r *resolver) remote() Server {
	entry := r.node()
	s := Server{URL: r.fill(r.url().Text()), Headers: http.Header{}}
	for _, header := range entry.Get(r.headersKey()).Children() {
		s.Headers.Set(header.Key, r.fill(header.Text()))
	}
	for _, header := range entry.Get(codexEnvHeaders).Children() {
		if value, _ := r.machine.LookupEnv(header.Text()); value != "" {
			s.Headers.Set(header.Key, value)
		}
	}
	if variable := text(entry.Get(codexBearer)); variable != "" {
		token, err := r.environment(variable)
		r.err = cmp.Or(r.err, err)
		s.Headers.Set("Authorization", "Bearer "+token)
	}
	return s
}

// dotenv reads the NAME=VALUE lines of an envFile.
func dotenv(text string) []string {
	var pairs []string
	for line := range strings.Lines(text) {
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if !ok || strings.HasPrefix(name, "#") {
			continue
		}
		if value = strings.TrimSpace(value); strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
			value, _, _ = strings.Cut(value[1:], value[:1])
		} else {
			value, _, _ = strings.Cut(value, " #")
			value = strings.TrimSpace(value)
		}
		pairs = append(pairs, strings.TrimSpace(name)+"="+value)
	}
	return pairs
}
