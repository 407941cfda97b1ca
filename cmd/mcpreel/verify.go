package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/drift/verify"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func init() { verbs["verify"] = newVerify }

func newVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify CASSETTE [flags] SERVER",
		GroupID: groupCheck,
		Short:   "Send the recorded requests again, and compare the answers",
		Long: `Verify checks that a cassette is still true of its server. It sends the recorded
requests in order, answers the server's questions as recorded, carries fresh ids
into later requests, and reports how the answers differ.

It calls only the tools that the server marks read-only, unless told otherwise,
and never sends a placeholder. It lists what it skipped on stderr, and exits 2 if
that is every call.`,
		Example: `  mcpreel verify memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel verify notes.json --allow-tool create_note --server staging
  mcpreel verify api.json --allow-writes --secret-env API_KEY --url http://localhost:3000/mcp`,
		Args: ownArgs(1, 1),
	}
	out, timeout := addReportFlags(cmd), addTimeoutFlag(cmd)
	server, settings := addServerFlags(cmd, settingsSecrets|settingsVolatile)
	var options verify.Options
	flags := cmd.Flags()
	flags.BoolVar(&options.AllowWrites, "allow-writes", false, "call every recorded tool, read-only or not")
	flags.StringArrayVar(&options.AllowTools, "allow-tool", nil, "also call the tool `NAME`, though it is not marked read-only (repeatable)")
	flags.StringVar(&options.Session, "session", "", "verify only the sessions of this `NAME`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.File, options.Timeout = args[0], *timeout
		if _, options.Normalizer, err = settings.load(args[0]); err != nil {
			return err
		}
		c, err := cassette.Open(args[0])
		if err != nil {
			return err
		}
		t, err := server.Resolve(options.Normalizer)
		if err != nil {
			return err
		}
		dial := dialLive(t)
		ctx, stop := interruptible(cmd)
		defer stop()
		erase := func() {}
		if term.IsTerminal(os.Stderr) {
			options.Progress, erase = verify.ProgressLine(os.Stderr)
		}
		result, err := verify.Run(ctx, c, dial, options)
		erase()
		for _, skip := range result.Skipped {
			warn(options.Normalizer.ScrubText(skip.String()))
		}
		if err != nil {
			return err
		}
		warn(result.Summary())
		return out.print(report.Report{Findings: result.Findings})
	}
	return cmd
}
