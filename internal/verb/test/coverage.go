package test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/assert/suite"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/view/coverage"
	"github.com/mcpreel/mcpreel/proxy"
)

func sourceOf(t *target.Target) string {
	if t.Command == nil {
		return t.URL.String()
	}
	return fmt.Sprint(t.Command.Dir, t.Command.Args, t.Command.Env)
}

// cover watches run, and gives Options.Coverage what it exercised. It then asks each server
// for its lists, since the tests may not have.
func (o Options) cover(ctx context.Context, plans []planned, run func() error) error {
	n := plans[0].options.Normalizer
	c, err := proxy.Capture(n, func(recorder *proxy.Recorder) error {
		var listings []func() error
		seen := map[string]bool{}
		for i := range plans {
			p := &plans[i]
			if stage := p.options.Stage; stage != nil {
				p.options.Stage = func(name string, servers []string) (suite.Stage, error) {
					s, err := stage(name, servers)
					for key, dial := range s.Servers {
						s.Servers[key] = recorder.Tap(dial)
					}
					return s, err
				}
			}
			for _, key := range p.Servers() {
				dial := p.options.Servers[key]
				if key == "" {
					dial = p.options.Dial
				}
				dial = recorder.Tap(dial)
				if p.connect(key, dial); !seen[p.sources[key]] {
					seen[p.sources[key]] = true
					listings = append(listings, func() error { return client.Scrubbed(p.options.Normalizer, o.list(ctx, dial)) })
				}
			}
		}
		if err := run(); err != nil {
			return err
		}
		for _, list := range listings {
			if err := list(); err != nil {
				o.Warn("the coverage counts only what the tests listed: " + err.Error())
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	servers := coverage.ByServer(c)
	for _, server := range servers {
		var text strings.Builder
		if len(servers) > 1 {
			fmt.Fprintf(&text, "Server %s\n\n", term.SafeLine(server.Name))
		}
		if covered, err := coverage.Of(server.Cassette); err != nil {
			o.Warn("there is no coverage: " + err.Error())
		} else {
			covered.WriteText(&text)
			o.Coverage(text.String())
		}
	}
	return nil
}

func (o Options) list(ctx context.Context, dial link.Dialer) error {
	server, err := client.Connect(ctx, dial, client.Options{Protocol: o.Protocol, Timeout: o.Timeout})
	if err != nil {
		return err
	}
	defer server.Close()
	for _, l := range revision.Listings {
		if server.Offers(l.Capability) {
			if _, err := server.List(ctx, l); err != nil && !errors.Is(err, client.ErrBadListing) {
				return err
			}
		}
	}
	return nil
}
