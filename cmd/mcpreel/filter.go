package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
)

// filterFlags pick exchanges, for show and for cut.
type filterFlags struct {
	excerpt.Filter
	since, span string
}

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Tools, "tool", nil, "only calls of the tool `NAME` (repeatable)")
	flags.StringArrayVar(&f.Methods, "method", nil, "only requests with this `METHOD`, such as resources/read (repeatable)")
	flags.BoolVar(&f.Errors, "errors", false, "only errors, tool errors, crashes, and requests that timed out, were refused or were never answered")
	flags.StringVar(&f.since, "since", "", "only requests since `TIME`: an age such as 2h or 3d, a date, or a time (needs record --timing)")
	flags.StringArrayVar(&f.Sessions, "session", nil, "only the session with this `NAME` or number (repeatable)")
	flags.StringVar(&f.span, "range", "", "only the exchanges that show numbers `A:B`, both included; A or B may be left out")
	beforeRun(cmd, func() (err error) {
		if flags.Changed("since") {
			f.Since, err = excerpt.ParseSince(f.since, time.Now())
		}
		if flags.Changed("range") && err == nil {
			f.Range, err = excerpt.ParseRange(f.span)
		}
		return err
	})
	return f
}
