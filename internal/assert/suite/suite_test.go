package suite

import (
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// mistakes maps suites to the start of their errors, after the file's name.
var mistakes = map[string]string{
	"":                                                                   "1: the suite has no tests",
	"vars: {}\ntests: []":                                                "2: the suite has no tests",
	"test:\n- call: a":                                                   `1: unknown key "test"; did you mean "tests"?`,
	"- call: a":                                                          "1: expected a mapping",
	"tests:\n- name: a":                                                  "2: this step makes no request",
	"tests:\n- call:":                                                    `2: "call" needs a value`,
	"tests:\n- steps: []":                                                `2: "steps" is empty`,
	"tests:\n- list: tool":                                               `2: unknown list "tool"; did you mean "tools"?`,
	"tests:\n- complete: {prompt: p}":                                    `2: "complete" needs an "argument"`,
	"tests:\n- call: a\n  expects: []":                                   `3: unknown key "expects"; did you mean "expect"?`,
	"tests:\n- call: a\n  expect:":                                       `3: "expect" is empty`,
	"tests:\n- call: a\n  read: b":                                       `3: "call" and "read" are two requests`,
	"tests:\n- call: a\n  params: {}":                                    `3: "params" does not go with "call"`,
	"tests:\n- call: a\n  args: [1]":                                     "3: expected a mapping",
	"tests:\n- call: a\n  args: {zip: [01234]}":                          "3: 01234 would be read as the number 668; put quotes",
	"tests:\n- call: a\n  expect: {equals: 007}":                         "3: 007 would be read as the number 7",
	"tests:\n- call: a\n  within: 200":                                   `3: "200" is not a duration`,
	"tests:\n- call: a\n  task: folow":                                   `3: unknown thing to do with a task "folow"; did you mean "follow"?`,
	"tests:\n- call: a\n  expect-error: true":                            `3: "expect-error" takes "tool" or a JSON-RPC code`,
	"tests:\n- call: a\n  replies: {elicit: decline}":                    `3: unknown key "elicit"; did you mean "elicitation"?`,
	"tests:\n- call: a\n  replies: {elicitation: declin}":                `3: unknown action "declin"; did you mean "decline"?`,
	"tests:\n- steps: [{call: a}]\n  expect: {exists: true}":             `3: "expect" belongs to a step`,
	"tests:\n- steps:\n  - call: a\n    agrs: {}":                        `4: unknown key "agrs"; did you mean "args"?`,
	"tests:\n- call: a\n  expect:\n  - path: $.a":                        "4: this check has no matcher",
	"tests:\n- call: a\n  expect:\n  - path: $.a\n    contians: x":       `5: unknown matcher "contians"; did you mean "contains"?`,
	"tests:\n- call: a\n  expect:\n  - not:\n      equal:\n        a: 1": `5: unknown matcher "equal"; did you mean "equals"?`,
	"tests:\n- call: a\n  expect: {path: '$.a[', exists: true}":          "3: ",
	"tests:\n- call: a\n  expect: {regex: '('}":                          "3: regex: error parsing regexp",
	"tests:\n- call: a\n  expect: {gt: many}":                            "3: gt: it takes a number",
	"tests:\n- call: a\n  expect:\n    contains: #general":               "4: contains: it takes a value",
	"tests:\n- call: a\n  expect: {icontains-any: [a, ~]}":               "3: icontains-any: it takes a value",
	"tests:\n- call: a\n  expect: {contains-all: []}":                    "3: contains-all: it takes a list",
	"tests:\n- call: a\n  expect: {schema: {type: text}}":                "3: schema: ",
	"tests:\n- call: a\n  expect: {edit-distance: 3}":                    "3: edit-distance: it takes {to",
	"tests:\n- call: a\n  expect: {exists: maybe}":                       `3: "exists" takes true or false`,
	"tests:\n- call: a\n  expect: {not: {snapshot: true}}":               `3: write "snapshot: true", and not within`,
	"tests:\n- call: a\n  args:\n    a:\n    - ${givn}":                  `5: undefined variable "givn"; did you mean "given"?`,
	"tests:\n- read: ${env.SUITE_UNSET}":                                 `2: undefined variable "env.SUITE_UNSET"; set SUITE_UNSET`,
	"tests:\n- read: ${PATH}":                                            `2: undefined variable "PATH"; did you mean "env.PATH"?`,
	"tests:\n- read: ${id}\n  save: {id: $.id}":                          `2: undefined variable "id"`,
	"tests:\n- call: a\n  save: {id: $.id}\n- read: ${id}":               `4: undefined variable "id"; a saved value lasts for one test`,
	"tests:\n- call: a\n  skip: true\n  expect: {equals: '${x}'}":        `4: undefined variable "x"`,
	"tests:\n- call: a\n  expect-error: invalid-param":                   `3: "expect-error" takes "tool" or a JSON-RPC code such as -32602, or its name such as invalid-params; did you mean "invalid-params"?`,
	"tests:\n- call: a\n  cases: []":                                     `3: "cases" has 0 cases`,
	"tests:\n- read: ${b}\n  cases: [{b: 1}, {c: 2}]":                    `2: undefined variable "b"`,
	"tests:\n- call: a\n  for-each: ids":                                 `3: "for-each" takes a list`,
	"tests:\n- call: a\n  as: id":                                        `3: "as" names the variable of "for-each"`,
	"tests:\n- steps:\n  - {call: a, for-each: [1]}\n  - read: ${item}":  `4: undefined variable "item"`,
	"tests:\n- call: a\n  retry: 0":                                      `3: "retry" takes a number from 1`,
	"tests:\n- call: a\n  retry: {every: 1s}":                            `3: "retry" takes a number from 1`,
	"tests:\n- call: a\n  when: ${given} == 1":                           `3: when: write a variable as vars.NAME`,
	"tests:\n- call: a\n  expect: {expr: value ==}":                      `3: expr: it ends too early`,
	"tests:\n- call: a\n  expect: {command: grep x}":                     `3: a command is a list of words`,
	"setup: make reset\ntests: [{call: a}]":                              `1: a command is a list of words`,
	"tests:\n- call: a\n  server: b":                                     `3: a step's "server" is a key of the suite's "servers"`,
	"servers: {a/b: c}\ntests: [{call: a}]":                              `1: "a/b" cannot be a server's name`,
	"tests:\n- call: a\n  cancel: 1s\n  save: {a: $.a}":                  `4: "save" does not go with "cancel"`,
	"tests:\n- read: a\n  cancel: 1s":                                    `3: "cancel" does not go with "read"`,
	"tests:\n- call: a\n  relations: {same: repat}":                      `3: unknown way to ask again "repat"; did you mean "repeat"?`,
	"tests:\n- call: a\n  relations: {path: $.a}":                        `3: a relation has exactly one of`,
	"tests:\n- call: a\n  relations: {subset: {b: 1}}":                   `3: this relation needs a "path"`,
	"protocol: 2025-11-24\ntests: [{call: a}]":                           `1: unknown revision "2025-11-24"; did you mean "2025-11-25"?`,
	"server: {comand: x}\ntests: [{call: a}]":                            `1: unknown key "comand"; did you mean "command"?`,
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := load(text); err == nil || !strings.HasPrefix(err.Error(), "s.yaml:"+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	s, err := load("tests: [{call: a}, {call: a}, {name: 'call a #2', list: tools}, {call: a}]")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.Names(), []string{"call a", "call a #2", "call a #2 #2", "call a #3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func formatOneSample(t testing.TB) []byte {
	text, err := os.ReadFile(testkit.Root("testdata", "format1", "suite.test.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestSuitesAsPeopleSaveThem(t *testing.T) {
	clean := formatOneSample(t)
	crlf := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	wide, _ := binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode([]rune(string(crlf))))
	var want []string
	for _, text := range [][]byte{clean, crlf, append([]byte("\uFEFF---\n"), clean...), wide} {
		path := filepath.Join(t.TempDir(), "s.yaml")
		os.WriteFile(path, text, 0o666)
		file, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		s, err := file.Load(nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := append(s.Names(), file.root.JSON().String()); want == nil {
			want = got
		} else if !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPublishedSchemaAgrees(t *testing.T) {
	text, err := os.ReadFile(testkit.Root("docs", "suite.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	published := ljson.Value(bytes.TrimSpace(text))
	for place, want := range map[string][]string{
		"":      suiteKeys,
		"test":  slices.Concat(testKeys, stepKeys),
		"step":  append([]string{"name"}, stepKeys...),
		"check": matcher.Keys(),
	} {
		part := published
		if place != "" {
			part = published.Get("$defs", place)
		}
		got := slices.Sorted(maps.Keys(maps.Collect(part.Get("properties").Members())))
		if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
			t.Errorf("%q has the keys %v, want %v", place, got, want)
		}
	}
	compiled, err := schema.Compile(published, schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		root, err := yamlfile.Parse("s.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(root.JSON())
	}
	valid := []string{string(formatOneSample(t))}
	for _, name := range []string{"suites.md", "suite-flow.md", "matchers.md", "relations.md", "agents.md"} {
		page, err := os.ReadFile(testkit.Root("docs", name))
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split(string(page), "```yaml\n")[1:] {
			block, _, _ = strings.Cut(block, "```")
			valid = append(valid, block)
		}
	}
	t.Setenv("API_KEY", "x")
	for _, text := range valid {
		if _, err := load(text); err != nil || validate(text) != nil {
			t.Errorf("%s\nloading: %v; validating: %v", text, err, validate(text))
		}
	}
	for text, want := range mistakes {
		if strings.Contains(want, "unknown") && validate(text) == nil {
			t.Errorf("the schema accepts %q", text)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(string(formatOneSample(f)))
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := load(text); err != nil && !strings.HasPrefix(err.Error(), "s.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func load(text string) (*Suite, error) {
	root, err := yamlfile.Parse("s.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	file, err := FromYAML("s.yaml", root)
	if err != nil {
		return nil, err
	}
	return file.Load(map[string]string{"given": "a.c"})
}

func TestVariables(t *testing.T) {
	t.Setenv("SUITE_CITY", "Oslo")
	s, err := load(`
vars: {n: 1.50, given: loses, list: ["${n}", "${env.SUITE_CITY}"], literal: "$${n}"}
tests:
  - call: t
    args: {a: "${list}", b: "n=${n}!", "${given}": "$${n} ${literal} ${open", c: "${n}${n}"}`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"a":[1.50,"Oslo"],"b":"n=1.50!","a.c":"${n} ${n} ${open","c":"1.501.50"}`
	if got := s.tests[0].steps[0].params.Fill(s.vars).Get("arguments"); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
