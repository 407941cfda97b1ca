// Package guard stands between a server and its clients, and holds the server to an
// approved catalog.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/serve/guard"
	"github.com/mcpreel/mcpreel/internal/serve/misslog"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
)

// Options say which server is held to which file.
type Options struct {
	*verb.Common
	Clients verb.Clients
	// Path is the approved file.
	Path string
	// Skip are the kinds of entry that need no approval.
	Skip []finding.Kind
	// WarnOnly reports changes, and lets them pass.
	WarnOnly bool
	// Report, if set, is a file to append findings to.
	Report string
	// Entry, if set, is a name for the server that --server takes. The advice has it
	// in the place of a command that may work only in a host's environment.
	Entry string
}

// Run guards until the clients, the server or ctx end it. status is that of a server
// that is a command, and that one client has on stdio.
func Run(ctx context.Context, o Options) (status int, err error) {
	settings, err := o.Settings.Load(o.Path)
	if err != nil {
		return 0, err
	}
	n := settings.Normalizer
	t, err := o.Resolve(n)
	if err != nil {
		return 0, err
	}
	approved, err := approval.Open(o.Path, n, o.Skip)
	if err != nil {
		return 0, fmt.Errorf("the server was not started, since nothing is approved: %v. To approve it as it is, run `%s`", err, o.command(n, "snapshot"))
	}
	log, err := misslog.Open(o.Report, o.Path, func(string) {})
	if err != nil {
		return 0, err
	}
	review := []string{"--policy", "approval"}
	for _, kind := range o.Skip {
		review = append(review, "--skip", string(kind)+"s")
	}
	g := guard.New(guard.Options{Approved: approved, WarnOnly: o.WarnOnly, Timeout: cmp.Or(o.Timeout, client.DefaultTimeout),
		Advice: fmt.Sprintf("review the change with `%s`, and approve it with `%s`", o.command(n, "diff", review...), o.command(n, "snapshot")),
		Found: func(f finding.Finding) {
			log.Add(f)
			o.Warn(o.describe(f))
		}})
	status, err = o.serve(ctx, g, t, func(message string) { o.Warn(n.ScrubText(message)) })
	return status, cmp.Or(err, log.Close())
}

func (o Options) serve(ctx context.Context, g *guard.Guard, t *target.Target, warn func(string)) (status int, err error) {
	if err := t.Check(); err != nil {
		return 0, err
	}
	switch {
	case o.Clients.Listen == nil && t.Command != nil:
		return g.Relay(o.Host(ctx, o.Clients), *t.Command)
	case o.Clients.Listen == nil:
		return 0, g.Bridge(ctx, o.Host(ctx, o.Clients), t.Dial)
	case t.Command != nil:
		bridge := verb.ServeProcesses(g.Dialer(t.Dial), warn)
		defer bridge.Close()
		return 0, o.ServeHTTP(ctx, o.Clients, httpserver.Path, bridge)
	}
	transport, _ := t.Transport() // Check has had its error
	return 0, o.ServeHTTP(ctx, o.Clients, t.URL.EscapedPath(), g.Handler(guard.Upstream{URL: t.URL, Transport: transport, Plain: t.PlainTransport(), Warn: warn}))
}

// describe spells a finding as one line of a host's log.
func (o Options) describe(f finding.Finding) string {
	line := strings.TrimSpace(string(f.Kind)+" "+term.Clip(f.Name, 200)) + ": " + f.Message
	if f.Level == finding.Error && !o.WarnOnly {
		line = "blocked " + line
	}
	if f.Hint != "" {
		line += "; " + f.Hint
	}
	return term.SafeLine(line)
}

// command spells a verb for the approved file and the server, to be run in any folder.
// A model may read it, so it has no secret.
func (o Options) command(n *normalize.Normalizer, verb string, flags ...string) string {
	path, err := filepath.Abs(o.Path)
	if err != nil {
		path = o.Path
	}
	words := append([]string{"mcpreel", verb, path}, flags...)
	switch s := o.Server; {
	case o.Entry != "":
		words = append(words, "--server", o.Entry)
	case s.Name != nil:
		words = append(words, "--server", *s.Name)
	case s.URL != nil:
		words = append(words, "--url", n.ScrubText(*s.URL))
		if s.Headers.BearerEnv != "" {
			words = append(words, "--bearer-env", s.Headers.BearerEnv)
		}
		for _, pair := range s.Headers.FromEnv {
			words = append(words, "--header-env", pair)
		}
	default:
		words = append(words, "--")
		for _, word := range s.Command {
			words = append(words, n.ScrubText(word))
		}
	}
	return term.Command(words...)
}
