package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/report/badge"
	linter "github.com/mcpreel/mcpreel/internal/verb/lint"
)

func init() { verbs["lint"] = newLint }

type lintVerb struct {
	cmd     *cobra.Command
	out     *reportFlags
	options linter.Options

	minScore            int
	badgeSVG, badgeJSON string
}

func newLint() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lint [CASSETTE...] [flags] [SERVER]",
		GroupID: groupServer,
		Short:   "Judge a server's protocol, quality and security, and score it",
		Long: `Lint checks a cassette or a live server against the specification, against what
hosts and models need, and for signs of a hostile server, and scores it out of
100. With --url it also probes the HTTP transport. It calls no tool but one
that --task-tool or --param-tool names.

Several servers are also checked for shadowing each other, and the lowest score
counts.`,
		Example: `  mcpreel lint memory.json
  mcpreel lint --min-score 90 --badge mcp.svg -- node server.js
  mcpreel lint --url http://localhost:3000/mcp
  mcpreel lint --task-tool report --arguments '{"year": 2026}' -- node server.js
  mcpreel lint github.json slack.json`,
		Args: ownArgs(0, -1),
	}
	v := &lintVerb{cmd: cmd, out: addReportFlags(cmd), options: linter.Options{Common: addLiveFlags(cmd, settingsSecrets)}}
	flags := cmd.Flags()
	server := flags.Lookup("server")
	server.Value, server.Usage = everyValue{server.Value, &v.options.Names}, server.Usage+" (repeatable)"
	flags.StringSliceVar(&v.options.Lint.TextOnly, "text-only", nil, "the tools `TOOL,...` need no outputSchema")
	live := &v.options.Live
	flags.StringVar(&live.TaskTool, "task-tool", "", "call the tool `NAME`, to follow one task and cancel another")
	flags.StringVar(&live.ParamTool, "param-tool", "", "call the tool `NAME` with faulty Mcp-Param headers")
	flags.StringVar(&live.Arguments, "arguments", "", "the arguments of those calls, as a `JSON` object")
	flags.BoolVar(&live.ReadResources, "read-resources", false, "read every listed resource, and check its content and cacheScope")
	flags.StringVar(&live.OtherBearerEnv, "other-bearer-env", "", "check that the user whose token is in `VAR` cannot reach the task, and gets the same public resources")
	addAskedProtocolFlag(cmd, &v.options.Lint.Protocol)
	flags.Lookup("protocol").Usage = "judge only this `REVISION` (default: the newest of each era)"
	flags.IntVar(&v.minScore, "min-score", 0, "exit 1 if the score is below `N`, whatever --fail-on says")
	flags.StringVar(&v.badgeSVG, "badge", "", "write a badge with the revision and score to `FILE.svg`")
	flags.StringVar(&v.badgeJSON, "badge-json", "", "write the badge to `FILE`, for the endpoint of shields.io")
	cmd.RunE = v.run
	return cmd
}

func (v *lintVerb) run(cmd *cobra.Command, args []string) error {
	v.options.Files, _ = splitArgs(cmd, args)
	if err := v.checkFlags(args); err != nil {
		return err
	}
	result, err := linter.Run(cmd.Context(), v.options)
	drawn := badge.Failed
	if err == nil {
		err = v.print(result)
		drawn = badge.New(result.Revision, result.Score, err != nil)
		if result.Refused {
			drawn = drawn.Refused()
		}
	}
	for path, write := range map[*string]func(io.Writer) error{&v.badgeSVG: drawn.WriteSVG, &v.badgeJSON: drawn.WriteJSON} {
		if *path == "" {
			continue
		}
		if writeErr := writeOutput(*path, write); writeErr != nil {
			return writeErr
		}
	}
	return err
}

func (v *lintVerb) checkFlags(args []string) error {
	if len(v.options.Files) == 0 && !v.options.Server.Given() {
		return errors.New("there is nothing to lint; name a cassette, or add -- COMMAND [ARG...], --url URL or --server NAME")
	}
	if !v.options.Server.Given() && isCommand(args[0]) {
		return ownArgs(0, 0)(v.cmd, args)
	}
	if !v.options.Server.Given() && v.options.Live != (linter.Live{}) {
		return errors.New("--task-tool, --param-tool, --arguments, --read-resources and --other-bearer-env need a live server; add -- COMMAND [ARG...], --url URL or --server NAME")
	}
	if v.minScore < 0 || v.minScore > 100 {
		return fmt.Errorf("--min-score %d is outside 0 to 100", v.minScore)
	}
	for _, path := range []string{v.badgeSVG, v.badgeJSON} {
		if path == "" {
			continue
		}
		if err := v.out.claim(path); err != nil {
			return fmt.Errorf("cannot write the badge: %w", err)
		}
	}
	return nil
}

func (v *lintVerb) print(result linter.Result) error {
	var gates []finding.Finding
	if result.Score < v.minScore {
		gates = append(gates, result.Below(v.minScore))
	}
	err := v.out.print(report.Report{Sides: result.Sides, Findings: result.Findings, Score: &report.Score{Points: result.Score, Deductions: result.Deductions}}, gates...)
	if err == nil && gates != nil {
		return exitFindings
	}
	return err
}
