// Package lint judges cassettes and a live server together.
package lint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/assert/fuzz"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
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
	Live  Live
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
		if only := o.Lint.Protocol; only != "" {
			if c.Sessions = slices.DeleteFunc(c.Sessions, func(s *cassette.Session) bool { return s.Protocol != only }); len(c.Sessions) == 0 {
				return result, fmt.Errorf("%s has no session of revision %s; see its revisions with `mcpreel show`, or leave --protocol out", file, only)
			}
		}
		subjects, result.Sides = append(subjects, lint.Subject{File: file, Cassette: c, TextOnly: o.textOnly(file, nil)}), append(result.Sides, o.Side("checked", file, c))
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
		if live.TextOnly = o.textOnly(o.Server.Near, name); len(names) > 1 {
			live.Server = *name
		}
		subjects, result.Sides = append(subjects, live), append(result.Sides, o.Side("checked", "", live.Cassette))
	}
	result.Result, err = lint.Run(subjects, o.Lint)
	return result, err
}

// textOnly returns that of the profile with a name, or with no name of those whose
// snapshot or cassette a file is.
func (o Options) textOnly(file string, name *string) (tools []string) {
	settings, err := config.For(o.Settings.File, file)
	if err != nil {
		return nil // it is reported where the settings are needed
	}
	for _, profile := range settings.ServerNames() {
		checks := settings.Checks(profile)
		isFile := func(path string) bool { return name == nil && path != "" && file != "" && atomicfile.Same(path, file) }
		if name != nil && *name == profile || isFile(checks.Snapshot) || isFile(checks.Cassette) {
			tools = append(tools, checks.TextOnly...)
		}
	}
	return tools
}

// otherRules start the ids of the rules that have no summary: those of suites, of
// replays, of logins, and of files in git.
var otherRules = []string{"test", "replay", "auth", "cassette"}

// CheckRuleID returns an error unless id is a rule whose level may be set.
func CheckRuleID(id string) error {
	ids := slices.Sorted(maps.Keys(Summaries()))
	if family, _, _ := strings.Cut(id, "-"); slices.Contains(ids, id) || slices.Contains(otherRules, family) {
		return nil
	}
	return fmt.Errorf("%q is no rule whose level can be set%s", id, suggest.Hint(id, ids))
}

// Summaries returns the summary of each rule of lint, diff and fuzz, by id.
func Summaries() map[string]string {
	summaries := map[string]string{}
	for _, rule := range diff.Rules() {
		summaries[rule.ID] = rule.Summary
	}
	for _, rule := range lint.Rules() {
		summaries[rule.ID] = rule.Summary
	}
	for _, rule := range fuzz.Rules {
		summaries[rule.ID] = rule.Summary
	}
	return summaries
}
