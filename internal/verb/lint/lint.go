// Package lint judges cassettes and a live server together.
package lint

import (
	"cmp"
	"context"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Options say what is judged: the Files, and the server if one is named.
type Options struct {
	*verb.Common
	Files []string
	Lint  lint.Options
}

// Result is what was found, and in what.
type Result struct {
	lint.Result
	Sides []report.Side
}

// Run returns the findings of all, and the score of the worst.
func Run(ctx context.Context, o Options) (result Result, err error) {
	var subjects []lint.Subject
	for _, file := range o.Files {
		c, err := cassette.Open(file)
		if err != nil {
			return result, err
		}
		subjects = append(subjects, lint.Subject{File: file, Cassette: c})
	}
	if o.Server.Given() {
		live, err := o.live(ctx)
		if err != nil {
			return result, err
		}
		subjects = append(subjects, live)
	}
	for _, s := range subjects {
		result.Sides = append(result.Sides, o.Side("checked", s.File, s.Cassette))
	}
	result.Result, err = lint.Run(subjects, o.Lint)
	return result, err
}

// live takes the server's catalog, and at a URL probes its transport.
func (o Options) live(ctx context.Context) (subject lint.Subject, err error) {
	settings, err := o.Settings.Load("")
	if err != nil {
		return subject, err
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	c, t, err := o.Catalog(ctx, client.SnapshotOptions{Lenient: true, Normalizer: settings.Normalizer})
	if subject.Cassette = c; err != nil || t.URL == nil {
		return subject, err
	}
	transport, _ := t.Transport() // Catalog has had its error
	subject.Probed, err = lint.Probe(ctx, lint.Endpoint{URL: t.URL, Transport: transport, Timeout: cmp.Or(o.Timeout, client.DefaultTimeout)}, c)
	for i, f := range subject.Probed {
		subject.Probed[i].Message = settings.Normalizer.ScrubText(f.Message)
	}
	return subject, err
}

// Summaries returns the summary of each rule of lint and of diff, by id.
func Summaries() map[string]string {
	summaries := map[string]string{}
	for _, rule := range diff.Rules() {
		summaries[rule.ID] = rule.Summary
	}
	for _, rule := range lint.Rules() {
		summaries[rule.ID] = rule.Summary
	}
	return summaries
}
