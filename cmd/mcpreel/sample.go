package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/sample"
)

func init() { verbs["sample-server"] = newSampleServer }

func newSampleServer() *cobra.Command {
	return &cobra.Command{
		Use:       sample.Verb + " [1|2]",
		Short:     "Serve the built-in sample server on stdio",
		Example:   "  mcpreel call echo message=hi -- mcpreel sample-server",
		Hidden:    true,
		ValidArgs: []string{"1", "2"},
		Args:      cobra.MatchAll(ownArgs(0, 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			version := 1
			if slices.Contains(args, "2") {
				version = 2
			}
			return sample.Serve(cmd.Context(), version, os.Stdin, os.Stdout)
		},
	}
}
