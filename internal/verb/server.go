package verb

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// Server is a verb's SERVER, as the user names it. Of Command, URL and Name, those
// that were not given are nil.
type Server struct {
	Command []string
	// URL may hold ${VAR}. Name is a profile, or a server of a host.
	URL, Name *string
	// Near is the file beside which the profile is looked for first.
	Near string
	// Headers and CAFile are for a server at a URL, however it is named.
	Headers target.HeaderFlags
	CAFile  string

	described *proxy.Server // by a Go program, in place of all the above
}

// ErrNoServer is the error of a verb that needs a server and has none.
var ErrNoServer = errors.New("no server is named; add -- COMMAND [ARG...], --url URL or --server NAME")

// Given reports whether a server is named.
func (s Server) Given() bool {
	return s.URL != nil || s.Name != nil || s.Command != nil || s.described != nil
}

// those returns the names whose place in given is true.
func those(names []string, given ...bool) (chosen []string) {
	for i, name := range names {
		if given[i] {
			chosen = append(chosen, name)
		}
	}
	return chosen
}

// Resolve returns the server that is named, whose secrets n learns.
func (c *Common) Resolve(n *normalize.Normalizer) (_ *target.Target, err error) {
	s, spec := c.Server, target.Spec{Args: c.Server.Command}
	switch ways := those([]string{"--url", "--server", "-- COMMAND"}, s.URL != nil, s.Name != nil, s.Command != nil); {
	case s.described != nil:
		spec, err = specOf(s.described)
	case len(ways) == 0:
		err = ErrNoServer
	case len(ways) > 1:
		err = fmt.Errorf("%s each name a server; keep one", strings.Join(ways, " and "))
	case s.URL != nil:
		err = spec.SetURL(*s.URL)
	case s.Name != nil:
		spec, err = c.Find(*s.Name, s.Near)
	case len(s.Command) == 0:
		err = errors.New("there is no command after --; put the server's command there")
	}
	if err != nil {
		return nil, err
	}
	return c.Open(spec, n)
}

// Open is Resolve for a server that is described elsewhere, as in a suite.
func (c *Common) Open(spec target.Spec, n *normalize.Normalizer) (*target.Target, error) {
	h := c.Server.Headers
	forURL := those([]string{"--header", "--header-env", "--bearer-env", "--ca-file"}, h.Lines != nil, h.FromEnv != nil, h.BearerEnv != "", c.Server.CAFile != "")
	if spec.URL == "" && forURL != nil {
		return nil, fmt.Errorf("%s is for a server at a URL, and this one is a command; leave it out", forURL[0])
	}
	if err := h.Apply(&spec); err != nil {
		return nil, err
	}
	if c.Server.CAFile != "" {
		spec.CAFile = c.Server.CAFile
	}
	spec.Stderr = c.Stderr
	t, err := target.New(spec, n)
	if err != nil {
		return nil, err
	}
	t.Warn = c.Notes
	c.opened = append(c.opened, t)
	return t, nil
}

// Denied returns the first failure of authorization at any server of the run. It
// means that the verb could not run, whatever the verb made of it.
func (c *Common) Denied() error {
	for _, t := range c.opened {
		if denied := t.Denied(); denied != nil {
			return denied
		}
	}
	return nil
}

// Find looks a server up by name: among the profiles in the mcpreel.yaml of the
// file near, then in that of the working directory, then among the hosts' servers.
func (c *Common) Find(name, near string) (target.Spec, error) {
	var profiles []string
	for _, near := range slices.Compact([]string{near, ""}) {
		file, err := config.For(c.Settings.File, near)
		if err != nil {
			return target.Spec{}, err
		}
		if profiles = append(profiles, file.ServerNames()...); slices.Contains(profiles, name) {
			profile, err := file.Server(name)
			if err != nil {
				return target.Spec{}, err
			}
			return ProfileSpec(profile)
		}
	}
	if c.Confine != nil {
		return target.Spec{}, noProfile(name, profiles)
	}
	return c.findInHosts(name, profiles)
}

// noProfile is the error for a name that none of the profiles has.
func noProfile(name string, profiles []string) error {
	return fmt.Errorf("no server is called %q under servers: in %s%s", name, config.FileName, suggest.Hint(name, profiles))
}

// Admit returns Confine's error for any of the paths.
func (c *Common) Admit(paths ...string) (err error) {
	for i := 0; i < len(paths) && c.Confine != nil && err == nil; i++ {
		err = c.Confine(paths[i])
	}
	return err
}

// ProfileSpec returns the server that a profile describes.
func ProfileSpec(s config.Server) (target.Spec, error) {
	spec := target.Spec{Args: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Header: s.Headers, CAFile: s.CAFile}
	err := target.HeaderFlags{BearerEnv: s.BearerEnv}.Apply(&spec)
	return spec, err
}

func (c *Common) findInHosts(name string, profiles []string) (target.Spec, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return target.Spec{}, noProfile(name, profiles)
	}
	machine, err := hosts.ThisMachine()
	if err != nil {
		return target.Spec{}, err
	}
	found, err := machine.Scan(hosts.Where{})
	if err != nil {
		return target.Spec{}, err
	}
	entry, err := found.Find(name, profiles...)
	if err != nil {
		return target.Spec{}, err
	}
	for _, err := range found.Unreadable {
		c.Warn(err.Error())
	}
	s, err := entry.Server()
	return target.Spec{Args: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Header: s.Headers}, err
}
