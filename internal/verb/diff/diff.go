// Package diff finds the two sides of a comparison, in files, in git or at a live
// server, and compares them.
package diff

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/drift/against"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/report/baseline"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Options say what is compared. A server that is named is the new side.
type Options struct {
	*verb.Common
	// Paths are the old file and, with no server, the new one.
	Paths []string
	// Against, if set, is a git ref. Paths are then files and folders, each of
	// which is compared with its version there.
	Against *string
	// Traffic names cassettes whose calls are checked against the new schemas.
	Traffic []string
	// Calls also compares what the clients called.
	Calls bool
	// Approval and Skip are as in diff.Options.
	Approval bool
	Skip     []finding.Kind
	// Found, if set, may refuse each cassette that Against finds.
	Found func(file string) error
	// Committed, if set, is given each cassette as it is at Against.
	Committed func(*cassette.Cassette)
}

// Result has Files and Stale only with Against.
type Result struct {
	against.Result
	Sides    []report.Side
	Versions []report.Version
}

// Run compares.
func Run(ctx context.Context, o Options) (result Result, err error) {
	if o.Calls && o.Server.Given() {
		return result, errors.New("--calls compares two recordings, and a server is only asked for its catalog; record the client again, and give both cassettes")
	}
	d := &comparer{Options: o, note: o.Warn}
	if o.Against != nil {
		comparison := against.Comparison{Ref: *o.Against, Paths: o.Paths, Begin: d.begin, Diff: d.compareInGit}
		paths := strings.Join(o.Paths, ", ")
		result.Sides = []report.Side{o.Side("old", paths+" at "+*o.Against, nil), o.Side("new", paths+" in the work tree", nil)}
		if o.Server.Given() {
			result.Sides[1] = o.Side("new", "", nil)
			comparison.Live = func(like *cassette.Cassette) (*cassette.Cassette, error) { return d.live(ctx, like) }
		}
		result.Result, err = comparison.Run(ctx)
		result.Versions = d.versions
		return result, err
	}
	before, after := diff.Side{File: o.Paths[0]}, diff.Side{}
	if d.settings, err = o.Settings.Load(before.File); err != nil {
		return result, err
	}
	if before.Cassette, err = cassette.Open(before.File); err != nil {
		return result, err
	}
	if o.Server.Given() {
		after.Cassette, err = d.live(ctx, before.Cassette)
	} else {
		after.File = o.Paths[1]
		after.Cassette, err = cassette.Open(after.File)
	}
	if err == nil {
		result.Sides = []report.Side{o.Side("old", before.File, before.Cassette), o.Side("new", after.File, after.Cassette)}
		result.Findings, err = d.compare(before, after)
		result.Versions = []report.Version{versionOf(before, after, o.Paths...)}
	}
	return result, err
}

// comparer holds what depends on the cassette at hand.
type comparer struct {
	Options
	settings verb.Loaded
	note     func(message string)
	versions []report.Version
}

// begin gives a cassette the settings that lie nearest to it, and has each note on
// it said once, though it may be compared several times.
func (d *comparer) begin(file string) (err error) {
	once := term.WarnOnce(d.Warn)
	d.note = func(message string) { once(message, file+": "+message) }
	if d.Found != nil {
		err = d.Found(file)
	}
	if err == nil {
		d.settings, err = d.Settings.Load(file)
	}
	return err
}

// live asks the server for its catalog, under the client capabilities of like.
func (d *comparer) live(ctx context.Context, like *cassette.Cassette) (*cassette.Cassette, error) {
	c, _, err := d.Catalog(ctx, client.SnapshotOptions{Like: like, Normalizer: d.settings.Normalizer})
	return c, err
}

// compare returns the drift between two sides, with the calls of Traffic.
func (d *comparer) compare(before, after diff.Side) ([]finding.Finding, error) {
	options := diff.Options{Normalizer: d.settings.Normalizer, Note: d.note, Calls: d.Calls, Approval: d.Approval, Skip: d.Skip}
	counted := map[string]bool{before.File: before.File != after.File}
	for _, path := range d.Traffic {
		if counted[path] {
			continue
		}
		c, err := cassette.Open(path)
		if err != nil {
			return nil, fmt.Errorf("--traffic: %w", err)
		}
		counted[path], options.Traffic = true, append(options.Traffic, c)
	}
	return diff.Compare(before, after, options), nil
}

// BaselineAt returns the baseline as it was at Against. If it was not there, or cannot
// be read there, nothing counts as merged, which errs on the strict side.
func (o Options) BaselineAt(ctx context.Context, path string) *baseline.Baseline {
	ref := *o.Against
	files, err := against.List(ctx, ref, path)
	if err != nil || len(files) != 1 || !files[0].Committed() {
		return nil
	}
	var merged *baseline.Baseline
	text, err := files[0].Read(ctx)
	if err == nil {
		text, err = textfile.Decode(ref+":"+path, text)
	}
	if err == nil {
		merged, err = baseline.Parse(ref+":"+path, text)
	}
	if err != nil {
		o.Warn(err.Error())
		return nil
	}
	return merged
}
