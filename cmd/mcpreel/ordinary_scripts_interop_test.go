//go:build interop

package main

// ordinaryServer is a public server that works on local data, and what a test of
// its user would do with it. DIR is a new folder in each run, and PORT a new port
// that serves that folder.
type ordinaryServer struct {
	name, command string
	// optional: .ci/tools-servers does not install it, and its test skips without it.
	optional bool
	env      []string
	// setup is a shell script. WORD, there and in env, is what the planted change changes.
	setup string
	// A call is "TOOL ARGUMENTS". After " -> NAME REGEXP", later calls have the
	// expression's group in the place of {NAME}.
	calls []string
	// learns: a re-record is clean only after --learn.
	learns bool
	// own is DIR or PORT if only the client is given that, so that verify must be told of it.
	own string
}

const gitRepository = `git init -q -b main . && git config user.name Ada && git config user.email ada@example.com &&
	echo WORD >a.txt && git add a.txt && git commit -qm first && echo more >>a.txt && echo new >b.txt`

var ordinaryServers = []ordinaryServer{
	{name: "filesystem", command: "mcp-server-filesystem DIR", setup: `mkdir src && echo WORD >src/a.txt`, calls: []string{
		`list_allowed_directories {}`, `read_text_file {"path":"DIR/src/a.txt"}`, `write_file {"path":"DIR/src/b.txt","content":"one\n"}`,
		`edit_file {"path":"DIR/src/b.txt","edits":[{"oldText":"one","newText":"two"}]}`, `search_files {"path":"DIR","pattern":"**/*.txt"}`,
		`get_file_info {"path":"DIR/src/b.txt"}`, `read_text_file {"path":"DIR/gone.txt"}`, `directory_tree {"path":"DIR"}`}},
	{name: "playwright", command: "playwright-mcp --headless --isolated --no-sandbox --config DIR/browser.json", own: "PORT",
		setup: `echo '<title>Shop</title><h1>WORD</h1><input aria-label=Item><a href=cart.html>Cart</a>' >index.html && echo '<title>Cart</title><p>Empty' >cart.html && touch favicon.ico &&
			printf '{"browser":{"browserName":"chromium","launchOptions":{"executablePath":"%s","args":["--disable-quic","--disable-background-networking"]}}}' "$(command -v chromium)" >browser.json`,
		calls: []string{`browser_navigate {"url":"http://127.0.0.1:PORT/"}`, `browser_snapshot {} -> box textbox "Item" \[ref=(\w+) -> link link "Cart" \[ref=(\w+)`,
			`browser_type {"element":"Item","target":"{box}","text":"tea"}`, `browser_click {"element":"Cart","target":"{link}"}`,
			`browser_evaluate {"function":"() => location.href"}`, `browser_network_requests {"static":true}`, `browser_close {}`}},
	{name: "git", command: "mcp-server-git --repository DIR", setup: gitRepository, learns: true, calls: []string{
		`git_status {"repo_path":"DIR"}`, `git_diff_unstaged {"repo_path":"DIR"}`, `git_add {"repo_path":"DIR","files":["b.txt"]}`,
		`git_commit {"repo_path":"DIR","message":"second"} -> commit hash (\w+)`, `git_log {"repo_path":"DIR"}`, `git_show {"repo_path":"DIR","revision":"{commit}"}`,
		`git_create_branch {"repo_path":"DIR","branch_name":"topic"}`, `git_branch {"repo_path":"DIR","branch_type":"local","contains":"{commit}"}`}},
	{name: "sqlite", command: "mcp-server-sqlite --db-path DIR/shop.db",
		setup: `python3 -c "import sqlite3; sqlite3.connect('shop.db').executescript(\"create table kinds(name); insert into kinds values('WORD')\")"`, calls: []string{
			`create_table {"query":"CREATE TABLE items(id INTEGER PRIMARY KEY, name TEXT, made TEXT DEFAULT CURRENT_TIMESTAMP)"}`, `list_tables {}`,
			`write_query {"query":"INSERT INTO items(name) SELECT name FROM kinds"}`, `read_query {"query":"SELECT * FROM items"} -> id 'id': (\d+)`,
			`write_query {"query":"DELETE FROM items WHERE id = {id}"}`, `read_query {"query":"SELECT * FROM items"}`, `read_query {"query":"SELECT file FROM pragma_database_list"}`}},
	{name: "time", command: "mcp-server-time --local-timezone ZONE", calls: []string{
		`get_current_time {"timezone":"Europe/Oslo"}`, `get_current_time {"timezone":"Asia/Kolkata"}`,
		`convert_time {"source_timezone":"Europe/Oslo","time":"14:30","target_timezone":"Asia/Tokyo"}`, `get_current_time {"timezone":"Nowhere/Land"}`}},
	{name: "commands", command: "mcp-server-commands", setup: `echo WORD >a.txt`, learns: true, own: "DIR", calls: []string{
		`run_command {"command":"pwd && cat a.txt","workdir":"DIR"}`, `run_command {"command":"echo done in $(date +%N) ns as process $$","workdir":"DIR"}`,
		`run_command {"command":"mktemp -p DIR"} -> file (/\S+)`, `run_command {"command":"ls {file} && rm {file}"}`, `run_command {"command":"cat DIR/gone"}`}},

	{name: "shell", optional: true, command: "mcp-shell-server", env: []string{"ALLOW_COMMANDS=ls,cat,pwd,date,touch"}, setup: `echo WORD >a.txt`, learns: true, own: "DIR", calls: []string{
		`shell_execute {"command":["pwd"],"directory":"DIR"}`, `shell_execute {"command":["cat","a.txt"],"directory":"DIR"}`,
		`shell_execute {"command":["touch","DIR/b"],"directory":"DIR"}`, `shell_execute {"command":["ls","--full-time","DIR/b"],"directory":"DIR"}`, `shell_execute {"command":["date"],"directory":"DIR"}`}},
	{name: "git-js", optional: true, command: "git-mcp-server", env: []string{"MCP_TRANSPORT_TYPE=stdio", "LOGS_DIR=DIR/.git/logs-mcp"}, setup: gitRepository, learns: true, calls: []string{
		`git_set_working_dir {"path":"DIR"}`, `git_status {}`, `git_diff {}`, `git_add {"paths":["b.txt"]}`,
		`git_commit {"message":"second"} -> commit ([0-9a-f]{40})`, `git_log {}`, `git_show {"object":"{commit}"}`, `git_tag {"mode":"create","tagName":"v1","commit":"{commit}"}`}},
	{name: "duckdb", optional: true, command: "mcp-server-motherduck --db-path DIR/shop.duckdb --read-write", env: []string{"FASTMCP_CHECK_FOR_UPDATES=off"}, learns: true,
		setup: `printf 'name\nWORD\n' >kinds.csv`, calls: []string{
			`execute_query {"sql":"CREATE TABLE items AS SELECT uuid() AS id, name, now()::timestamp AS made FROM read_csv('DIR/kinds.csv', header=true)"}`,
			`execute_query {"sql":"SELECT * FROM items"} -> id ([0-9a-f-]{36})`, `execute_query {"sql":"SELECT name, random() AS draw FROM items WHERE id = '{id}'"}`,
			`execute_query {"sql":"DELETE FROM items WHERE id = '{id}'"}`, `list_tables {}`, `list_columns {"table":"items"}`}},
	{name: "excel", optional: true, command: "excel-mcp-server stdio", env: []string{"EXCEL_FILES_PATH=DIR"}, setup: `printf 'name\nWORD\n' >kinds.csv`, calls: []string{
		`create_workbook {"path":"a.xlsx","sheets":["Items"]}`, `import_csv {"path":"a.xlsx","csv_path":"kinds.csv","sheet":"Items"}`,
		`write_range {"path":"a.xlsx","sheet":"Items","at":"B1","rows":[["count"],[3]]}`, `read_range {"path":"a.xlsx","sheet":"Items"}`, `describe_sheet {"path":"a.xlsx","sheet":"Items"}`}},
	{name: "text-editor", optional: true, command: "mcp-text-editor", setup: `printf 'WORD\ntwo\n' >a.txt`, own: "DIR", calls: []string{
		`get_text_file_contents {"files":[{"file_path":"DIR/a.txt","ranges":[{"start":2,"end":2}]}]} -> file "file_hash": "(\w+) -> range "range_hash": "(\w+)`,
		`edit_text_file_contents {"files":[{"path":"DIR/a.txt","file_hash":"{file}","patches":[{"line_start":2,"line_end":2,"contents":"three\n","range_hash":"{range}"}]}]}`,
		`get_text_file_contents {"files":[{"file_path":"DIR/a.txt","ranges":[{"start":1}]}]}`}},
	// Its ids go on from those of the tasks that are stored, of which each run has another number.
	{name: "task-manager", optional: true, command: "mcp-taskmanager", env: []string{"TASK_MANAGER_FILE_PATH=DIR/tasks.json"},
		setup: `echo '{"requests":[{"requestId":"req-PORT","originalRequest":"old","splitDetails":"","completed":false,"tasks":[{"id":"task-PORT","title":"old","description":"","done":false,"approved":false,"completedDetails":""}]},
			{"requestId":"req-1","originalRequest":"first","splitDetails":"","completed":false,"tasks":[{"id":"task-1","title":"WORD","description":"","done":false,"approved":false,"completedDetails":""}]}]}' >tasks.json`,
		calls: []string{`request_planning {"originalRequest":"ship","tasks":[{"title":"build","description":"b"},{"title":"test","description":"t"}]} -> request "requestId": "([\w-]+)`,
			`get_next_task {"requestId":"{request}"} -> task "id": "([\w-]+)`, `mark_task_done {"requestId":"{request}","taskId":"{task}"}`,
			`approve_task_completion {"requestId":"{request}","taskId":"{task}"}`, `get_next_task {"requestId":"{request}"} -> task "id": "([\w-]+)`,
			`delete_task {"requestId":"{request}","taskId":"{task}"}`, `open_task_details {"taskId":"task-1"}`}},
	{name: "memory", optional: true, command: "mcp-server-memory", env: []string{"MEMORY_FILE_PATH=DIR/memory.jsonl"},
		setup: `echo '{"type":"entity","name":"Ada","entityType":"person","observations":["WORD"]}' >memory.jsonl`, calls: []string{
			`search_nodes {"query":"Ada"}`, `create_entities {"entities":[{"name":"Bo","entityType":"person","observations":["keeps notes in DIR"]}]}`,
			`create_relations {"relations":[{"from":"Ada","to":"Bo","relationType":"knows"}]}`, `read_graph {}`, `delete_entities {"entityNames":["Bo"]}`, `read_graph {}`}},
}
