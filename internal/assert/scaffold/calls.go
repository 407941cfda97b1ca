package scaffold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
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

	save      ljson.Value
	uses      []issued
	neededFor int // how many of the next calls it takes to reach the last that uses its ids
}

func (c *call) title() string {
	switch c.method {
	case revision.CallTool:
		return c.params.Get("name").Str()
	case revision.GetPrompt:
		return "prompt " + c.params.Get("name").Str()
	case revision.ReadResource:
		return "read " + term.Clip(c.params.Get("uri").Str(), 60)
	}
	return "complete " + c.params.Get("argument", "name").Str()
}

func (c *call) addReply(ask, reply ljson.Value) {
	if method := ask.Get("method").Str(); reply.Exists() && method != revision.ListRoots {
		c.replies[method] = append(c.replies[method], reply)
	}
}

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
				d.notes = append(d.notes, fmt.Sprintf("only the first %d calls became tests; choose others with `mcpreel cut`", MaxCalls))
				return calls
			}
			if tool, _ := d.catalog.Tools.Find(next.title()); next.method == revision.CallTool && !tool.ReadOnly() {
				if clear(unchanged); !wrote {
					d.notes = append(d.notes, fmt.Sprintf("the suite calls %s, which is not marked read-only; a live run will do so too", next.title()))
				}
				wrote = true
			} else {
				unchanged[key] = next
			}
			next.fresh, fresh = fresh, false
			calls = append(calls, next)
		}
	}
	return calls
}

// bestGuesses keeps one of the calls that Explore tried on each tool: the last if
// it succeeded, and else the first.
func bestGuesses(calls []*call) (best []*call) {
	for _, c := range calls {
		if last := len(best) - 1; last < 0 || best[last].title() != c.title() {
			best = append(best, c)
		} else if c.skip == "" {
			best[last] = c
		}
	}
	return best
}

func (d *draft) callsOf(session *cassette.Session) (calls []*call) {
	f := follower{waiting: map[string]*call{}, questions: map[*call]ljson.Value{}}
	d.noteRoots(session.Before)
	for _, e := range session.Exchanges {
		d.noteRoots(e.During)
		d.noteRoots(e.After)
		for _, response := range e.Params().Get("inputResponses").Members() {
			d.noteRoots([]cassette.Event{{Reply: jsonrpc.Success(response)}})
		}
		switch method := e.Method(); method {
		case revision.CallTool, revision.GetPrompt, revision.ReadResource, revision.Complete:
			params := e.Params().Without("_meta", "task", "inputResponses", "requestState")
			key := d.Normalizer.Key(jsonrpc.Call(method, params))
			c := f.waiting[key]
			if delete(f.waiting, key); c == nil {
				c = &call{method: method, params: params, replies: map[string][]ljson.Value{}}
				calls = append(calls, c)
			}
			f.advance(c, key, e)
		case revision.GetTask, revision.TaskResult, revision.UpdateTask:
			if c := f.waiting[e.Params().Get("taskId").Str()]; c != nil {
				f.advanceTask(c, e)
			}
		}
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

// follower ties the exchanges of one call together.
type follower struct {
	waiting   map[string]*call      // by key for a retry, or by task id
	questions map[*call]ljson.Value // the last inputRequests
}

func (f follower) noteReplies(c *call, e *cassette.Exchange) {
	for key, response := range e.Params().Get("inputResponses").Members() {
		c.addReply(f.questions[c].Get(key), jsonrpc.Success(response))
	}
	for _, event := range e.During {
		c.addReply(event.Ask, event.Reply)
	}
	if asked := e.Result().Get("inputRequests"); asked.Exists() {
		f.questions[c] = asked
	}
}

func (f follower) advance(c *call, key string, e *cassette.Exchange) {
	f.noteReplies(c, e)
	switch task := client.TaskOf(e.Result()); {
	case !e.Answered():
	case revision.NeedsInput(e.Result()):
		f.waiting[key] = c
	case task.Exists():
		c.asTask, f.waiting[task.Get("taskId").Str()] = true, c
	default:
		c.answers = []ljson.Value{e.Response}
	}
}

func (f follower) advanceTask(c *call, e *cassette.Exchange) {
	f.noteReplies(c, e)
	if result := e.Result().Get("result"); e.Method() == revision.GetTask && result.Exists() {
		c.answers = []ljson.Value{jsonrpc.Success(result)}
	} else if e.Method() == revision.TaskResult && e.Answered() {
		c.answers = []ljson.Value{e.Response}
	}
}
