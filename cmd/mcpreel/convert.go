package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/convert"
)

func init() { verbs["convert"] = newConvert }

func newConvert() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "convert CASSETTE... -o OUT",
		GroupID: groupRead,
		Short:   "Join cassettes, or turn a file into a folder and back",
		Long: `Convert writes the sessions of the cassettes, in order, to OUT. A name that ends
in .reel is a folder, one that ends in .zst is a compressed file, and any other
is a plain file. Nothing is lost, and a session that two inputs have is written
once. It reads one session at a time, so it also takes a file past the size limit.

It overwrites nothing. To add to a cassette, name it as an input too.`,
		Example: `  mcpreel convert memory.json -o memory.reel
  mcpreel convert memory.reel -o memory.json.zst
  mcpreel convert all.reel monday.json tuesday.json -o all.reel`,
		Args: ownArgs(1, -1),
	}
	o := convert.Options{Notes: warn}
	cmd.Flags().StringVarP(&o.Output, "output", "o", "", "write the cassette to `OUT` (required)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Inputs = args
		joined, err := convert.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		return sayLines(cmd.OutOrStdout(), convert.Summary(o.Output, joined))
	}
	return cmd
}
