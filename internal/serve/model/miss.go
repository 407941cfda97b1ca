package model

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// The rules of the findings are those of a replay of MCP.
const (
	ruleMiss       = "replay-miss"
	ruleUnanswered = "replay-unanswered"
	ruleUnused     = "replay-unused"
	ruleGuess      = "replay-guess"
)

const (
	// maxSpelled is how many characters of a value a message shows, and lead how many
	// of them come before the first that differs.
	maxSpelled, lead = 240, 40
	// maxPlaces is how many places a miss names in a message, and outside the messages.
	maxPlaces = 4
)

// contrast is how a live request differs from a recorded turn.
type contrast struct {
	*recorded
	// shared counts the messages before the first that differs, whose differences are in
	// within. It is the number of messages if none does.
	shared          int
	within, outside []normalize.Difference
	count           int
}

// miss explains a request that no turn answers.
func (p *player) miss(request ljson.Value) finding.Finding {
	p.mu.Lock()
	defer p.mu.Unlock()
	shown, _ := p.options.Normalizer.Scrub(request)
	message := "no recording of this request to the model, " + shown.Get("method").Str()
	var nearest *contrast
	for _, t := range p.turns {
		if c := p.contrast(t, request, shown); nearest == nil || slices.Compare(c.nearness(request), nearest.nearness(request)) >= 0 {
			nearest = c
		}
	}
	if nearest == nil {
		return p.finding(ruleMiss, shown, nil, message+": the session is empty", p.options.RecordHint)
	}
	message += "; against the nearest" + p.where(nearest.Request) + ", " + nearest.explain(shown, p.options.Renew)
	hint := p.options.RecordHint
	if d := nearest.outside; len(nearest.within) == 0 && len(d) == 1 && d[0].Path != "method" && d[0].Path != "$.model" && partOf(d[0].Path) == "" {
		hint = fmt.Sprintf("if that makes no difference, add %s; otherwise %s", term.Command("--ignore", d[0].Path), hint)
	}
	return p.finding(ruleMiss, shown, nearest.Request, message, hint)
}

func (p *player) contrast(t *recorded, request, shown ljson.Value) *contrast {
	key, messages := turn.Messages(request.Get("params"))
	differences := p.values.Differences(t.run, t.Request, request, shown)
	// Fresh ids are no reason for a miss, and would hide the one that is. If they are all that
	// differs, a call of the turn depends on them.
	a, stored, _ := p.aligner(t)
	if aligned := turn.AlignResults(a, stored, request); !bytes.Equal(aligned, request) {
		scrubbed, _ := p.options.Normalizer.Scrub(aligned)
		if rest := p.values.Differences(t.run, t.Request, aligned, scrubbed); len(rest) > 0 {
			differences = rest
		}
	}
	c := &contrast{recorded: t, shared: len(messages), count: len(differences)}
	for _, d := range differences {
		switch index, inMessage := messageOf(d.Path, key); {
		case !inMessage:
			c.outside = append(c.outside, d)
		case len(c.within) == 0 || index == c.shared:
			c.shared, c.within = index, append(c.within, d)
		}
	}
	return c
}

// messageOf returns the position of the message that a path leads into.
func messageOf(path, key string) (index int, ok bool) {
	rest, ok := strings.CutPrefix(path, "$."+key+"[")
	number, _, _ := strings.Cut(rest, "]")
	index, _ = strconv.Atoi(number)
	return index, key != "" && (ok || path == "$."+key)
}

// nearness ranks a turn: by having the request's path, more of its messages, a message in the
// place of the first that differs, and fewer differences, and last by not being used yet.
func (c *contrast) nearness(request ljson.Value) []int {
	point := map[bool]int{true: 1}
	_, own := turn.Messages(c.Params())
	return []int{point[request.Get("method").Is(c.Method())], c.shared, point[len(c.within) == 0 || c.shared < len(own)], -c.count, point[!c.used]}
}

// explain words the first message that differs, and what differs outside the messages.
func (c *contrast) explain(shown ljson.Value, renewing bool) string {
	var clauses []string
	if len(c.within) > 0 {
		clauses = append(clauses, c.firstMessage(shown))
	}
	for _, d := range c.outside[:min(len(c.outside), maxPlaces)] {
		clauses = append(clauses, d.Path+partOf(d.Path)+" differs: "+sideBySide(d))
	}
	if more := len(c.outside) - maxPlaces; more > 0 {
		clauses = append(clauses, "and "+term.Count(more, "more place"))
	}
	if clauses == nil && c.used && renewing {
		return "nothing differs, but its answer has been given"
	}
	return cmp.Or(strings.Join(clauses, "; "), "a secret, folder or port that stands for one value has another than before")
}

// partOf says in brackets what a path outside the messages leads into, if that has a name.
func partOf(path string) string {
	switch key, _, _ := strings.Cut(strings.NewReplacer("$.", "", "[", ".").Replace(path), "."); key {
	case "tools":
		return " (the catalog of tools)"
	case "system", "systemInstruction", "instructions":
		return " (the system prompt)"
	}
	return ""
}

func (c *contrast) firstMessage(shown ljson.Value) string {
	_, olds := turn.Messages(c.Params())
	_, news := turn.Messages(shown.Get("params"))
	number := c.shared + 1
	switch {
	case c.shared >= len(news) && c.shared < len(olds):
		return fmt.Sprintf("message %d is missing: recorded %s", number, describe(olds[c.shared]))
	case c.shared >= len(olds) && c.shared < len(news):
		return fmt.Sprintf("message %d is new: sent %s", number, describe(news[c.shared]))
	case c.shared >= len(news):
		return "the messages differ: " + sideBySide(c.within[0])
	}
	was, is := whose(olds[c.shared]), whose(news[c.shared])
	if was != is {
		return fmt.Sprintf("message %d differs: recorded %s, sent %s", number, describe(olds[c.shared]), describe(news[c.shared]))
	}
	var places []string
	for _, d := range c.within[:min(len(c.within), maxPlaces)] {
		places = append(places, "at "+d.Path+": "+sideBySide(d))
	}
	return fmt.Sprintf("message %d (%s) differs %s", number, is, strings.Join(places, "; "))
}

// whose says what sort of message it is.
func whose(message ljson.Value) string {
	if parts := turn.Parts(message); len(parts) > 0 {
		return parts[len(parts)-1].Label()
	}
	return cmp.Or(message.Get("role").Str(), message.Get("type").Str(), "input")
}

func describe(message ljson.Value) string {
	if parts := turn.Parts(message); len(parts) > 0 {
		return fmt.Sprintf("%s %q", whose(message), term.Clip(parts[len(parts)-1].Text, maxSpelled))
	}
	return term.Clip(message.String(), maxSpelled)
}

// sideBySide shows two values from just before where they part.
func sideBySide(d normalize.Difference) string {
	was, is := []rune(cmp.Or(d.Stored.String(), "nothing")), []rune(cmp.Or(d.Live.String(), "nothing"))
	same := 0
	for same < min(len(was), len(is)) && was[same] == is[same] {
		same++
	}
	from, dots := 0, ""
	if same > 2*lead {
		from, dots = same-lead, "…"
	}
	return fmt.Sprintf("recorded %s%s, sent %[1]s%[3]s", dots, term.Clip(string(was[from:]), maxSpelled), term.Clip(string(is[from:]), maxSpelled))
}

// spell names a stored request by its path and its last message.
func spell(request ljson.Value) string {
	method := request.Get("method").Str()
	if _, messages := turn.Messages(request.Get("params")); len(messages) > 0 {
		return method + " that ends with " + describe(messages[len(messages)-1])
	}
	return method
}

// finding describes a scrubbed request, and points at a place in the cassette, if any.
func (p *player) finding(rule string, request, place ljson.Value, message, hint string) finding.Finding {
	f := finding.Finding{Rule: rule, Level: finding.Error, Category: finding.Replay, Kind: finding.Server, Name: request.Get("method").Str(), Message: message, Hint: hint}
	f.File, f.Line = p.cassette.Locate(p.options.Path, place)
	f.Identify(p.options.Normalizer.Key(request))
	return f
}

func (p *player) guess(t *recorded, message string) {
	f := p.finding(ruleGuess, t.Request, t.Request, message, "")
	f.Level = finding.Info
	p.report(f)
}

// where names the place of a recorded value, for the middle of a message.
func (p *player) where(v ljson.Value) string {
	if file, line := p.cassette.Locate(p.options.Path, v); line > 0 {
		return fmt.Sprintf(" (%s:%d)", file, line)
	}
	return ""
}
