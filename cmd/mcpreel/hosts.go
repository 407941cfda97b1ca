package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/hosts"
)

func init() { verbs["hosts"] = newHosts }

func newHosts() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hosts",
		Short:   "List the servers of your MCP hosts, and record one",
		Long:    "Finds and edits the server entries of these hosts:\n" + strings.Join(hosts.Names(), ", ") + ".",
		GroupID: groupSetup,
		Example: `  mcpreel hosts list
  mcpreel hosts wrap memory
  mcpreel hosts unwrap memory`,
		RunE: needsSubcommand,
	}
	cmd.AddCommand(newHostsList(), newHostsWrap(), newHostsUnwrap())
	return cmd
}

func addWhereFlags(cmd *cobra.Command) *hosts.Where {
	where := &hosts.Where{}
	cmd.Flags().StringVar(&where.Host, "host", "", "look only in this `HOST`: "+strings.Join(hosts.Names(), ", "))
	cmd.Flags().StringVar(&where.File, "file", "", "look only in this `CONFIG` file, of any host")
	cmd.RegisterFlagCompletionFunc("host", cobra.FixedCompletions(hosts.Names(), cobra.ShellCompDirectiveNoFileComp))
	return where
}

func scanHosts(where hosts.Where) (*hosts.Inventory, error) {
	machine, err := hosts.ThisMachine()
	if err != nil {
		return nil, err
	}
	return machine.Scan(where)
}

func warnUnreadable(found *hosts.Inventory) {
	for _, err := range found.Unreadable {
		warn(err.Error())
	}
}

func newHostsList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the configured servers, and which are wrapped",
		Long: `Lists the servers of every host, for this user and this project, and flags a
command that cannot be found. It prints no argument, variable or header.
If a file does not parse, the rest is listed and the exit status is 2.

--format yaml writes the servers as an mcpreel.yaml for "mcpreel check", with
their arguments, and with a variable in place of whatever may be a secret.`,
		Example: "  mcpreel hosts list\n  mcpreel hosts list --host cursor --format json\n  mcpreel hosts list --format yaml -o mcpreel.yaml",
		Args:    ownArgs(0, 0),
	}
	where := addWhereFlags(cmd)
	format := addChoiceFlag(cmd, "format", "text", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found, err := scanHosts(*where)
		if err != nil {
			return err
		}
		write := found.WriteText
		switch format.value {
		case "json":
			write = found.WriteJSON
		case "yaml":
			if info, err := os.Stat(outputPath(cmd)); err == nil && info.Mode().IsRegular() {
				return fmt.Errorf("-o %s: the settings in that file would be lost; print the servers, and copy them into it", outputPath(cmd))
			}
			write = found.WriteProfiles
		}
		if err := write(cmd.OutOrStdout()); err != nil {
			return err
		}
		if warnUnreadable(found); len(found.Unreadable) > 0 {
			return exitCouldNotRun
		}
		return nil
	}
	return cmd
}
