package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/report"
)

func init() { verbs["report"] = newReportVerb }

func newReportVerb() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Print saved findings again, in any format",
		Long: `Print a report that was saved as JSON or NDJSON again, in any format. Several
make one report, and a FILE of "-" is stdin. The exit status follows the findings,
as in the verb that saved them.`,
		Example: `  mcpreel diff old.json new.json --output json=drift.json
  mcpreel report drift.json --format markdown --fail-on never
  mcpreel report drift.json lint.json tests.json --format junit`,
		GroupID: groupDrift,
		Args:    ownArgs(1, -1),
	}
	out := addReportFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		reports := make([]report.Report, len(args))
		for i, arg := range args {
			name, text, err := textfile.ReadArgument(arg)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%w; check the name, or save a report with --output json=%s", err, name)
			} else if err != nil {
				return err
			}
			if reports[i], err = report.Parse(name, text); err != nil {
				return err
			}
		}
		return out.print(report.Join(reports...))
	}
	return cmd
}
