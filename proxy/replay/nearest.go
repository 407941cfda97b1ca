package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

const (
	// maxCompared is how many recorded requests a miss is compared with.
	maxCompared = 2000
	// maxShown is how many differences a miss lists.
	maxShown = 8
)

// unrecorded explains a request that matches no recorded one.
func (r *request) unrecorded() problem {
	s := r.conn.server
	if p, ok := r.unknownName(); ok {
		return p
	}
	live := s.scrub(s.index().requests.matchable(r.Message))
	message := "no recording of " + s.spell(r.Raw)
	nearest, differences := s.nearest(subjectOf(r.Method, r.Params), live)
	if nearest == nil {
		hint := hintRecord
		if r.Method == revision.CallTool && s.offer().catalog.Tools.Known {
			hint += ", or make up an answer with --synthesize"
		}
		p := problem{Finding: s.finding(ruleMiss, r.Raw, nil, fmt.Sprintf("%s: %s has no %s request", message, s.name(), term.Clip(r.Method, maxSpelled)), hint)}
		if !isDefined(r.Method) {
			p.code = jsonrpc.CodeMethodNotFound
		}
		return p
	}
	message += fmt.Sprintf("; the nearest is %s%s", s.spell(nearest), s.where(nearest))
	p := s.differing(r.Raw, nearest, message, differences)
	recorded := jsonrpc.Split(nearest)
	p.data = p.data.With("nearest", jsonrpc.Call(recorded.Method, recorded.Params.Without("_meta")))
	if !ljson.Equal(recorded.Params.Get("name"), r.Params.Get("name")) && s.Tool(r.Params.Get("name").Str()).Exists() {
		p.Hint += ", or make up an answer with --synthesize"
	}
	return p
}

// isDefined reports whether a method that can miss is one of the protocol's own.
func isDefined(method string) bool {
	return revision.IsListing(method) || revision.TakesInput(method) || slices.Contains([]string{
		revision.Complete, revision.Subscribe, revision.GetTask, revision.TaskResult, revision.ListTasks, revision.CancelTask, revision.UpdateTask,
	}, method)
}

// unknownName answers as a server would for a tool or prompt that it does not have.
func (r *request) unknownName() (p problem, unknown bool) {
	s, about := r.conn.server, subjectOf(r.Method, r.Params)
	o := s.offer()
	var noun string
	var names []string
	switch {
	case r.Method == revision.CallTool && o.catalog.Tools.Known:
		noun, names = "tool", slices.Sorted(maps.Keys(o.tools))
	case r.Method == revision.GetPrompt && o.catalog.Prompts.Known:
		noun, names = "prompt", o.catalog.Prompts.Names()
	}
	if noun == "" || slices.Contains(names, about.name) || len(s.index().bySubject[about]) > 0 {
		return problem{}, false
	}
	name := term.Clip(s.options.Normalizer.ScrubText(about.name), maxSpelled)
	message := fmt.Sprintf("no recording of %s: the catalog has no %s %q", s.spell(r.Raw), noun, name)
	if len(names) > 0 {
		message += fmt.Sprintf(" (did you mean %q?)", suggest.Nearest(name, names))
	}
	return problem{
		Finding: s.finding(ruleMiss, r.Raw, nil, message, fmt.Sprintf("check the name, or record again if the %s is new", noun)),
		code:    jsonrpc.CodeInvalidParams, message: fmt.Sprintf("Unknown %s: %s", noun, name),
	}, true
}

// nearest returns the recorded request that differs least from live: of the same
// tool or prompt if there is one, and else of the same method.
func (s *Server) nearest(about topic, live ljson.Value) (request ljson.Value, differences []normalize.Difference) {
	x := s.index()
	candidates := x.bySubject[about]
	if len(candidates) == 0 {
		candidates = x.byMethod[about.method]
	}
	fewest := 0
	for _, e := range slices.Backward(candidates[max(0, len(candidates)-maxCompared):]) {
		found := s.options.Normalizer.Differences(x.requests.matchable(jsonrpc.Split(e.request)), live)
		if request != nil && len(found) > len(differences) {
			continue
		}
		if edits := distance(found); request == nil || len(found) < len(differences) || edits <= fewest {
			request, differences, fewest = e.request, found, edits
		}
	}
	return request, differences
}

// distance counts the edits between the starts of the values that differ. Any
// other value is nearer than a missing one.
func distance(differences []normalize.Difference) (edits int) {
	const compared = 64
	for _, d := range differences[:min(len(differences), maxShown)] {
		edits += compared * count(!d.Stored.Exists() || !d.Live.Exists())
		edits += suggest.Distance(string(d.Stored[:min(len(d.Stored), compared)]), string(d.Live[:min(len(d.Live), compared)]))
	}
	return edits
}

// otherReply explains a reply that no take of the call has.
func (s *Server) otherReply(t *take, e *cassette.Event, body ljson.Value) problem {
	message := fmt.Sprintf("no recording of %s with this reply to %s; the nearest reply is %s%s",
		s.spell(t.Request), e.Ask.Get("method").Str(), clip(e.Reply), s.where(e.Reply))
	p := s.differing(t.Request, e.Reply, message, s.options.Normalizer.Differences(matchableReply(e.Reply), s.scrub(matchableReply(body))))
	p.data = p.data.With("nearest", e.Reply)
	return p
}

// differing completes a miss with its differences, and the flags that would
// make it match.
func (s *Server) differing(request, nearest ljson.Value, message string, differences []normalize.Difference) problem {
	var places, flags []string
	var list []ljson.Value
	ignorable := len(differences) > 0 && len(differences) <= maxShown
	for _, d := range differences[:min(len(differences), maxShown)] {
		places = append(places, fmt.Sprintf("%s (recorded %s, sent %s)", d.Path, clip(d.Stored), clip(d.Live)))
		list = append(list, ljson.NewObject(ljson.M("path", ljson.NewString(d.Path)), ljson.M("recorded", d.Stored), ljson.M("sent", d.Live)))
		flags = append(flags, "--ignore", d.Path)
		ignorable = ignorable && !identifies(d.Path)
	}
	if more := len(differences) - maxShown; more > 0 {
		places = append(places, fmt.Sprintf("%d more", more))
	}
	if len(places) > 0 {
		message += ", which differs at " + strings.Join(places, ", ")
	}
	hint := hintRecord
	if ignorable {
		hint = fmt.Sprintf("if that makes no difference, add %s; otherwise %s", term.Command(flags...), hint)
	}
	return problem{
		Finding: s.finding(ruleMiss, request, nearest, message, hint),
		data:    ljson.NewObject(ljson.M("differences", ljson.NewArray(list...))),
	}
}

// identifies reports whether a place says what is asked for, or what a user
// decided, so that to ignore it would be to guess.
func identifies(path string) bool {
	return slices.Contains([]string{"$", "$.name", "$.uri", "$.cursor", "$.taskId", "$.requestState", "$.inputResponses", "$.action", "$.error"}, path) ||
		strings.HasPrefix(path, "$.inputResponses") && strings.HasSuffix(path, ".action")
}
