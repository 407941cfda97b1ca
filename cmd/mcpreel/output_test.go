package main

import (
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryVerbWithAFormatWritesToAFile(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if short := cmd.Flags().ShorthandLookup("o"); cmd.Flags().Lookup("format") != nil && (short == nil || short.Name != "output") {
			t.Errorf("%s has --format and no -o", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRoot())
}
