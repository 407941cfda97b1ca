package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/check"
	"github.com/mcpreel/mcpreel/internal/verb/diff"
)

func init() { verbs["check"] = newCheck }

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [NAME...] [flags]",
		GroupID: groupDrift,
		Short:   "Run lint, diff, verify and test for the servers of mcpreel.yaml",
		Long: `Check takes each server of mcpreel.yaml, or those named. It lints the server,
compares it with its snapshot, verifies its cassette and runs its suites, as far as
the profile has them. It prints one report, with a row for each server.

Servers are checked side by side. If one cannot be checked, the others still are,
and the exit status is 2.`,
		Example: `  mcpreel check
  mcpreel check notes --update
  mcpreel check --against origin/main --format markdown`,
	}
	out, settings, o := addReportFlags(cmd), addSettingsFlags(cmd, settingsRules), check.Options{Common: newCommon()}
	out.takesNames = true
	addTimeoutFlag(cmd, o.Common)
	flags := cmd.Flags()
	flags.Lookup("config").Usage = "read the servers from `FILE` (default: the nearest mcpreel.yaml at or above this folder)"
	ref := flags.String("against", "", "compare with the snapshots and cassettes at `GITREF`, and fail on a snapshot that is out of date")
	flags.BoolVar(&o.Update, "update", false, "renew each snapshot first")
	flags.IntVar(&o.Jobs, "jobs", 8, "check at most `N` servers at a time")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() >= 0 {
			return errors.New("check takes no command; describe the server under servers: in mcpreel.yaml")
		}
		if o.Jobs < 1 {
			return errors.New("--jobs must be 1 or more")
		}
		if flags.Changed("against") {
			o.Against = ref
		}
		o.Names, o.Settings, o.Found = args, settings.Settings, out.spare
		result, err := check.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		b := &out.baseline
		b.run.Files, b.run.Unchecked, b.run.Unreported = result.Files, result.Unchecked, result.Known
		if b.file != nil && o.Against != nil {
			b.run.Merged = diff.Options{Common: o.Common, Against: ref}.BaselineAt(cmd.Context(), b.path)
		}
		return out.print(result.Report, result.Gates...)
	}
	return cmd
}
