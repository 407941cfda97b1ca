package lint

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func aboveInfo(findings []finding.Finding) (said []string) {
	for _, f := range findings {
		if f.Level != finding.Info {
			said = append(said, f.Rule+" "+f.Path+": "+f.Message)
		}
	}
	return said
}

func TestABentMessageGetsOneFindingThatNamesItsFault(t *testing.T) {
	called := legacy().call(goodResult)
	cases := map[string]recording{
		`"error": null beside its result`:                    legacy().set("response.error", "null"), // and the listing still counts
		`"result": null beside its error`:                    legacy().fail(revision.CallTool, `{"name":"get_sky"}`, -32603, "down").set("response.result", "null"),
		"/result/content/0/text: a message must be in UTF-8": legacy().call(strings.Replace(goodResult, `"text":"clear"`, "\"text\":\"\xc7\xe7\"", 1)),
	}
	for quirk, fault := range quirkFaults {
		cases[fault.text] = called.set("response."+jsonrpc.QuirksKey, `["`+string(quirk)+`"]`)
	}
	for want, r := range cases {
		if got := aboveInfo(judge(t, r).Findings); len(got) != 1 || !strings.HasPrefix(got[0], messageMalformed) || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAMissingResourceIsHeldToItsCode(t *testing.T) {
	for message, missing := range map[string]bool{
		"Resource not found": true, "Resource 'db://A' not found": true, "Unknown resource: db://A": true, "db://A does not exist": true,
		"MCP error -32603: Not found": true, "Not found: db://A": true,
		"Unknown error": false, "Unknown error reading resource db://A": false, "Error reading db://A: driver not found": false,
		"no such host": false, "unknown column x": false,
	} {
		r := modern().fail(revision.ReadResource, `{"uri":"db://A"}`, jsonrpc.CodeInternalError, message)
		if got := has(judge(t, r).Findings, errorCode); got != missing {
			t.Errorf("%q: a finding: %v", message, got)
		}
	}
}

func TestALegacyListingMayEndWithAnEmptyCursor(t *testing.T) {
	stops := legacy().set("response.result.nextCursor", `""`)
	for name, r := range map[string]recording{
		"the host stops":     stops,
		"the server refuses": stops.fail(revision.ListTools, `{"cursor":""}`, jsonrpc.CodeInvalidParams, "bad cursor"),
		"a page follows":     stops.ask(revision.ListTools, `{"cursor":""}`, `{"tools":[`+named("get_sea")+`]}`).list(goodTool, named("get_sea")),
	} {
		if result := judge(t, r); len(aboveInfo(result.Findings)) > 0 || result.Score != judge(t, legacy()).Score {
			t.Errorf("%s: %d points, %q", name, result.Score, aboveInfo(result.Findings))
		}
	}
	if !has(judge(t, modern().set("response.result.nextCursor", `""`)).Findings, catalogUnknown) {
		t.Error("a modern listing is whole without its last page")
	}
}
