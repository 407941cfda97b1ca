package replay

import (
	"cmp"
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
	unfit, onlyStubs := r.unstubbed()
	if onlyStubs {
		return problem{Finding: s.finding(ruleMiss, r.Raw, nil, "no recording of "+s.spell(r.Raw)+unfit, "add a stub that fits, or record the call")}
	}
	if p, ok := r.unknownName(); ok {
		return p
	}
	x := s.index()
	live := x.matchableOf(r.Raw)
	message := "no recording of " + s.spell(r.Raw)
	t, differences := r.conn.nearest(subjectOf(r.Method, r.Params), live)
	if t == nil {
		hint := s.recordHint()
		if r.Method == revision.CallTool && s.offer().catalog.Tools.Known {
			hint += ", or make up an answer with --synthesize"
		}
		p := problem{Finding: s.finding(ruleMiss, r.Raw, nil, fmt.Sprintf("%s: %s has no %s request", message, s.name(), term.Clip(r.Method, maxSpelled)), hint)}
		if !isDefined(r.Method) {
			p.code = jsonrpc.CodeMethodNotFound
		}
		return p
	}
	nearest := t.Request
	message += fmt.Sprintf("; the nearest is %s%s", s.spell(nearest), s.where(nearest))
	p := s.differing(r.Raw, nearest, message, differences)
	if r.conn.values.Fills(t.session.age, x.matchableOf(nearest), live) {
		p.Message += "; a secret, folder or port of the recording stands for one value, and this is another than it had or was given before"
	} else {
		p.Hint = s.advice(t, differences) + p.Hint
	}
	p.Message += r.whyNotReworded(t) + unfit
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
		revision.GetSkill, revision.ReadDirectory,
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

// nearest returns a recording whose request differs least from live: of the same tool or
// prompt if there is one, and else of the same method.
func (p *position) nearest(about topic, live ljson.Value) (nearest *recording, differences []normalize.Difference) {
	x, shown := p.server.index(), p.server.scrub(live)
	candidates := x.bySubject[about]
	if len(candidates) == 0 {
		candidates = x.byMethod[about.method]
	}
	fewest := 0
	for _, e := range slices.Backward(candidates[max(0, len(candidates)-maxCompared):]) {
		t := e.queues[0].recordings[0]
		found := p.values.Differences(t.session.age, x.matchableOf(t.Request), live, shown)
		if nearest != nil && len(found) > len(differences) {
			continue
		}
		if edits := distance(found); nearest == nil || len(found) < len(differences) || edits <= fewest {
			nearest, differences, fewest = t, found, edits
		}
	}
	return nearest, differences
}

// distance counts the edits between the starts of the values that differ. Any
// other value is nearer than a missing one.
func distance(differences []normalize.Difference) (edits int) {
	const compared = 64
	for _, d := range differences[:min(len(differences), maxShown)] {
		edits += compared * oneIf(!d.Stored.Exists() || !d.Live.Exists())
		edits += suggest.Distance(string(d.Stored[:min(len(d.Stored), compared)]), string(d.Live[:min(len(d.Live), compared)]))
	}
	return edits
}

// otherReply explains a reply that no recording of the call has.
func (p *position) otherReply(t *recording, e *cassette.Event, body ljson.Value) problem {
	s, live := p.server, matchableReply(body)
	message := fmt.Sprintf("no recording of %s with this reply to %s; the nearest reply is %s%s",
		s.spell(t.Request), e.Ask.Get("method").Str(), clip(e.Reply), s.where(e.Reply))
	differences := p.values.Differences(t.session.age, matchableReply(e.Reply), live, s.scrub(live))
	miss := s.differing(t.Request, e.Reply, message, differences)
	if paths := ignorable(differences); paths != nil && !s.mergesReplies(t, e, paths) {
		miss.Hint = advise(paths) + miss.Hint
	}
	miss.data = miss.data.With("nearest", e.Reply)
	return miss
}

// mergesReplies reports whether ignoring some paths would merge the reply of e with
// another to the same call, which got another answer.
func (s *Server) mergesReplies(t *recording, e *cassette.Event, paths []string) bool {
	keyOf, err := s.matcher.Merges(paths)
	if err != nil || t.queue == nil {
		return err != nil
	}
	reply := matchableReply(e.Reply)
	merges := func(other *cassette.Event) bool {
		return !ljson.Equal(matchableReply(other.Reply), reply) && keyOf(matchableReply(other.Reply)) == keyOf(reply)
	}
	return slices.ContainsFunc(t.queue.entry.queues, func(k *queue) bool {
		return slices.ContainsFunc(k.recordings, func(other *recording) bool {
			return slices.ContainsFunc(other.asks(), merges) && s.answersDiffer(t, other)
		})
	})
}

// differing completes a miss with its differences.
func (s *Server) differing(request, nearest ljson.Value, message string, differences []normalize.Difference) problem {
	var places []string
	var list []ljson.Value
	for _, d := range differences[:min(len(differences), maxShown)] {
		places = append(places, fmt.Sprintf("%s (recorded %s, sent %s)", d.Path, clip(d.Stored), clip(d.Live)))
		list = append(list, ljson.NewObject(ljson.M("path", ljson.NewString(d.Path)), ljson.M("recorded", d.Stored), ljson.M("sent", d.Live)))
	}
	if more := len(differences) - maxShown; more > 0 {
		places = append(places, fmt.Sprintf("%d more", more))
	}
	if len(places) > 0 {
		message += ", which differs at " + strings.Join(places, ", ")
	}
	return problem{
		Finding: s.finding(ruleMiss, request, nearest, message, s.recordHint()),
		data:    ljson.NewObject(ljson.M("differences", ljson.NewArray(list...))),
	}
}

// advice returns the start of a hint with the flags that would make a request match t,
// or "" if they would also merge recordings that have different answers.
func (s *Server) advice(t *recording, differences []normalize.Difference) string {
	paths := ignorable(differences)
	if paths == nil {
		return ""
	}
	for i, path := range paths {
		paths[i] = cmp.Or(t.Tool(), t.Method()) + ":" + path
	}
	x := s.index()
	keyOf, err := x.matcher.Merges(paths)
	if err != nil {
		return ""
	}
	first := map[string]*recording{}
	for _, e := range x.bySubject[subjectOf(t.Method(), t.Params())] {
		next := e.queues[0].recordings[0]
		key := keyOf(x.matchableOf(next.Request))
		if other := first[key]; other == nil {
			first[key] = next
		} else if other.family != next.family && s.answersDiffer(other, next) {
			return "recordings that differ there have different answers, so "
		}
	}
	return advise(paths)
}

// ignorable returns the paths of the differences, or nil if any must not be ignored.
func ignorable(differences []normalize.Difference) (paths []string) {
	for _, d := range differences {
		if identifies(d.Path) || len(differences) > maxShown {
			return nil
		}
		paths = append(paths, d.Path)
	}
	return paths
}

func advise(paths []string) string {
	var flags []string
	for _, path := range paths {
		flags = append(flags, "--ignore", path)
	}
	return fmt.Sprintf("if that makes no difference, add %s; otherwise ", term.Command(flags...))
}

// identifies reports whether a place says what is asked for, or what a user
// decided, so that to ignore it would be to guess.
func identifies(path string) bool {
	return slices.Contains([]string{"$", "$.name", "$.uri", "$.cursor", "$.taskId", "$.requestState", "$.inputResponses", "$.action", "$.error"}, path) ||
		strings.HasPrefix(path, "$.inputResponses") && strings.HasSuffix(path, ".action")
}
