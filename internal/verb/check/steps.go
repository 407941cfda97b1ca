package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	rules "github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/diff"
	"github.com/mcpreel/mcpreel/internal/verb/lint"
	"github.com/mcpreel/mcpreel/internal/verb/snapshot"
	"github.com/mcpreel/mcpreel/internal/verb/test"
	"github.com/mcpreel/mcpreel/internal/verb/verify"
)

func (s *server) lint(ctx context.Context, c *verb.Common) (string, error) {
	result, err := lint.Run(ctx, lint.Options{Common: c, Lint: rules.Options{TextOnly: s.TextOnly}})
	if err != nil {
		return "", err
	}
	s.linted = s.file.Levels.Apply(result.Findings)
	return fmt.Sprintf("%d/100", result.Score), nil
}

// addLinted reports what lint found, but for the warnings and infos that the snapshot
// at the git ref has too: they are no news to a reviewer. It returns their count as
// the end of the step's summary.
func (s *server) addLinted() string {
	before := map[string]bool{}
	if s.old != nil {
		result, _ := rules.Run([]rules.Subject{{Cassette: s.old}}, rules.Options{}) // an empty one has none
		for _, f := range result.Findings {
			before[f.Fingerprint] = true
		}
	}
	var fresh []finding.Finding
	for _, f := range s.linted {
		if f.Level != finding.Error && before[f.Fingerprint] {
			s.known = append(s.known, f)
		} else if !s.repeats(f) {
			fresh = append(fresh, f)
		}
	}
	if s.add(fresh); s.known == nil {
		return ""
	}
	return ", " + term.Count(len(s.known), "earlier finding")
}

// renewal is the command that renews the server's snapshot.
func (s *server) renewal() string { return term.Command("mcpreel", "check", s.name, "--update") }

func (s *server) update(ctx context.Context, c *verb.Common) (string, error) {
	_, err := snapshot.Run(ctx, snapshot.Options{Common: c, Path: s.Snapshot})
	return "", err
}

func (s *server) diff(ctx context.Context, c *verb.Common) (string, error) {
	if _, err := os.Stat(s.Snapshot); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the snapshot %s does not exist; take it with `%s`", s.Snapshot, s.renewal())
	}
	skip, err := listed.ParseSkip(s.Skip)
	if err != nil {
		return "", err
	}
	result, err := diff.Run(ctx, diff.Options{Common: c, Paths: []string{s.Snapshot}, Against: s.options.Against, Traffic: s.traffic(),
		Approval: s.Approval, Skip: skip,
		Committed: func(old *cassette.Cassette) { s.old = old }})
	if err != nil {
		return "", err
	}
	for _, f := range result.Stale {
		f.Name = "" // the row names the server, and the place names the file
		f.Hint = "run `" + s.renewal() + "`, and commit the file"
		s.gates = append(s.gates, f)
	}
	s.add(result.Findings)
	s.report.Versions = result.Versions
	return "", nil
}

// traffic returns the cassette, whose calls show what a new schema breaks. If it
// cannot be found, that is for verify to say.
func (s *server) traffic() []string {
	if _, err := os.Stat(s.Cassette); err != nil || s.Cassette == s.Snapshot {
		return nil
	}
	return []string{s.Cassette}
}

func (s *server) verify(ctx context.Context, c *verb.Common) (string, error) {
	o := verify.Options{Common: c}
	o.Verify.File, o.Verify.AllowWrites, o.Verify.AllowTools = s.Cassette, s.AllowWrites, s.AllowTools
	o.Verify.InProfile = true
	result, err := verify.Run(ctx, o)
	if s.add(result.Findings); err != nil {
		return "", err
	}
	return result.Summary(), s.compareRecordings(ctx)
}

// compareRecordings reports the answers that differ from those at the git ref. A
// cassette that was recorded again agrees with the server, whatever that now does.
func (s *server) compareRecordings(ctx context.Context) error {
	if s.options.Against == nil {
		return nil
	}
	c := s.common()
	c.Server = verb.Server{}
	result, err := diff.Run(ctx, diff.Options{Common: c, Paths: []string{s.Cassette}, Against: s.options.Against})
	if s.Snapshot == "" {
		s.report.Versions = result.Versions
	} else { // which has the last word on the catalog
		result.Findings = slices.DeleteFunc(result.Findings, func(f finding.Finding) bool {
			return f.Category != finding.Behaviour && !strings.HasPrefix(f.Rule, "cassette-")
		})
	}
	s.add(result.Findings)
	return err
}

func (s *server) test(ctx context.Context, c *verb.Common) (string, error) {
	o := test.Options{Common: c, Paths: s.Suites, ReplayModels: true, AllowWrites: s.AllowWrites, AllowTools: s.AllowTools, ModelFlags: []string{"--replay-models"}}
	if s.AllowWrites {
		o.ModelFlags = append(o.ModelFlags, "--allow-writes")
	}
	for _, tool := range s.AllowTools {
		o.ModelFlags = append(o.ModelFlags, "--allow-tool", tool)
	}
	o.Reproduce = func(path, pattern string) string {
		words := []string{"mcpreel", "test", path, "--server", s.name}
		if pattern != "" {
			words = append(words, "--run", pattern)
		}
		return term.Command(words...)
	}
	result, err := test.Run(ctx, o)
	s.add(result.Findings)
	s.report.Tests = result.Tests
	return term.Count(len(result.Tests), "test"), err
}
