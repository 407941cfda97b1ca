package diff

import (
	"errors"
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// compareResults reports the tools whose recorded results have stopped fitting
// their own outputSchema.
func (c *comparison) compareResults() {
	news := invalidResults(c.after.Cassette)
	if len(news) == 0 {
		return
	}
	olds := map[invalidKey]bool{}
	for _, m := range invalidResults(c.before.Cassette) {
		olds[m.invalidKey] = true
	}
	for _, m := range news {
		e := entry{target{finding.Tool, m.tool}, nil, m.response}
		switch {
		case olds[m.invalidKey]:
		case m.unstructured:
			c.add(e, e.finding("answer-unstructured", "/result/structuredContent",
				"the tool has an outputSchema, and a result lacks structuredContent; TypeScript and Python SDK clients fail the call"))
		default:
			c.add(e, refusal(e, hostlimit.Refuse(hostlimit.ResultOffSchema, "/result/structuredContent",
				fmt.Sprintf("a result is invalid under the tool's outputSchema (%v)", m.why))))
		}
	}
}

type invalidKey struct {
	tool         string
	unstructured bool
}

// invalidResult is the first result of a tool that is wrong in one way.
type invalidResult struct {
	invalidKey
	response ljson.Value
	why      error
}

// invalidResults returns the results that break their tool's outputSchema. That comes
// from the result's own session or, if it listed no tools, from the cassette.
func invalidResults(c *cassette.Cassette) (found []invalidResult) {
	var session *cassette.Session
	var declared map[string]ljson.Value
	general := outputSchemas(catalog.Of(c))
	compiled, known := map[string]*schema.Schema{}, map[invalidKey]bool{}
	for s, e := range behaviours(c) {
		if s != session {
			session, declared = s, general
			if own := catalog.OfSession(s); own != nil && own.Tools.Known {
				declared = outputSchemas(own)
			}
		}
		text, result := declared[e.Tool()], e.Result()
		if !text.Exists() || !result.Get("content").Exists() || e.Failed() {
			continue
		}
		structured := result.Get("structuredContent")
		m := invalidResult{invalidKey: invalidKey{e.Tool(), !structured.Exists()}, response: e.Response}
		if known[m.invalidKey] {
			continue
		}
		if _, ok := compiled[string(text)]; !ok {
			compiled[string(text)], _ = schema.Compile(text, schema.Options{AssertFormats: true})
		}
		if s := compiled[string(text)]; s != nil && !m.unstructured {
			if m.why = s.Validate(structured); errors.Is(m.why, schema.ErrLimit) {
				compiled[string(text)] = nil
			}
		}
		if m.unstructured || isFault(m.why, structured) {
			known[m.invalidKey], found = true, append(found, m)
		}
	}
	return found
}

func outputSchemas(c *catalog.Catalog) map[string]ljson.Value {
	declared := map[string]ljson.Value{}
	for _, tool := range c.Tools.Entries {
		if hasOutputSchema(tool.Definition) {
			declared[tool.Name] = tool.Definition.Get("outputSchema")
		}
	}
	return declared
}
