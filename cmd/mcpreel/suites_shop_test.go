package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func init() {
	programs["shop-server"], programs["backlog-server"], programs["note"] = shopServer, backlogServer, note
}

// backlogServer has $ISSUES issues, whose ids and titles are new in each process. With the
// argument "untitled", its list lacks the titles.
func backlogServer() {
	count, _ := strconv.Atoi(os.Getenv("ISSUES"))
	var issues []map[string]string
	titles := map[string]string{}
	for range count {
		id := "ISS-" + rand.Text() + "7"
		titles[id] = rand.Text()
		issue := map[string]string{"id": id, "state": "open", "title": titles[id]}
		if slices.Contains(os.Args, "untitled") {
			delete(issue, "title")
		}
		issues = append(issues, issue)
	}
	s, readOnly := server.NewMCPServer("tracker", "1"), mcp.WithReadOnlyHintAnnotation(true)
	s.AddTool(mcp.NewTool("get_issue", readOnly, mcp.WithString("issue_id", mcp.Required())), func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if title := titles[request.GetString("issue_id", "")]; title != "" {
			return mcp.NewToolResultStructuredOnly(map[string]string{"title": title}), nil
		}
		return mcp.NewToolResultError("no such issue"), nil
	})
	s.AddTool(mcp.NewTool("list_issues", readOnly), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultStructuredOnly(map[string]any{"total": count, "issues": issues}), nil
	})
	s.AddPrompt(mcp.NewPrompt("triage", mcp.WithArgument("tone", mcp.RequiredArgument())), func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent("Be "+request.Params.Arguments["tone"]))}), nil
	})
	read := func(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		if id, isIssue := strings.CutPrefix(request.Params.URI, "tracker://issues/"); isIssue && titles[id] == "" {
			return nil, os.ErrNotExist
		}
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, Text: "some text"}}, nil
	}
	s.AddResource(mcp.NewResource("tracker://rules", "rules"), read)
	s.AddResourceTemplate(mcp.NewResourceTemplate("tracker://issues/{id}", "issue"), read)
	s.AddResourceTemplate(mcp.NewResourceTemplate("tracker://mirror/{host}", "mirror"), read)
	server.ServeStdio(s)
}

// shopServer searches a few teas. Its arguments are bugs: "case", "spacing",
// "filter" and "limit".
func shopServer() {
	has := func(bug string) bool { return slices.Contains(os.Args, bug) }
	s := server.NewMCPServer("shop", "1")
	add := func(name string, answer func(context.Context, mcp.CallToolRequest) any) {
		s.AddTool(mcp.NewTool(name), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultStructuredOnly(map[string]any{"is": answer(ctx, request)}), nil
		})
	}
	add("search", func(_ context.Context, request mcp.CallToolRequest) any {
		query, kind, limit := request.GetString("query", ""), request.GetString("kind", ""), request.GetInt("limit", 10)
		if !has("case") {
			query = strings.ToLower(query)
		}
		if !has("spacing") {
			query = strings.TrimSpace(query)
		}
		if has("filter") && kind != "" {
			query = ""
		}
		if has("limit") && limit > 10 {
			limit = 1
		}
		hits := []map[string]string{}
		for _, name := range []string{"green tea", "black tea", "green coffee"} {
			if strings.Contains(name, query) && strings.HasPrefix(name, kind) && len(hits) < limit {
				hits = append(hits, map[string]string{"name": name})
			}
		}
		return map[string]any{"hits": hits, "total": len(hits)}
	})
	var count, cancelled atomic.Int64
	add("count", func(context.Context, mcp.CallToolRequest) any { return count.Add(1) })
	add("stock", func(context.Context, mcp.CallToolRequest) any {
		text, _ := os.ReadFile("stock")
		return string(text)
	})
	add("brew", func(ctx context.Context, request mcp.CallToolRequest) any {
		if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
			s.SendNotificationToClient(ctx, "notifications/progress", map[string]any{"progressToken": meta.ProgressToken, "progress": 1})
		}
		<-ctx.Done()
		return cancelled.Add(1)
	})
	add("cancelled", func(context.Context, mcp.CallToolRequest) any { return cancelled.Load() })
	server.ServeStdio(s)
}

// note is "note FILE STATUS WORD...". It appends its words and its input to the file,
// prints them, and exits with the status.
func note() {
	input, _ := io.ReadAll(os.Stdin)
	file, _ := os.OpenFile(os.Args[1], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	fmt.Fprintln(io.MultiWriter(file, os.Stdout), strings.Join(os.Args[3:], "|")+string(input))
	status, _ := strconv.Atoi(os.Args[2])
	os.Exit(status)
}
