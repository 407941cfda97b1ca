package config

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Server is a profile under "servers", with its variables expanded. It has
// either a Command or a URL.
type Server struct {
	// Command is the program and then its arguments.
	Command []string
	// Env is what to add to the environment, each as NAME=value.
	Env []string
	// Dir is the working directory: the file's own folder unless it says otherwise.
	Dir string

	URL       string
	Headers   http.Header
	BearerEnv string
	CAFile    string
}

type profile struct {
	command          []template
	env, headers     map[string]template
	cwd, url, caFile template
	bearerEnv        string
	checks           Checks
}

// The keys of a profile, for each way to reach a server.
var (
	commandKeys = []string{"command", "args", "env", "cwd"}
	urlKeys     = []string{"url", "headers", "bearer-env", "ca-file"}
)

func readProfile(name string, n *yamlfile.Node, fields map[string]*yamlfile.Node) profile {
	p := profile{
		env: templates(fields["env"]), headers: templates(fields["headers"]),
		cwd: readTemplate(fields["cwd"]), url: readTemplate(fields["url"]), caFile: readTemplate(fields["ca-file"]),
		bearerEnv: fields["bearer-env"].Text(),
	}
	own, foreign := "url", commandKeys
	if command := readTemplate(fields["command"]); command.text != "" {
		own, foreign, p.command = "command", urlKeys, []template{command}
	} else if p.url.text == "" {
		n.Fail(`the server %q needs a "command" or a "url"`, name)
	}
	for _, arg := range fields["args"].Items() {
		p.command = append(p.command, readTemplate(arg))
	}
	for _, key := range foreign {
		if fields[key] != nil {
			fields[key].Fail("the server %q has a %q, so %q does not apply; remove one of them", name, own, key)
		}
	}
	return p
}

// ServerNames returns the names of the profiles, sorted.
func (c *Config) ServerNames() []string { return slices.Sorted(maps.Keys(c.servers)) }

// Server returns the profile of one of ServerNames. It fails if the profile uses
// an environment variable that is not set.
func (c *Config) Server(name string) (Server, error) {
	p, ok := c.servers[name]
	if !ok {
		return Server{}, fmt.Errorf("%s has no server %q%s", c.Path, name, suggest.Hint(name, c.ServerNames()))
	}
	return c.expand(p)
}

// InlineServer reads a profile that stands in another file, such as a suite, whose
// path is given. A fault in its keys is noted in n's file; the error is for a
// variable that is not set.
func InlineServer(path string, n *yamlfile.Node) (Server, error) {
	return (&Config{Path: path}).expand(readProfile("server", n, n.Fields(slices.Concat(commandKeys, urlKeys)...)))
}

func (c *Config) expand(p profile) (Server, error) {
	x := c.expander()
	s := Server{URL: x.expand(p.url), Headers: http.Header{}, BearerEnv: p.bearerEnv, CAFile: c.resolve(x.expand(p.caFile))}
	for _, word := range p.command {
		s.Command = append(s.Command, x.expand(word))
	}
	if len(s.Command) > 0 {
		if s.Dir = c.resolve(x.expand(p.cwd)); s.Dir == "" {
			s.Dir = c.dir()
		}
		if strings.ContainsAny(s.Command[0], `/\`) && p.cwd.text == "" {
			s.Command[0] = c.resolve(s.Command[0])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.env)) {
		s.Env = append(s.Env, key+"="+x.expand(p.env[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(p.headers)) {
		s.Headers.Add(key, x.expand(p.headers[key]))
	}
	return s, x.err
}
