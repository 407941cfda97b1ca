package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/verb/snapshot"
)

func init() { verbs["snapshot"] = newSnapshot }

func newSnapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "snapshot CASSETTE [flags] SERVER",
		GroupID: groupDrift,
		Short:   "Record a server's whole catalog, with no host",
		Long: `Snapshot asks a server for its description and for every page of its tools,
prompts, resources and templates, in each era that it speaks. It declares every
client capability, and calls no tool.

It replaces the cassette's earlier snapshot and keeps its other sessions. If it
fails, the cassette stays as it was.`,
		Example: `  mcpreel snapshot memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel snapshot remote.json --url https://example.com/mcp --timeout 10s`,
		Args: ownArgs(1, 1),
	}
	common := addLiveFlags(cmd, settingsSecrets|settingsVolatile)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stored, err := snapshot.Run(cmd.Context(), snapshot.Options{Common: common, Path: args[0]})
		if err != nil {
			return err
		}
		for _, line := range client.Summarize(stored) {
			fmt.Fprintln(cmd.OutOrStdout(), line)
		}
		return nil
	}
	return cmd
}
