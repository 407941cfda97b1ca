// Package replay stands in for a server: from a cassette, or as the mode says by
// recording the server. It is the verbs replay and run, and replaytest's policy.
package replay

import (
	"cmp"
	"context"
	"errors"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/serve/misslog"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Options say which cassette is served, and how.
type Options struct {
	*verb.Common
	Clients verb.Clients
	Mode    proxy.Mode
	// Replay needs its Path and Normalizer. They, its Session and its Called also hold
	// for what is recorded.
	Replay replay.Options
	Record proxy.RecordOptions
	// Report, if set, is the file to which misses are appended.
	Report string
	Calls  verb.Calls
	// Strict also reports the calls that were never made, and fails on any report.
	// Replay.StrictOrder and Replay.StrictCount imply it.
	Strict bool
	// Supervisor, if set, is told of the calls that this process did not get. Calls must
	// then be the log of that one test.
	Supervisor *Supervisor
}

// Run serves the clients until they or ctx end it. status is 1 if a replay failed
// or was told to disconnect, and for a recording as in record.Run.
func Run(ctx context.Context, o Options) (status int, err error) {
	if o.Report != "" && o.Calls.Path != "" && atomicfile.Same(o.Report, o.Calls.Path) {
		return 0, errors.New("--report and --calls name the same file; give each its own")
	}
	calls, called, err := o.OpenCalls(o.Calls, o.Replay.Path, o.Replay.Session)
	if err != nil {
		return 0, err
	}
	o.Replay.Called = called
	var log *misslog.Log
	reworded := 0
	o.Strict = o.Strict || o.Replay.StrictOrder || o.Replay.StrictCount
	o.Replay.Report = func(found finding.Finding) {
		if found.Rule == replay.RuleNearest {
			reworded++
		}
		log.Add(found)
	}
	s, err := Open(o)
	if err != nil {
		if o.Server.Given() { // with none to record, the name is only mistyped
			misslog.Absence(o.Report, o.Replay.Path, o.Replay.Session, o.Replay.RecordHint, err)
		}
		calls.Close(false)
		return 0, err
	}
	defer func() {
		stored := s.Close() == nil
		err = cmp.Or(err, calls.Close(err == nil && stored))
	}()
	if err := o.check(s); err != nil {
		return 0, err
	}
	if log, err = misslog.Open(o.Report, o.Replay.Path, o.Warn); err != nil {
		return 0, err
	}
	if s.Replay == nil {
		defer log.Close() // a recording misses nothing, so it leaves the report as a clean replay would
		return s.Recording.Run(ctx)
	}
	err = o.answer(ctx, s)
	s.Replay.Close()
	if reworded > 0 {
		o.Warn("--match nearest answered " + term.Count(reworded, "call") + " with a recording in other words")
	}
	if o.Supervisor != nil {
		o.Supervisor.unused = s.Replay.Unused()
	}
	if o.Strict && err == nil {
		for _, unused := range s.Replay.Unused() {
			log.Add(unused)
		}
	}
	switch lost := log.Close(); {
	case errors.Is(err, replay.ErrDisconnected):
		o.Warn(err.Error())
		return 1, nil
	case err == nil && lost == nil && o.Strict && log.Errors() > 0:
		return 1, nil
	default:
		return 0, errors.Join(err, lost)
	}
}

// check refuses, or warns of, options that could have no effect on a replay.
func (o Options) check(s Source) error {
	if s.Replay == nil {
		return nil
	}
	warnings, err := s.Replay.Check(o.Clients.Listen != nil)
	for _, warning := range warnings {
		o.Warn(warning)
	}
	return err
}

// answer serves the clients from the replay.
func (o Options) answer(ctx context.Context, s Source) error {
	if o.Clients.Listen != nil {
		return o.ServeHTTP(ctx, o.Clients, httpserver.Path, s.Replay.Handler())
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	o.OutliveClient()
	if err := s.Replay.Serve(ctx, o.Clients.In, o.Clients.Out); !term.ReaderGone(err) {
		return err
	}
	return nil
}
