package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
)

// newCommon returns what a verb that is the whole program starts from.
func newCommon() *verb.Common { return &verb.Common{Notes: warn, Stderr: os.Stderr, Signals: true} }

// addServerFlags gives a verb its SERVER, and the settings of the groups. Both are
// in the result by the time that RunE is called.
func addServerFlags(cmd *cobra.Command, groups settingsGroup) (*verb.Common, *settingsFlags) {
	c, settings := newCommon(), addSettingsFlags(cmd, groups)
	server, flags := &c.Server, cmd.Flags()
	url := flags.String("url", "", "the server is at `URL` (Streamable HTTP, or legacy SSE)")
	name := flags.String("server", "", "the server is `NAME`, from mcpreel.yaml or a host's configuration")
	flags.StringArrayVar(&server.Headers.Lines, "header", nil, "send the `HEADER` 'Name: value' to the URL; ${VAR} is expanded (repeatable)")
	flags.StringArrayVar(&server.Headers.FromEnv, "header-env", nil, "send the header NAME with the value of $VAR, given as `NAME=VAR` (repeatable)")
	flags.StringVar(&server.Headers.BearerEnv, "bearer-env", "", "send the value of the variable `NAME` as a bearer token")
	flags.StringVar(&server.CAFile, "ca-file", "", "also trust the certificates in the PEM `FILE`")
	beforeRun(cmd, func() error {
		own, command := splitArgs(cmd, flags.Args())
		if flags.Changed("url") {
			server.URL = url
		}
		if flags.Changed("server") {
			server.Name = name
		}
		if cmd.ArgsLenAtDash() >= 0 {
			server.Command = append([]string{}, command...)
		}
		if len(own) > 0 {
			server.Near = own[0]
		}
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			c.Settings = settings.Settings
			return settle(c, run(cmd, args))
		}
		return nil
	})
	return c, settings
}

// settle makes failed authorization exit 2, whatever the verb made of it.
func settle(c *verb.Common, err error) error {
	if errors.Is(err, proxy.ErrIncomplete) {
		err = exitCouldNotRun // the recorder has said why
	}
	if _, silent := errors.AsType[exitStatus](err); err != nil && !silent {
		return err
	}
	return cmp.Or(c.Denied(), err)
}

// hasServer reports whether the command line names a server, for a check of the
// arguments, which comes before anything else.
func hasServer(cmd *cobra.Command) bool {
	return cmd.Flags().Changed("url") || cmd.Flags().Changed("server") || cmd.ArgsLenAtDash() >= 0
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
		spec, err := newCommon().Find(*name, "")
		if err == nil && spec.URL == "" {
			err = fmt.Errorf("the server %q is a command, and %s is for a server at a URL", *name, cmd.Name())
		}
		return spec, err
	}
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
