package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/recording/scrub"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func init() { verbs["scrub"] = newScrub }

func newScrub() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "scrub CASSETTE... [flags]",
		GroupID: groupRead,
		Short:   "Remove secrets from stored cassettes",
		Long: `Scrub applies today's rules, and the credentials in today's environment, to
cassettes that are already stored. It prints the place of each secret, never its
value, and leaves a clean file untouched.

With --check it changes nothing and exits 1 on a secret, for a pre-commit hook.
It also warns of values that look generated and that no rule claimed, with the flag
that settles each. With --fail-on warning, those fail too.`,
		Example: `  mcpreel scrub testdata/*.json
  mcpreel scrub bank.json --redact '$.arguments.pin'
  mcpreel scrub --check testdata/*.json
  mcpreel scrub --check --fail-on warning testdata/*.json`,
		Args: ownArgs(1, -1),
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and exit 1 if there is a secret")
	failOn := cmd.Flags().String("fail-on", string(finding.Error), "with --check, exit 1 on this `LEVEL` or above: error for a secret, warning for a value that may be one, or never")
	cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(failLevels, cobra.ShellCompDirectiveNoFileComp))
	settings := addSettingsFlags(cmd, settingsSecrets)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkFailLevel(*failOn); err != nil {
			return err
		}
		if cmd.Flags().Changed("fail-on") && !*check {
			return errors.New("--fail-on says when a check fails; add --check")
		}
		var worst exitStatus
		seen := map[string]bool{}
		for _, path := range paths {
			// A pre-commit hook names the files of a folder cassette, one by one.
			if path = cmp.Or(reel.Holding(path), path); seen[path] {
				continue
			}
			seen[path] = true
			result, err := scrubFile(cmd, settings, path, *check)
			if err != nil {
				warn(err.Error())
				worst = exitCouldNotRun
			} else if *check && *failOn != failNever && (len(result.Places) > 0 || len(result.Suspects) > 0 && *failOn != string(finding.Error)) {
				worst = max(worst, exitFindings)
			}
		}
		if worst == 0 {
			return nil
		}
		return worst
	}
	return cmd
}

// scrubFile prints the places of one file's secrets and suspects.
func scrubFile(cmd *cobra.Command, settings *settingsFlags, path string, check bool) (scrub.Result, error) {
	_, normalizer, err := settings.load(path)
	if err != nil {
		return scrub.Result{}, err
	}
	result, err := scrub.File(path, normalizer, check)
	if err != nil {
		return scrub.Result{}, err
	}
	what := "redacted"
	if check {
		what = "secret at"
	}
	for _, place := range result.Places {
		fmt.Fprintln(cmd.OutOrStdout(), term.SafeLine(fmt.Sprintf("%s: %s %s", lineOf(path, place), what, place.Pointer)))
	}
	warnOfSuspects(path, result.Suspects)
	switch places := term.Count(len(result.Places), "place"); {
	case len(result.Places) > 0 && check:
		warn(fmt.Sprintf("%s holds a secret in %s; run the same command without --check, or exempt a false alarm with --keep JSONPATH", path, places))
	case len(result.Places) > 0:
		warn(fmt.Sprintf("%s: redacted %s; if it was ever committed, revoke those secrets", path, places))
	case result.Changed && !check:
		warn(path + ": put in variables")
	}
	return result, nil
}

// lineOf returns the file and line of a place in the cassette at path.
func lineOf(path string, place scrub.Place) string {
	if place.File != "" {
		path = filepath.Join(path, place.File)
	}
	if place.Line > 0 {
		return fmt.Sprintf("%s:%d", path, place.Line)
	}
	return path
}

// warnOfSuspects gives one line to all the places that one flag settles.
func warnOfSuspects(path string, suspects []scrub.Suspect) {
	count := map[string]int{}
	for _, s := range suspects {
		count[cmp.Or(s.Keep, s.Pointer)]++
	}
	quoted := func(place string) string { return "'" + strings.ReplaceAll(place, "'", `'\''`) + "'" }
	for _, s := range suspects {
		others := count[cmp.Or(s.Keep, s.Pointer)] - 1
		if delete(count, cmp.Or(s.Keep, s.Pointer)); others < 0 {
			continue
		}
		where, ifSecret, ifNot := s.Pointer, "put it in a variable and use --secret-env NAME", "delete it from the cassette"
		if others > 0 {
			where += " and " + term.Count(others, "other place")
		}
		if s.Redact != "" {
			ifSecret = "use --redact " + quoted(s.Redact)
		}
		if s.Keep != "" {
			ifNot = "--keep " + quoted(s.Keep)
		}
		warn(fmt.Sprintf("%s: warning: a value that looks generated is at %s; if it is a secret, %s; if not, %s", lineOf(path, s.Place), where, ifSecret, ifNot))
	}
}
