package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb/diff"
)

func init() { verbs["diff"] = newDiff }

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff {OLD NEW | OLD SERVER | FILE... --against GITREF [SERVER]} [flags]",
		GroupID: groupStart,
		Short:   "Report what changed between two versions of a server",
		Long: `Diff compares the catalogs of two recordings, and the answers to the requests that
both made. Schemas are compared by what they accept, and a breaking change comes
with a witness: a call that was valid and no longer is, or an output that is now
possible and was not. Recorded calls are checked against the new schemas.

OLD and NEW are cassettes, catalog files or saved answers to tools/list. A SERVER
is asked for its catalog under OLD's client capabilities; no tool is called.

With --against, each argument is a file or a folder, and is compared with its
version at that git ref. With a SERVER as well, the live server is the new side,
and a file that differs from it fails too.

With --policy approval, every change that a model or a host can see is an error.`,
		Example: `  mcpreel diff v1.json v2.json
  mcpreel diff memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel diff v1.json v2.json --traffic session.json --format json
  mcpreel diff cassettes --against origin/main --format markdown`,
	}
	out, options := addReportFlags(cmd), diff.Options{Common: addLiveFlags(cmd, settingsRules)}
	cmd.Flags().StringArrayVar(&options.Traffic, "traffic", nil, "also check the calls in `CASSETTE` against the new schemas (repeatable)")
	cmd.Flags().BoolVar(&options.Calls, "calls", false, "also report the calls that the client added, dropped, changed or reordered in each session")
	ref := cmd.Flags().String("against", "", "compare files or folders with their version at `GITREF`")
	policy := addChoiceFlag(cmd, "policy", "breaking", "approval")
	addSkipFlag(cmd, &options.Skip)
	cmd.Args = checkDiffArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Paths, _ = splitArgs(cmd, args); cmd.Flags().Changed("against") {
			options.Against, options.Found = ref, out.spare
		}
		options.Approval, out.baseline.run.Partial = policy.value == "approval", len(options.Skip) > 0
		result, err := diff.Run(cmd.Context(), options)
		if err != nil {
			return err
		}
		if b := &out.baseline; b.file != nil && options.Against != nil {
			b.run.Files, b.run.Merged = result.Files, options.BaselineAt(cmd.Context(), b.path)
		}
		return out.print(report.Report{Sides: result.Sides, Versions: result.Versions, Findings: result.Findings}, result.Stale...)
	}
	return cmd
}

func checkDiffArgs(cmd *cobra.Command, args []string) error {
	switch {
	case cmd.Flags().Changed("against"):
		if !hasServer(cmd) && len(args) > 1 && isCommand(args[1]) {
			return ownArgs(1, 1)(cmd, args)
		}
		return ownArgs(1, -1)(cmd, args)
	case hasServer(cmd) || len(args) > 1 && isCommand(args[1]):
		return ownArgs(1, 1)(cmd, args)
	case len(args) == 1:
		return fmt.Errorf("there is nothing to compare %s with; add a second file, or -- COMMAND, --url URL or --server NAME", args[0])
	case len(args) > 2:
		return fmt.Errorf("unexpected argument %q; usage: %s", args[2], usage(cmd))
	}
	return ownArgs(2, 2)(cmd, args)
}

// isCommand reports whether an argument names a program on the PATH, and no file.
func isCommand(arg string) bool {
	_, missing := os.Stat(arg)
	_, err := exec.LookPath(arg)
	return missing != nil && err == nil
}
