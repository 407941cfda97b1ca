package test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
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
	var turns *model.Transport
	var recorders []*proxy.Recorder
	var ended atomic.Bool // by an error, whose message is better than a recorder's
	warn := func(ofModel bool) func(string) {
		return func(message string) {
			if message = forTests(message, ofModel); message != "" && !ended.Load() {
				o.Record.Warn(message)
			}
		}
	}
	s = suite.Stage{Models: p.live, Servers: map[string]link.Dialer{}, Close: func(brokenOff bool) (err error) {
		if ended.Store(brokenOff); turns != nil {
			if brokenOff {
				turns.BreakOff()
			}
			err = turns.Close()
		}
		for _, recorder := range recorders {
			if brokenOff { // with a session that ends so, a recorder drops no older one
				recorder.NewSession().End(&cassette.End{Error: "the run was broken off"})
			}
			err = cmp.Or(err, recorder.Close())
		}
		return err
	}}
	guess := func(f finding.Finding) {
		if f.Level != finding.Error {
			o.Warn(name + ": " + f.Message)
		}
	}
	if p.turns != "" {
		turns, err = model.Open(model.Options{Path: p.turns, Session: session, Mode: p.mode, Renew: p.mode == proxy.ModeMissing, Normalizer: p.options.Normalizer,
			Timing: o.Record.Timing, RecordHint: recordHint, Report: guess, Warn: warn(true), Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
				response, err := p.live.RoundTrip(r)
				ended.Store(err != nil)
				return response, err
			})})
		if errors.Is(err, replay.ErrNoSession) {
			return s, &provider.NotRecorded{Message: p.turns + " has no recording of this test with this model" + otherModels(p.turns, session) + "; " + recordHint}
		} else if err != nil {
			return s, err
		}
		s.Models = turns
	}
	for _, key := range servers {
		switch {
		case o.RecordTo != "":
			options := o.Record
			options.Learn = false
			options.Session, options.Warn, options.Replace = session, warn(false), true // they must fit the turns that were just given
			var recorder *proxy.Recorder
			if recorder, err = proxy.NewRecorder(cassetteOf(o.RecordTo, key), options); err == nil {
				s.Servers[key], recorders = record.Tap(recorder, p.targets[key]), append(recorders, recorder)
			}
		case p.recording == "":
			s.Servers[key] = verb.Dialer(p.targets[key])
		case o.LiveModels: // which may make any call that the cassette has, in other words
			s.Servers[key], err = dialSessions(cassetteOf(p.recording, key), replay.Options{Normalizer: p.options.Normalizer, Nearest: true, Report: guess}, nil)
		default:
			s.Servers[key], err = dialSessions(cassetteOf(p.recording, key), replay.Options{Session: session, Normalizer: p.options.Normalizer}, nil)
			if errors.Is(err, replay.ErrNoSession) || errors.Is(err, fs.ErrNotExist) {
				err = &provider.NotRecorded{Message: cassetteOf(p.recording, key) + " has the model's turns, and not the server's side; " + recordHint}
			}
		}
		if err != nil {
			return s, errors.Join(err, s.Close(true))
		}
	}
	return s, nil
}

// forTests returns a note of a stage's recorder with advice that fits it. A stage learns
// nothing, since a rule must hold for the model's turns too. It returns "" for what is to be
// expected: that a run drops the calls of the last, and that a model's turns have other words.
func forTests(note string, ofModel bool) string {
	before, _, learn := strings.Cut(note, "record once more with --learn")
	switch {
	case strings.Contains(note, "MCPREEL_RUN"), learn && ofModel:
		return ""
	case learn:
		return before + "name what varies with --volatile-pattern or --volatile"
	}
	return note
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

// isStaged is true of the sessions that the other tests must not get their answers from.
func isStaged(s *cassette.Session) bool {
	_, test, _ := strings.Cut(s.Name, " > ")
	return strings.HasPrefix(s.Name, stageMark) && strings.Contains(test, " @ ")
}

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
