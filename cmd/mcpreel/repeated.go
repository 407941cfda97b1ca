package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// everyValue is a flag that keeps each value that it is given, not only the last.
type everyValue struct {
	pflag.Value
	all *[]string
}

func (v everyValue) Set(value string) error {
	*v.all = append(*v.all, value)
	return v.Value.Set(value)
}

// checkRepeats looks in a command line for a flag that holds one value and was given
// two. A verb with findings refuses that, since it would pass what it never looked
// at. Any other warns, so that a host's entry keeps working.
func checkRepeats(cmd *cobra.Command, args []string) error {
	again := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	again.AddFlagSet(cmd.Flags())
	given := map[string]string{}
	return again.ParseAll(args, func(flag *pflag.Flag, value string) error {
		switch flag.Value.(type) {
		case pflag.SliceValue, everyValue:
			return nil
		}
		earlier, repeated := given[flag.Name]
		given[flag.Name] = value
		switch {
		case !repeated || earlier == value:
		case cmd.Flags().Lookup("fail-on") != nil:
			return fmt.Errorf("--%s takes one value, and is given two; keep one, or run %s once for each", flag.Name, cmd.Name())
		default:
			warn(fmt.Sprintf("--%s takes one value, and is given two; only the last counts", flag.Name))
		}
		return nil
	})
}
