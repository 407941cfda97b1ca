package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// server is the checking of one profile.
type server struct {
	config.Checks
	name    string
	options Options
	file    *config.Config

	report       report.Report
	gates, known []finding.Finding
	// linted are the findings of lint, and old is the snapshot at the git ref.
	linted []finding.Finding
	old    *cassette.Cassette
}

// step is one verb. Its run returns a few words on how much it looked at.
type step struct {
	name string
	run  func(context.Context, *verb.Common) (summary string, err error)
}

// steps returns what the profile has files for. The first needs only the server.
func (s *server) steps() []step {
	steps := []step{{"lint", s.lint}}
	add := func(wanted bool, next step) {
		if wanted {
			steps = append(steps, next)
		}
	}
	add(s.Snapshot != "" && s.options.Update, step{"update", s.update})
	add(s.Snapshot != "", step{"diff", s.diff})
	add(s.Cassette != "", step{"verify", s.verify})
	add(s.Suites != nil, step{"test", s.test})
	return steps
}

// check runs the steps one after another, since they may share the server's state.
func (s *server) check(ctx context.Context) {
	row, down := report.Server{Name: s.name}, false
	for i, step := range s.steps() {
		if down {
			row.Steps = append(row.Steps, report.Step{Name: step.name, Failed: true})
			continue
		}
		common := s.common()
		summary, err := step.run(ctx, common)
		if err = cmp.Or(err, common.Denied()); err != nil {
			down = i == 0
			s.gates = append(s.gates, unchecked(step.name, down, err))
		}
		row.Steps = append(row.Steps, report.Step{Name: step.name, Summary: summary, Failed: err != nil})
	}
	row.Steps[0].Summary += s.addLinted()
	s.report.Servers = []report.Server{row}
	for _, list := range [][]finding.Finding{s.report.Findings, s.gates, s.known} {
		for i := range list {
			list[i].Server = s.name
		}
	}
	for i := range s.report.Tests {
		s.report.Tests[i].Server = s.name
	}
	for i := range s.report.Versions {
		s.report.Versions[i].Server, s.report.Versions[i].Name = s.name, s.name
	}
}

// common returns what a verb needs to run on this server, under this settings file.
func (s *server) common() *verb.Common {
	o := s.options
	c := &verb.Common{Settings: o.Settings, Server: verb.Server{Name: &s.name}, Timeout: o.Timeout, Stderr: o.Stderr,
		Notes: func(message string) { o.Warn(s.name + ": " + message) }}
	c.Settings.File = s.file.Path
	return c
}

// add keeps the findings that no earlier step has made at that level.
func (s *server) add(findings []finding.Finding) {
	earlier := map[string]int{}
	for i, f := range s.report.Findings {
		earlier[f.Fingerprint] = i
	}
	for _, f := range findings {
		if i, ok := earlier[f.Fingerprint]; !ok {
			s.report.Findings = append(s.report.Findings, f)
		} else if !s.report.Findings[i].Level.AtLeast(f.Level) {
			s.report.Findings[i] = f
		}
	}
}

// unchecked is the finding for a step that could not run, so that no format shows
// the run as clean.
func unchecked(step string, down bool, err error) finding.Finding {
	f := finding.Finding{Rule: "server-unchecked", Level: finding.Error, Category: finding.Transport, Kind: finding.Server,
		Message: step + " could not run: " + err.Error()}
	if down {
		f.Message = "nothing was checked: " + err.Error()
	}
	f.Identify(step)
	return f
}

// repeats reports whether diff has said what a finding of lint says.
func (s *server) repeats(linted finding.Finding) bool {
	return slices.ContainsFunc(s.report.Findings, func(f finding.Finding) bool {
		return f.Rule == linted.Rule && f.Name == linted.Name && f.Path == linted.Path && f.Level.AtLeast(linted.Level)
	})
}
