package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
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
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return fmt.Errorf("unknown command %q for \"mcpreel hosts\"%s", args[0], suggest.Hint(args[0], []string{"list", "wrap", "unwrap"}))
		},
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
If a file does not parse, the rest is listed and the exit status is 2.`,
		Example: "  mcpreel hosts list\n  mcpreel hosts list --host cursor --format json",
		Args:    ownArgs(0, 0),
	}
	where := addWhereFlags(cmd)
	format := addChoiceFlag(cmd, "format", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found, err := scanHosts(*where)
		if err != nil {
			return err
		}
		write := found.WriteText
		if format.value == "json" {
			write = found.WriteJSON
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

// entryEdit is what wrap and unwrap share.
type entryEdit struct {
	where  *hosts.Where
	dryRun bool
}

func addEntryFlags(cmd *cobra.Command) *entryEdit {
	e := &entryEdit{where: addWhereFlags(cmd)}
	cmd.Flags().BoolVar(&e.dryRun, "dry-run", false, "say what would change, and write nothing")
	cmd.Args = ownArgs(1, 1)
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		found, err := scanHosts(*e.where)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return found.Names(), cobra.ShellCompDirectiveNoFileComp
	}
	return e
}

func (e *entryEdit) find(name string, by func(*hosts.Inventory, string) (*hosts.Entry, error)) (*hosts.Entry, error) {
	found, err := scanHosts(*e.where)
	if err != nil {
		return nil, err
	}
	entry, err := by(found, name)
	if err == nil {
		warnUnreadable(found)
	}
	return entry, err
}

// save writes the edited entry, and says so with the verb's past tense.
func (e *entryEdit) save(out io.Writer, edited *hosts.Entry, done string, details []string) error {
	headline, last := fmt.Sprintf("%s %q in %s.", done, edited.Name, edited.Place()), "Restart "+edited.HostTitle()+" for this to take effect."
	if e.dryRun {
		headline, last = "Would have "+strings.ToLower(done)+strings.TrimPrefix(headline, done), "This was a dry run: nothing was written."
	} else if err := edited.Save(); err != nil {
		return err
	}
	return sayLines(out, append(append([]string{headline}, details...), last)...)
}

func sayLines(out io.Writer, lines ...string) error {
	_, err := fmt.Fprintln(out, term.Safe(strings.Join(lines, "\n")))
	return err
}

func newHostsWrap() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wrap NAME",
		Short: "Make a host start a server through mcpreel",
		Long: `Rewrites one entry of a host's configuration so that mcpreel records the
server, or with --replay answers in its place. Every other byte of the file
stays. Where several entries have the NAME, write HOST:NAME or HOST:SCOPE:NAME.`,
		Example: `  mcpreel hosts wrap memory
  mcpreel hosts wrap memory --host cursor --cassette memory.json
  mcpreel hosts wrap memory --replay`,
	}
	edit := addEntryFlags(cmd)
	var how hosts.Wrapping
	cmd.Flags().StringVar(&how.Cassette, "cassette", "", "the cassette `FILE` (default: the entry's own, else one under ~/.mcpreel/cassettes)")
	cmd.Flags().BoolVar(&how.Replay, "replay", false, "answer from the cassette, and never start the server")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		entry, err := edit.find(args[0], func(v *hosts.Inventory, name string) (*hosts.Entry, error) { return v.Find(name) })
		if err != nil {
			return err
		}
		if how.Binary, err = hosts.Binary(); err != nil {
			return err
		}
		wrapped, remarks, err := entry.Wrap(how)
		if err == nil {
			err = wrapped.Prepare(edit.dryRun)
		}
		if err != nil {
			return err
		}
		details := []string{"  starts    " + wrapped.CommandLine(), "  cassette  " + wrapped.Cassette()}
		if wrapped.Same(entry) {
			return sayLines(cmd.OutOrStdout(), append([]string{fmt.Sprintf("%q in %s is already wrapped; nothing changed.", entry.Name, entry.Place())}, details...)...)
		}
		if !how.Replay {
			details = append(details, "  watch     "+term.Command("mcpreel", "show", "--follow", wrapped.Cassette()))
		}
		return edit.save(cmd.OutOrStdout(), wrapped, "Wrapped", append(details, remarks...))
	}
	return cmd
}

func newHostsUnwrap() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unwrap NAME",
		Short:   "Give a wrapped entry its own command or URL back",
		Long:    "Restores the entry byte for byte, and keeps any edits made since. The cassette stays.",
		Example: "  mcpreel hosts unwrap memory",
	}
	edit := addEntryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		entry, err := edit.find(args[0], (*hosts.Inventory).FindWrapped)
		if err != nil {
			return err
		}
		restored, remarks, err := entry.Unwrap()
		if err != nil {
			return err
		}
		if restored.Same(entry) {
			return sayLines(cmd.OutOrStdout(), fmt.Sprintf("%q in %s is not wrapped; nothing changed.", entry.Name, entry.Place()))
		}
		return edit.save(cmd.OutOrStdout(), restored, "Unwrapped", append([]string{"  cassette  " + entry.Cassette() + " (kept)"}, remarks...))
	}
	return cmd
}
