// Package verify answers "is my mock still true?". It sends a cassette's requests
// to a live server again, and compares the answers with the recorded ones.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// Options say what may be sent.
type Options struct {
	// File names the cassette in findings and errors.
	File string
	// Session, if set, is the only name of a session that is verified.
	Session string
	// AllowWrites lets every request through. AllowTools names tools that are
	// called although the server does not mark them read-only.
	AllowWrites bool
	AllowTools  []string
	// InProfile says that those two are keys of mcpreel.yaml, and advice names no flag.
	InProfile bool
	// Places ties folders and ports of the recording, as in "/tmp/a" or ":8080", to today's.
	Places map[string]string
	// Timeout is the longest wait for one answer.
	Timeout    time.Duration
	Normalizer *normalize.Normalizer
	// Progress, if set, is told of each request before it is sent or skipped.
	Progress func(done, total int, subject string)
}

// Result is what a run found, and what it left out.
type Result struct {
	Findings []finding.Finding
	// Compared counts the requests that were sent and compared.
	Compared int
	Skipped  []Skip
}

// Skip is the requests about one thing that were left out for one reason.
type Skip struct {
	Subject, Reason string
	Count           int
}

func (s Skip) String() string {
	return fmt.Sprintf("skipped %s (%s): %s", term.SafeLine(s.Subject), term.Count(s.Count, "call"), s.Reason)
}

// Summary counts the requests on one line.
func (r Result) Summary() string {
	skipped := 0
	for _, s := range r.Skipped {
		skipped += s.Count
	}
	return fmt.Sprintf("compared %s, skipped %d", term.Count(r.Compared, "answer"), skipped)
}

// run is the state of one Run.
type run struct {
	Options
	Result
	cassette *cassette.Cassette
	dial     link.Dialer
	offered  *catalog.Catalog // on first use
	// steps are those of all sessions, verified or not.
	steps       []*step
	learned     []normalize.Learned
	done, total int
	skips       map[Skip]int   // where each, with no Count, is in Skipped
	found       map[string]int // where each fingerprint is in Findings
}

// Run verifies each session of c on a connection of its own, oldest first. An
// error means that it could not tell; the Result then still lists what was skipped.
func Run(ctx context.Context, c *cassette.Cassette, dial link.Dialer, options Options) (Result, error) {
	r := &run{Options: options, cassette: c, dial: dial, skips: map[Skip]int{}, found: map[string]int{}}
	sessions, err := r.sessions()
	if err != nil {
		return Result{}, err
	}
	r.link(sessions)
	for _, s := range sessions {
		if err := s.verify(ctx); err != nil {
			return r.Result, client.Scrubbed(r.Normalizer, err)
		}
	}
	if r.Compared == 0 {
		return r.Result, errors.New("every call was skipped, so nothing was verified; the lines above say what would let each through")
	}
	return r.Result, nil
}

// sessions plans the run, and checks the options against the cassette.
func (r *run) sessions() ([]*session, error) {
	var sessions []*session
	var names, tools []string
	for _, recorded := range r.cassette.Sessions {
		if recorded.Name != "" {
			names = append(names, recorded.Name)
		}
		steps := plan(recorded)
		for _, s := range steps {
			if tool := s.first.Tool(); tool != "" && !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
		if (r.Session == "" || recorded.Name == r.Session) && slices.ContainsFunc(steps, func(s *step) bool { return !s.setup() }) {
			sessions = append(sessions, &session{run: r, recorded: recorded, steps: steps})
		}
		r.steps = append(r.steps, steps...)
	}
	if r.Session != "" && !slices.Contains(names, r.Session) {
		return nil, fmt.Errorf("%s has no session named %q%s", r.File, r.Session, cmp.Or(suggest.Hint(r.Session, names), "; leave out --session"))
	}
	if sessions == nil {
		return nil, fmt.Errorf("%s holds no call to verify; to compare its catalog with the server's, use `mcpreel diff`", r.File)
	}
	for _, tool := range r.AllowTools {
		if !slices.Contains(tools, tool) {
			return nil, fmt.Errorf("--allow-tool: %s holds no call of %q%s", r.File, tool, suggest.Hint(tool, tools))
		}
	}
	return sessions, nil
}

func (r *run) skip(s *step, reason string) {
	key := Skip{Subject: s.subject(), Reason: reason}
	if _, listed := r.skips[key]; !listed {
		r.skips[key], r.Skipped = len(r.Skipped), append(r.Skipped, key)
	}
	r.Skipped[r.skips[key]].Count++
}

// add keeps the gravest of the findings that share a fingerprint.
func (r *run) add(f finding.Finding) {
	if i, seen := r.found[f.Fingerprint]; !seen {
		r.found[f.Fingerprint], r.Findings = len(r.Findings), append(r.Findings, f)
	} else if !r.Findings[i].Level.AtLeast(f.Level) {
		r.Findings[i] = f
	}
}

// marksReason says how to give values to the marks that keep a request back.
func marksReason(marks []string) string {
	mark := strings.Trim(marks[0], "<>")
	if name, ok := strings.CutPrefix(mark, "var:"); ok {
		return fmt.Sprintf("it needs %s; give it with --var %s=VALUE", marks[0], name)
	}
	name := strings.ToUpper(strings.NewReplacer("redacted:", "", "-", "_", ".", "_").Replace(mark))
	return fmt.Sprintf("it holds %s, which is never sent; put the value in $%s, and add --secret-env %[2]s", marks[0], name)
}
