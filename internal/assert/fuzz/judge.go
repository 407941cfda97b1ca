package fuzz

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The rules.
const (
	ruleCrash     = "fuzz-crash"
	ruleHang      = "fuzz-hang"
	ruleMalformed = "fuzz-malformed"
	ruleOutput    = "fuzz-output-schema"
	ruleLeak      = "fuzz-leak"
	ruleAccepted  = "fuzz-accepted-invalid"
)

// fault is something wrong with what came of one call.
type fault struct {
	rule string
	// key tells it from a tool's other faults of that rule, whatever the arguments were.
	// It is "" if nothing does.
	key string
	// message goes on from "the call".
	message string
	// pointer is its place in the response, if it has one.
	pointer string
	// pattern is a regular expression for what has leaked.
	pattern string
	// mild makes it a warning, and late says that it came after the answer.
	mild, late bool
	// cost is above 0 if the connection was lost.
	cost int
}

func (f fault) same(other fault) bool { return f.rule == other.rule && f.key == other.key }

// maxQuote is how much of a server's text a message holds.
const maxQuote = 200

// quote scrubs before it clips, since half a secret is not recognised.
func (r *run) quote(text string) string {
	return term.Clip(strings.Join(strings.Fields(r.Normalizer.ScrubText(text)), " "), maxQuote)
}

// judge returns the faults of a call. A proper error is none.
func (r *run) judge(st *step, o outcome) (faults []fault) {
	switch {
	case errors.Is(o.err, errGarbled), errors.Is(o.err, client.ErrTimeout) && strings.Contains(string(o.noise), `"jsonrpc"`):
		return []fault{{rule: ruleMalformed, key: "answer", cost: 1, message: "is answered with something that is no JSON-RPC message: " + r.quote(string(o.noise))}}
	case errors.Is(o.err, client.ErrTimeout):
		return []fault{{rule: ruleHang, cost: hangCost, message: fmt.Sprintf("gets no answer within %s", r.Timeout)}}
	case errors.Is(o.err, client.ErrEnded), errors.Is(o.err, client.ErrUnreachable) && (o.status < http.StatusBadRequest || o.status >= http.StatusInternalServerError):
		return []fault{r.crash(o)}
	case o.err != nil: // turned down over HTTP, or it needs a reply that this client cannot give
		return nil
	case o.noise != nil:
		faults = append(faults, fault{rule: ruleMalformed, key: "noise", message: "makes the server write a line that is no JSON-RPC message: " + r.quote(string(o.noise))})
	}
	if malformed := r.malformed(st); malformed != nil {
		return append(faults, malformed...)
	}
	if result := st.answer.Get("result"); result.Exists() {
		if problem := st.tool.checkOutput(result); problem != "" {
			faults = append(faults, fault{rule: ruleOutput, key: brokenAt(problem), message: "gets a result that SDK clients refuse: " + r.quote(problem)})
		}
	}
	if !st.succeeded() {
		return append(faults, r.leaks(st)...)
	}
	// Many servers read null as "left out", which harms nobody.
	if problems := st.tool.problems(st.args); len(problems) == 1 && ljson.AtPointer(st.args, problems[0].Path).Kind() != ljson.Null {
		p := problems[0]
		key := anyIndex(p.Path)
		if p.Keyword == "required" {
			key += " " + p.Message
		}
		faults = append(faults, fault{rule: ruleAccepted, key: key, mild: true, message: "succeeds, though it breaks the inputSchema: " + r.quote(p.String())})
	}
	return faults
}

var (
	indexes    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/\d+\b`) })
	firstPlace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`: at (/[^:]*):`) })
	exitCause  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\((it .*)\)`) })
)

func anyIndex(pointer string) string { return indexes().ReplaceAllString(pointer, "/*") }

// brokenAt returns the first place that a problem with an output names.
func brokenAt(problem string) string {
	if m := firstPlace().FindStringSubmatch(problem); m != nil {
		return anyIndex(m[1])
	}
	return "/"
}

// crash takes its key from the stack trace on stderr, if there is one.
func (r *run) crash(o outcome) fault {
	stderr := r.Stderr.take()
	f := fault{rule: ruleCrash, key: origin(stderr), cost: 1, message: "ends the server"}
	if m := exitCause().FindStringSubmatch(o.err.Error()); errors.Is(o.err, client.ErrUnreachable) {
		f.message = "breaks the connection: " + r.quote(o.err.Error())
	} else if m != nil {
		f.message += " (" + r.quote(m[1]) + ")"
	}
	if said := headline(r.Normalizer.ScrubText(stderr)); said != "" {
		f.message += ": " + said
	}
	return f
}

// malformed has lint judge the response against the specification.
func (r *run) malformed(st *step) []fault {
	session := &cassette.Session{Protocol: r.Result.Protocol, Exchanges: []*cassette.Exchange{{Request: st.request(), Response: st.answer}}}
	judged, _ := lint.Run([]lint.Subject{{Cassette: &cassette.Cassette{Sessions: []*cassette.Session{session}}}}, lint.Options{}) // it has a request
	i := slices.IndexFunc(judged.Findings, func(f finding.Finding) bool { return f.Rule == "message-malformed" || f.Rule == "result-shape" })
	if i < 0 {
		return nil
	}
	f := judged.Findings[i]
	return []fault{{rule: ruleMalformed, key: cmp.Or(anyIndex(f.Path), "/"), pointer: f.Path, message: "gets a malformed answer: " + r.quote(f.Message)}}
}
