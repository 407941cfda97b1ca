// Package convert joins cassettes and changes their form.
package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Options say what goes where. The name of Output gives its form.
type Options struct {
	Inputs []string
	Output string
	// Notes, if set, gets what the user should know.
	Notes func(message string)
}

// Run writes Output, and changes no other input.
func Run(_ context.Context, o Options) (cassette.Joined, error) {
	if o.Output == "" || o.Output == "-" {
		return cassette.Joined{}, errors.New("convert needs a cassette to write; add -o NAME.reel for a folder, or -o NAME.json for a single file")
	}
	if folder := reel.Holding(o.Output); folder != "" {
		return cassette.Joined{}, fmt.Errorf("%s is inside the folder cassette %s; give -o another name", o.Output, folder)
	}
	joined, err := cassette.Join(o.Output, o.Inputs...)
	if errors.Is(err, fs.ErrExist) {
		return joined, fmt.Errorf("%s exists, and convert overwrites nothing; give -o another name, or add to it with `%s`", o.Output,
			term.Command(slices.Concat([]string{"mcpreel", "convert", o.Output}, o.Inputs, []string{"-o", o.Output})...))
	}
	for _, input := range o.Inputs {
		journals := journal.FolderOf(input)
		if err == nil && o.Notes != nil && !atomicfile.Same(input, o.Output) && slices.ContainsFunc(journals.Journals(), journals.Lives) {
			o.Notes(fmt.Sprintf("%s is still being recorded, and what comes from now on goes only there", input))
		}
	}
	return joined, err
}

// Summary says what Run did.
func Summary(output string, joined cassette.Joined) string {
	summary := fmt.Sprintf("Wrote %s: %s", output, term.Count(joined.Sessions, "session"))
	if joined.Repeats > 0 {
		summary += fmt.Sprintf(", after leaving out %d that an earlier input has too", joined.Repeats)
	}
	return summary + "."
}
