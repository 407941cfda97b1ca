package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/sample"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
)

func init() { verbs["init"] = newInit }

type initFlags struct {
	cmd      *cobra.Command
	output   string
	timeout  *time.Duration
	settings *settingsFlags
	server   *verb.Common
}

func newInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [CASSETTE | SERVER] [flags]",
		GroupID: groupSetup,
		Short:   "Write a first test suite that passes",
		Long: `Init writes a suite for "mcpreel test", with checks proposed from real answers.
From a cassette it takes the recorded calls. With a SERVER it calls each tool that
is marked read-only, with arguments made up from its schema. With neither, it uses
the built-in sample server. It overwrites nothing.`,
		Example: `  mcpreel init
  mcpreel init memory.json -o tests/memory.test.yaml
  mcpreel init -- npx -y @modelcontextprotocol/server-everything`,
		Args: ownArgs(0, 1),
	}
	f := &initFlags{cmd: cmd, timeout: addTimeoutFlag(cmd)}
	f.server, f.settings = addServerFlags(cmd, settingsRules)
	cmd.Flags().StringVarP(&f.output, "output", "o", "mcpreel.test.yaml", "write the suite to `FILE`, or with - to stdout")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := os.Lstat(f.output); err == nil && f.output != "-" {
			return fmt.Errorf("%s exists, and init overwrites nothing; name another file with -o", f.output)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		c, options, err := f.source(ctx, args)
		if err != nil {
			return err
		}
		result, err := scaffold.Write(ctx, c, options)
		if err != nil {
			return err
		}
		for _, note := range result.Notes {
			warn(note)
		}
		return f.save(result)
	}
	return cmd
}

// source returns the calls to make a suite from.
func (f *initFlags) source(ctx context.Context, args []string) (*cassette.Cassette, scaffold.Options, error) {
	own, command := splitArgs(f.cmd, args)
	vars, normalizer, err := f.settings.load(append(own[:len(own):len(own)], f.output)[0])
	if err != nil {
		return nil, scaffold.Options{}, err
	}
	options := scaffold.Options{Normalizer: normalizer, Vars: vars, Guessed: len(own) == 0}
	if len(own) > 0 {
		if f.server.Server.Given() {
			return nil, options, errors.New("init takes a cassette or a server, and both are named; keep one")
		}
		c, err := cassette.Open(own[0])
		options.Cassette = atomicfile.RelativeTo(f.output, own[0])
		return c, options, err
	}
	t, err := f.target(normalizer)
	if err != nil {
		return nil, options, err
	}
	dial := dialLive(t)
	if !f.server.Server.Given() {
		command = []string{"mcpreel", sample.Verb}
	}
	s, none := f.server.Server, new(string)
	named := scaffold.Server{Name: *cmp.Or(s.Name, none), Command: command, URL: *cmp.Or(s.URL, none), CAFile: s.CAFile, Headers: s.Headers}
	if options.Server = named.Profile(f.output, normalizer); !options.Server.Exists() {
		warn("the suite does not name its server, since that would put a secret in it; give the server to `mcpreel test` too")
	}
	callWait := scaffold.CallWait
	if f.cmd.Flags().Changed("timeout") {
		callWait = *f.timeout
	}
	c, err := scaffold.Explore(ctx, dial, scaffold.PathsOf(t.Command, f.output), normalizer, *f.timeout, callWait)
	return c, options, err
}

func (f *initFlags) target(normalizer *normalize.Normalizer) (*target.Target, error) {
	if f.server.Server.Given() {
		return f.server.Resolve(normalizer)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return f.server.Open(target.Spec{Args: []string{self, sample.Verb}}, normalizer)
}

func (f *initFlags) save(result scaffold.Result) error {
	out := f.cmd.OutOrStdout()
	if f.output == "-" {
		_, err := out.Write(result.Text)
		return err
	}
	if err := createFile(f.output, result.Text); err != nil {
		return fmt.Errorf("cannot write the suite: %w", err)
	}
	summary := term.Count(result.Tests, "test")
	if result.Skipped > 0 {
		summary += fmt.Sprintf(", %d of them skipped", result.Skipped)
	}
	_, err := fmt.Fprintf(out, "Wrote %s with %s. Run it with:\n  %s\n", f.output, summary, term.Command("mcpreel", "test", f.output))
	return err
}

// createFile writes a file that must not exist yet, and makes its folder.
func createFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
