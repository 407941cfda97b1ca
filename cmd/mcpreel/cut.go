package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/recording/scrub"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func init() { verbs["cut"] = newCut }

func newCut() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cut CASSETTE -o FILE",
		Short: "Copy some exchanges into a small cassette",
		Long: `Writes the exchanges that pass the filters to a new cassette, for a bug report
or a test. It keeps the handshake and the catalog, drops clock times, and
scrubs secrets again. The filters are those of show.`,
		GroupID: groupRead,
		Example: `  mcpreel cut host.json --errors --tool deploy -o bug.json
  mcpreel cut host.json --range 212:215 --redact '$..email' -o bug.json`,
		Args: ownArgs(1, 1),
	}
	filter, settings := addFilterFlags(cmd), addSettingsFlags(cmd, settingsSecrets)
	output := cmd.Flags().StringP("output", "o", "", "write the cassette to `FILE`, or with - to stdout (required)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := filter.Read(args[0])
		if err != nil {
			return err
		}
		_, normalizer, err := settings.load(args[0])
		if err != nil {
			return err
		}
		if r.Picked == 0 {
			return fmt.Errorf("%s: %s", args[0], filter.WhyNone(r.Outline))
		}
		if err := checkCutOutput(*output, args[0]); err != nil {
			return err
		}
		// An exchange that is left out may be the one that shows a value to be a secret.
		scrub.Learn(r.All, normalizer)
		small := r.Cut()
		if r.Err != nil {
			return r.Err
		}
		scrub.Cassette(small, normalizer)
		if *output == "-" {
			_, err := cmd.OutOrStdout().Write(small.Bytes())
			return err
		}
		if err := small.Save(*output); err != nil {
			return err
		}
		return sayLines(cmd.OutOrStdout(), fmt.Sprintf("Wrote %s: %d of %s. Read it before you share it: %s", *output,
			excerpt.Size(small), term.Count(excerpt.Size(r.Outline), "exchange"), term.Command("mcpreel", "show", "--full", *output)))
	}
	return cmd
}

// checkCutOutput lets cut replace only an empty file or another cassette.
func checkCutOutput(output, input string) error {
	to, err := os.Stat(output)
	switch {
	case output == "":
		return errors.New("cut needs a file to write; add -o FILE")
	case reel.Holding(output) != "":
		return fmt.Errorf("%s is inside a folder cassette; give -o another file", output)
	case atomicfile.Same(output, input):
		return fmt.Errorf("%s is the cassette that is being cut; give -o another file", output)
	case reel.Is(output): // CheckWritable refuses a folder of anything else
	case err == nil && !to.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; give -o a file, or - for stdout", output)
	case output == "-", err == nil && to.Size() == 0:
		return nil
	case err == nil && !holdsCassette(output):
		return fmt.Errorf("%s is not a cassette, and cut would overwrite it; give -o another file", output)
	}
	return cassette.CheckWritable(output)
}
