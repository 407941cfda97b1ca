// Package diff compares two recordings of an MCP server. Call [Compare] for the
// drift: what breaks callers and readers, what a known host refuses, what steers
// the model differently, and which answers changed.
//
// Schemas are compared by what they accept. An error in a schema carries a
// witness, a whole value that one version accepts and the other rejects.
// docs/drift.md describes the comparison, and docs/rules.md lists the rules.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

// Side is one of the two recordings.
type Side struct {
	Cassette *cassette.Cassette
	// File is the name by which findings point at it. If the new side has none, as
	// with a live server, they point at the old one.
	File string
}

// Options add to a comparison. The zero Options is ready for use.
type Options struct {
	// Traffic holds more calls to check against the new schemas, besides those of
	// the old side.
	Traffic []*cassette.Cassette
	// Normalizer knows which requests are the same and which values are volatile.
	// Without one, the default rules apply.
	Normalizer *normalize.Normalizer
	// Calls also compares what the clients called, in the sessions of each name.
	Calls bool
	// Note, if set, is told what could not be compared.
	Note func(message string)
	// Approval makes an error of every change that a model or a host can see.
	Approval bool
	// Skip are the kinds of entry to leave out.
	Skip []finding.Kind
}

// Compare returns the drift from before to after, in the order of finding.Sort.
func Compare(before, after Side, options Options) []finding.Finding {
	c := &comparison{before: before, after: after, Options: options, seen: map[string]int{}}
	c.Normalizer = cmp.Or(c.Normalizer, &normalize.Normalizer{})
	c.aligner = c.newAligner(before.Cassette.Sessions, after.Cassette.Sessions)
	c.traffic = indexCalls(append([]*cassette.Cassette{before.Cassette}, options.Traffic...))
	olds, news := catalog.All(before.Cassette), catalog.All(after.Cassette)
	c.compareRevisions(olds, news)
	c.compareEras(olds, news)
	c.compareExtras()
	c.client = sync.OnceValue(c.findClientChanges)
	c.compareCalls()
	c.compareBehaviour()
	c.compareResults()
	past := historyOf(before.Cassette)
	c.compareOtherListings(past, olds, news)
	c.comparePages()
	if c.Approval {
		c.applyApproval(past)
	}
	c.findings = slices.DeleteFunc(c.findings, func(f finding.Finding) bool { return slices.Contains(c.Skip, f.Kind) })
	finding.Sort(c.findings)
	return c.findings
}

type comparison struct {
	Options
	before, after Side
	aligner       *normalize.Aligner // of both sides as wholes
	traffic       map[target][]*cassette.Exchange
	client        func() *clientChanges
	findings      []finding.Finding
	// seen counts the times that each fingerprint came up.
	seen  map[string]int
	notes []string
}

// target is what a finding is about.
type target struct {
	kind finding.Kind
	name string
}

// entry is a target with its definition on each side. One may be missing.
type entry struct {
	target
	before, after ljson.Value
}

func (c *comparison) note(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); c.Note != nil && !slices.Contains(c.notes, message) {
		c.notes = append(c.notes, message)
		c.Note(message)
	}
}

// compareEras compares like eras. A finding that only one of two has says so.
func (c *comparison) compareEras(olds, news []*catalog.Catalog) {
	var pairs []catalogs
	for _, before := range olds {
		for _, after := range news {
			if before.Modern() == after.Modern() && before.Tools.Known == after.Tools.Known {
				pairs = append(pairs, catalogs{c, before, after})
			}
		}
	}
	best := catalogs{c, catalog.Of(c.before.Cassette), catalog.Of(c.after.Cassette)}
	if len(pairs) == 0 || best.hasTools() && !slices.ContainsFunc(pairs, catalogs.hasTools) {
		pairs = []catalogs{best}
	}
	starts := []int{len(c.findings)}
	for _, pair := range pairs {
		pair.compare()
		starts = append(starts, len(c.findings))
	}
	if len(pairs) < 2 || !pairs[0].hasTools() || !pairs[1].hasTools() {
		return
	}
	for i, pair := range pairs {
		for j := starts[i]; j < starts[i+1]; j++ {
			if f := &c.findings[j]; c.seen[f.Fingerprint] == 1 {
				f.Message += " (in revision " + pair.after.Protocol + " only)"
			}
		}
	}
}

// finding returns a finding under a rule, at a JSON Pointer into the entry.
func (s target) finding(rule, path, format string, args ...any) finding.Finding {
	r := ruleByID(rule)
	return finding.Finding{Rule: rule, Level: r.Level, Category: r.Category, Direction: r.Direction,
		Kind: s.kind, Name: s.name, Path: path, Message: fmt.Sprintf(format, args...)}
}

// add keeps a finding, unless it has been made before. distinct tells it from
// other findings of its rule at its place.
func (c *comparison) add(e entry, f finding.Finding, distinct ...string) {
	f.Identify(distinct...)
	if c.seen[f.Fingerprint]++; c.seen[f.Fingerprint] == 1 {
		f.Digest = cmp.Or(f.Digest, c.digestAt(e, f.Path))
		c.findings = append(c.findings, c.located(e, f))
	}
}

// located gives a finding its file and line.
func (c *comparison) located(e entry, f finding.Finding) finding.Finding {
	side, definition := c.after, e.after
	if c.after.File == "" || !e.after.Exists() && e.before.Exists() && c.before.File != "" {
		side, definition = c.before, e.before
	}
	if f.File = side.File; f.File != "" {
		f.File, f.Line = side.Cassette.Locate(side.File, ljson.NearPointer(definition, f.Path))
	}
	return f
}
