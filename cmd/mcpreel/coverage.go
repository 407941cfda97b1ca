package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb/coverage"
)

func init() { verbs["coverage"] = newCoverage }

func newCoverage() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "coverage CASSETTE... [flags]",
		GroupID: groupServer,
		Short:   "Show what the recorded calls exercise, and what they miss",
		Long: `Coverage holds the calls in the cassettes of one server against the catalog in
them. It counts tools, parameters, enum values, error paths, prompts and
resources, and lists those that no call exercised.`,
		Example: `  mcpreel coverage memory.json
  mcpreel coverage snapshot.json tests/*.json --min 80`,
		Args: ownArgs(1, -1),
	}
	format := addChoiceFlag(cmd, "format", "text", "json")
	least := cmd.Flags().Float64("min", 0, "exit 1 if less than `PERCENT` is covered")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !(*least >= 0 && *least <= 100) {
			return errors.New("--min is a percentage; give a number from 0 to 100")
		}
		result, err := coverage.Run(cmd.Context(), coverage.Options{Files: args})
		if err != nil && cmd.ArgsLenAtDash() >= 0 {
			return fmt.Errorf("%w\ncoverage reads cassettes and starts no server; for a live one, use `mcpreel test SUITE --coverage -- COMMAND`", err)
		} else if err != nil {
			return err
		}
		write := result.WriteText
		if format.value == "json" {
			write = result.WriteJSON
		}
		if err := write(cmd.OutOrStdout()); err != nil || result.Percent >= *least {
			return err
		}
		warn(fmt.Sprintf("coverage is %g%%, and --min asks for %g%%", result.Percent, *least))
		return exitFindings
	}
	return cmd
}

// printCoverage is for test --coverage. It prints before a report in text, and to stderr
// beside any other.
func printCoverage(cmd *cobra.Command, format string) func(text string) {
	w := cmd.OutOrStdout()
	if format != string(report.Text) {
		w = os.Stderr
	}
	return func(text string) { fmt.Fprintln(w, text) }
}
