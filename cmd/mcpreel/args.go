package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// splitArgs parts a verb's own arguments from the server's command after "--".
func splitArgs(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// takesServer reports whether the verb accepts a command after "--".
func takesServer(cmd *cobra.Command) bool { return cmd.Flags().Lookup("url") != nil }

// ownArgs checks how many arguments come before any "--". A negative most means
// no limit.
func ownArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		own := args
		if takesServer(cmd) {
			own, _ = splitArgs(cmd, args)
		}
		switch {
		case len(own) < least:
			return fmt.Errorf("an argument is missing; usage: %s", usage(cmd))
		case most < 0 || len(own) <= most:
			return nil
		case takesServer(cmd) && cmd.ArgsLenAtDash() < 0:
			return fmt.Errorf("put -- before the server's command: %s %s", cmd.CommandPath(),
				strings.TrimSpace(term.Command(own[:most]...)+" -- "+term.Command(own[most])+" ..."))
		}
		return fmt.Errorf("unexpected argument %q; usage: %s", own[most], usage(cmd))
	}
}

// needsSubcommand is the RunE of a verb that only groups others.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return fmt.Errorf("unknown command %q for %q%s", args[0], cmd.CommandPath(), suggest.Hint(args[0], names))
}

func usage(cmd *cobra.Command) string { return cmd.Parent().CommandPath() + " " + cmd.Use }

// flagError adds the next step to a flag's error. An unknown flag is most often
// the server's own, in a command that lacks its "--".
func flagError(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	}
	if takesServer(cmd) && cmd.Flags().NArg() > 1 {
		return fmt.Errorf("%w; if it is the server's flag, put -- before the server's command", err)
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// plainUsage prints a switch as --name, where pflag has --name[=true|false].
func plainUsage(usage func(*cobra.Command) error) func(*cobra.Command) error {
	return func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Value.Type() == "bool" {
				f.Value = plainSwitch{f.Value}
			}
		})
		return usage(cmd)
	}
}

// plainSwitch hides the method by which pflag knows a switch.
type plainSwitch struct{ pflag.Value }

// String is empty for a switch that is off, so that no default is printed.
func (s plainSwitch) String() string { return strings.TrimSuffix(s.Value.String(), "false") }
