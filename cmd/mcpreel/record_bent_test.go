package main

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

func init() {
	programs["bent-server"] = func() {
		lines := jsonrpc.Lines{Line: func(line []byte) { fmt.Print(bentAnswer(os.Args[1], line)) }}
		lines.Drain(os.Stdin)
	}
}

// bends are the ways in which a server answers a call, with its id for ID.
var bends = map[string]struct{ answer, lint, warning string }{
	"gbk":         {`{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"` + "\xd6\xd0\xce\xc4" + `"}]}}`, "must be in UTF-8", "not UTF-8"},
	"bom":         {"\uFEFF" + `{"jsonrpc":"2.0","id":ID,"result":{"content":[]}}`, "byte order mark", "byte order mark"},
	"null-error":  {`{"jsonrpc":"2.0","id":ID,"result":{"content":[]},"error":null}`, `"error": null`, ""},
	"null-result": {`{"jsonrpc":"2.0","id":ID,"result":null,"error":{"code":1,"message":"no"}}`, `"result": null`, ""},
	"string-id":   {`{"jsonrpc":"2.0","id":"ID","result":{"content":[]}}`, "a string for a number", ""},
	"null-id":     {`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"no"}}`, `"id": null`, ""},
	"no-version":  {`{"id":ID,"result":{"content":[]}}`, `lacks "jsonrpc"`, ""},
}

// bentAnswer returns the line that answers a message, if any does.
func bentAnswer(bend string, message []byte) string {
	switch m := jsonrpc.Split(message); {
	case !m.IsRequest():
		return ""
	case m.Method == "initialize":
		return bytesAnswer(m.ID.String(), `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"b","version":"1"}}`) + "\n"
	case m.Method == "tools/list":
		return bytesAnswer(m.ID.String(), `{"tools":[{"name":"a","inputSchema":{"type":"object"}}],"nextCursor":""}`) + "\n"
	case m.Method == "tools/call":
		return strings.Replace(bends[bend].answer, "ID", m.ID.String(), 1) + "\n"
	default:
		return string(jsonrpc.Encode(m.ID, jsonrpc.Failure(jsonrpc.CodeMethodNotFound, "Method not found", nil))) + "\n"
	}
}

func bentInput(id int) string {
	return httpInitialize + "\n" + fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"a"}}`, id) + "\n"
}

// bentStored returns all the text of a cassette, be it a file or a folder.
func bentStored(t *testing.T, path string) (text string) {
	filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(name); err == nil {
			text += string(data)
		}
		return nil
	})
	if !utf8.ValidString(text) || !strings.Contains(text, "tools/call") {
		t.Errorf("the cassette holds %q", text)
	}
	return text
}

func TestABentServerIsRelayedReplayedAndNamed(t *testing.T) {
	for name, bend := range bends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct := func(id int) string { return finish(t, exec.Command("bent-server", name), bentInput(id)).stdout }
			for _, file := range []string{"c.json", "c.reel"} {
				path := filepath.Join(t.TempDir(), file)
				record := func() outcome {
					h := startPuppetHost(t, "mcpreel", "record", path, "--", "bent-server", name)
					handshake, call, _ := strings.Cut(bentInput(1), "\n")
					lines := h.ask(handshake+"\n") + h.ask(call)
					h.leave()
					return outcome{stdout: lines, stderr: h.stderr.String()}
				}
				if got := record(); got.stdout != direct(1) || !strings.Contains(got.stderr, bend.warning) {
					t.Errorf("relayed %q, and said %q", got.stdout, got.stderr)
				}
				if got := bytesReplayed(t, path, bentInput(7)); got != direct(7) {
					t.Errorf("replayed %q, want %q", got, direct(7))
				}
				before := bentStored(t, path)
				if record(); bentStored(t, path) != before {
					t.Errorf("recording again changed %s into %s", before, bentStored(t, path))
				}
				if got := mcpreel(t, 1, "lint", path).stdout; !strings.Contains(strings.Join(strings.Fields(got), " "), bend.lint) {
					t.Errorf("lint says %s", got)
				}
			}
			status := 0
			if strings.Contains(bend.answer, `"code"`) {
				status = 1
			}
			mcpreel(t, status, "call", "a", "--", "bent-server", name)
		})
	}
}

func TestABentServerBehindABalancer(t *testing.T) {
	const cookie = "c00kie" + "Value77XyAbc"
	for _, name := range []string{"gbk", "bom", "null-error", "string-id"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if ljson.Value(body).Get("method").Is("initialize") {
					w.Header().Set("Set-Cookie", "AWSALB="+cookie+"; Path=/")
				} else if r.Header.Get("Cookie") != "AWSALB="+cookie {
					http.Error(w, "another server", http.StatusNotFound)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				io.WriteString(w, bentAnswer(name, body))
			}))
			defer server.Close()
			path := puppetCassette(t)
			// An HTTP client drops the mark, and a stdio client would choke on it.
			want := strings.Replace(finish(t, exec.Command("bent-server", name), bentInput(1)).stdout, "\uFEFF", "", 1)
			got := finish(t, exec.Command("mcpreel", "record", path, "--url", server.URL), bentInput(1))
			if replayed := bytesReplayed(t, path, bentInput(1)); got.stdout != want || replayed != want || !strings.Contains(got.stderr, bends[name].warning) {
				t.Errorf("relayed %q, replayed %q, said %q", got.stdout, replayed, got.stderr)
			}
			if strings.Contains(bentStored(t, path), cookie) {
				t.Error("the cookie is stored")
			}
			if got := mcpreel(t, 1, "lint", path).stdout; !strings.Contains(strings.Join(strings.Fields(got), " "), bends[name].lint) {
				t.Errorf("lint says %s", got)
			}
		})
	}
}

func TestANullErrorIsNoFailureAndAnEmptyCursorNoPromise(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	finish(t, exec.Command("mcpreel", "record", path, "--", "bent-server", "null-error"), bentInput(1)+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`+"\n")
	if shown := mcpreel(t, 0, "show", path).stdout; puppetOpen(t, path).Sessions[0].Exchanges[1].Failed() || strings.Contains(shown, "error") || strings.Contains(shown, "more") {
		t.Errorf("show says %s", shown)
	}
}

func TestAnErrorWithoutAnIDDoesNotDisplaceTheAnswer(t *testing.T) {
	t.Parallel()
	path, _ := bytesThrough(t, puppetWrites(bends["null-id"].answer+"\n", bytesAnswer("1", `{"text":"a"}`)+"\n").request(1))
	if e := puppetOpen(t, path).Sessions[0].Exchanges[0]; e.Failed() || len(e.During) != 1 {
		t.Errorf("stored %s after %d events", e.Response, len(e.During))
	}
}

func TestRecordMissingUnderstandsABentServer(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if ljson.Value(body).Get("params", "name").Is("busy") {
			http.Error(w, bends["null-id"].answer, http.StatusTooManyRequests)
			return
		}
		io.WriteString(w, bentAnswer("string-id", body))
	}))
	defer server.Close()
	path := puppetCassette(t)
	finish(t, exec.Command("mcpreel", "record", path, "--url", server.URL), httpInitialize)
	for tool, want := range map[string]string{"a": `"id":"7","result"`, "busy": "HTTP 429"} {
		input := strings.Replace(bentInput(7), `"name":"a"`, `"name":"`+tool+`"`, 1)
		if got := finish(t, exec.Command("mcpreel", "replay", path, "--record-missing", "--url", server.URL), input); !strings.Contains(got.stdout, want) {
			t.Errorf("got %s%s, want %s", got.stdout, got.stderr, want)
		}
	}
}
