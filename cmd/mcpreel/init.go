package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/initsuite"
)

func init() { verbs["init"] = newInit }

func newInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [CASSETTE | SERVER] [flags]",
		GroupID: groupServer,
		Short:   "Write a first test suite that passes",
		Long: `Init writes a suite for "mcpreel test", with checks proposed from real answers.
From a cassette it takes the recorded calls. With a SERVER it calls each tool that
is marked read-only, and asks for prompts and resources, with arguments from earlier
answers or made up. With neither, it uses the built-in sample server. It overwrites
nothing.`,
		Example: `  mcpreel init
  mcpreel init memory.json -o tests/memory.test.yaml
  mcpreel init -- npx -y @modelcontextprotocol/server-everything`,
		Args: ownArgs(0, 1),
	}
	o := initsuite.Options{Common: addLiveFlags(cmd, settingsRules)}
	cmd.Flags().StringVarP(&o.Output, "output", "o", "mcpreel.test.yaml", "write the suite to `FILE`, or with - to stdout")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := os.Lstat(o.Output); err == nil && o.Output != "-" {
			return fmt.Errorf("%s exists, and init overwrites nothing; name another file with -o", o.Output)
		}
		own, _ := splitArgs(cmd, args)
		if o.Cassette = strings.Join(own, ""); len(own) > 0 && o.Cassette == "" {
			return errors.New("the cassette's name is empty; give the path of a file, or leave it out")
		}
		result, err := initsuite.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		for _, note := range result.Notes {
			warn(note)
		}
		return saveSuite(cmd.OutOrStdout(), o.Output, result)
	}
	return cmd
}

func saveSuite(out io.Writer, path string, result scaffold.Result) error {
	if path == "-" {
		_, err := out.Write(result.Text)
		return err
	}
	if err := atomicfile.Create(path, result.Text); err != nil {
		return fmt.Errorf("cannot write the suite: %w", err)
	}
	summary := term.Count(result.Tests, "test")
	if result.Skipped > 0 {
		summary += fmt.Sprintf(", %d of them skipped", result.Skipped)
	}
	_, err := fmt.Fprintf(out, "Wrote %s with %s. Run it with:\n  %s\n", path, summary, term.Command("mcpreel", "test", path))
	return err
}
