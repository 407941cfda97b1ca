// Package lint judges cassettes and a live server together.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Options say what is judged: the Files, and the server if one is named.
type Options struct {
	*verb.Common
	Files []string
	// Names are servers, each judged in place of Server.Name.
	Names []string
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
		subjects, result.Sides = append(subjects, lint.Subject{File: file, Cassette: c}), append(result.Sides, o.Side("checked", file, c))
	}
	names := []*string{o.Server.Name}
	if unique := slices.Compact(slices.Sorted(slices.Values(o.Names))); len(unique) > 1 {
		names = nil
		for _, name := range unique {
			names = append(names, &name)
		}
	}
	for _, name := range names {
		if o.Server.Name = name; !o.Server.Given() {
			break
		}
		live, err := o.live(ctx)
		if err != nil {
			return result, err
		}
		if len(names) > 1 {
			live.Server = *name
		}
		subjects, result.Sides = append(subjects, live), append(result.Sides, o.Side("checked", "", live.Cassette))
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

// otherRules start the ids of the rules that have no summary: those of suites, of
// replays, of logins, of files in git, and of fuzz.
var otherRules = []string{"test", "replay", "auth", "cassette", "fuzz"}

// CheckRuleID returns an error unless id is a rule whose level may be set.
func CheckRuleID(id string) error {
	ids := slices.Sorted(maps.Keys(Summaries()))
	if family, _, _ := strings.Cut(id, "-"); slices.Contains(ids, id) || slices.Contains(otherRules, family) {
		return nil
	}
	return fmt.Errorf("%q is no rule whose level can be set%s", id, suggest.Hint(id, ids))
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
