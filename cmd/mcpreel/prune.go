package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/prune"
)

func init() { verbs["prune"] = newPrune }

func newPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prune CASSETTE... [flags]",
		GroupID: groupRead,
		Short:   "Drop old or unused sessions",
		Long: `Prune drops the sessions that any of its flags picks, and says which. From a
folder cassette it also drops the listings and blobs that no session refers to;
with no flag it drops only those. Snapshots and sessions in progress always stay.

With --check it changes nothing, and exits 1 if there is something to drop.`,
		Example: `  mcpreel prune memory.reel --older-than 90d --max-size 500MB
  mcpreel prune testdata/*.reel --used calls.ndjson --check
  mcpreel prune memory.reel`,
		Args: ownArgs(1, -1),
	}
	o, flags := prune.Options{Notes: warn}, cmd.Flags()
	flags.StringVar(&o.Used, "used", "", "drop the sessions that the test run with the call log `CALLS` did not use")
	age := flags.String("older-than", "", "drop the sessions older than `AGE`, such as 12h, 90d or 4w, or than a date")
	size := flags.String("max-size", "", "drop the oldest sessions until the cassette fits in `SIZE`, such as 500MB")
	flags.BoolVar(&o.Check, "check", false, "change nothing, and exit 1 if there is something to drop")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if flags.Changed("used") && o.Used == "" {
			return errors.New("--used is empty; give the call log of a test run")
		}
		if flags.Changed("older-than") {
			o.Before, err = prune.ParseAge(*age, time.Now())
		}
		if flags.Changed("max-size") && err == nil {
			o.MaxSize, err = prune.ParseSize(*size)
		}
		if err != nil {
			return err
		}
		o.Paths = args
		results, err := prune.Run(cmd.Context(), o)
		for _, result := range results {
			err = errors.Join(err, sayLines(cmd.OutOrStdout(), result.Lines(o.Check)...))
		}
		if err == nil && o.Check && slices.ContainsFunc(results, prune.Result.Changes) {
			return exitFindings
		}
		return err
	}
	return cmd
}
