package scaffold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// call is a recorded request followed to its outcome, past any rounds of input
// and any task.
type call struct {
	method string
	params ljson.Value
	// answers are the bodies of its responses; more than one if it was repeated
	// with no write between.
	answers []ljson.Value
	replies map[string][]ljson.Value // bodies, by the method of the question
	asTask  bool
	fresh   bool // it opens a session that follows a write
	skip    string

	// template is the resource template from which Explore made its URI.
	template string
	// varied is set if Explore needed other arguments on its second run.
	varied bool
	// afterWrite is set from the first write on, and live if its answer is data that changes.
	afterWrite, live bool

	save      ljson.Value
	uses      []issued
	linked    ljson.Value // params, with the name of a variable for each handle
	neededFor int         // how many of the next calls it takes to reach the last that uses its ids
}

func (c *call) title() string {
	switch c.method {
	case revision.CallTool:
		return c.params.Get("name").Str()
	case revision.GetPrompt:
		return "prompt " + c.params.Get("name").Str()
	case revision.ReadResource:
		return "read " + term.Clip(c.uri(), 60)
	}
	return "complete " + c.params.Get("argument", "name").Str()
}

func (c *call) uri() string { return cmp.Or(c.template, c.params.Get("uri").Str()) }

func knownRevision(name string) string {
	if slices.Contains(revision.All, name) {
		return name
	}
	return ""
}

// collect returns the calls of every session, oldest first.
func (d *draft) collect(c *cassette.Cassette) (calls []*call) {
	unchanged := map[string]*call{} // the reads since the last write
	wrote := false
	for _, session := range c.Sessions {
		fresh := wrote
		for _, next := range d.callsOf(session) {
			key := d.Normalizer.Key(jsonrpc.Call(next.method, next.params))
			if earlier := unchanged[key]; earlier != nil && len(next.replies) == 0 {
				earlier.answers = append(earlier.answers, next.answers...)
				continue
			}
			if len(calls) == MaxCalls {
				return d.limit(append(calls, next))
			}
			if tool, _ := d.catalog.Tools.Find(next.title()); next.method == revision.CallTool && !tool.ReadOnly() {
				clear(unchanged)
				if !wrote {
					d.notes = append(d.notes, fmt.Sprintf("the suite calls %s, which is not marked read-only; a live run will do so too", next.title()))
				}
				wrote = true
			} else {
				unchanged[key] = next
			}
			next.fresh, next.afterWrite, fresh = fresh, wrote, false
			calls = append(calls, next)
		}
	}
	return calls
}

// bestGuesses keeps one of the calls that Explore tried on each entry: the one that
// succeeded, with the answer of its second run too, and else the first.
func (d *draft) bestGuesses(c *cassette.Cassette) []*call {
	var templates []*guess
	for _, entry := range d.catalog.Templates.Entries {
		if g := templateGuess(entry); g != nil {
			templates = append(templates, g)
		}
	}
	var all []*call
	best := map[string]*call{}
	keyOf := func(c *call) string { return c.method + " " + c.params.Get("name").Str() + c.uri() }
	for _, session := range c.Sessions {
		for _, next := range d.callsOf(session) {
			if _, listed := d.catalog.Resources.Find(next.uri()); next.method == revision.ReadResource && !listed {
				if i := slices.IndexFunc(templates, func(g *guess) bool { return g.template.Match(next.uri()) != nil }); i >= 0 {
					next.template = templates[i].entry.Name
				}
			}
			switch earlier := best[keyOf(next)]; {
			case next.method == revision.Complete: // it only looked for an argument
			case earlier == nil || earlier.skip != "" && next.skip == "":
				best[keyOf(next)], all = next, append(all, next)
			case earlier.skip == "":
				earlier.varied = !ljson.Equal(earlier.params, next.params)
				earlier.answers = append(earlier.answers, next.answers...)
			}
		}
	}
	for _, entry := range d.catalog.Templates.Entries {
		if best[keyOf(&call{method: revision.ReadResource, template: entry.Name})] == nil {
			d.notes = append(d.notes, "no test reads "+term.Clip(entry.Name, 100)+", since no value for its variables was found; add one")
		}
	}
	return d.limit(slices.DeleteFunc(all, func(c *call) bool { return best[keyOf(c)] != c }))
}

// limit leaves out the calls past MaxCalls.
func (d *draft) limit(calls []*call) []*call {
	if len(calls) <= MaxCalls {
		return calls
	}
	d.notes = append(d.notes, fmt.Sprintf("only the first %d calls became tests; choose others with `mcpreel cut`", MaxCalls))
	return calls[:MaxCalls]
}

func (d *draft) callsOf(session *cassette.Session) (calls []*call) {
	d.noteRoots(session.Before)
	for _, e := range session.Exchanges {
		d.noteRoots(e.During)
		d.noteRoots(e.After)
		for _, response := range e.Params().Get("inputResponses").Members() {
			d.noteRoots([]cassette.Event{{Reply: jsonrpc.Success(response)}})
		}
	}
	for _, recorded := range session.Calls() {
		first, last := recorded.Rounds[0], recorded.Rounds[len(recorded.Rounds)-1]
		if !revision.TakesInput(first.Method()) && first.Method() != revision.Complete {
			continue
		}
		c := &call{method: first.Method(), params: first.Params().Without("_meta", "task", "inputResponses", "requestState"),
			replies: map[string][]ljson.Value{}, asTask: revision.TaskOf(last.Result()).Exists()}
		if answer := recorded.Answer(); answer.Exists() { // a task's last state has more members
			m := jsonrpc.Split(answer)
			c.answers = []ljson.Value{ljson.NewObject(ljson.M("result", m.Result), ljson.M("error", m.Error))}
		}
		for _, q := range recorded.Questions() {
			if method := q.Ask.Get("method").Str(); method != revision.ListRoots {
				c.replies[method] = append(c.replies[method], q.Reply)
			}
		}
		calls = append(calls, c)
	}
	return slices.DeleteFunc(calls, func(c *call) bool { return !d.usable(c) })
}

// usable reports whether a call can become a test, and marks it to be skipped
// if it needs a person's hand first.
func (d *draft) usable(c *call) bool {
	switch {
	case c.method == revision.Complete && c.params.Get("argument", "name").Str() == "":
		return false
	case c.method != revision.Complete && c.params.Get("name").Str()+c.params.Get("uri").Str() == "":
		return false
	case c.params.Get("arguments").Kind() > ljson.Null && c.params.Get("arguments").Kind() != ljson.Object:
		return false
	case !d.Guessed:
		return c.answers != nil
	case c.answers == nil:
		c.skip = "got no answer in time; check its arguments, and give it a timeout"
	case c.answers[0].Get("error").Exists() || c.answers[0].Get("result", "isError").True():
		said := cmp.Or(c.answers[0].Get("error", "message").Str(), c.answers[0].Get("result", "content").Index(0).Get("text").Str())
		c.skip, c.answers = "needs real arguments; the server said: "+term.Clip(said, 100), nil
	}
	return true
}

// noteRoots keeps the first roots that the client gave, as a standing reply,
// since servers ask for them at any time.
func (d *draft) noteRoots(events []cassette.Event) {
	for _, event := range events {
		if roots := event.Reply.Get("result", "roots"); !d.roots.Exists() && roots.Len() > 0 {
			d.roots = d.literal(roots)
		}
	}
}
