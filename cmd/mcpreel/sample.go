package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/sample"
	"github.com/mcpreel/mcpreel/internal/verb/sampleserver"
)

func init() { verbs["sample-server"] = newSampleServer }

func newSampleServer() *cobra.Command {
	cmd := &cobra.Command{
		Use:   sample.Verb + " [1|2]",
		Short: "Serve the built-in sample server",
		Example: `  mcpreel call echo message=hi -- mcpreel sample-server
  mcpreel sample-server --extensions --listen 8080 --login`,
		Hidden:    true,
		ValidArgs: []string{"1", "2"},
		Args:      cobra.MatchAll(ownArgs(0, 1), cobra.OnlyValidArgs),
	}
	options, listening := sampleserver.Options{Version: 1}, addListenFlags(cmd)
	cmd.Flags().BoolVar(&options.Extensions, "extensions", false, "also offer a task, an app and a skill")
	cmd.Flags().BoolVar(&options.Login, "login", false,
		"with --listen, ask for an OAuth login that anyone passes, or the bearer token "+sampleserver.FirstToken+" or "+sampleserver.SecondToken)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if slices.Contains(args, "2") {
			options.Version = 2
		}
		options.Clients, options.Signals = listening.clients(), true
		return sampleserver.Run(cmd.Context(), options)
	}
	return cmd
}
