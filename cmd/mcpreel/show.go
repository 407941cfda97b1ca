package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/view/show"
)

func init() { verbs["show"] = newShow }

type showFlags struct {
	filter                       *filterFlags
	format                       *choiceFlag
	full, follow, catalog, stats bool
}

func newShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show CASSETTE",
		Short: "Print what a cassette recorded",
		Long: `Prints a line for each request and its answer, with notifications and the
server's questions below it, and errors marked. It includes sessions that are
still being recorded.`,
		GroupID: groupRead,
		Example: `  mcpreel show memory.json
  mcpreel show memory.json --errors --since 2h --full
  mcpreel show memory.json --follow
  mcpreel show memory.json --stats
  mcpreel show memory.json --format ndjson | jq .request.params
  mcpreel show memory.json --format html -o memory.html`,
		Args: ownArgs(1, 1),
	}
	f := &showFlags{filter: addFilterFlags(cmd), format: addChoiceFlag(cmd, "format", "text", "json", "ndjson", "html")}
	flags := cmd.Flags()
	flags.BoolVar(&f.full, "full", false, "print whole messages, or whole definitions")
	flags.BoolVarP(&f.follow, "follow", "f", false, "keep printing calls as they are recorded, until interrupted")
	flags.BoolVar(&f.catalog, "catalog", false, "list the tools, prompts and resources")
	flags.BoolVar(&f.stats, "stats", false, "sum up calls, errors, bytes, tokens and latency for each tool")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.check(cmd); err != nil {
			return err
		}
		if f.follow {
			ctx, stop := interruptible(cmd)
			defer stop()
			return show.Follow(ctx, cmd.OutOrStdout(), args[0], f.filter.Filter, f.view(), warn)
		}
		r, err := f.filter.Read(args[0])
		if err != nil {
			return err
		}
		return f.write(cmd.OutOrStdout(), args[0], r)
	}
	return cmd
}

func (f *showFlags) check(cmd *cobra.Command) error {
	switch {
	case f.catalog && f.stats, f.follow && (f.catalog || f.stats):
		return errors.New("--catalog, --stats and --follow are different views; keep one")
	case f.follow && (f.format.value == "json" || f.format.value == "html"):
		return fmt.Errorf("--follow never ends, and --format %s is one document; use text or ndjson", f.format.value)
	case f.follow && outputPath(cmd) != "":
		return errors.New("--follow prints to stdout; redirect that in place of --output")
	case f.follow && f.filter.span != "":
		return errors.New("--range picks from what is already recorded; leave out --follow, or use --since")
	case f.catalog && f.filter.Narrows():
		return errors.New("--catalog lists what the server offers, whatever was called; of the filters it takes only --session")
	}
	return nil
}

func (f *showFlags) write(w io.Writer, path string, r *excerpt.Reading) (err error) {
	if r.Picked == 0 {
		warn(path + ": " + f.filter.WhyNone(r.Outline))
	}
	switch {
	case f.format.value == "html" && term.IsTerminal(w):
		err = errors.New("--format html writes a page; add -o FILE.html, and open that file")
	case f.format.value == "html":
		err = show.Page(w, path, &cassette.Cassette{Sessions: slices.Collect(r.All)}, f.filter.Filter)
	case f.catalog:
		err = show.Catalog(w, f.filter.Select(r.Outline), f.view())
	case f.stats:
		err = show.NewStats(r).Write(w, f.view())
	default:
		err = show.Timeline(w, r.Sessions, f.view())
	}
	return cmp.Or(r.Err, err)
}

func (f *showFlags) view() show.View {
	return show.View{Format: show.Format(f.format.value), Full: f.full}
}
