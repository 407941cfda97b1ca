package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Limits on the examples of one entry.
const (
	maxExamples     = 2
	maxExampleLines = 40
	maxExampleSize  = 2000 // characters
)

// subject is a tool, a prompt or a resource.
type subject struct{ method, name string }

// examplesOf picks recorded requests that succeeded and differ in their arguments,
// from the newest session first.
func examplesOf(c *cassette.Cassette) map[subject][]*cassette.Exchange {
	examples := map[subject][]*cassette.Exchange{}
	for _, session := range slices.Backward(c.Sessions) {
		for _, e := range session.Exchanges {
			s := subject{e.Method(), cmp.Or(e.Params().Get("name").Str(), e.Params().Get("uri").Str())}
			if len(examples[s]) == maxExamples || listed.IsSnapshotRead(session, e) || !e.Answered() || e.Failed() || !ljson.HasAny(e.Result(), "content", "structuredContent", "messages", "contents") {
				continue
			}
			if !slices.ContainsFunc(examples[s], func(other *cassette.Exchange) bool { return ljson.Equal(argumentsOf(other), argumentsOf(e)) }) {
				examples[s] = append(examples[s], e)
			}
		}
	}
	return examples
}

func argumentsOf(e *cassette.Exchange) ljson.Value {
	if arguments := e.Params().Get("arguments"); arguments.Len() > 0 {
		return arguments
	}
	return nil
}

func (p *page) addExamples(s subject) {
	for _, e := range p.examples[s] {
		switch arguments := argumentsOf(e); {
		case s.method == revision.ReadResource:
			p.block("Example: reading " + code(s.name) + " gave:")
		case arguments.Exists():
			p.block("Example: with the arguments")
			p.block(sample("json", string(arguments.Indent())))
			p.block("it gave:")
		default:
			p.block("Example: with no arguments, it gave:")
		}
		p.answer(e.Result())
	}
}

func (p *page) answer(result ljson.Value) {
	const maxParts = 4
	if structured := result.Get("structuredContent"); structured.Exists() {
		p.block(sample("json", string(structured.Indent())))
		return
	}
	all := slices.Concat(result.Get("content").List(), result.Get("messages").List(), result.Get("contents").List())
	for _, part := range all[:min(len(all), maxParts)] {
		if role := part.Get("role"); role.Exists() {
			p.block("From the " + plain(role.Str()) + ":")
			part = part.Get("content")
		}
		p.block(content(part))
	}
	if len(all) == 0 {
		p.block("No content.")
	} else if len(all) > maxParts {
		p.block(fmt.Sprintf("And %d more.", len(all)-maxParts))
	}
}

// content shows a content block, or a resource's contents. Binary data is only
// named.
func content(part ljson.Value) string {
	if resource := part.Get("resource"); resource.Exists() {
		part = resource
	}
	text := part.Get("text")
	switch inner := ljson.Embedded(text.Str()); {
	case inner.Exists():
		return sample("json", string(inner.Indent()))
	case text.Exists():
		return sample("text", text.Str())
	case ljson.HasAny(part, "data", "blob"):
		return strings.TrimSpace("Binary data " + code(part.Get("mimeType").Str()))
	}
	return sample("json", string(part.Indent()))
}

func sample(language, text string) string {
	if lines := strings.SplitN(text, "\n", maxExampleLines+2); len(lines) > maxExampleLines+1 {
		text = strings.Join(lines[:maxExampleLines], "\n") + "\n…"
	}
	return fenced(language, term.Clip(text, maxExampleSize))
}
