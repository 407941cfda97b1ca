package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/excerpt"
	"github.com/mcpreel/mcpreel/internal/show"
)

func init() { verbs = append(verbs, newShow) }

func newShow() *cobra.Command {
	return &cobra.Command{
		Use:     "show CASSETTE",
		Short:   "Print what a cassette recorded",
		GroupID: groupRead,
		Example: "  mcpreel show memory.json",
		Args:    ownArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := cassette.Open(args[0])
			if err != nil {
				return err
			}
			return show.Timeline(cmd.OutOrStdout(), excerpt.Filter{}.Select(c), false)
		},
	}
}
