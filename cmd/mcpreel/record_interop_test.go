//go:build interop

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy"
)

func TestRecordAndReplayUnderTheInspector(t *testing.T) {
	files := t.TempDir()
	os.WriteFile(filepath.Join(files, "note.txt"), []byte("a note\n"), 0o666)
	for name, c := range map[string]struct {
		era, protocol string
		server        []string
		requests      []string
	}{
		"everything": {"legacy", revision.LatestLegacy, []string{testkit.NodeProgram(t, "mcp-server-everything"), "stdio"}, []string{"tools/list",
			"tools/call --tool-name echo --tool-arg message=hi", "resources/read --uri demo://resource/static/document/features.md", "prompts/get --prompt-name simple-prompt"}},
		"memory": {"legacy", revision.LatestLegacy, []string{testkit.NodeProgram(t, "mcp-server-memory"), "stdio"}, []string{"tools/list",
			`tools/call --tool-name create_entities --tool-arg entities=[{"name":"Ada","entityType":"person","observations":[]}]`, "tools/call --tool-name read_graph", "resources/read --uri memory://knowledge-graph"}},
		"filesystem": {"legacy", revision.LatestLegacy, []string{testkit.NodeProgram(t, "mcp-server-filesystem"), files}, []string{"tools/list",
			"tools/call --tool-name read_text_file --tool-arg path=" + filepath.Join(files, "note.txt")}},
		"go-sdk": {"modern", revision.Latest, []string{testkit.GoSDKServer(t), "-http="}, []string{"tools/list",
			"tools/call --tool-name test_simple_text", "resources/read --uri test://static-text", "prompts/get --prompt-name test_simple_prompt"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := puppetCassette(t)
			through := func(command []string) string {
				env := map[string]string{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "memory.jsonl")}
				return inspectorRun(t, inspectorEntry{Type: "stdio", Command: command[0], Args: command[1:], Env: env, Era: c.era}, c.requests...)
			}
			direct := through(c.server)
			for _, command := range [][]string{append([]string{"mcpreel", "record", path, "--"}, c.server...), {"mcpreel", "replay", path}} {
				if got := through(command); got != direct {
					t.Errorf("through %s:\n%s\ndirectly:\n%s", command[1], got, direct)
				}
			}
			if sessions := puppetOpen(t, path).Sessions; sessions[len(sessions)-1].Protocol != c.protocol {
				t.Errorf("recorded revision %q", sessions[len(sessions)-1].Protocol)
			}
		})
	}
}

// recordScripts call every tool of the reference servers that is neither random
// nor networked. DIR is a folder that is emptied before each run.
var recordScripts = map[string][]string{
	"everything": {
		`get-roots-list {}`, `echo {"message":"hi"}`, `get-annotated-message {"messageType":"error","includeImage":true}`, `get-env {}`, `get-resource-links {"count":4}`,
		`get-resource-reference {"resourceType":"Text"}`, `get-resource-reference {"resourceType":"Blob"}`, `get-structured-content {"location":"Chicago"}`,
		`get-sum {"a":1,"b":2}`, `get-tiny-image {}`, `gzip-file-as-resource {"name":"a.gz","data":"data:text/plain;base64,aGVsbG8=","outputType":"resource"}`,
		`toggle-subscriber-updates {}`, `toggle-subscriber-updates {}`, `trigger-long-running-operation {"duration":1,"steps":3}`, `trigger-elicitation-request {}`,
		`trigger-url-elicitation {"url":"http://localhost/consent"}`, `trigger-sampling-request {"prompt":"hi"}`, `simulate-research-query {"topic":"tapes","ambiguous":true}`,
		`trigger-sampling-request-async {"prompt":"hi"}`, `trigger-elicitation-request-async {}`},
	"memory": {
		`read_graph {}`, `create_entities {"entities":[{"name":"A","entityType":"t","observations":["x"]},{"name":"B","entityType":"t","observations":[]}]}`,
		`create_relations {"relations":[{"from":"A","to":"B","relationType":"r"}]}`, `add_observations {"observations":[{"entityName":"B","contents":["y"]}]}`,
		`search_nodes {"query":"A"}`, `open_nodes {"names":["B"]}`, `read_graph {}`, `delete_observations {"deletions":[{"entityName":"B","observations":["y"]}]}`,
		`delete_relations {"relations":[{"from":"A","to":"B","relationType":"r"}]}`, `delete_entities {"entityNames":["A"]}`, `read_graph {}`},
	"filesystem": {
		`list_allowed_directories {}`, `create_directory {"path":"DIR/d"}`, `write_file {"path":"DIR/d/a.txt","content":"one\n"}`, `read_file {"path":"DIR/d/a.txt"}`,
		`edit_file {"path":"DIR/d/a.txt","edits":[{"oldText":"one","newText":"two"}]}`, `read_text_file {"path":"DIR/d/a.txt"}`, `read_media_file {"path":"DIR/d/a.txt"}`,
		`read_multiple_files {"paths":["DIR/d/a.txt"]}`, `move_file {"source":"DIR/d/a.txt","destination":"DIR/b.txt"}`, `list_directory {"path":"DIR"}`,
		`list_directory_with_sizes {"path":"DIR"}`, `directory_tree {"path":"DIR"}`, `search_files {"path":"DIR","pattern":"*.txt"}`, `get_file_info {"path":"DIR/b.txt"}`},
}

func recordScript(t *testing.T, server, path, dir string, flags ...string) {
	t.Helper()
	os.RemoveAll(dir)
	os.MkdirAll(dir, 0o777)
	command := proxy.Command{Env: []string{"MEMORY_FILE_PATH=" + filepath.Join(dir, "memory.jsonl")},
		Args: slices.Concat([]string{"mcpreel", "record", path}, flags, []string{"--", testkit.NodeProgram(t, "mcp-server-"+server)})}
	if server == "filesystem" {
		command.Args = append(command.Args, dir)
	}
	c, err := client.Connect(t.Context(), command.Dial, client.Options{Protocol: revision.LatestLegacy, Answer: func(ask ljson.Value) ljson.Value {
		if ask.Get("method").Is(revision.CreateMessage) {
			return jsonrpc.Success(ljson.Value(`{"role":"assistant","model":"m","content":{"type":"text","text":"hello"}}`))
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	tools, _ := c.Tools(t.Context())
	uncalled := slices.DeleteFunc(tools.Names(), func(name string) bool { return name == "toggle-simulated-logging" })
	for _, line := range recordScripts[server] {
		name, arguments, _ := strings.Cut(strings.ReplaceAll(line, "DIR", dir), " ")
		uncalled = slices.DeleteFunc(uncalled, func(tool string) bool { return tool == name })
		params := ljson.Value(fmt.Sprintf(`{"name":%q,"arguments":%s,"_meta":{"progressToken":%d}}`, name, arguments, os.Getpid()+len(flags)))
		tool, _ := tools.Find(name)
		response, err := c.CallTool(t.Context(), tool.Definition, params)
		if err != nil || response.Error.Exists() || response.Result.Get("isError").True() {
			t.Fatalf("%s: %s %v", name, response.Raw, err)
		}
	}
	if len(uncalled) > 0 {
		t.Errorf("the script leaves out %q", uncalled)
	}
}

// The runs of one server are seconds apart, since the other servers' lie between.
func TestRecordReferenceServersAgainLeavesGitDiffEmpty(t *testing.T) {
	t.Parallel()
	repository, dir := t.TempDir(), filepath.Join(t.TempDir(), "files")
	git := func(args ...string) string {
		got := finish(t, exec.Command("git", append([]string{"-C", repository}, args...)...), "")
		if got.status != 0 {
			t.Fatalf("git %q: %+v", args, got)
		}
		return got.stdout
	}
	git("init", "-q")
	for run, flags := range [][]string{nil, nil, {"--replace"}} {
		for _, server := range []string{"everything", "memory", "filesystem"} {
			recordScript(t, server, filepath.Join(repository, server+".json"), dir, flags...)
		}
		if run == 0 {
			git("add", ".")
		} else if diff := git("diff"); diff != "" {
			t.Fatalf("recording again with %q changed:\n%.4000s", flags, diff)
		}
	}
	if files := git("ls-files", "--cached", "--others", "--exclude-standard"); files != "everything.json\nfilesystem.json\nmemory.json\n" {
		t.Errorf("git sees\n%s", files)
	}
}
