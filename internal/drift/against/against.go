package against

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// Comparison says what to compare, and how.
type Comparison struct {
	Ref string
	// Paths are files and folders.
	Paths []string
	// Begin is told of each cassette before it is compared.
	Begin func(file string) error
	// Diff returns the drift between two sides.
	Diff func(before, after diff.Side) ([]finding.Finding, error)
	// Live, if set, asks the server that is the new side for its catalog, under
	// the client capabilities of like.
	Live func(like *cassette.Cassette) (*cassette.Cassette, error)
}

// Result is what a Comparison found.
type Result struct {
	// Files are the cassettes that either side has.
	Files []string
	// Findings point at lines of the work tree.
	Findings []finding.Finding
	// Stale has a finding for each file that differs from the live server.
	Stale []finding.Finding
}

// Run compares the files one at a time, so it holds only one pair in memory.
func (c Comparison) Run(ctx context.Context) (Result, error) {
	files, err := list(ctx, c.Ref, c.Paths)
	if err != nil {
		return Result{}, err
	}
	var r Result
	var lone []loneFile
	for _, f := range files {
		p, digest, err := open(ctx, c.Ref, f)
		if err != nil {
			return Result{}, err
		}
		if p.old == nil && p.new == nil {
			continue
		}
		r.Files = append(r.Files, p.path)
		findings, err := c.compare(p, &r)
		if err != nil {
			return Result{}, err
		}
		if p.old == nil || p.new == nil {
			lone = append(lone, loneFile{p.path, p.old == nil, digest, findings})
		} else {
			r.Findings = append(r.Findings, findings...)
		}
	}
	if len(r.Files) == 0 {
		return Result{}, fmt.Errorf("%s has no cassette, here or at %s; record one with `mcpreel snapshot`, and see that git does not ignore it", strings.Join(c.Paths, ", "), c.Ref)
	}
	r.Findings = append(r.Findings, matchMoves(lone)...)
	return r, nil
}

func (c Comparison) compare(p pair, r *Result) ([]finding.Finding, error) {
	if err := c.Begin(p.path); err != nil {
		return nil, err
	}
	findings, err := c.compareFiles(p)
	if c.Live == nil || err != nil {
		return findings, err
	}
	live, err := c.Live(cmp.Or(p.old, p.new))
	if err != nil {
		return nil, err
	}
	stale, err := c.staleness(p, live)
	if r.Stale = append(r.Stale, stale...); err != nil {
		return nil, err
	}
	if p.old == nil {
		return findings, nil
	}
	drift, err := c.Diff(c.oldSide(p), diff.Side{Cassette: live})
	p.relocate(drift, findings)
	return drift, err
}

func (c Comparison) oldSide(p pair) diff.Side {
	return diff.Side{Cassette: p.old, File: c.Ref + ":" + p.path}
}

func (c Comparison) compareFiles(p pair) ([]finding.Finding, error) {
	switch {
	case p.new == nil:
		return []finding.Finding{aboutFile("cassette-deleted", finding.Error, p.path, "the cassette was deleted, and had "+offers(p.old))}, nil
	case p.old == nil:
		// Beside an empty catalog, all of its text is new.
		empty, _ := cassette.Parse("", []byte(`{"serverInfo":{},"tools":[],"prompts":[],"resources":[],"resourceTemplates":[]}`))
		findings, err := c.Diff(diff.Side{Cassette: empty}, diff.Side{Cassette: p.new, File: p.path})
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Category != finding.Security })
		return append(findings, aboutFile("cassette-added", finding.Info, p.path, "the cassette is new, and has "+offers(p.new))), err
	}
	findings, err := c.Diff(c.oldSide(p), diff.Side{Cassette: p.new, File: p.path})
	p.relocate(findings, nil)
	return findings, err
}

func offers(c *cassette.Cassette) string {
	if tools := catalog.Of(c).Tools; tools.Known {
		return term.Count(len(tools.Entries), "tool")
	}
	return term.Count(len(c.Sessions), "session")
}

// aboutFile leaves the file's name out of the fingerprint, where it would depend
// on the working folder. A baseline ties an entry to its file.
func aboutFile(rule string, level finding.Level, path, message string) finding.Finding {
	f := finding.Finding{Rule: rule, Level: level, Category: finding.Contract, Kind: finding.Server,
		Name: filepath.Base(path), Message: message, File: path, Line: 1}
	f.Identify()
	return f
}

// staleness returns a finding if the work tree's file differs from the server.
func (c Comparison) staleness(p pair, live *cassette.Cassette) (_ []finding.Finding, err error) {
	message := "the snapshot was deleted, and the server is still checked against it"
	if p.new != nil {
		if p.old != nil && !ljson.Equal(catalog.Of(p.old).ClientCapabilities, catalog.Of(p.new).ClientCapabilities) {
			if live, err = c.Live(p.new); err != nil {
				return nil, err
			}
		}
		changes, err := c.Diff(diff.Side{Cassette: p.new, File: p.path}, diff.Side{Cassette: live})
		// A new snapshot would do nothing about recorded calls, and would keep a
		// stored text that differs only by the clock.
		changes = slices.DeleteFunc(changes, func(f finding.Finding) bool {
			return f.Category == finding.Behaviour || f.Rule == hostlimit.ResultOffSchema || onlyVolatile(f)
		})
		if len(changes) == 0 {
			return nil, err
		}
		message = fmt.Sprintf("the snapshot is out of date: the live server has %s, such as %s of %s", term.Count(len(changes), "difference"),
			changes[0].Rule, strings.TrimSpace(string(changes[0].Kind)+" "+changes[0].Name))
	}
	f := aboutFile("snapshot-stale", finding.Error, p.path, message)
	f.Category, f.Hint = finding.Quality, "run `"+term.Command("mcpreel", "snapshot", p.path)+" SERVER`, and commit the file"
	return []finding.Finding{f}, nil
}

// onlyVolatile reports whether a text differs from the stored one in nothing but
// ids and today's time. A schema's every change is real.
func onlyVolatile(f finding.Finding) bool {
	if f.Category != finding.Model || f.Change == nil || strings.Contains(f.Path, "Schema/") {
		return false
	}
	var n normalize.Normalizer
	stored, now := ljson.NewString(f.Change.Old), time.Now()
	return ljson.Equal(stored, n.NewAligner(normalize.Recordings{From: now, Till: now}).Align(stored, ljson.NewString(f.Change.New)))
}

// loneFile is a file that only one side has.
type loneFile struct {
	path     string
	added    bool
	digest   [sha256.Size]byte
	findings []finding.Finding
}

// matchMoves returns the findings of lone files, with one in place of all those
// of a deleted and an added file that have the same content.
func matchMoves(files []loneFile) []finding.Finding {
	deleted := map[[sha256.Size]byte][]int{}
	for i, f := range files {
		if !f.added {
			deleted[f.digest] = append(deleted[f.digest], i)
		}
	}
	for i, f := range files {
		if same := deleted[f.digest]; f.added && len(same) > 0 {
			from := &files[same[0]]
			files[i].findings = []finding.Finding{aboutFile("cassette-moved", finding.Info, f.path, "the cassette was moved here from "+filepath.ToSlash(from.path))}
			from.findings, deleted[f.digest] = nil, same[1:]
		}
	}
	var all []finding.Finding
	for _, f := range files {
		all = append(all, f.findings...)
	}
	return all
}
