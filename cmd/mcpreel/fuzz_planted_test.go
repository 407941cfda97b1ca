package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/schema"
)

func init() { programs["planted-server"] = servePlanted }

// plantedTool is a tool with a bug. bug returns the result for a call that sets it off,
// and else "".
type plantedTool struct {
	name, properties, required, more string
	bug                              func(args ljson.Value) string
}

func plantedText(text string, failed bool) string {
	return fmt.Sprintf(`{"content":[{"type":"text","text":%s}],"isError":%t}`, ljson.NewString(text), failed)
}

func plantedTools() []plantedTool {
	const writes = `"annotations":{},`
	opened, notes := 0, []string{}
	when := func(condition bool, result string) string {
		if condition {
			return result
		}
		return ""
	}
	return []plantedTool{
		{"split", `"text":{"type":"string"},"separator":{"type":"string"}`, `"text"`, "", func(a ljson.Value) string {
			return plantedText(fmt.Sprint(len(a.Get("text").Str())/len(cmp.Or(a.Get("separator").Str(), when(!a.Get("separator").Exists(), ",")))), false)
		}},
		{"page", `"size":{"type":"integer","minimum":0,"maximum":50}`, "", "", func(a ljson.Value) string {
			return when(a.Get("size").String() == "0", "hang")
		}},
		{"search", `"query":{"type":"string"}`, `"query"`, "", func(a ljson.Value) string {
			_, err := regexp.Compile(a.Get("query").Str())
			return when(err != nil, plantedText(fmt.Sprint(err, "\n", string(debug.Stack())), true))
		}},
		{"mean", `"values":{"type":"array","items":{"type":"number"}},"label":{"type":"string"}`, `"values"`, "", func(a ljson.Value) string {
			return when(a.Get("values").Len() == 0, `{"content":[],"structuredContent":{"mean":NaN}}`)
		}},
		{"export", `"format":{"enum":["json","csv","xml"]}`, "", "", func(a ljson.Value) string {
			return when(a.Get("format").Is("xml"), `{"content":[{"type":"text","text":null}]}`)
		}},
		{"profile", `"brief":{"type":"boolean"}`, "", `"outputSchema":{"type":"object","properties":{"age":{"type":"integer"}}},`, func(a ljson.Value) string {
			return when(a.Get("brief").True(), `{"content":[],"structuredContent":{"age":"n/a"}}`)
		}},
		{"lookup", `"name":{"type":"string"}`, `"name"`, "", func(a ljson.Value) string {
			return when(strings.Contains(a.Get("name").Str(), "本"), plantedText("the backend refused the key "+os.Getenv("PLANTED_API_KEY"), true))
		}},
		{"top", `"limit":{"type":"integer","maximum":100}`, "", "", nil}, // see servePlanted
		{"render_note", `"note_id":{"type":"string"},"style":{"enum":["plain","html"]}`, `"note_id"`, "", func(a ljson.Value) string {
			if !slices.Contains(notes, a.Get("note_id").Str()) {
				return plantedText("there is no such note", true)
			} else if a.Get("style").Is("html") {
				os.Exit(3)
			}
			return ""
		}},
		{"create_note", `"title":{"type":"string"}`, `"title"`, writes, func(ljson.Value) string {
			notes = append(notes, fmt.Sprintf("NOTE-%d%04d", os.Getpid(), len(notes)))
			return plantedText("Created "+notes[len(notes)-1]+".", false)
		}},
		{"store", `"text":{"type":"string"}`, `"text"`, "", func(a ljson.Value) string {
			if len(a.Get("text").Str()) > 256 {
				os.Exit(4)
			}
			return ""
		}},
		{"open", `"mode":{"enum":["a","b","c","d","e"]}`, `"mode"`, "", func(ljson.Value) string {
			opened++
			return when(opened > 2, plantedText("Error: too many open\n    at open (/srv/pool.js:12:5)", true))
		}},
		{"sort", `"reverse":{"type":"boolean"},"by":{"enum":["name","age"]},"pad":{"type":"null"},"unique":{"type":"boolean"}`, "", "", func(a ljson.Value) string {
			if a.Get("reverse").True() && a.Get("by").Is("age") {
				fmt.Println("debug: sorting")
			}
			return ""
		}},
		{"total", `"rows":{"type":"array","items":{"type":"object","properties":{"sku":{"type":"string"},"count":{"type":"integer"}}}}`, "", "", func(a ljson.Value) string {
			count, _ := a.Get("rows").Index(0).Get("count").Float()
			return when(count > 255, "exit")
		}},
		// These have no bug. They repeat their arguments in proper errors.
		{"login", `"password":{"type":"string"},"token":{"type":"string"}`, `"password"`, "", func(a ljson.Value) string {
			return plantedText("wrong password: "+a.Get("password").Str()+" in "+a.String(), true)
		}},
		{"reach", `"url":{"type":"string","default":"https://elsewhere.invalid/a"},"path":{"type":"string","examples":["/elsewhere/a"]},"host":{"type":"string"},
			"ip":{"type":"string","format":"ipv4"},"to":{"type":"string","format":"email"},"note":{"type":"string","examples":["../a","http://elsewhere.invalid"]}`, "", "", nil},
		{"delete_user", `"id":{"type":"integer"}`, `"id"`, writes, nil},
	}
}

// servePlanted is a server with planted bugs, unless its argument is "fixed". It adds each
// call to the file $PLANTED_LOG, and does nothing else with an argument.
func servePlanted() {
	fixed, tools := slices.Contains(os.Args, "fixed"), plantedTools()
	log, _ := os.OpenFile(os.Getenv("PLANTED_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	var listed []string
	inputs := map[string]func() *schema.Schema{}
	for _, t := range tools {
		input := fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(strings.Fields(t.properties), ""), t.required)
		if !strings.Contains(t.more, "annotations") {
			t.more += `"annotations":{"readOnlyHint":true},`
		}
		listed = append(listed, fmt.Sprintf(`{"name":%q,%s"inputSchema":%s}`, t.name, t.more, input))
		if !fixed {
			input = strings.Replace(input, `,"maximum":100`, "", 1)
		}
		inputs[t.name] = func() *schema.Schema { s, _ := schema.Compile(ljson.Value(input), schema.Options{}); return s }
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m, result := jsonrpc.Split(lines.Bytes()), "{}"
		switch name, args := m.Params.Get("name").Str(), m.Params.Get("arguments"); m.Method {
		case "server/discover":
			fmt.Printf("%s\n", jsonrpc.Encode(m.ID, jsonrpc.Failure(jsonrpc.CodeMethodNotFound, "unknown", nil)))
			continue
		case "initialize":
			result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"planted","version":"1"}}`
		case "tools/list":
			result = `{"tools":[` + strings.Join(listed, ",") + `]}`
		case "tools/call":
			fmt.Fprintf(log, "%s %s\n", name, args)
			if name == "delete_user" { // from now on, the first tool writes
				listed[0] = strings.Replace(listed[0], `"readOnlyHint":true`, "", 1)
			}
			t := tools[slices.IndexFunc(tools, func(t plantedTool) bool { return t.name == name })]
			if result = ""; inputs[name]().Rejects(args) {
				result = plantedText("the arguments are invalid", true)
			} else if t.bug != nil && (!fixed || name == "create_note") {
				result = t.bug(args)
			}
		}
		switch {
		case !m.IsRequest() || result == "hang":
			continue
		case result == "" || result == "exit":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"content":[],"structuredContent":{}}}`+"\n", m.ID)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result)
		}
		if result == "exit" {
			os.Exit(5)
		}
	}
}
