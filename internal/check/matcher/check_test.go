package matcher

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

const judged = `{"text":"Héllo, World","n":1.0,"big":9007199254740993,"digits":"42","nil":null,"dots":"abc",
	"tags":["red","Green"],"items":[{"id":1,"tags":["a","b"]},{"id":2}],
	"json":"{\"a\":[1,2]}","xml":"<?xml version=\"1.0\" encoding=\"latin1\"?><a><b/></a>","two":"<a/><b/>","mail":"nobody",
	"twice":"<a x='1' x='2'/>","agent":"007 is True"}`

func TestChecks(t *testing.T) {
	// Each check maps to "" if it passes, and else to part of its message.
	for check, want := range map[string]string{
		`path: $.n, equals: 1`:                                          "",
		`path: $.nil, equals: null`:                                     "",
		`path: "$.items[0]", equals: {tags: [a, b], id: 1}`:             "",
		`path: $.big, equals: 9007199254740992`:                         "$.big is not the expected value",
		`path: $.digits, equals: 42`:                                    "is of type string, and the expected value of type number",
		`path: $.text, contains: World`:                                 "",
		`path: $.text, contains: world`:                                 "does not contain",
		`path: $.digits, contains: 4`:                                   "",
		`path: $.text, icontains: HÉLLO`:                                "",
		`path: $.agent, starts-with: 007, ends-with: True`:              "",
		`path: $.digits, contains-any: [+42, 0x2A, 052]`:                "contains none",
		`path: $.agent, not: {contains: True}`:                          "must not pass",
		`path: $.twice, is-xml: true`:                                   "has the attribute x twice",
		`path: $.text, icontains: bye`:                                  "does not contain",
		`path: $.tags, contains: red`:                                   "",
		`path: $.tags, contains: re`:                                    "does not have the expected element",
		`path: $.tags, icontains: green`:                                "",
		`path: $.items, contains: {id: 2}`:                              "",
		`path: $.n, contains: 1`:                                        "is of type number, not string or array",
		`path: $.text, contains-all: [llo, Wor]`:                        "",
		`path: $.text, contains-all: [llo, wor]`:                        `does not contain "wor"`,
		`path: $.text, icontains-all: [LLO, wor]`:                       "",
		`path: $.text, contains-any: [x, Wor]`:                          "",
		`path: $.text, contains-any: [x, wor]`:                          "contains none",
		`path: $.text, icontains-any: [x, wor]`:                         "",
		`path: $.text, starts-with: Hé, ends-with: ld`:                  "",
		`path: $.text, starts-with: World`:                              "does not start with",
		`path: $.text, ends-with: Hé`:                                   "does not end with",
		`path: $.text, regex: 'o, \w+$'`:                                "",
		`path: $.text, regex: '^World'`:                                 "does not match",
		`path: $.dots, regex: '${given}'`:                               "does not match",
		`subset: {n: 1, items: [{tags: [b]}]}`:                          "",
		`subset: {n: 1, items: [{id: 3}]}`:                              `lacks what is expected under "items"`,
		`subset: {gone: null}`:                                          `under "gone"`,
		`path: $.tags, schema: {items: {type: string}}`:                 "",
		`path: $.mail, schema: {format: email}`:                         "breaks the schema",
		`path: $.n, type: integer`:                                      "",
		`path: $.digits, type: integer`:                                 "is of type string, not integer",
		`path: $.nil, exists: true`:                                     "",
		`path: $.gone, exists: false`:                                   "",
		`path: $.gone, not: {exists: true}`:                             "",
		`path: $.nil, exists: false`:                                    "exists, and must not",
		`path: $.gone, exists: true`:                                    "$.gone selects nothing",
		`path: $.text, length: 12`:                                      "",
		`path: $.tags, length: {gte: 1, lt: 3}`:                         "",
		`path: $.tags, length: 3`:                                       "the length of $.tags is not",
		`path: $.n, length: 1`:                                          "is of type number",
		`path: $.big, gt: 9007199254740992`:                             "",
		`path: $.digits, gte: 42, lte: 42`:                              "",
		`path: $.n, gt: 1`:                                              "is not greater than 1",
		`path: $.n, lt: 1`:                                              "is not less than 1",
		`path: $.n, gte: 1.5`:                                           "is not at least 1.5",
		`path: $.n, lte: 0`:                                             "is not at most 0",
		`path: $.text, gt: 0`:                                           "is not a number",
		`path: $.json, is-json: true`:                                   "",
		`path: $.text, is-json: false`:                                  "",
		`path: $.text, is-json: true`:                                   "is not JSON",
		`path: $.json, is-json: {path: $.a, length: 2}`:                 "",
		`path: $.json, is-json: [{path: "$.a[1]", equals: 3}]`:          "$.json as JSON $.a[1] is not",
		`path: $.xml, is-xml: true`:                                     "",
		`path: $.two, is-xml: true`:                                     "2 root elements",
		`path: $.text, is-xml: true`:                                    "text outside any element",
		`path: $.xml, is-xml: false`:                                    "is XML",
		`path: $.text, edit-distance: {to: "Hello, world", max: 2}`:     "",
		`path: $.text, edit-distance: {to: "Hello, world", max: 1}`:     "is 2 edits",
		`path: $.text, edit-distance: {to: H, max: 1}`:                  "more than 1 edits",
		`path: $.text, not: {contains: bye}`:                            "",
		`path: $.text, not: [{contains: bye}, {contains: llo}]`:         `must not pass {contains: "llo"}`,
		`path: $.n, any-of: [{gt: 5}, {lt: 2}]`:                         "",
		`path: $.n, any-of: [2, {gt: 5}]`:                               "passes none of {equals: 2}, {gt: 5}",
		`any-of: [{path: $.gone, equals: 1}, {path: $.n, lt: 2}]`:       "",
		`path: $.n, all-of: [{gt: 0}, {lt: 2}]`:                         "",
		`path: $.n, all-of: [{gt: 0}, {lt: 1}]`:                         "is not less than 1",
		`path: $.digits, one-of: ["41", "42"]`:                          "",
		`path: $.n, one-of: [{gt: 0}, {lt: 2}]`:                         "passes 2 of",
		`path: "$.items[*].id", gt: 0`:                                  "",
		`path: "$.items[*].id", equals: 1`:                              "$.items[1].id is not the expected value (each of the 2 values",
		`path: "$.items[*].id", select: any, equals: 2`:                 "",
		`path: "$.items[*].id", select: any, equals: 3`:                 "none of the 2 values",
		`path: "$.items[*].id", select: list, equals: [1, 2]`:           "",
		`path: "$.items[?@.id==2].id", select: list, length: 1`:         "",
		`path: "$.items[?@.id==3]", select: list, length: 0`:            "selects nothing",
		`path: $.gone, not: {contains: x}`:                              "selects nothing",
		`not: {path: $.gone, contains: x}`:                              "selects nothing",
		`not: {any-of: [{path: $.gone, equals: 1}]}`:                    "passes none",
		`expr: "len(value.tags) == 2 && vars.given == 'a.c'"`:           "",
		`path: "$.items[*]", expr: "value.id < 2"`:                      "$.items[1] does not satisfy the expr",
		`expr: value.gone != 1`:                                         `inconclusive: $ cannot be judged by the expr: there is no member "gone"`,
		`not: {expr: value.gone == 1}`:                                  "inconclusive: ",
		`any-of: [{expr: value.gone == 1}, {type: object}]`:             "",
		`any-of: [{expr: value.gone == 1}, {type: array}]`:              "inconclusive: ",
		`one-of: [{expr: value.gone == 1}, {type: object}]`:             "inconclusive: ",
		`path: "$.items[*]", expr: "len(value.tags) == 2"`:              "inconclusive: $.items[1]",
		`path: "$.items[*]", select: any, expr: "len(value.tags) == 2"`: "",
		`path: "$.items[*]", select: any, expr: "len(value.tags) == 3"`: "inconclusive: $.items[1]",
		`not: {contains: Hello}`:                                        "is of type object",
		`path: $.items, not: {contains: secret}`:                        "holds no string",
		`path: $.text, not: {is-json: {path: $.a, exists: true}}`:       "is not JSON",
	} {
		n, err := yamlfile.Parse("s.yaml", []byte("{"+check+"}"))
		if err != nil {
			t.Fatalf("%s: %v", check, err)
		}
		l := Loader{Vars: Variables{"given": ljson.NewString("a.c")}}
		checks := l.Checks(n, "expect")
		if err := n.Err(); err != nil {
			t.Errorf("%s: %v", check, err)
			continue
		}
		e := Evaluator{Vars: l.Vars}
		got := ""
		for _, f := range e.All(checks, SubjectOf("$", jsonrpc.Success(ljson.Value(judged)), "result")) {
			if f.Rule == RuleInconclusive {
				got += "inconclusive: "
			}
			got += f.Message
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
}
