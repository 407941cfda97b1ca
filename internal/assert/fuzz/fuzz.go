// Package fuzz finds a server's bugs with calls that it makes up from the tools' schemas.
//
// Run has two parts. The search finds a call of each tool that succeeds, its base, and
// varies that: first one parameter at a time, then several at random. Each new fault that
// it sees is a suspect. Afterwards each suspect is repeated, shrunk, and confirmed on a
// fresh connection, and only then is it a finding.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// DefaultCases is how many calls are made up for one tool, unless the user says.
const DefaultCases = 200

// Options say what is called, and how often.
type Options struct {
	// Dial is the server. Search, if set, is the same server for the search alone, so
	// that a recording holds no shrinking.
	Dial, Search link.Dialer
	// Stderr is what a server that is a command writes to. It may stay empty.
	Stderr   *Stderr
	Protocol string
	// Timeout is the longest wait for a call. Start-up gets client.DefaultTimeout at least.
	Timeout    time.Duration
	Normalizer *normalize.Normalizer

	Seed uint64
	// Cases is the most calls that are made up for one tool.
	Cases int
	// Tools, if set, are the only ones that are called.
	Tools []string
	// AllowWrites and AllowTools let tools through that are not marked read-only.
	AllowWrites bool
	AllowTools  []string
	// From holds recorded calls to start from.
	From []*cassette.Cassette
	// Scratch is the absolute path of the folder that holds every made-up path.
	Scratch string
	// Progress, if set, is told before each call which tool or suspect it is for.
	Progress func(done, total int, subject string)
}

// Result is what a run found.
type Result struct {
	Findings []finding.Finding
	// Failures has a test for each finding.
	Failures []scaffold.Failure
	// Notes say what was left out or cut short.
	Notes []string
	// Protocol is the revision that the server spoke.
	Protocol string
	// Tools and Calls count those of the search.
	Tools, Calls int
	// ScratchCalled says that some call named the scratch folder, and ScratchFound that one
	// of a finding does.
	ScratchCalled, ScratchFound bool
}

// run is the state of one Run.
type run struct {
	Options
	Result
	server   *server
	tools    []*tool
	fence    *fence
	handles  handles
	suspects []*suspect
	// sent holds the texts of all calls, which are no secrets when they come back.
	sent map[string]bool
}

// Run fuzzes the server. With an error, the Result has the notes so far.
func Run(ctx context.Context, o Options) (Result, error) {
	r := &run{Options: o, fence: newFence(o.Scratch), sent: map[string]bool{}}
	r.server = &server{run: r, dial: o.Dial}
	if o.Search != nil {
		r.server.dial = o.Search
	}
	defer r.server.disconnect()
	err := r.choose(ctx)
	if err == nil {
		err = r.search(ctx)
		r.server.disconnect()
		r.server.dial = o.Dial
		if err == nil || errors.Is(err, errGone) && r.suspects != nil {
			err = r.investigate(ctx)
		} else {
			r.noteUnconfirmed(r.suspects...)
		}
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return r.Result, client.Scrubbed(o.Normalizer, err)
}

func (r *run) note(format string, args ...any) {
	if text := term.SafeLine(r.Normalizer.ScrubText(fmt.Sprintf(format, args...))); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

func (r *run) show(done, total int, subject string) {
	if r.Progress != nil {
		r.Progress(done, total, subject)
	}
}

// allowed reports whether the user lets a tool be called whatever its marks.
func (r *run) allowed(name string) bool { return r.AllowWrites || slices.Contains(r.AllowTools, name) }

// choose finds the tools that are to be called.
func (r *run) choose(ctx context.Context) error {
	if err := r.server.connect(ctx); err != nil {
		return err
	}
	listed := r.server.listed
	if len(listed.Entries) == 0 {
		return errors.New("the server lists no tool, so there is nothing to fuzz; `mcpreel lint` checks its listing")
	}
	for _, name := range slices.Concat(r.Options.Tools, r.AllowTools) {
		if _, ok := listed.Find(name); !ok {
			return fmt.Errorf("the server lists no tool %q%s", name, suggest.Hint(name, listed.Names()))
		}
	}
	for _, entry := range listed.Entries {
		r.add(entry)
	}
	if r.Result.Tools = len(r.tools); r.tools == nil {
		return errors.New("every tool was skipped, so nothing was fuzzed; the lines above say what would let each through")
	}
	return nil
}

func (r *run) add(entry catalog.Entry) {
	switch {
	case r.Options.Tools != nil && !slices.Contains(r.Options.Tools, entry.Name), r.tool(entry.Name) != nil:
	case !entry.ReadOnly() && !r.allowed(entry.Name):
		r.note("skipped %s: the server does not mark it read-only; allow it with %s or --allow-writes", entry.Name, term.Command("--allow-tool", entry.Name))
	default:
		t, err := newTool(entry)
		if err != nil {
			r.note("skipped %s: its inputSchema gives no call: %v", entry.Name, err)
			return
		}
		if r.tools = append(r.tools, t); t.cutShort {
			r.note("%s: its innermost parameters were not varied, since its inputSchema is recursive or very large", t.Name)
		}
	}
}

// tool returns the chosen tool of that name, or nil.
func (r *run) tool(name string) *tool {
	if i := slices.IndexFunc(r.tools, func(t *tool) bool { return t.Name == name }); i >= 0 {
		return r.tools[i]
	}
	return nil
}
