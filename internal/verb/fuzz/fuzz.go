// Package fuzz finds a live server's bugs with made-up calls.
package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/assert/fuzz"
	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/record"
	"github.com/mcpreel/mcpreel/proxy"
)

// Options say what is fuzzed, and what is kept of the run.
type Options struct {
	*verb.Common
	// Fuzz gets its server, Timeout and Normalizer from Common. If its Scratch is "", a
	// temporary folder is made.
	Fuzz fuzz.Options
	// From names the cassettes to start from.
	From []string
	// Suite, if set, is where the suite of the failures will lie.
	Suite string
	// RecordTo, if set, is the cassette that the search is recorded into.
	RecordTo string
	Record   proxy.RecordOptions
	// Terminal, if set, shows a line of progress.
	Terminal io.Writer
}

// Result is what was found.
type Result struct {
	fuzz.Result
	// Suite is empty unless one was asked for, and something was found. It is not written.
	Suite scaffold.Result
}

// Run fuzzes, and warns of what it left out.
func Run(ctx context.Context, o Options) (result Result, err error) {
	near := cmp.Or(o.RecordTo, o.Suite)
	for _, path := range o.From {
		c, err := cassette.Open(path)
		if err != nil {
			return result, err
		}
		o.Fuzz.From, near = append(o.Fuzz.From, c), cmp.Or(near, path)
	}
	settings, err := o.Settings.Load(near)
	if err != nil {
		return result, err
	}
	f := &o.Fuzz
	f.Normalizer, f.Timeout, f.Stderr = settings.Normalizer, cmp.Or(o.Timeout, client.DefaultTimeout), &fuzz.Stderr{}
	o.Stderr = f.Stderr
	t, err := o.Resolve(f.Normalizer)
	if err != nil {
		return result, err
	}
	f.Dial = verb.Dialer(t)
	temporary := f.Scratch == ""
	if f.Scratch, err = scratch(f.Scratch); err != nil {
		return result, err
	}
	defer func() {
		if temporary && (result.ScratchFound || result.ScratchCalled && o.RecordTo != "") {
			o.Warn("kept the scratch folder " + f.Scratch + ", since calls name it; choose a lasting one with --scratch")
		} else if temporary {
			os.RemoveAll(f.Scratch)
		}
	}()
	if o.RecordTo != "" {
		o.Record.Warn, o.Record.Normalizer = o.Notes, f.Normalizer
		recorder, failure := proxy.NewRecorder(o.RecordTo, o.Record)
		if failure != nil {
			return result, failure
		}
		defer func() { err = cmp.Or(err, recorder.Close()) }()
		f.Search = record.Tap(recorder, t)
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	erase := func() {}
	if o.Terminal != nil {
		f.Progress, erase = term.ProgressLine(o.Terminal, "fuzzing")
	}
	result.Result, err = fuzz.Run(ctx, *f)
	erase()
	if err == nil && o.Suite != "" && result.Failures != nil {
		result.Suite = o.suite(result.Result, settings)
	}
	for _, note := range append(result.Notes, result.Suite.Notes...) {
		o.Warn(note)
	}
	return result, err
}

// scratch returns the real path of a folder, or with "" that of a new one with a file in it.
func scratch(folder string) (_ string, err error) {
	if folder == "" {
		if folder, err = os.MkdirTemp("", "mcpreel-fuzz-"); err == nil {
			err = os.WriteFile(filepath.Join(folder, "sample.txt"), []byte("example\n"), 0o666)
		}
		if err != nil {
			return "", fmt.Errorf("cannot make a scratch folder: %w; name one with --scratch", err)
		}
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fmt.Errorf("--scratch %s is no folder; make one that holds nothing of value", folder)
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}

func (o Options) suite(found fuzz.Result, settings verb.Loaded) scaffold.Result {
	s, none := o.Server, new(string)
	named := scaffold.Server{Name: *cmp.Or(s.Name, none), Command: s.Command, URL: *cmp.Or(s.URL, none), CAFile: s.CAFile, Headers: s.Headers}
	options := scaffold.Options{Server: named.Profile(o.Suite, settings.Normalizer), Normalizer: settings.Normalizer, Vars: settings.Vars}
	if !options.Server.Exists() {
		o.Warn("the suite does not name its server, since that would put a secret in it; give the server to `mcpreel test` too")
	}
	return scaffold.WriteFailures(found.Failures, o.Fuzz.Protocol, options)
}
