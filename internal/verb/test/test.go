// Package test finds what each suite runs against, and runs the suites.
package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/assert/suite"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/provider"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/record"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Options say which suites run, and against what. With no server and no Cassette,
// each runs against what it names itself.
type Options struct {
	*verb.Common
	// Paths are suites, and folders of them.
	Paths []string
	// Cassette, if set, is the recording that answers.
	Cassette string
	// Live prefers a suite's server to its cassette.
	Live bool
	// RecordTo, if set, is the cassette that a live run is recorded into. The
	// Session of Record is also the one that an offline run reads.
	RecordTo string
	Record   proxy.RecordOptions
	// Select is a regular expression for the names of the tests to run.
	Select string
	// Protocol and Update are as in suite.Options.
	Protocol string
	Update   bool
	// Models stand for those that the suites name for their agent steps.
	Models []string
	// LiveModels asks the models, though the servers are recorded. ReplayModels takes their
	// turns from Cassette or the suite's, and runs the servers live.
	LiveModels, ReplayModels bool
	// AllowWrites and AllowTools are as in suite.Options.
	AllowWrites bool
	AllowTools  []string
	// Coverage, if set, gets as text what the tests exercised, once for each server.
	Coverage func(text string)
	// Reproduce, if set, is that of suite.Options for the suite at path.
	Reproduce func(path, pattern string) string
	// ModelFlags end that command for a suite that asks a model.
	ModelFlags []string
}

// planned is a suite that is ready to run.
type planned struct {
	*suite.Suite
	options suite.Options
	targets map[string]*target.Target // by their keys in the suite; empty offline
	sources map[string]string         // the same for two suites if their server is

	path      string
	recording string // the cassette that stands for its servers, or ""
	// turns is the cassette that has or gets the models' turns, in a mode. With none they are only live.
	turns string
	mode  proxy.Mode
	live  provider.Live
}

// connect sets the way to one of the suite's servers.
func (p *planned) connect(key string, dial link.Dialer) {
	if key == "" {
		p.options.Dial = dial
	} else {
		p.options.Servers[key] = dial
	}
}

// Run checks every suite, and then runs them. With an error, the report has the
// tests that did run.
func Run(ctx context.Context, o Options) (rep report.Report, err error) {
	plans, err := o.plan()
	if err != nil {
		return rep, err
	}
	for _, p := range plans {
		if err := p.checkKeys(); err != nil {
			return rep, err
		}
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	recorders := map[string]*proxy.Recorder{}
	defer func() {
		for _, recorder := range recorders {
			err = cmp.Or(err, recorder.Close())
		}
	}()
	var said sync.Map // the recorders share one count of secrets, and each reports it
	o.Record.Warn = func(message string) {
		if _, again := said.LoadOrStore(message, true); !again && o.Notes != nil {
			o.Notes(message)
		}
	}
	shared := o.Record
	shared.Replace = shared.Replace && o.Models == nil // which would drop the traffic of the other models
	for i := 0; i < len(plans) && o.RecordTo != ""; i++ {
		for key, t := range plans[i].targets {
			if recorders[key] == nil {
				recorder, err := proxy.NewRecorder(cassetteOf(o.RecordTo, key), shared)
				if err != nil {
					return rep, err
				}
				recorders[key] = recorder
			}
			plans[i].connect(key, record.Tap(recorders[key], t))
		}
	}
	run := func() error {
		for _, p := range plans {
			if err := p.Run(ctx, p.options, &rep); err != nil {
				return err
			}
		}
		return nil
	}
	if o.Coverage == nil {
		err = run()
	} else {
		err = o.cover(ctx, plans, run)
	}
	return rep, err
}

// List checks every suite, and returns a line for each test that Run would report, in its
// order: the name and, after a tab, any reason to skip it. It starts nothing.
func List(o Options) (lines []string, err error) {
	plans, err := o.plan()
	for _, p := range plans {
		for i, name := range p.Names() {
			if p.Selects(p.options.Select, i) {
				lines = append(lines, strings.TrimSuffix(term.SafeLine(name)+"\t"+term.SafeLine(p.Skip(i)), "\t"))
			}
		}
	}
	return lines, err
}

// plan reads every suite and finds what it runs against. It starts nothing.
func (o *Options) plan() (plans []planned, err error) {
	paths, err := suite.Find(o.Paths)
	switch {
	case o.LiveModels && (o.ReplayModels || o.RecordTo != ""), o.ReplayModels && o.RecordTo != "":
		return nil, errors.New("--live-models, --replay-models and --record each say where the models' turns come from; keep one")
	case o.Record.Learn && (!o.Record.Replace || o.Models != nil):
		return nil, errors.New("--learn compares a whole run with the one that it replaces; add --replace, and give no --models")
	case o.Cassette != "" && o.Server.Given() && !o.ReplayModels:
		return nil, verb.ErrServerAndCassette
	case o.Cassette != "" && (o.RecordTo != "" || o.Live && !o.ReplayModels):
		return nil, errors.New("--cassette runs offline, and --record and --live need a server; keep one")
	case errors.Is(err, os.ErrNotExist) && len(o.Paths) > 1 && !o.Server.Given():
		return nil, fmt.Errorf("%w. If it is the server's command, put -- before it", err)
	case err != nil:
		return nil, err
	}
	selected, err := regexp.Compile(o.Select)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	var names []string
	matched, hasAgent := false, false
	for _, path := range paths {
		p, err := o.planOne(path)
		if err != nil {
			return nil, err
		}
		p.options.Select = selected
		plans, names = append(plans, p), append(names, p.Names()...)
		for i := range p.Names() {
			matched = matched || p.Selects(selected, i)
		}
		hasAgent = hasAgent || p.AsksModel()
	}
	if o.Models != nil && !hasAgent {
		return nil, errors.New("--models is for agent steps, and no suite has one; leave it out")
	}
	if !matched {
		return nil, fmt.Errorf("--run %s matches no test%s", term.Command(o.Select), suggest.Hint(o.Select, names))
	}
	return plans, nil
}

func (o *Options) planOne(path string) (p planned, err error) {
	if err := o.Admit(path, suite.SnapshotsOf(path)); err != nil {
		return p, err
	}
	file, err := suite.Open(path)
	if err != nil {
		return p, err
	}
	var recording, turns string
	switch {
	case o.ReplayModels:
		turns = cmp.Or(o.Cassette, file.Cassette)
	case !o.Server.Given() && !o.Live && o.RecordTo == "":
		recording = cmp.Or(o.Cassette, file.Cassette)
	}
	p.path, p.recording, file.Models = path, recording, o.Models
	settings, err := o.Settings.Load(cmp.Or(recording, o.RecordTo, path))
	if err != nil {
		return p, err
	}
	n := settings.Normalizer
	if o.RecordTo != "" { // there is one recorder, so one normalizer learns of every server
		n = cmp.Or(o.Record.Normalizer, n)
		o.Record.Normalizer = n
	}
	if p.Suite, err = file.Load(settings.Vars); err == nil && o.Confine != nil {
		err = p.CheckConfined(recording != "")
	}
	if err != nil {
		return p, err
	}
	p.options = suite.Options{Offline: recording != "", Normalizer: n, Protocol: o.Protocol, Timeout: o.Timeout, Update: o.Update,
		Servers: map[string]link.Dialer{}, AllowWrites: o.AllowWrites, AllowTools: o.AllowTools, Warn: o.Warn}
	if o.Reproduce != nil {
		flags := ""
		if p.AsksModel() && o.ModelFlags != nil {
			flags = " " + term.Command(o.ModelFlags...)
		}
		p.options.Reproduce = func(pattern string) string { return o.Reproduce(path, pattern) + flags }
	}
	if o.Server.Given() && !slices.Contains(p.Servers(), "") {
		o.Warn(path + ` names a server for every step, so the one that is given to the run is not used there`)
	}
	p.targets, p.sources = map[string]*target.Target{}, map[string]string{}
	for _, key := range p.Servers() {
		var dial link.Dialer
		if recording != "" {
			p.sources[key] = cassetteOf(recording, key)
			if err := o.Admit(p.sources[key]); err != nil {
				return p, err
			}
			if slices.Contains(p.SharedServers(), key) {
				dial, err = dialSessions(p.sources[key], replay.Options{Session: o.Record.Session, Normalizer: n}, isStaged)
			} else {
				dial, err = dialSessions(p.sources[key], replay.Options{Normalizer: n}, nil)
			}
			if missing := err; errors.Is(missing, fs.ErrNotExist) && len(p.Servers()) > 1 {
				// A server that only skipped tests use has left no cassette.
				dial, err = func(context.Context, link.Receiver) (link.Conn, error) { return nil, missing }, nil
			}
		} else if p.targets[key], err = o.target(file, key, n); err == nil {
			dial, p.sources[key] = verb.Dialer(p.targets[key]), sourceOf(p.targets[key])
		}
		if err != nil {
			return p, err
		}
		p.connect(key, dial)
	}
	err = o.planModels(&p, turns)
	return p, err
}

// cassetteOf returns the cassette of one of a suite's servers. A cassette holds one
// server, so beside run.json the server "files" has run.files.json.
func cassetteOf(path, key string) string {
	if key == "" {
		return path
	}
	path = filepath.Clean(path)
	stem := path
	if ending := filepath.Ext(stem); ending == ".gz" || ending == ".zst" {
		stem = strings.TrimSuffix(stem, ending)
	}
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	return stem + "." + key + path[len(stem):]
}

// target returns one of the suite's servers. One that is given to the run stands for the
// suite's own, and so do the headers that are given: no other server gets them.
func (o *Options) target(file *suite.File, key string, n *normalize.Normalizer) (*target.Target, error) {
	if key != "" {
		defer func(given verb.Server) { o.Server = given }(o.Server)
		o.Server = verb.Server{}
	} else if o.Server.Given() {
		return o.Resolve(n)
	}
	var spec target.Spec
	profile, name, err := file.Server(key)
	switch {
	case err != nil:
	case name != "":
		spec, err = o.Find(name, file.Path)
	case profile.Command == nil && profile.URL == "" && key != "":
		spec, err = o.Find(key, file.Path)
	case profile.Command == nil && profile.URL == "":
		err = fmt.Errorf("%s names no server; add -- COMMAND [ARG...], --url URL, --server NAME or --cassette FILE", file.Path)
	case o.Confine != nil:
		err = fmt.Errorf("%s describes a server itself, and only those of mcpreel.yaml may be started here; move it there, and give its name", file.Path)
	default:
		spec, err = verb.ProfileSpec(profile)
	}
	if err != nil {
		return nil, err
	}
	if self, err := os.Executable(); err == nil && len(spec.Args) > 0 && spec.Args[0] == "mcpreel" {
		spec.Args[0] = self // which need not be on the PATH
	}
	return o.Open(spec, n)
}
