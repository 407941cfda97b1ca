package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choiceFlag is a flag whose value is one of a few words.
type choiceFlag struct {
	value, name string
	choices     []string
}

// addChoiceFlag adds a flag whose default is the first choice.
func addChoiceFlag(cmd *cobra.Command, name string, choices ...string) *choiceFlag {
	f := &choiceFlag{choices[0], name, choices}
	cmd.Flags().Var(f, name, "one of "+strings.Join(choices, ", "))
	cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *choiceFlag) String() string { return f.value }

func (f *choiceFlag) Type() string { return strings.ToUpper(f.name) }

func (f *choiceFlag) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(f.choices, ", "))
	}
	f.value = value
	return nil
}
