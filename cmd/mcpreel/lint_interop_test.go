//go:build interop

package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestTheOfficialAppsGetNoFalseFinding(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, want := range map[string][]string{"basic-vanillajs": nil, "map": nil, "sheet-music": nil, "transcript": {"app-permission"}} {
		program := filepath.Join(testkit.InteropDir(t), "apps", "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")
		if got := lintFaults(t, 0, "--", "node", program, "--stdio"); !slices.Equal(got, want) {
			t.Errorf("%s trips %v", name, got)
		}
	}
}

// tasksServer is built on the TypeScript SDK's own tasks extension.
const tasksServer = `
import { McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
const store = new InMemoryTaskStore();
process.stdin.on("end", () => store.close());
serveStdio(() => {
  const tasks = new TasksExtension(store, { defaultPollIntervalMs: 20 });
  const server = new McpServer({ name: "jobs", version: "1" }, { extensions: [tasks] });
  const register = (name, work) => server.registerTool(name, { description: "Takes a while." }, async (ctx) => {
    const task = await tasks.create(ctx), handle = store.handle(task.taskId);
    setTimeout(() => work(handle).catch(() => {}), 100);
    return task;
  });
  const done = { content: [{ type: "text", text: "done" }] };
  register("completes", (task) => task.complete(done));
  register("fails", (task) => task.fail({ code: -32603, message: "no" }));
  register("asks", async (task) => {
    await task.requireInput({ sure: { method: "elicitation/create", params: { message: "Sure?", requestedSchema: { type: "object", properties: {} } } } });
    await task.complete(done);
  });
  return server;
});
`

func TestTasksOfTheOfficialSDKGetNoFalseFinding(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(filepath.Join(testkit.InteropDir(t), "node_modules"), filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, tool := range []string{"completes", "fails", "asks"} {
		if got := lintFaults(t, 0, "--task-tool", tool, "--", "node", "--input-type=module", "-e", tasksServer); len(got) > 0 {
			t.Errorf("%s trips %v", tool, got)
		}
	}
}
