package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

const (
	// MaxRetries is how often a step may be tried again.
	MaxRetries = 1000
	retryPause = 200 * time.Millisecond
)

// flow says whether a step runs, and how often.
type flow struct {
	when    *condition
	forEach matcher.Template
	item    string // the variable of for-each, or "" if there is none
	retries int
	pause   time.Duration
}

// condition is the value of "when".
type condition struct {
	matcher.Expr
	text string
	line int
}

// serverFacts are the names in a condition that take a connection to know.
var serverFacts = []string{"protocol", "capabilities", "tools"}

func (l *loader) condition(n *yamlfile.Node) *condition {
	if n == nil {
		return nil
	}
	return &condition{l.Expr(n, "when", append([]string{"live"}, serverFacts...)...), n.Text(), n.Line}
}

func (l *loader) flow(fields map[string]*yamlfile.Node) flow {
	f := flow{when: l.condition(fields["when"]), pause: retryPause}
	if n := fields["for-each"]; n != nil {
		if f.forEach, f.item = l.Template(n), cmp.Or(fields["as"].Text(), "item"); n.Kind() != ljson.Array && !isReference(n.JSON()) {
			n.Fail(`"for-each" takes a list, or a variable that holds one, as in "${ids}"`)
		}
		matcher.CheckName(yamlfile.Entry{Key: f.item, Value: n})
	} else if fields["as"] != nil {
		fields["as"].Fail(`"as" names the variable of "for-each", and this step has none`)
	}
	if n := fields["retry"]; n != nil {
		times := n
		if n.Kind() == ljson.Object {
			retry := n.Fields("times", "every")
			times, f.pause = retry["times"], cmp.Or(duration(retry["every"]), retryPause)
		}
		if f.retries = int(times.Int()); f.retries < 1 || f.retries > MaxRetries {
			n.Fail(`"retry" takes a number from 1 to %d, or {times: NUMBER, every: DURATION}`, MaxRetries)
		}
	}
	return f
}

func isReference(v ljson.Value) bool {
	text := v.Str()
	return len(text) > 3 && text[:2] == "${" && text[len(text)-1] == '}'
}

// holds evaluates a condition about a server. It connects only if the condition needs that.
func (t *testRun) holds(ctx context.Context, c *condition, server string) (bool, []matcher.Failure, error) {
	if c == nil {
		return true, nil, nil
	}
	facts := map[string]ljson.Value{"live": ljson.NewBool(!t.Offline)}
	if slices.ContainsFunc(serverFacts, c.Uses) {
		if err := t.connect(ctx, server); err != nil {
			return false, nil, err
		}
		client := t.session.client
		facts["protocol"], facts["capabilities"] = ljson.NewString(client.Protocol()), client.Handshake().Get("capabilities")
	}
	if c.Uses("tools") {
		list, err := t.session.client.Tools(ctx)
		if err != nil {
			return false, nil, err
		} else if !list.Known && t.session.client.Offers("tools") {
			return false, inconclusive(c.line, `"when" cannot be decided, since the tools could not be listed`), nil
		}
		facts["tools"] = ljson.NewStrings(list.Names())
	}
	holds, err := c.Decide(t.Vars, facts)
	if err != nil {
		return false, inconclusive(c.line, `"when" cannot be decided: %v`, err), nil
	}
	return holds, nil, nil
}

// each runs a step once, or once for each item until one fails. Under for-each, what it
// saves becomes the list of what each run saved.
func (t *testRun) each(ctx context.Context, s *step) ([]matcher.Failure, error) {
	if s.item == "" {
		return t.retry(ctx, s)
	}
	if failures := t.lacking(s.line, s.listNeeds); failures != nil {
		return failures, nil
	}
	list := s.forEach.Fill(t.Vars)
	if list.Kind() != ljson.Array { // a path that selects one value saves no list
		list = ljson.NewArray(list)
	} else if list.Len() == 0 {
		return inconclusive(s.line, `"for-each" has an empty list, so nothing was checked; if that may be, add a "when"`), nil
	}
	outer, shadows := t.Vars[s.item]
	saved := map[string][]ljson.Value{}
	for i, item := range list.Elements() {
		t.Vars[s.item], t.itemNumber = item, i+1
		if failures, err := t.retry(ctx, s); len(failures) > 0 || err != nil {
			return failures, err
		}
		for _, c := range s.save {
			saved[c.Name] = append(saved[c.Name], t.Vars[c.Name])
		}
	}
	if delete(t.Vars, s.item); shadows {
		t.Vars[s.item] = outer
	}
	for name, values := range saved {
		t.Vars[name] = ljson.NewArray(values...)
	}
	t.itemNumber = 0
	return nil, nil
}

// retry makes a step's request until the step passes or has no try left. A request that
// got no answer may have taken effect, so it is never made again.
func (t *testRun) retry(ctx context.Context, s *step) ([]matcher.Failure, error) {
	if failures := t.lacking(s.line, s.needs); failures != nil {
		return failures, nil
	}
	for tries := 1; ; tries++ {
		failures, err := t.step(ctx, s)
		if err != nil || len(failures) == 0 || failures[0].Rule == ruleMiss || tries > s.retries {
			if tries > 1 && len(failures) > 0 {
				failures[0].Message += fmt.Sprintf(" (on the last of %d tries)", tries)
			}
			return failures, err
		}
		if t.retries++; !t.Offline {
			select {
			case <-time.After(s.pause):
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
	}
}

// lacking keeps a step from running with a hole where a variable should be.
func (t *testRun) lacking(line int, needs []string) []matcher.Failure {
	for _, name := range needs {
		if !t.Vars.Has(name) {
			return inconclusive(line, "${%s} has no value; the step that saves it was left out, or the value has no such member", name)
		}
	}
	return nil
}

func inconclusive(line int, format string, args ...any) []matcher.Failure {
	return []matcher.Failure{{Rule: matcher.RuleInconclusive, Line: line, Message: fmt.Sprintf(format, args...)}}
}
