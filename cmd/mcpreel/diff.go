package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
)

func init() { verbs["diff"] = newDiff }

// diffVerb holds the flags of diff.
type diffVerb struct {
	cmd      *cobra.Command
	out      *reportFlags
	settings *settingsFlags
	server   *verb.Common
	timeout  *time.Duration
	traffic  []string
	against  string
	note     func(message string)
}

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff {OLD NEW | OLD SERVER | FILE... --against GITREF [SERVER]} [flags]",
		GroupID: groupCheck,
		Short:   "Report what changed between two versions of a server",
		Long: `Diff compares the catalogs of two recordings, and the answers to the requests that
both made. Schemas are compared by what they accept, and a breaking change comes
with a witness: a call that was valid and no longer is, or an output that is now
possible and was not. Recorded calls are checked against the new schemas.

OLD and NEW are cassettes, catalog files or saved answers to tools/list. A SERVER
is asked for its catalog under OLD's client capabilities; no tool is called.

With --against, each argument is a file or a folder, and is compared with its
version at that git ref. With a SERVER as well, the live server is the new side,
and a file that differs from it fails too.`,
		Example: `  mcpreel diff v1.json v2.json
  mcpreel diff memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel diff v1.json v2.json --traffic session.json --format json
  mcpreel diff cassettes --against origin/main --format markdown`,
	}
	d := &diffVerb{cmd: cmd, note: warn, out: addReportFlags(cmd), timeout: addTimeoutFlag(cmd)}
	d.server, d.settings = addServerFlags(cmd, settingsRules)
	cmd.Flags().StringArrayVar(&d.traffic, "traffic", nil, "also check the calls in `CASSETTE` against the new schemas (repeatable)")
	cmd.Flags().StringVar(&d.against, "against", "", "compare files or folders with their version at `GITREF`")
	cmd.Args, cmd.RunE = d.checkArgs, d.run
	return cmd
}

func (d *diffVerb) checkArgs(cmd *cobra.Command, args []string) error {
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

func (d *diffVerb) run(_ *cobra.Command, args []string) error {
	if d.cmd.Flags().Changed("against") {
		return d.runAgainst(args)
	}
	_, n, err := d.settings.load(args[0])
	if err != nil {
		return err
	}
	before, after := diff.Side{File: args[0]}, diff.Side{}
	if before.Cassette, err = cassette.Open(before.File); err != nil {
		return err
	}
	if d.server.Server.Given() {
		after.Cassette, err = d.live(args, before.Cassette, n)
	} else {
		after.File = args[1]
		after.Cassette, err = cassette.Open(after.File)
	}
	if err != nil {
		return err
	}
	findings, err := d.compare(before, after, n)
	if err != nil {
		return err
	}
	return d.out.print(report.Report{Findings: findings})
}

// live asks the verb's SERVER for its catalog, under the client capabilities of like.
func (d *diffVerb) live(args []string, like *cassette.Cassette, n *normalize.Normalizer) (*cassette.Cassette, error) {
	return snapshotOf(d.cmd, d.server, client.SnapshotOptions{Timeout: *d.timeout, Like: like, Normalizer: n})
}

// compare returns the drift between two sides, with the calls of --traffic.
func (d *diffVerb) compare(before, after diff.Side, n *normalize.Normalizer) ([]finding.Finding, error) {
	options := diff.Options{Normalizer: n, Note: d.note}
	counted := map[string]bool{before.File: before.File != after.File}
	for _, path := range d.traffic {
		if counted[path] {
			continue
		}
		c, err := cassette.Open(path)
		if err != nil {
			return nil, fmt.Errorf("--traffic: %w", err)
		}
		counted[path], options.Traffic = true, append(options.Traffic, c)
	}
	return diff.Compare(before, after, options), nil
}
