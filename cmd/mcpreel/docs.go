package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/docs"
	"github.com/mcpreel/mcpreel/internal/view/reference"
)

func init() { verbs["docs"] = newDocs }

type docsVerb struct {
	cmd *cobra.Command
	docs.Options
	output, check string
}

func newDocs() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "docs [CASSETTE] [flags] [SERVER]",
		GroupID: groupServer,
		Short:   "Write a server's Markdown reference",
		Long: `Docs writes a reference from a cassette or a live server: its instructions, tools
with parameter and result tables, prompts, resources and templates, and examples
from recorded calls. It calls no tool.

The page holds no date or version, so it changes only when the server does.`,
		Example: `  mcpreel docs memory.json -o TOOLS.md
  mcpreel docs memory.json --check TOOLS.md
  mcpreel docs -- node server.js`,
		Args: ownArgs(0, 1),
	}
	v := &docsVerb{cmd: cmd, Options: docs.Options{Common: addLiveFlags(cmd, settingsSecrets)}}
	cmd.Flags().StringVarP(&v.output, "output", "o", "", "write the page to `FILE`, not to stdout")
	cmd.Flags().StringVar(&v.check, "check", "", "write nothing; exit 1 with a diff if `FILE` is not the page")
	cmd.RunE = v.run
	return cmd
}

func (v *docsVerb) run(_ *cobra.Command, args []string) error {
	files, _ := splitArgs(v.cmd, args)
	switch {
	case v.Server.Given() == (len(files) > 0):
		return errors.New("name either a cassette or a server: -- COMMAND [ARG...], --url URL or --server NAME")
	case v.output != "" && v.check != "":
		return errors.New("-o writes a file and --check only reads one; keep one of them")
	case v.output != "":
		if err := (&reportFlags{used: slices.Clone(files)}).claim(v.output); err != nil {
			return fmt.Errorf("-o: %w", err)
		}
	}
	v.Path = strings.Join(files, "") // one at most
	page, err := docs.Run(v.cmd.Context(), v.Options)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, page)
		return err
	}
	switch {
	case v.check != "":
		return v.compare(page)
	case v.output != "":
		return writeOutput(v.output, write)
	}
	return write(v.cmd.OutOrStdout())
}

func (v *docsVerb) compare(page string) error {
	stored, err := textfile.Read(v.check)
	state := "is out of date"
	if errors.Is(err, fs.ErrNotExist) {
		state = "does not exist"
	} else if err != nil {
		return err
	}
	difference := reference.Stale(v.check, string(stored), page)
	if difference == "" {
		return nil
	}
	fmt.Fprint(v.cmd.OutOrStdout(), term.Safe(difference))
	warn(fmt.Sprintf("%s %s; run the same command with -o in place of --check", v.check, state))
	return exitFindings
}
