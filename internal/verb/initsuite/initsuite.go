// Package initsuite is the verb init: it proposes a first suite.
package initsuite

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/sample"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Options say where the calls come from: Cassette, the server that is named, or
// with neither the sample server.
type Options struct {
	*verb.Common
	Cassette string
	// Filter may pick some of the Cassette's calls.
	Filter excerpt.Filter
	// Output is where the suite will lie, since its paths are relative to that.
	Output string
}

// Run returns the suite. It does not write it.
func Run(ctx context.Context, o Options) (result scaffold.Result, err error) {
	settings, err := o.Settings.Load(cmp.Or(o.Cassette, o.Output))
	if err != nil {
		return result, err
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	options := scaffold.Options{Normalizer: settings.Normalizer, Vars: settings.Vars, Guessed: o.Cassette == ""}
	var c *cassette.Cassette
	switch {
	case o.Cassette == "":
		c, err = o.explore(ctx, &options)
	case o.Server.Given():
		err = errors.New("init takes a cassette or a server, and both are named; keep one")
	default:
		c, err = o.read()
		options.Cassette = atomicfile.RelativeTo(o.Output, o.Cassette)
	}
	if err != nil {
		return result, err
	}
	return scaffold.Write(ctx, c, options)
}

// read returns the cassette, less the calls that the filter leaves out.
func (o Options) read() (*cassette.Cassette, error) {
	c, err := cassette.Open(o.Cassette)
	if err != nil || !o.Filter.Narrows() {
		return c, err
	}
	picked := o.Filter.Over(c)
	if picked.Picked == 0 {
		return nil, errors.New(o.Cassette + ": " + o.Filter.WhyNone(c))
	}
	return picked.Cut(), nil
}

// explore calls the server's read-only tools, and names the server in options.
func (o Options) explore(ctx context.Context, options *scaffold.Options) (*cassette.Cassette, error) {
	s, none, n := o.Server, new(string), options.Normalizer
	named := scaffold.Server{Name: *cmp.Or(s.Name, none), Command: s.Command, URL: *cmp.Or(s.URL, none), CAFile: s.CAFile, Headers: s.Headers}
	if !s.Given() {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		o.Server.Command, named.Command = []string{self, sample.Verb}, []string{"mcpreel", sample.Verb}
	}
	t, err := o.Resolve(n)
	if err != nil {
		return nil, err
	}
	if options.Server = named.Profile(o.Output, n); !options.Server.Exists() {
		o.Warn("the suite does not name its server, since that would put a secret in it; give the server to `mcpreel test` too")
	}
	return scaffold.Explore(ctx, verb.Dialer(t), scaffold.PathsOf(t.Command, o.Output), n, cmp.Or(o.Timeout, client.DefaultTimeout), cmp.Or(o.Timeout, scaffold.CallWait))
}
