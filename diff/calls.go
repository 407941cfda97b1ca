package diff

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// This file compares what the clients did, where the rest of the package compares what
// the servers did.

func clientRules() []Rule {
	return []Rule{
		rule(finding.Client, "call-added", finding.Error, "With `--calls`: the client makes a call that it did not make."),
		rule(finding.Client, "call-dropped", finding.Error, "With `--calls`: the client no longer makes a call."),
		rule(finding.Client, "call-changed", finding.Error, "With `--calls`: the client calls a tool or a prompt with other arguments."),
		rule(finding.Client, "call-reordered", finding.Error, "With `--calls`: the client makes a call at another point."),
		rule(finding.Client, "session-unpaired", finding.Warning, "With `--calls`: only one side has calls in a session of some name."),
	}
}

// clientCall is a request that a client made on purpose.
type clientCall struct {
	*cassette.Exchange
	// request is in the old side's terms, and key is the same for the same request.
	request ljson.Value
	key     string
	// number counts the calls of its list from 1. at is its place among all exchanges.
	number, at int
	// twin is the same call on the other side, if there is one.
	twin *clientCall
}

// callLists holds the calls in the sessions of one name.
type callLists struct {
	session    string
	olds, news []*clientCall
}

// clientChanges is how the two sides' clients differ.
type clientChanges struct {
	findings []clientFinding
	// written stands for the writes that came before each call, in the sessions that differ.
	written map[*cassette.Exchange]uint64
}

type clientFinding struct {
	entry
	finding.Finding
	distinct []string
}

func callsOf(r run) (calls []*clientCall) {
	at := 0
	for _, s := range r {
		for _, e := range s.Exchanges {
			at++
			laterRound := ljson.HasAny(e.Params(), "requestState", "inputResponses")
			if revision.TakesInput(e.Method()) && !laterRound && !s.Snapshot && e.Outcome != cassette.Refused {
				calls = append(calls, &clientCall{Exchange: e, request: e.Request, number: len(calls) + 1, at: at})
			}
		}
	}
	return calls
}

func runsWithCalls(c *cassette.Cassette) map[string]run {
	runs := runsByName(c)
	maps.DeleteFunc(runs, func(_ string, r run) bool { return callsOf(r) == nil })
	return runs
}

// findClientChanges pairs the sessions by name. If each side has only one, those are a pair.
func (c *comparison) findClientChanges() *clientChanges {
	changes := &clientChanges{written: map[*cassette.Exchange]uint64{}}
	olds, news := runsWithCalls(c.before.Cassette), runsWithCalls(c.after.Cassette)
	names := slices.Sorted(maps.Keys(news))
	if len(olds) == 1 && len(news) == 1 {
		olds = map[string]run{names[0]: slices.Collect(maps.Values(olds))[0]}
	}
	names = slices.AppendSeq(names, maps.Keys(olds))
	slices.Sort(names)
	oldRuns, newRuns, tools := runsByName(c.before.Cassette), runsByName(c.after.Cassette), catalog.Of(c.before.Cassette).Tools
	isSession := func(s *cassette.Session) bool { return !s.Snapshot }
	for _, name := range slices.Compact(names) {
		lists, before := c.listCalls(name, olds[name], news[name]), len(changes.findings)
		switch {
		case olds[name] == nil && !slices.ContainsFunc(oldRuns[name], isSession):
			changes.unpaired(lists, "new", lists.news)
		case news[name] == nil && !slices.ContainsFunc(newRuns[name], isSession):
			changes.unpaired(lists, "old", lists.olds)
		default:
			changes.compare(lists, c.Normalizer)
		}
		if len(changes.findings) > before {
			changes.noteWrites(lists.olds, tools)
			changes.noteWrites(lists.news, tools)
		}
	}
	return changes
}

// listCalls gives each call its key, with the old side's handles, folders and ports.
func (c *comparison) listCalls(session string, before, after run) callLists {
	lists, aligner := callLists{session, callsOf(before), callsOf(after)}, c.newAligner(before, after)
	stored := map[string][]*clientCall{}
	for _, call := range lists.olds {
		call.key = aligner.Key(call.request)
		stored[call.key] = append(stored[call.key], call)
	}
	for _, call := range lists.news {
		call.request = aligner.RenameRequest(call.Request)
		call.key = aligner.Key(call.request)
		same := stored[call.key]
		if len(same) == 0 {
			aligner.Chosen(call.Request)
			continue
		}
		aligner.AlignRequest(same[0].Request, call.Request)
		aligner.Align(same[0].Response, call.Response)
		stored[call.key] = same[min(1, len(same)-1):]
	}
	return lists
}

// pairInOrder makes twins of the longest run of calls that both sides have in one order.
func (l callLists) pairInOrder() {
	letters := map[string]rune{}
	spell := func(calls []*clientCall) (text []rune) {
		const first = 0x10000 // above the surrogates, which no string can hold
		for _, call := range calls {
			if letters[call.key] == 0 {
				letters[call.key] = first + rune(len(letters))
			}
			text = append(text, letters[call.key])
		}
		return text
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	olds, news := l.olds, l.news
	for _, d := range differ.DiffMainRunes(spell(olds), spell(news), false) {
		n := utf8.RuneCountInString(d.Text)
		for i := 0; i < n && d.Type == diffmatchpatch.DiffEqual; i++ {
			olds[i].twin, news[i].twin = news[i], olds[i]
		}
		if d.Type != diffmatchpatch.DiffInsert {
			olds = olds[n:]
		}
		if d.Type != diffmatchpatch.DiffDelete {
			news = news[n:]
		}
	}
}

// pairBy makes twins, in order, of the calls that have none and share a key. It returns
// the new ones.
func (l callLists) pairBy(key func(*clientCall) string) (paired []*clientCall) {
	single := map[string][]*clientCall{}
	for _, call := range l.olds {
		if call.twin == nil {
			single[key(call)] = append(single[key(call)], call)
		}
	}
	for _, call := range l.news {
		if left := single[key(call)]; call.twin == nil && len(left) > 0 {
			call.twin, left[0].twin, single[key(call)] = left[0], call, left[1:]
			paired = append(paired, call)
		}
	}
	return paired
}

// overlap reports whether two calls of one side were open at the same time.
func overlap(a, b *clientCall) bool { return a.at <= b.at+b.Overlaps && b.at <= a.at+a.Overlaps }

// passed returns a call that has changed places with a new one, though neither side made
// the two at once. It is nil if there is none.
func (l callLists) passed(call *clientCall) *clientCall {
	for _, other := range l.news {
		if other.twin != nil && other.key != call.key && (other.number < call.number) != (other.twin.number < call.twin.number) &&
			!overlap(call, other) && !overlap(call.twin, other.twin) {
			return other
		}
	}
	return nil
}

func (ch *clientChanges) compare(l callLists, n *normalize.Normalizer) {
	l.pairInOrder()
	for _, call := range l.pairBy(func(call *clientCall) string { return call.key }) {
		if other := l.passed(call); other != nil {
			side := "after"
			if call.number < other.number {
				side = "before"
			}
			ch.report(l, "call-reordered", call.twin, call, "%s, was call %d, and now comes %s %s", call, call.twin.number, side, subjectOf(other.Exchange).name)
		}
	}
	for _, call := range l.pairBy(func(call *clientCall) string { return fmt.Sprint(subjectOf(call.Exchange)) }) {
		where := "its arguments"
		if differences := n.Differences(call.twin.request, call.request); len(differences) == 1 {
			where = differences[0].Path
		}
		ch.report(l, "call-changed", call.twin, call, "call %d differs in %s", call.number, where).Change = &finding.Change{
			Old: term.Clip(argumentsIn(call.twin.Exchange).String(), maxChangeText),
			New: term.Clip(argumentsIn(&cassette.Exchange{Request: call.request}).String(), maxChangeText),
		}
	}
	for _, call := range l.olds {
		if call.twin == nil {
			ch.report(l, "call-dropped", call, nil, "%s, is no longer made", call)
		}
	}
	for _, call := range l.news {
		if call.twin == nil {
			ch.report(l, "call-added", nil, call, "%s, is new", call)
		}
	}
}

func (call *clientCall) String() string {
	if call.Method() == revision.ReadResource {
		return fmt.Sprintf("call %d, a read", call.number)
	}
	return fmt.Sprintf("call %d, with %s", call.number, term.Clip(argumentsIn(call.Exchange).String(), maxQuoted))
}

// report adds a finding about a call, which one of the sides may lack.
func (ch *clientChanges) report(l callLists, rule string, before, after *clientCall, format string, args ...any) *finding.Finding {
	var f clientFinding
	f.distinct = []string{l.session}
	if before != nil {
		f.target, f.before, f.distinct = subjectOf(before.Exchange), before.Request, append(f.distinct, before.key)
	}
	if after != nil {
		f.target, f.after, f.distinct = subjectOf(after.Exchange), after.Request, append(f.distinct, after.key)
	}
	if f.Finding = f.finding(rule, "", format, args...); l.session != "" {
		f.Message = fmt.Sprintf("in the session %q, %s", l.session, f.Message)
	}
	ch.findings = append(ch.findings, f)
	return &ch.findings[len(ch.findings)-1].Finding
}

func (ch *clientChanges) unpaired(l callLists, side string, calls []*clientCall) {
	f := clientFinding{entry: entry{target: target{kind: finding.Server}}, distinct: []string{l.session, side}}
	if f.after = calls[0].Request; side == "old" {
		f.before, f.after = f.after, nil
	}
	f.Finding = f.finding("session-unpaired", "", "only the %s side has the session %q, with %s", side, l.session, term.Count(len(calls), "call"))
	ch.findings = append(ch.findings, f)
}

var writeSeed = maphash.MakeSeed()

func (ch *clientChanges) noteWrites(calls []*clientCall, tools catalog.List) {
	var sum uint64
	for _, call := range calls {
		ch.written[call.Exchange] = sum
		if tool, _ := tools.Find(call.Tool()); call.Tool() != "" && !subject.SeemsToRead(call.Tool(), tool.Definition) {
			sum += maphash.String(writeSeed, call.key)
		}
	}
}

// compareCalls reports what the client did differently, if that is asked for.
func (c *comparison) compareCalls() {
	if !c.Calls {
		return
	}
	repeats := map[string]int{}
	for _, f := range c.client().findings {
		same := fmt.Sprint(f.Rule, f.distinct)
		repeats[same]++
		c.add(f.entry, f.Finding, append(f.distinct, fmt.Sprint(repeats[same]))...)
	}
}

// blameClient amends a finding about two answers, if the clients had made other writes by
// then. With Options.Calls those writes are the finding, and the answer only their effect.
func (c *comparison) blameClient(f finding.Finding, before, after *cassette.Exchange) finding.Finding {
	was, oldDiffers := c.client().written[before]
	is, newDiffers := c.client().written[after]
	if !oldDiffers || !newDiffers || was == is {
		return f
	}
	f.Hint = "the client made other writes before this, so the server may not have changed"
	if c.Calls {
		f.Level = finding.Info
	} else {
		f.Hint += "; --calls shows them"
	}
	return f
}
