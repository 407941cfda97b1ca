package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/transport/target"
)

// serverFlags name a verb's SERVER, unless a command after "--" does.
type serverFlags struct {
	cmd               *cobra.Command
	url, name, caFile string
	headers           target.HeaderFlags
	opened            []*target.Target
}

func addServerFlags(cmd *cobra.Command) *serverFlags {
	f := &serverFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the server is at `URL` (Streamable HTTP, or legacy SSE)")
	flags.StringVar(&f.name, "server", "", "the server is `NAME`, from mcpreel.yaml or a host's configuration")
	flags.StringArrayVar(&f.headers.Lines, "header", nil, "send the `HEADER` 'Name: value' to the URL; ${VAR} is expanded (repeatable)")
	flags.StringArrayVar(&f.headers.FromEnv, "header-env", nil, "send the header NAME with the value of $VAR, given as `NAME=VAR` (repeatable)")
	flags.StringVar(&f.headers.BearerEnv, "bearer-env", "", "send the value of the variable `NAME` as a bearer token")
	flags.StringVar(&f.caFile, "ca-file", "", "also trust the certificates in the PEM `FILE`")
	beforeRun(cmd, func() error {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.outcome(run(cmd, args)) }
		return nil
	})
	return f
}

// outcome makes failed authorization exit 2, whatever the verb made of it.
func (f *serverFlags) outcome(err error) error {
	if _, silent := errors.AsType[exitStatus](err); err != nil && !silent {
		return err
	}
	for _, t := range f.opened {
		if denied := t.Denied(); denied != nil {
			return denied
		}
	}
	return err
}

// ways lists the ways in which the command line names a server.
func (f *serverFlags) ways() (ways []string) {
	for _, name := range []string{"url", "server"} {
		if f.cmd.Flags().Changed(name) {
			ways = append(ways, "--"+name)
		}
	}
	if f.cmd.ArgsLenAtDash() >= 0 {
		ways = append(ways, "-- COMMAND")
	}
	return ways
}

// given reports whether the command line names a server.
func (f *serverFlags) given() bool { return len(f.ways()) > 0 }

// resolve returns the server that the command line names. args are all of the
// verb's arguments.
func (f *serverFlags) resolve(args []string) (*target.Target, error) {
	spec, err := f.spec(args)
	if err != nil {
		return nil, err
	}
	return f.open(spec)
}

func (f *serverFlags) spec(args []string) (spec target.Spec, err error) {
	own, command := splitArgs(f.cmd, args)
	switch ways := f.ways(); {
	case len(ways) == 0:
		err = errors.New("no server is named; add -- COMMAND [ARG...], --url URL or --server NAME")
	case len(ways) > 1:
		err = fmt.Errorf("%s each name a server; keep one", strings.Join(ways, " and "))
	case ways[0] == "--url":
		err = spec.SetURL(f.url)
	case ways[0] == "--server":
		near := "" // the file beside which mcpreel.yaml is looked for
		if len(own) > 0 {
			near = own[0]
		}
		spec, err = findNamedServer(f.cmd, f.name, near)
	case len(command) == 0:
		err = errors.New("there is no command after --; put the server's command there")
	default:
		spec.Args = command
	}
	return spec, err
}

// open applies the flags for headers and certificates to a server, which may
// have been named elsewhere than on the command line.
func (f *serverFlags) open(spec target.Spec) (*target.Target, error) {
	for _, name := range []string{"header", "header-env", "bearer-env", "ca-file"} {
		if spec.URL == "" && f.cmd.Flags().Changed(name) {
			return nil, fmt.Errorf("--%s is for a server at a URL, and this one is a command; leave it out", name)
		}
	}
	if err := f.headers.Apply(&spec); err != nil {
		return nil, err
	}
	if f.caFile != "" {
		spec.CAFile = f.caFile
	}
	spec.Stderr = os.Stderr
	t, err := target.New(spec)
	if err != nil {
		return nil, err
	}
	t.Warn = warn
	f.opened = append(f.opened, t)
	return t, nil
}

// beforeRun adds a step between the parsing of a verb's flags and its RunE.
func beforeRun(cmd *cobra.Command, step func() error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if err := step(); err != nil || earlier == nil {
			return err
		}
		return earlier(cmd, args)
	}
}
