// Package lint judges servers by what was recorded of them: against the
// specification, against what hosts and models need, and for signs of hostility.
// It calls no tool but those that the user names. docs/lint.md lists the rules.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Subject is one server.
type Subject struct {
	// File is where the cassette was read from, or "" for a live server.
	File string
	// Server names a live server that is one of several.
	Server   string
	Cassette *cassette.Cassette
	// TextOnly adds to that of the Options. A tool that it names need not exist.
	TextOnly []string
	// Probed are the findings of Probe and of an Exercise, for a live server.
	Probed []finding.Finding
}

// Options say what to let pass.
type Options struct {
	// TextOnly names the tools that need no outputSchema.
	TextOnly []string
	// Protocol, if set, is the one revision that the subjects hold, so they don't
	// show whether a server speaks a newer one.
	Protocol string
}

// Result is a judgement.
type Result struct {
	Findings []finding.Finding
	// Revision is the newest that was recorded, or "" if unknown.
	Revision   string
	Score      int
	Deductions []finding.Deduction
	// Refused says that a major host refuses all the tools of a subject.
	Refused bool
}

// Run judges each subject, by itself and beside the others. The result has all
// of their findings, and the score and revision of the one that did worst.
func Run(subjects []Subject, options Options) (Result, error) {
	linters := make([]*linter, len(subjects))
	var tools []string
	for i, s := range subjects {
		if !slices.ContainsFunc(s.Cassette.Sessions, func(s *cassette.Session) bool { return len(s.Exchanges) > 0 }) {
			return Result{}, fmt.Errorf("%s holds no request, so there is nothing to judge; record the server with `mcpreel snapshot`", s.name())
		}
		linters[i] = newLinter(s, options)
		for _, c := range linters[i].catalogs {
			tools = append(tools, c.Tools.Names()...)
		}
	}
	for _, name := range options.TextOnly {
		if !slices.Contains(tools, name) {
			return Result{}, fmt.Errorf("there is no tool %q to exempt as text-only%s", name, suggest.Hint(name, tools))
		}
	}
	var worst Result
	var all []finding.Finding
	for i, l := range linters {
		for _, session := range l.Cassette.Sessions {
			l.checkSession(session)
		}
		l.checkRevision()
		l.checkUnread()
		l.checkQuality()
		l.checkNames(linters[:i])
		l.checkReferences(linters)
		r := l.result()
		all = append(all, r.Findings...)
		if i == 0 || r.Score < worst.Score {
			worst = r
		}
	}
	finding.Sort(all)
	worst.Findings, worst.Refused = all, slices.ContainsFunc(all, refusesAll)
	return worst, nil
}

func (s Subject) name() string { return cmp.Or(s.File, s.Server, "the live server") }

// linter gathers the findings about one subject.
type linter struct {
	Subject
	options  Options
	catalogs []*catalog.Catalog // one for each era
	best     *catalog.Catalog
	newest   string // revision
	extras   listed.Extras
	apps     map[string]ljson.Value // their entries among the resources, by URI

	findings []finding.Finding
	index    map[string]int // into findings, by fingerprint
	repeats  map[int]int
	judged   map[string]bool // entries, by revision and text
	schemas  map[string]compiled
	history  map[string]definitions
}

func newLinter(s Subject, options Options) *linter {
	l := &linter{Subject: s, options: options, catalogs: catalog.All(s.Cassette), best: catalog.Of(s.Cassette),
		index: map[string]int{}, repeats: map[int]int{}, judged: map[string]bool{}, schemas: map[string]compiled{}, history: map[string]definitions{}}
	l.options.TextOnly = slices.Concat(options.TextOnly, s.TextOnly)
	l.extras = listed.ExtrasOf(s.Cassette)
	l.apps = byName(l.extras.Apps.Entries)
	for _, session := range s.Cassette.Sessions {
		l.newest = max(l.newest, session.Protocol)
	}
	return l
}

// kinds is in the order of revision.Listings.
var kinds = [len(revision.Listings)]finding.Kind{finding.Tool, finding.Prompt, finding.Resource, finding.Template}

// site is a value that is being judged, and all that a finding says of its place.
type site struct {
	value ljson.Value
	near  ljson.Value // gives the line if the value is missing
	kind  finding.Kind
	name  string
	path  string

	revision string
	section  string // of the specification, if not the rule's own
	traffic  bool   // count how often a fault recurs
	distinct string // tells two faults at one place apart
}

func (s site) step(step ljson.Step, value ljson.Value) site {
	if s.value.Exists() {
		s.near = s.value
	}
	s.value, s.path = value, s.path+ljson.Path{step}.Pointer()
	return s
}

// member is the site of a member whose value is at hand.
func (s site) member(key string, value ljson.Value) site {
	return s.step(ljson.Step{Key: key, Index: -1}, value)
}

func (s site) get(keys ...string) site {
	for _, key := range keys {
		s = s.member(key, s.value.Get(key))
	}
	return s
}

func (s site) elements() []site {
	var list []site
	for i, v := range s.value.Elements() {
		list = append(list, s.step(ljson.Step{Index: i}, v))
	}
	return list
}

// pointer is the site that a JSON Pointer leads to.
func (s site) pointer(pointer string) site {
	if s.value.Exists() {
		s.near = ljson.NearPointer(s.value, pointer)
	}
	s.value, s.path = ljson.AtPointer(s.value, pointer), s.path+pointer
	return s
}

func (s site) citing(section string) site { s.section = section; return s }

func (s site) apart(distinct string) site { s.distinct = distinct; return s }

func (s site) modern() bool { return revision.IsModern(s.revision) }

// add reports a fault under one of our own rules.
func (l *linter) add(rule string, at site, format string, args ...any) {
	l.keep(newFinding(ruleByID()[rule], at, fmt.Sprintf(format, args...)), at)
}

// keep stores a finding, unless the same one is there.
func (l *linter) keep(f finding.Finding, at site) {
	if i, ok := l.index[f.Fingerprint]; ok {
		if at.traffic {
			l.repeats[i]++
		}
		return
	}
	if f.File = l.File; f.File != "" {
		if f.File, f.Line = l.Cassette.Locate(l.File, at.value); f.Line == 0 {
			f.File, f.Line = l.Cassette.Locate(l.File, at.near)
		}
	}
	l.index[f.Fingerprint] = len(l.findings)
	l.findings = append(l.findings, f)
}

func newFinding(rule Rule, at site, message string) finding.Finding {
	f := finding.Finding{Rule: rule.ID, Level: rule.Level, Category: rule.Category,
		Kind: at.kind, Name: at.name, Path: at.path, Message: message, Hint: rule.hint(at)}
	f.Identify(at.distinct)
	return f
}

func (l *linter) result() Result {
	for i, n := range l.repeats {
		l.findings[i].Message += fmt.Sprintf(" (%d times)", n+1)
	}
	r := Result{Findings: append(l.findings, l.Probed...), Revision: l.newest}
	for i := range r.Findings {
		r.Findings[i].Server = l.Server
	}
	finding.Sort(r.Findings)
	r.Score, r.Deductions = score(r.Findings)
	return r
}
