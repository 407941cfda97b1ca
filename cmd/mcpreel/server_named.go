package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/target"
)

// findNamedServer resolves --server NAME: to a profile in the mcpreel.yaml of
// the verb's file or else of the working directory, or else to a host's server.
func findNamedServer(cmd *cobra.Command, name, near string) (target.Spec, error) {
	given, _ := cmd.Flags().GetString("config") // "" for a verb without the flag
	var profiles []string
	for _, near := range slices.Compact([]string{near, ""}) {
		file, err := config.For(given, near)
		if err != nil {
			return target.Spec{}, err
		}
		if profiles = append(profiles, file.ServerNames()...); slices.Contains(profiles, name) {
			profile, err := file.Server(name)
			if err != nil {
				return target.Spec{}, err
			}
			return profileSpec(profile)
		}
	}
	return hostSpec(name, profiles)
}

// addNamedURLFlag lets --server stand for the URL that is a verb's one argument.
func addNamedURLFlag(cmd *cobra.Command) func(args []string) (target.Spec, error) {
	name := cmd.Flags().String("server", "", "in place of the URL, the server `NAME` from mcpreel.yaml or a host's configuration")
	return func(args []string) (target.Spec, error) {
		switch {
		case (*name != "") == (len(args) > 0):
			return target.Spec{}, fmt.Errorf("give either a URL or --server NAME; usage: %s", usage(cmd))
		case len(args) > 0:
			return target.Spec{URL: args[0]}, nil
		}
		spec, err := findNamedServer(cmd, *name, "")
		if err == nil && spec.URL == "" {
			err = fmt.Errorf("the server %q is a command, and %s is for a server at a URL", *name, cmd.Name())
		}
		return spec, err
	}
}

func profileSpec(s config.Server) (target.Spec, error) {
	spec := target.Spec{Args: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Header: s.Headers, CAFile: s.CAFile}
	err := target.HeaderFlags{BearerEnv: s.BearerEnv}.Apply(&spec)
	return spec, err
}

func hostSpec(name string, profiles []string) (target.Spec, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return target.Spec{}, fmt.Errorf("no server is called %q under servers: in %s%s", name, config.FileName, suggest.Hint(name, profiles))
	}
	found, err := scanHosts(hosts.Where{})
	if err != nil {
		return target.Spec{}, err
	}
	entry, err := found.Find(name, profiles...)
	if err != nil {
		return target.Spec{}, err
	}
	warnUnreadable(found)
	s, err := entry.Server()
	return target.Spec{Args: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Header: s.Headers}, err
}
