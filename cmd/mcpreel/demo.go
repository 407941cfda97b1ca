package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/demo"
)

func init() { verbs["demo"] = newDemo }

func newDemo() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		GroupID: groupStart,
		Short:   "Record, replay and diff a built-in sample server",
		Long: `Demo records a client's calls to a built-in sample server, replays them with the
server gone, and compares the recording with the sample's second version. It
prints each command, and leaves its files in a temporary folder.`,
		Example: "  mcpreel demo",
		Args:    ownArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return demo.Run(cmd.Context(), self, os.Stdout, os.Stderr)
		},
	}
}
