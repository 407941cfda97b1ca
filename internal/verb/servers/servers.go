// Package servers lists the profiles of mcpreel.yaml, and adds and removes one.
package servers

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
)

// Summary is a profile, less whatever may be a secret.
type Summary struct {
	Name string `json:"name"`
	// Kind is "command" or "url", and Target the program's name or the URL's origin.
	// Both are "" if the profile's variables are not set.
	Kind     string   `json:"kind,omitempty"`
	Target   string   `json:"target,omitempty"`
	Snapshot string   `json:"snapshot,omitempty"`
	Cassette string   `json:"cassette,omitempty"`
	Suites   []string `json:"suites,omitempty"`
	// Problem says why the server cannot be started.
	Problem string `json:"problem,omitempty"`
}

// List returns the profiles of the settings file at path, or for "" of the nearest.
// It starts nothing.
func List(path string) ([]Summary, error) {
	file, err := config.For(path, "")
	if err != nil {
		return nil, err
	}
	all := []Summary{}
	for _, name := range file.ServerNames() {
		checks := file.Checks(name)
		s := Summary{Name: name, Snapshot: checks.Snapshot, Cassette: checks.Cassette, Suites: checks.Suites}
		common, n := &verb.Common{Settings: verb.Settings{File: file.Path}, Server: verb.Server{Name: &name}}, &normalize.Normalizer{}
		t, err := common.Resolve(n)
		if err == nil {
			if s.Kind, s.Target = "url", n.ScrubText(t.String()); t.Command != nil {
				s.Kind, err = "command", t.Check()
			}
		}
		if err != nil {
			s.Problem = n.ScrubText(err.Error())
		}
		all = append(all, s)
	}
	return all, nil
}

// Profile is a server to add. Its texts may hold ${VAR}.
type Profile struct {
	Name    string
	Command []string
	// Env has NAME=VALUE pairs.
	Env         []string
	URL, CAFile string
	Headers     target.HeaderFlags
}

// Add adds a profile to the settings file at path, or for "" to the nearest or a
// new one. It returns the file's path.
func Add(path string, p Profile) (string, error) {
	path = cmp.Or(path, config.Find(""), config.FileName)
	value, err := p.value(path)
	if err != nil {
		return path, err
	}
	return path, edit(path, func(d *document) error {
		if d.profile(p.Name) != nil {
			return fmt.Errorf("%s has a server %q already; choose another name, or remove it first", path, p.Name)
		}
		d.add(p.Name, value, scaffold.ProfileText(p.Name, value))
		return nil
	}, p.checkSecrets)
}

// Remove is the inverse of Add.
func Remove(path, name string) (string, error) {
	path = cmp.Or(path, config.Find(""), config.FileName)
	return path, edit(path, func(d *document) error {
		if d.profile(name) == nil {
			return fmt.Errorf("%s has no server %q%s", path, name, suggest.Hint(name, d.names()))
		}
		d.remove(name)
		return nil
	}, nil)
}

// edit saves the changed file, if it is valid and accept, which may be nil, has no objection.
func edit(path string, change func(*document) error, accept func(*config.Config) error) error {
	file, err := configfile.ReadText(path)
	if err != nil {
		return err
	}
	d, err := parse(path, file.Text())
	if err == nil {
		err = change(d)
	}
	if err != nil {
		return err
	}
	text, root, err := d.result()
	if err != nil {
		return err
	}
	after, err := config.FromYAML(path, root)
	if err != nil {
		return fmt.Errorf("nothing was written, since the file would have a fault: %w", err)
	}
	if accept != nil {
		if err := accept(after); err != nil {
			return err
		}
	}
	return file.WithText(text).Save()
}

// value returns the profile as the file at path has it.
func (p Profile) value(path string) (v ljson.Value, err error) {
	switch {
	case strings.TrimSpace(p.Name) == "":
		return nil, errors.New("the server's name is empty; give one")
	case (p.URL == "") == (len(p.Command) == 0):
		return nil, errors.New("give either -- COMMAND [ARG...] or --url URL")
	case p.URL == "":
		v = v.With("command", ljson.NewString(p.Command[0]))
		if len(p.Command) > 1 {
			v = v.With("args", ljson.NewStrings(p.Command[1:]))
		}
		if dir := atomicfile.RelativeTo(path, "."); dir != "." {
			v = v.With("cwd", ljson.NewString(dir))
		}
	case !strings.Contains(p.URL, "${"):
		if _, err := target.ParseURL(p.URL); err != nil {
			return nil, err
		}
	}
	v = v.With("url", ljson.Optional(p.URL)).With("bearer-env", ljson.Optional(p.Headers.BearerEnv))
	for _, pair := range p.Env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, errors.New("--env takes NAME=VALUE, as in --env 'API_KEY=${API_KEY}'")
		}
		v = v.WithAt([]string{"env", name}, ljson.NewString(value))
	}
	for _, line := range p.Headers.Lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok || name == "" {
			return nil, errors.New("--header takes 'Name: value', as in --header 'X-Api-Key: ${API_KEY}'")
		}
		v = v.WithAt([]string{"headers", name}, ljson.NewString(strings.TrimSpace(value)))
	}
	if p.CAFile != "" && !filepath.IsAbs(p.CAFile) {
		p.CAFile = atomicfile.RelativeTo(path, p.CAFile)
	}
	return v.With("ca-file", ljson.Optional(p.CAFile)), nil
}
