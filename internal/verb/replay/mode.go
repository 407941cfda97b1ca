package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/record"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Source is what answers the clients: a replay, a recording, or a replay whose
// misses go to a recording. What it does not use is nil.
type Source struct {
	Replay    *replay.Server
	Recording *record.Recording
}

// Open applies the mode. It starts nothing, and in ModeReplay only looks at the
// folders and ports of the server, whose credentials and profile may be absent.
func Open(o Options) (s Source, err error) {
	var c *cassette.Cassette
	replaces := o.Mode == proxy.ModeRecord || o.Mode == proxy.ModeLearn
	if o.Replay.Path == "" && len(o.Replay.Stubs) > 0 {
		c, o.Replay.Session = &cassette.Cassette{}, "" // the stubs stand alone
	} else if !replaces {
		c, err = cassette.OpenNamed(o.Replay.Path, o.Replay.Session)
	}
	if o.Mode == proxy.ModeMissing && (errors.Is(err, fs.ErrNotExist) || err == nil && !hasSession(c, o.Replay.Session)) {
		c, err = nil, nil // everything is missing
	}
	if o.Supervisor != nil && c != nil && err == nil {
		o.Replay.AllSessions, err = true, o.resume(c)
	}
	if err != nil {
		return Source{}, err
	}
	if o.Mode != proxy.ModeReplay {
		o.Record.Replace, o.Record.Session, o.Record.Normalizer = replaces, o.Replay.Session, o.Replay.Normalizer
		o.Record.Learn = o.Mode == proxy.ModeLearn
		var front func(proxy.Dialer) proxy.Dialer
		if c == nil {
			o.Record.Called = o.Replay.Called
			if front, err = o.inFront(); err != nil {
				return Source{}, err
			}
		} else {
			o.Clients = verb.Clients{} // they are the replay's, and the server may never be needed
		}
		s.Recording, err = record.Open(record.Options{Common: o.Common, Clients: o.Clients, Path: o.Replay.Path, Record: o.Record, Front: front})
		if err != nil || c == nil {
			return s, err
		}
		o.Replay.Missing = s.Recording.Dialer()
	}
	if s.Recording == nil {
		o.LearnPlaces(o.Replay.Normalizer)
	}
	if s.Replay, err = replay.New(c, o.Replay); err != nil {
		s.Close()
		return Source{}, err
	}
	return s, nil
}

// inFront returns what keeps the requests that a stub or a fault takes from a server that
// is being recorded, or nil if there is neither. Faults strike only under a supervisor,
// whose test must go as its replay will; other recordings have always been free of them.
func (o Options) inFront() (func(proxy.Dialer) proxy.Dialer, error) {
	r := o.Replay
	front := replay.Options{Normalizer: r.Normalizer, Stubs: r.Stubs, Report: r.Report, Called: r.Called, Seed: r.Seed}
	for _, fault := range r.Faults {
		if o.Supervisor != nil && !replay.IsHTTPFault(fault) {
			front.Faults = append(front.Faults, fault)
		} else {
			o.Warn("--fault " + fault + " strikes only in a replay, and not in this recording")
		}
	}
	if len(front.Stubs)+len(front.Faults) == 0 {
		return nil, nil
	}
	server, err := replay.New(&cassette.Cassette{}, front)
	if err != nil {
		return nil, err
	}
	return server.Intercept, nil
}

func hasSession(c *cassette.Cassette, name string) bool {
	return slices.ContainsFunc(c.Sessions, func(s *cassette.Session) bool { return name == "" || s.Name == name })
}

// Close ends the replay, and writes what was recorded. The user has been told of
// its error.
func (s Source) Close() error {
	if s.Replay != nil {
		s.Replay.Close()
	}
	if s.Recording != nil {
		return s.Recording.Close()
	}
	return nil
}

// WithRecordHint gives a missing cassette or session the next step of a test that
// obeys MCPREEL_MODE.
func WithRecordHint(err error, path, hint string) error {
	if _, absent := os.Stat(path); errors.Is(err, fs.ErrNotExist) && absent != nil {
		return fmt.Errorf("%s: %w; %s", path, fs.ErrNotExist, hint)
	}
	if errors.Is(err, replay.ErrNoSession) {
		return fmt.Errorf("%w (if it is new, %s)", err, hint)
	}
	return err
}
