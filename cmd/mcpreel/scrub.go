package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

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

With --check it changes nothing and exits 1 on a secret, for a pre-commit hook.`,
		Example: `  mcpreel scrub testdata/*.json
  mcpreel scrub bank.json --redact '$.arguments.pin'
  mcpreel scrub --check testdata/*.json`,
		Args: ownArgs(1, -1),
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and exit 1 if there is a secret")
	settings := addSettingsFlags(cmd, settingsSecrets)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var worst exitStatus
		seen := map[string]bool{}
		for _, path := range paths {
			// A pre-commit hook names the files of a folder cassette, one by one.
			if path = cmp.Or(reel.Holding(path), path); seen[path] {
				continue
			}
			seen[path] = true
			secrets, err := scrubFile(cmd, settings, path, *check)
			if err != nil {
				warn(err.Error())
				worst = exitCouldNotRun
			} else if secrets > 0 && *check {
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

// scrubFile prints the places of one file's secrets, and returns their number.
func scrubFile(cmd *cobra.Command, settings *settingsFlags, path string, check bool) (int, error) {
	_, normalizer, err := settings.load(path)
	if err != nil {
		return 0, err
	}
	result, err := scrub.File(path, normalizer, check)
	if err != nil {
		return 0, err
	}
	what := "redacted"
	if check {
		what = "secret at"
	}
	for _, place := range result.Places {
		where := path
		if place.File != "" {
			where = filepath.Join(path, place.File)
		}
		if place.Line > 0 {
			where = fmt.Sprintf("%s:%d", where, place.Line)
		}
		fmt.Fprintln(cmd.OutOrStdout(), term.SafeLine(fmt.Sprintf("%s: %s %s", where, what, place.Pointer)))
	}
	switch places := term.Count(len(result.Places), "place"); {
	case len(result.Places) > 0 && check:
		warn(fmt.Sprintf("%s holds a secret in %s; run the same command without --check, or exempt a false alarm with --keep JSONPATH", path, places))
	case len(result.Places) > 0:
		warn(fmt.Sprintf("%s: redacted %s; if it was ever committed, revoke those secrets", path, places))
	case result.Changed && !check:
		warn(path + ": put in variables")
	}
	return len(result.Places), nil
}
