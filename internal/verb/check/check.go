// Package check runs, for each server of mcpreel.yaml, the checks that its profile
// has files for, and makes one report of them.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/drift/against"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Options say which servers are checked. Common names no server.
type Options struct {
	*verb.Common
	// Names are profiles; none means all.
	Names []string
	// Against, if set, is the git ref whose snapshots and cassettes are the old side.
	Against *string
	// Update renews each snapshot first.
	Update bool
	// Jobs is how many servers are checked at a time.
	Jobs int
	// Found, if set, may refuse each file that the run uses.
	Found func(file string) error
}

// Result is what was found in all servers.
type Result struct {
	report.Report
	// Gates are the findings that nothing accepts: a stale snapshot, and a step that
	// could not run.
	Gates []finding.Finding
	// Known are the findings of lint that the snapshot at Against has too. They are
	// not in the Report.
	Known []finding.Finding
	// Files are the snapshots and cassettes.
	Files []string
	// Unchecked names the profiles that were left out, or not checked in full.
	Unchecked []string
}

// Run checks the servers. One that cannot be checked is in the Result, and no error.
func Run(ctx context.Context, o Options) (result Result, err error) {
	settings, err := o.Settings.Load("")
	if err != nil {
		return result, err
	}
	servers, err := o.plan(settings.File)
	if err != nil {
		return result, err
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	if err := o.checkRef(ctx, servers); err != nil {
		return result, err
	}
	var running sync.WaitGroup
	slots := make(chan struct{}, o.Jobs)
	for _, s := range servers {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			s.check(ctx)
		})
	}
	if running.Wait(); ctx.Err() != nil {
		return result, errors.New("interrupted before every server was checked")
	}
	result.Unchecked = settings.File.ServerNames()
	for _, s := range servers {
		result.Report = report.Join(result.Report, s.report)
		result.Gates, result.Known = append(result.Gates, s.gates...), append(result.Known, s.known...)
		result.Files = append(result.Files, s.Snapshot, s.Cassette)
		if s.report.Incomplete() == nil {
			result.Unchecked = slices.DeleteFunc(result.Unchecked, func(name string) bool { return name == s.name })
		}
	}
	return result, nil
}

// checkRef returns an error if Against serves for no server's file, as when it is mistyped.
func (o Options) checkRef(ctx context.Context, servers []*server) (err error) {
	for _, s := range servers {
		if path := cmp.Or(s.Snapshot, s.Cassette); path != "" && o.Against != nil {
			if _, err = against.List(ctx, *o.Against, path); err == nil {
				break
			}
		}
	}
	return err
}

// plan returns the servers to check. It starts nothing.
func (o Options) plan(file *config.Config) (servers []*server, err error) {
	names := file.ServerNames()
	switch {
	case file.Path == "":
		return nil, fmt.Errorf("there is no %s here or above; `mcpreel hosts list --format yaml -o %[1]s` writes one for your hosts' servers", config.FileName)
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no server; describe each under servers:, as `mcpreel hosts list --format yaml` does", file.Path)
	}
	for _, name := range o.Names {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has no server %q%s", file.Path, name, suggest.Hint(name, names))
		}
	}
	owners := map[string]string{} // of the snapshots
	for _, name := range names {
		if len(o.Names) > 0 && !slices.Contains(o.Names, name) {
			continue
		}
		s := &server{Checks: file.Checks(name), name: name, options: o, file: file}
		if other := owners[s.Snapshot]; o.Update && s.Snapshot != "" && other != "" {
			return nil, fmt.Errorf("%s and %s share the snapshot %s; name the one that --update should take it from", other, name, s.Snapshot)
		}
		owners[s.Snapshot], servers = name, append(servers, s)
		for _, path := range slices.Concat([]string{file.Path, s.Snapshot, s.Cassette}, s.Suites) {
			if path == "" || o.Found == nil {
				continue
			}
			if err := o.Found(path); err != nil {
				return nil, err
			}
		}
	}
	return servers, nil
}
