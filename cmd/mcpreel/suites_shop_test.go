package main

import (
	"context"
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

func init() { programs["shop-server"], programs["note"] = shopServer, note }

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
