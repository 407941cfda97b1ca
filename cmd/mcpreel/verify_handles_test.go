package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func init() { programs["tracker-server"] = trackerServer }

// trackerServer logs what it deletes and reads to the file of its first argument. The
// second is the format of its ids, the third the next number, and the fourth a quirk.
func trackerServer() {
	log, _ := os.OpenFile(os.Args[1], os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	format, quirk := os.Args[2], os.Args[4]
	next, _ := strconv.Atoi(os.Args[3])
	id := func() json.RawMessage { return fmt.Appendf(nil, format, next) }
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	tool := func(name string, answer func(arguments []byte) string) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := answer(r.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: text == "full"}, nil
		})
	}
	tool("create", func([]byte) string {
		return map[string]string{"json": fmt.Sprintf(`{"id":%s,"open":1}`, id()), "text": fmt.Sprintf("Created issue %s.", id()), "reworded": "Done.", "full": "full"}[quirk]
	})
	tool("list", func([]byte) string {
		mine, theirs := fmt.Sprintf(`{"id":%s,"title":"mine"}`, id()), fmt.Sprintf(`{"id":`+format+`,"title":"theirs"}`, next+5)
		return "[" + map[string]string{"json": mine, "more": theirs + "," + mine, "theirs": theirs}[quirk] + "]"
	})
	tool("delete", func(arguments []byte) string { fmt.Fprintf(log, "%s\n", arguments); return "deleted" })
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "issue", URITemplate: "t://{id}"}, func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		fmt.Fprintln(log, r.Params.URI)
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: "open"}}}, nil
	})
	server.Run(context.Background(), &mcp.StdioTransport{})
}

func TestVerifyCarriesHandles(t *testing.T) {
	const ticket = `"ISS-%d"`
	for name, c := range map[string]struct {
		format, issuer, recorded, live, flags string
		// apart: the issuer and the deletion are in sessions of their own.
		apart      bool
		sent, says string
	}{
		"a ticket":           {ticket, "create", "1042 json", "1043 json", "--allow-writes", false, `t://ISS-1043 {"id":"ISS-1043","limit":1}`, "skipped 0"},
		"a ticket in a text": {ticket, "create", "1042 text", "1043 text", "--allow-writes", false, `t://ISS-1043 {"id":"ISS-1043","limit":1}`, "skipped 0"},
		"a small number":     {"%d", "create", "1 json", "42 json", "--allow-writes", false, `t://42 {"id":42,"limit":1}`, "skipped 0"},
		"a number in a text": {"%d", "create", "1 text", "42 text", "--allow-writes", false, `t://42 {"id":42,"limit":1}`, "skipped 0"},
		"another session":    {ticket, "create", "1042 json", "1043 json", "--allow-writes", true, `t://ISS-1043 {"id":"ISS-1043","limit":1}`, "skipped 0"},
		"found in a list":    {ticket, "list", "1042 json", "1043 more", "--allow-writes", false, `t://ISS-1043 {"id":"ISS-1043","limit":1}`, "skipped 0"},
		"not in the list":    {ticket, "list", "1042 json", "1043 theirs", "--allow-writes", false, `t://ISS-1042`, "it holds ISS-1042, and the answer of list does not show"},
		"not in the answer":  {ticket, "create", "1042 text", "1043 reworded", "--allow-writes", false, ``, "it holds ISS-1042"},
		"never made":         {"%d", "create", "1 json", "42 full", "--allow-writes", false, ``, "it holds 1"},
		"a skipped issuer":   {ticket, "create", "1042 json", "1043 json", "--allow-tool delete", false, ``, "t://ISS-1042 (1 call): it needs an id from create, which was skipped"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, log := filepath.Join(t.TempDir(), "c.json"), filepath.Join(t.TempDir(), "log")
			connect := func() *mcp.ClientSession {
				session, _ := secretsConnect(t, nil, nil, append([]string{"record", path, "--", "tracker-server", os.DevNull, c.format}, strings.Fields(c.recorded)...)...)
				return session
			}
			session := connect()
			id := regexp.MustCompile(`"ISS-\d+"|\d+`).FindString(secretsCall(t, session, c.issuer, "title", "mine"))
			if c.apart {
				session.Close()
				session = connect()
			}
			session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "t://" + strings.Trim(id, `"`)})
			session.CallTool(t.Context(), &mcp.CallToolParams{Name: "delete", Arguments: json.RawMessage(`{"id":` + id + `,"limit":1}`)})
			session.Close()

			got := finish(t, exec.Command("mcpreel", slices.Concat([]string{"verify", path}, strings.Fields(c.flags), []string{"--", "tracker-server", log, c.format}, strings.Fields(c.live))...), "")
			sent, _ := os.ReadFile(log)
			if strings.Join(strings.Fields(string(sent)), " ") != c.sent || !strings.Contains(got.stderr, c.says) || c.says == "skipped 0" && got.status != 0 {
				t.Errorf("the server got %q; %+v", sent, got)
			}
		})
	}
}
