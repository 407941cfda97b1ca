package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/verify"
)

func init() { verbs["verify"] = newVerify }

func newVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify CASSETTE [flags] SERVER",
		GroupID: groupDrift,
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
	out, options := addReportFlags(cmd), verify.Options{Common: addLiveFlags(cmd, settingsSecrets|settingsVolatile)}
	flags := cmd.Flags()
	flags.BoolVar(&options.Verify.AllowWrites, "allow-writes", false, "call every recorded tool, read-only or not")
	flags.StringArrayVar(&options.Verify.AllowTools, "allow-tool", nil, "also call the tool `NAME`, though it is not marked read-only (repeatable)")
	flags.StringVar(&options.Verify.Session, "session", "", "verify only the sessions of this `NAME`")
	places := flags.StringArray("place", nil, "with `RECORDED=NOW`, a folder or loopback port of the recording is now another (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Verify.Places, err = verify.ParsePlaces(*places); err != nil {
			return err
		}
		if options.Verify.File = args[0]; term.IsTerminal(os.Stderr) {
			options.Terminal = os.Stderr
		}
		result, err := verify.Run(cmd.Context(), options)
		if err != nil {
			return err
		}
		warn(result.Summary())
		return out.print(report.Report{Sides: result.Sides, Findings: result.Findings})
	}
	return cmd
}
