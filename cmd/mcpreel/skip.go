package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// addSkipFlag lets the user leave out kinds of entry. They are in kinds by the time
// that RunE is called.
func addSkipFlag(cmd *cobra.Command, kinds *[]finding.Kind) {
	names := cmd.Flags().StringSlice("skip", nil, "leave out the entries of this `KIND`: "+strings.Join(listed.Names, ", ")+" (repeatable)")
	cmd.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(listed.Names, cobra.ShellCompDirectiveNoFileComp))
	beforeRun(cmd, func() (err error) {
		*kinds, err = listed.ParseSkip(*names)
		return err
	})
}
