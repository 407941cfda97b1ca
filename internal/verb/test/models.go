package test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/suite"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/serve/model"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/provider"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/record"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

const (
	// ModelTimeout is the longest wait for a model's answer, unless the run's is longer.
	ModelTimeout = 3 * time.Minute
	// stageMark starts the name of each session that belongs to one run of one test.
	stageMark  = "test: "
	recordHint = "record it with --record FILE, which asks only for the turns that are missing"
)

// planModels finds where a suite's models answer from, and checks the keys that are sure to
// be needed. fallback is the cassette for ReplayModels.
func (o *Options) planModels(p *planned, fallback string) (err error) {
	switch {
	case !p.AsksModel():
		return nil
	case o.ReplayModels && fallback == "":
		return fmt.Errorf(`%s asks a model, whose turns are to come from a cassette, and none is named; add "cassette" to the suite`, p.path)
	case o.ReplayModels:
		p.turns, p.mode = fallback, proxy.ModeReplay
	case o.RecordTo != "" && o.Record.Replace:
		p.turns, p.mode = o.RecordTo, proxy.ModeRecord
	case o.RecordTo != "":
		p.turns, p.mode = o.RecordTo, proxy.ModeMissing
	case !o.LiveModels && p.recording != "":
		p.turns, p.mode = p.recording, proxy.ModeReplay
	}
	transport, err := httpclient.NewTransport("")
	if err != nil {
		return err
	}
	p.live = provider.Live{Transport: transport, Timeout: max(o.Timeout, ModelTimeout), Warn: o.Warn}
	p.options.Stage = func(name string, servers []string) (suite.Stage, error) { return o.stage(*p, name, servers) }
	return nil
}

// checkKeys ends a run before it starts if it is sure to need a key that it lacks, and makes
// the keys secrets.
func (p planned) checkKeys() error {
	for i := range p.Names() {
		for _, m := range p.Models(i) {
			key, err := m.Provider.Key()
			if key != "" {
				p.options.Normalizer.LearnHeader("X-Api-Key", key)
			}
			if err != nil && p.Selects(p.options.Select, i) && p.Skip(i) == "" && (p.turns == "" || p.mode == proxy.ModeRecord) {
				return fmt.Errorf("%s: %s: %w", p.path, m, err)
			}
		}
	}
	return nil
}

// stage prepares one run of a test. Its turns, and its traffic with each of the servers, are
// sessions of one name.
func (o *Options) stage(p planned, name string, servers []string) (s suite.Stage, err error) {
	session := stageMark + name
	if o.Record.Session != "" {
		session = stageMark + o.Record.Session + " > " + name
	}
	var closers []func() error
	s = suite.Stage{Servers: map[string]link.Dialer{}, Close: func() (err error) {
		for _, close := range closers {
			err = cmp.Or(err, close())
		}
		return err
	}}
	if s.Models = p.live; p.turns != "" {
		turns, err := o.openTurns(p, session)
		if err != nil {
			return s, err
		}
		s.Models, closers = turns, append(closers, turns.Close)
	}
	for _, key := range servers {
		switch {
		case o.RecordTo != "":
			options := o.Record
			options.Session, options.Replace = session, true // they must fit the turns that were just given
			var recorder *proxy.Recorder
			if recorder, err = proxy.NewRecorder(cassetteOf(o.RecordTo, key), options); err == nil {
				s.Servers[key], closers = record.Tap(recorder, p.targets[key]), append(closers, recorder.Close)
			}
		case p.recording == "":
			s.Servers[key] = verb.Dialer(p.targets[key])
		case o.LiveModels: // which may make any call that the cassette has, in other words
			s.Servers[key], err = dialSessions(cassetteOf(p.recording, key), replay.Options{Normalizer: p.options.Normalizer, Nearest: true, Report: o.tellGuess}, nil)
		default:
			s.Servers[key], err = dialSessions(cassetteOf(p.recording, key), replay.Options{Session: session, Normalizer: p.options.Normalizer}, nil)
			if errors.Is(err, replay.ErrNoSession) || errors.Is(err, fs.ErrNotExist) {
				err = &provider.NotRecorded{Message: cassetteOf(p.recording, key) + " has the model's turns, and not the server's side; " + recordHint}
			}
		}
		if err != nil {
			return s, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (o *Options) openTurns(p planned, session string) (*model.Transport, error) {
	failed := false
	upstream := roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := p.live.RoundTrip(r)
		failed = err != nil
		return response, err
	})
	turns, err := model.Open(model.Options{Path: p.turns, Session: session, Mode: p.mode, Normalizer: p.options.Normalizer, Transport: upstream,
		Timing: o.Record.Timing, RecordHint: recordHint, Report: o.tellGuess, Warn: func(message string) {
			if !failed { // or else the run ends with a better message
				o.Record.Warn(message)
			}
		}})
	if errors.Is(err, replay.ErrNoSession) {
		err = &provider.NotRecorded{Message: p.turns + " has no recording of this test with this model" + otherModels(p.turns, session) + "; " + recordHint}
	}
	return turns, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// otherModels names those with which the test of a session is recorded, for the middle of a sentence.
func otherModels(path, session string) string {
	c, err := cassette.Open(path)
	at := strings.LastIndex(session, " @ ")
	if err != nil || at < 0 {
		return ""
	}
	var names []string
	for _, s := range c.Models {
		if name, ok := strings.CutPrefix(s.Name, session[:at]+" @ "); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return ", only with " + strings.Join(names, ", ")
}

func (o *Options) tellGuess(f finding.Finding) {
	if f.Level != finding.Error {
		o.Warn(f.Message)
	}
}

// isStaged is true of the sessions that the other tests must not get their answers from.
func isStaged(s *cassette.Session) bool { return strings.HasPrefix(s.Name, stageMark) }

// dialSessions replays a cassette, less any sessions to leave out.
func dialSessions(path string, options replay.Options, leaveOut func(*cassette.Session) bool) (link.Dialer, error) {
	c, err := cassette.OpenNamed(path, options.Session)
	if err != nil {
		return nil, err
	}
	if options.Path = path; leaveOut != nil {
		c.Sessions = slices.DeleteFunc(c.Sessions, leaveOut)
	}
	server, err := replay.New(c, options)
	if err != nil {
		return nil, err
	}
	return server.Dial, nil
}
