package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/servers"
)

func init() { verbs["servers"] = newServers }

func newServers() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "servers",
		Short:   "Add, list and remove the servers of mcpreel.yaml",
		GroupID: groupSetup,
		Example: "  mcpreel servers add local -- node server.js\n  mcpreel servers list\n  mcpreel servers remove local",
		RunE:    needsSubcommand,
	}
	cmd.AddCommand(newServersAdd(), newServersList(), newServersRemove())
	return cmd
}

func addServersFileFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("config", "", "the settings `FILE` (default: the nearest mcpreel.yaml)")
}

func newServersAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME [flags] {-- COMMAND [ARG...] | --url URL}",
		Short: "Give a server a name, for --server",
		Long: `Adds a profile to the nearest mcpreel.yaml, or to a new one. Every other byte of
the file stays. Values are written as they are given, so put ${VAR} in single
quotes. A value that is known to be a secret is refused.`,
		Example: `  mcpreel servers add local --env 'API_KEY=${API_KEY}' -- node server.js
  mcpreel servers add staging --url https://example.com/mcp --bearer-env TOKEN`,
		Args: ownArgs(1, 1),
	}
	var p servers.Profile
	file, flags := addServersFileFlag(cmd), cmd.Flags()
	flags.StringArrayVar(&p.Env, "env", nil, "add `NAME=VALUE` to the command's environment (repeatable)")
	flags.StringVar(&p.URL, "url", "", "the server is at `URL`")
	flags.StringArrayVar(&p.Headers.Lines, "header", nil, "send the `HEADER` 'Name: value' to the URL (repeatable)")
	flags.StringVar(&p.Headers.BearerEnv, "bearer-env", "", "send the value of the variable `NAME` as a bearer token")
	flags.StringVar(&p.CAFile, "ca-file", "", "also trust the certificates in the PEM `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, p.Command = splitArgs(cmd, args)
		p.Name = args[0]
		path, err := servers.Add(*file, p)
		if err != nil {
			return err
		}
		try := []string{"mcpreel", "lint", "--server", p.Name}
		if *file != "" {
			try = append(try, "--config", *file)
		}
		return sayLines(cmd.OutOrStdout(), fmt.Sprintf("Added %q to %s. Try it with:", p.Name, path), "  "+term.Command(try...))
	}
	return cmd
}

func newServersRemove() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a server out of mcpreel.yaml",
		Long:    "Removes the profile's lines. Every other byte of the file stays, and so do the\nserver's cassettes and suites.",
		Example: "  mcpreel servers remove staging",
		Args:    ownArgs(1, 1),
	}
	file := addServersFileFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := servers.Remove(*file, args[0])
		if err != nil {
			return err
		}
		return sayLines(cmd.OutOrStdout(), fmt.Sprintf("Removed %q from %s.", args[0], path))
	}
	return cmd
}

func newServersList() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the servers of mcpreel.yaml",
		Long:    "Lists the profiles, and says what keeps one from starting. It starts none, and\nprints no argument, variable or header.",
		Example: "  mcpreel servers list\n  mcpreel servers list --format json",
		Args:    ownArgs(0, 0),
	}
	file, format := addServersFileFlag(cmd), addChoiceFlag(cmd, "format", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := servers.List(*file)
		switch {
		case err != nil:
			return err
		case format.value == "json":
			text, _ := json.MarshalIndent(map[string][]servers.Summary{"servers": all}, "", "  ")
			_, err = fmt.Fprintln(cmd.OutOrStdout(), term.SafeJSON(text))
			return err
		case len(all) == 0:
			warn("there are no servers yet; add one with `mcpreel servers add NAME -- COMMAND`")
		}
		return writeServers(cmd.OutOrStdout(), all)
	}
	return cmd
}

func writeServers(out io.Writer, all []servers.Summary) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\n", term.SafeLine(s.Name), s.Kind, term.SafeLine(strings.TrimSpace(s.Target+"  "+s.Problem)))
	}
	return table.Flush()
}
