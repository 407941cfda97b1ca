package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
)

// entryEdit is what wrap and unwrap share.
type entryEdit struct {
	where       *hosts.Where
	all, dryRun bool

	// done is the verb's past tense, and already says why it changed nothing.
	done, already string
	find          func(found *hosts.Inventory, name string) (*hosts.Entry, error)
	// wanted picks the entries of --all.
	wanted func(*hosts.Entry) bool
	// change returns the edited entry, and lines to print about it.
	change func(*hosts.Entry) (*hosts.Entry, []string, error)
}

func (e *entryEdit) attach(cmd *cobra.Command, allUsage string) {
	e.where = addWhereFlags(cmd)
	cmd.Flags().BoolVar(&e.all, "all", false, allUsage)
	cmd.Flags().BoolVar(&e.dryRun, "dry-run", false, "say what would change, and write nothing")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !e.all:
			return ownArgs(1, 1)(cmd, args)
		case len(args) > 0:
			return errors.New("give either a NAME or --all")
		}
		return nil
	}
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		found, err := scanHosts(*e.where)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return found.Names(), cobra.ShellCompDirectiveNoFileComp
	}
}

func (e *entryEdit) run(out io.Writer, args []string) error {
	found, err := scanHosts(*e.where)
	if err != nil {
		return err
	}
	if e.all {
		return e.runAll(out, found)
	}
	entry, err := e.find(found, args[0])
	if err != nil {
		return err
	}
	warnUnreadable(found)
	if changed, err := e.edit(out, entry); err != nil || !changed {
		return err
	}
	return sayLines(out, e.nextStep(entry.HostTitle()))
}

// runAll goes on past an entry that it must leave as it is.
func (e *entryEdit) runAll(out io.Writer, found *hosts.Inventory) error {
	var titles []string
	count, left := 0, 0
	for _, entry := range found.Entries {
		if !e.wanted(entry) {
			continue
		}
		changed := false
		entry, err := entry.Reread() // an earlier entry may share its file
		if err == nil {
			changed, err = e.edit(out, entry)
		}
		if err != nil {
			left++
			warn(err.Error())
		} else if changed {
			count, titles = count+1, append(titles, entry.HostTitle())
		}
	}
	lines := []string{"", fmt.Sprintf("Entries %s: %d. Refused: %d.", strings.ToLower(e.done), count, left)}
	if count > 0 {
		lines = append(lines, e.nextStep(strings.Join(slices.Compact(titles), ", ")))
	}
	switch warnUnreadable(found); {
	case sayLines(out, lines...) != nil, len(found.Unreadable) > 0:
		return exitCouldNotRun
	case left > 0:
		return exitFindings
	}
	return nil
}

// edit changes one entry, writes its file, and says so.
func (e *entryEdit) edit(out io.Writer, entry *hosts.Entry) (changed bool, err error) {
	edited, details, err := e.change(entry)
	if err != nil {
		return false, err
	}
	subject := fmt.Sprintf("%q in %s", edited.Name, edited.Place())
	headline := e.done + " " + subject + "."
	switch changed = !edited.Same(entry); {
	case !changed:
		headline = subject + " is " + e.already + "; nothing changed."
	case e.dryRun:
		headline = "Would have " + strings.ToLower(e.done) + " " + subject + "."
	default:
		if err := edited.Save(); err != nil {
			return false, err
		}
	}
	return changed, sayLines(out, append([]string{headline}, details...)...)
}

func (e *entryEdit) nextStep(hostTitles string) string {
	if e.dryRun {
		return "This was a dry run: nothing was written."
	}
	return "Restart " + hostTitles + " for this to take effect."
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
stays. Where several entries have the NAME, write HOST:NAME or HOST:SCOPE:NAME.

An entry that would stop working is refused, with the key that is the cause.
--all goes on past such an entry, and then exits 1.`,
		Example: `  mcpreel hosts wrap memory
  mcpreel hosts wrap memory --host cursor --cassette memory.json
  mcpreel hosts wrap memory --folder
  mcpreel hosts wrap memory --replay
  mcpreel hosts wrap memory --pin approved.json
  mcpreel hosts wrap --all --host codex`,
	}
	var how hosts.Wrapping
	edit := &entryEdit{done: "Wrapped", already: "already wrapped",
		find:   func(found *hosts.Inventory, name string) (*hosts.Entry, error) { return found.Find(name) },
		wanted: func(entry *hosts.Entry) bool { _, byHand := entry.Wrapped(); return !byHand },
	}
	edit.change = func(entry *hosts.Entry) (*hosts.Entry, []string, error) { return edit.wrap(entry, how) }
	edit.attach(cmd, "in place of NAME, every server of this user and this project")
	cmd.Flags().StringVar(&how.Cassette, "cassette", "", "the cassette `FILE` (default: the entry's own, else one under ~/.mcpreel/cassettes)")
	cmd.Flags().BoolVar(&how.Folder, "folder", false, "use a folder cassette, which stays fast at any size, and copy the entry's sessions into it")
	cmd.Flags().BoolVar(&how.Replay, "replay", false, "answer from the cassette, and never start the server")
	cmd.Flags().StringVar(&how.Pin, "pin", "", "put a guard in front, which holds the server to the approved `FILE`")
	cmd.Flags().StringArrayVar(&how.KeepKeys, "keep-key", nil, "wrap an entry that has the unknown `KEY`, and leave that as it is (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if edit.all && how.Cassette != "" {
			return errors.New("--cassette is one server's file; leave it out with --all, and each server gets its own")
		}
		if cmd.Flags().Changed("pin") && (edit.all || how.Pin == "") {
			return errors.New("--pin takes the approved file of one server; give a NAME and a FILE")
		}
		if how.Binary, err = hosts.Binary(); err != nil {
			return err
		}
		return edit.run(cmd.OutOrStdout(), args)
	}
	return cmd
}

func (e *entryEdit) wrap(entry *hosts.Entry, how hosts.Wrapping) (*hosts.Entry, []string, error) {
	wrapped, remarks, err := entry.Wrap(how)
	if err != nil {
		return nil, nil, err
	}
	if address := entry.SignInURL(); address != "" && !how.Replay && !oauth.LoggedIn(address) {
		login := term.Command("mcpreel", "login", "--server", entry.FullName())
		if e.where.File != "" {
			login = "mcpreel login URL"
		}
		if was, _ := entry.Wrapped(); e.all && !was {
			return nil, nil, fmt.Errorf("%s: %q may rely on the host's sign-in, which does not carry over; run `%s` first, or wrap it by name if it needs none",
				entry.Place(), entry.Name, login)
		}
		remarks = append(remarks, "If the server uses OAuth, the host's sign-in does not carry over; run `"+login+"`.")
	}
	if how.Folder {
		var copied string
		if copied, err = wrapped.TakeOver(entry, e.dryRun); copied != "" {
			remarks = append(remarks, copied)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	// A dry run has not made the folder that a replay would need.
	if err := wrapped.Prepare(e.dryRun); err != nil && !(how.Folder && e.dryRun && how.Replay) {
		return nil, nil, err
	}
	details := []string{"  starts    " + wrapped.CommandLine(), "  cassette  " + wrapped.Cassette()}
	if pin := wrapped.Pin(); pin != "" {
		details = append(details, "  pinned    "+pin)
	}
	if !how.Replay {
		details = append(details, "  watch     "+term.Command("mcpreel", "show", "--follow", wrapped.Cassette()))
	}
	return wrapped, append(details, remarks...), nil
}

func newHostsUnwrap() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unwrap NAME",
		Short:   "Give a wrapped entry its own command or URL back",
		Long:    "Restores the entry byte for byte, and keeps any edits made since. The cassette stays.",
		Example: "  mcpreel hosts unwrap memory\n  mcpreel hosts unwrap --all",
	}
	edit := &entryEdit{done: "Unwrapped", already: "not wrapped", find: (*hosts.Inventory).FindWrapped, change: unwrapEntry,
		wanted: func(entry *hosts.Entry) bool { wrapped, byHand := entry.Wrapped(); return wrapped && !byHand },
	}
	edit.attach(cmd, "in place of NAME, every entry that wrap has changed, for this user and this project")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		edit.where.EveryProject = edit.all
		return edit.run(cmd.OutOrStdout(), args)
	}
	return cmd
}

func unwrapEntry(entry *hosts.Entry) (*hosts.Entry, []string, error) {
	restored, remarks, err := entry.Unwrap()
	if err != nil || restored.Same(entry) {
		return restored, nil, err
	}
	return restored, append([]string{"  cassette  " + entry.Cassette() + " (kept)"}, remarks...), nil
}
