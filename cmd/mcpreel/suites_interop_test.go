//go:build interop

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func suitesWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// suitesChange replaces text in a file, which must have it.
func suitesChange(t *testing.T, path, from, to string) {
	t.Helper()
	text, _ := os.ReadFile(path)
	if !bytes.Contains(text, []byte(from)) {
		t.Fatalf("%s lacks %q", path, from)
	}
	suitesWrite(t, path, strings.ReplaceAll(string(text), from, to))
}

func TestSuitesFromInitOnReferenceServers(t *testing.T) {
	for name, tt := range map[string]struct {
		args     []string
		traffic  string // a suite that makes calls to record
		from, to string // a change to an answer
		state    string // the file in which a live server has that answer
		says     string // how the change is reported, if the answer is not checked exactly
	}{
		"everything": {traffic: suitesEverything, from: "The sum of", to: "The total of"},
		"memory": {from: "Ada", to: "Bob", state: "memory.jsonl", traffic: `
tests:
  - call: read_graph
  - {call: create_entities, args: {entities: [{name: Tea, entityType: drink, observations: [hot]}]}}
  - call: read_graph
  - {call: delete_entities, args: {entityNames: [Tea]}}`},
		"filesystem": {args: []string{"files"}, from: "files", to: "other", says: "list_allowed_directories: $.content[0].text does not match the regular expression", traffic: `
tests:
  - call: list_allowed_directories
  - {call: write_file, args: {path: a.txt, content: "one\ntwo"}}
  - {call: read_text_file, args: {path: a.txt}}
  - {call: get_file_info, args: {path: a.txt}}
  - {call: read_text_file, args: {path: missing.txt}, expect-error: tool}`},
	} {
		t.Run(name, func(t *testing.T) {
			server := slices.Concat([]string{"--", testkit.NodeProgram(t, "mcp-server-"+name)}, tt.args)
			dir := t.TempDir()
			t.Chdir(dir)
			t.Setenv("MEMORY_FILE_PATH", filepath.Join(dir, "memory.jsonl"))
			suitesWrite(t, "memory.jsonl", `{"type":"entity","name":"Ada","entityType":"person","observations":[]}`)
			suitesWrite(t, "files/empty", "")
			suitesWrite(t, "other/empty", "")
			suitesWrite(t, "traffic.yaml", tt.traffic)

			mcpreel(t, 0, slices.Concat([]string{"init", "-o", "live.yaml"}, server)...)
			mcpreel(t, 0, "test", "live.yaml", "--record", "live.json")
			mcpreel(t, 0, "test", "live.yaml", "--cassette", "live.json")

			mcpreel(t, 0, slices.Concat([]string{"test", "traffic.yaml", "--record", "traffic.json"}, server)...)
			if got := mcpreel(t, 0, "init", "traffic.json", "-o", "recorded.yaml"); strings.Contains(got.stdout, "skipped") {
				text, _ := os.ReadFile("recorded.yaml")
				t.Errorf("%s%s", got.stdout, text)
			}
			mcpreel(t, 0, "test", "recorded.yaml")
			mcpreel(t, 0, slices.Concat([]string{"test", "recorded.yaml"}, server)...)

			suitesChange(t, "live.json", tt.from, tt.to)
			mcpreel(t, 1, "test", "live.yaml", "--cassette", "live.json")
			switch {
			case tt.state != "":
				suitesChange(t, tt.state, tt.from, tt.to)
			case tt.args != nil:
				server[2] = tt.to
			default:
				server = []string{"--", "sh", "-c", fmt.Sprintf(`"$0" | sed -u 's/%s/%s/'`, tt.from, tt.to), server[1]}
			}
			if got := mcpreel(t, 1, slices.Concat([]string{"test", "live.yaml"}, server)...); !strings.Contains(got.stdout, cmp.Or(tt.says, "is not the expected value")) {
				t.Error(got.stdout)
			}
		})
	}
}

const suitesEverything = `
replies:
  roots: [{uri: "file:///project", name: Project}]
tests:
  - {call: get-sum, args: {a: 1, b: 2}}
  - {call: get-resource-reference, args: {resourceType: Blob, resourceId: 2}}
  - {read: "demo://resource/dynamic/text/3"}
  - {prompt: args-prompt, args: {city: Oslo}}
  - complete: {prompt: completable-prompt, argument: department, value: E}
    expect: {path: $.completion.values, contains: Engineering}
  - call: trigger-long-running-operation
    args: {duration: 0.1, steps: 3}
    expect-progress: 3
  - call: get-roots-list
    expect: {path: "$.content[0].text", contains: "file:///project"}
  - call: trigger-sampling-request
    args: {prompt: hi}
    replies: {sampling: Hello there.}
    expect: {path: "$.content[0].text", contains: Hello there.}
  - call: trigger-elicitation-request
    replies: {elicitation: {content: {name: Ada}}}
    expect: {path: "$.content[*].text", select: any, contains: Ada}
  - call: simulate-research-query
    args: {topic: tea}
    expect: {path: "$.content[0].text", contains: tea}
  - call: simulate-research-query
    args: {topic: coffee}
    task: cancel
    expect: {path: $.status, equals: cancelled}
`

func TestSuitesSeeResourceUpdates(t *testing.T) {
	suite := filepath.Join(t.TempDir(), "s.yaml")
	suitesWrite(t, suite, `
vars: {uri: "demo://resource/dynamic/text/1"}
tests:
  - steps:
      - subscribe: ${uri}
      - call: toggle-subscriber-updates
        expect-notifications:
          - {method: notifications/resources/updated, expect: {path: $.uri, equals: "${uri}"}}`)
	mcpreel(t, 0, "test", suite, "--", testkit.NodeProgram(t, "mcp-server-everything"))
}

func TestSuitesAcrossReferenceServers(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	suitesWrite(t, "files/a.txt", "green tea")
	suitesWrite(t, "files/b.md", "black tea")
	suitesWrite(t, "s.yaml", fmt.Sprintf(`
server: {command: %q}
servers:
  files: {command: %q, args: [files]}
  memory: {command: %q, env: {MEMORY_FILE_PATH: %q}}
teardown: [rm, memory.jsonl]
tests:
  - name: copies files to memory
    server: memory
    steps:
      - {server: files, for-each: [a.txt, b.md], call: read_text_file, args: {path: "${item}"}, save: {teas: "$.content[0].text"}}
      - for-each: ${teas}
        call: create_entities
        args: {entities: [{name: "${item}", entityType: drink, observations: []}]}
        expect: {path: "$.structuredContent.entities[0].name", command: [grep, -q, tea]}
      - call: search_nodes
        args: {query: tea}
        expect: {path: $.structuredContent, expr: "map(value.entities, .name) == vars.teas"}
        relations:
          - same: case
          - {subset: {query: green}, path: $.structuredContent.entities}
  - {server: files, call: search_files, args: {path: ., pattern: "*.txt"}, relations: [{same: key-order}, {no-smaller: {pattern: "*"}, path: "$.content[0].text"}]}
  - call: get-sum
    args: {a: "${a}", b: 1}
    expect: {path: "$.content[0].text", ends-with: "${sum}."}
    cases: [{a: 1, sum: 2}, {a: -1, sum: 0}]
  - {call: trigger-long-running-operation, args: {duration: 20, steps: 200}, cancel: progress}
  - {method: no/such, expect-error: method-not-found}`,
		testkit.NodeProgram(t, "mcp-server-everything"), testkit.NodeProgram(t, "mcp-server-filesystem"),
		testkit.NodeProgram(t, "mcp-server-memory"), filepath.Join(dir, "memory.jsonl")))
	for _, flag := range []string{"--record", "--cassette"} {
		if got := mcpreel(t, 0, "test", "s.yaml", flag, "run.json"); !strings.Contains(got.stdout, "6 tests: 6 passed") {
			t.Errorf("%s:\n%s", flag, got.stdout)
		}
	}
}
