package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// arguments holds those of every tool. A tool's schema lets only its own through.
type arguments struct {
	ServerName string `json:"server"`
	Cassette   string `json:"cassette"`
	Old        string `json:"old"`
	New        string `json:"new"`
	Suite      string `json:"suite"`
	SaveAs     string `json:"save_as"`
	Tool       string `json:"tool"`
	Range      string `json:"range"`
	Run        string `json:"run"`
	Errors     bool   `json:"errors"`
	Full       bool   `json:"full"`
	Update     bool   `json:"update"`
}

// tool is a definition, and what a call does.
type tool struct {
	name, title, description string
	input, output            []property
	// offline says that it starts no server. effect is what it may change.
	offline bool
	effect  effect
	run     func(*call, context.Context) (result, error)
}

type effect int

const (
	reads effect = iota
	adds
	changes
)

// property is a member of a tool's arguments or of its result.
type property struct {
	name, description string
	schema            string // JSON
	required          bool
}

func text(name, description string) property {
	return property{name, description, `{"type":"string"}`, false}
}

func flag(name, description string) property {
	return property{name, description, `{"type":"boolean"}`, false}
}

func number(name, description string) property {
	return property{name, description, `{"type":"integer"}`, false}
}

func texts(name, description string) property {
	return property{name, description, `{"type":"array","items":{"type":"string"}}`, false}
}

func required(p property) property {
	p.required = true
	return p
}

// tools returns the tools. Without allowWrites they lack the arguments that write.
func tools(allowWrites bool) []tool {
	var (
		aServer   = text("server", "A name from list_servers. That server is started.")
		aCassette = text("cassette", "The path of a cassette or a catalog file.")
		aTool     = text("tool", "Take only the calls of the tool with this name.")
		aRange    = text("range", "Take only the requests with these numbers, as in 20:40, or 7.")
		aSuite    = []property{required(text("text", "The suite, as YAML.")), number("tests", "How many tests it has.")}
		aReport   = []property{required(flag("passed", "False if there is an error.")), required(text("text", "The verdict, and a line for each finding."))}
		aServers  = objectOf(required(text("name", `What to give as "server".`)), text("kind", `"command" or "url".`), text("target", "The program, or the URL's origin."),
			text("snapshot", "The path of its saved catalog."), text("cassette", "The path of its recording."), texts("suites", "The paths of its suites."), text("problem", "Why it cannot start."))

		saveAs, update []property
		saving         = reads
	)
	if allowWrites {
		saveAs, saving = []property{text("save_as", "Save the suite as this new file, whose name ends in .test.yaml.")}, adds
		update = []property{flag("update", "Store the values of snapshot matchers, in place of checking them.")}
		aSuite[0].description = "The suite as YAML, or where it was saved."
	}
	return []tool{{
		name: "list_servers", title: "List servers", run: (*call).listServers, offline: true,
		description: "Lists the MCP servers in the project's mcpreel.yaml, with their catalog files, cassettes and suites. The other tools start only these.",
		output:      []property{{"servers", "The servers, by name.", `{"type":"array","items":` + string(aServers) + `}`, true}},
	}, {
		name: "show_catalog", title: "Show a catalog", run: (*call).showCatalog,
		description: "Lists the tools, prompts and resources of either a server or a cassette. It calls no tool.",
		input:       []property{aServer, aCassette, flag("full", "Give whole definitions, with their schemas.")},
		output:      []property{required(text("text", "The catalog."))},
	}, {
		name: "show_recording", title: "Show a recording", run: (*call).showRecording, offline: true,
		description: "Shows what a cassette recorded, as a numbered line for each request and its answer.",
		input:       []property{required(aCassette), aTool, aRange, flag("errors", "Take only the requests that failed."), flag("full", "Give whole messages.")},
		output:      []property{required(text("text", "The requests and answers."))},
	}, {
		name: "diff_versions", title: "Compare two versions", run: (*call).diff,
		description: "Reports what changed from an old cassette to either a new one or a server, with an example call for each break. It calls no tool.",
		input:       []property{required(text("old", "The path of the older cassette or catalog file.")), text("new", "The path of the newer one."), aServer},
		output:      aReport,
	}, {
		name: "lint_server", title: "Lint a server", run: (*call).lint,
		description: "Judges either a server or a cassette by the MCP specification, by what hosts and models need, and for security. It calls no tool.",
		input:       []property{aServer, aCassette},
		output:      append([]property{required(number("score", "Points out of 100."))}, aReport...),
	}, {
		name: "write_suite", title: "Write a first suite", run: (*call).writeSuite, effect: saving,
		description: "Writes a first test suite for a server. It calls the tools that are marked read-only, and makes checks from their answers.",
		input:       append([]property{required(aServer)}, saveAs...),
		output:      aSuite,
	}, {
		name: "propose_checks", title: "Propose checks", run: (*call).proposeChecks, offline: true, effect: saving,
		description: "Turns the calls that a cassette recorded into a suite, with checks proposed from their answers.",
		input:       append([]property{required(aCassette), aTool, aRange}, saveAs...),
		output:      aSuite,
	}, {
		name: "run_suite", title: "Run a suite", run: (*call).runSuite, effect: changes,
		description: "Runs a suite against a server, a cassette, or with neither what the suite names. A server really gets the suite's calls, writes too.",
		input: append([]property{required(text("suite", "The path of a suite, or of a folder of .test.yaml files.")), aServer, aCassette,
			text("run", "A regular expression for the names of the tests to run.")}, update...),
		output: append([]property{texts("reproduce", "For each failed test, the shell command that runs it again.")}, aReport...),
	}}
}

func objectOf(properties ...property) ljson.Value {
	var members []ljson.Member
	var needed []string
	for _, p := range properties {
		members = append(members, ljson.M(p.name, ljson.Value(p.schema).With("description", ljson.NewString(p.description))))
		if p.required {
			needed = append(needed, p.name)
		}
	}
	schema := ljson.NewObject(ljson.M("type", ljson.NewString("object")), ljson.M("properties", ljson.NewObject(members...)))
	if needed != nil {
		schema = schema.With("required", ljson.NewStrings(needed))
	}
	return schema
}

func (t tool) definition() mcp.Tool {
	arguments := slices.Clone(t.input)
	for i, p := range arguments {
		if p.required { // all are texts, and an empty one would count as left out
			arguments[i].schema = `{"type":"string","minLength":1}`
		}
	}
	input := objectOf(arguments...).With("additionalProperties", ljson.NewBool(false))
	d := mcp.NewToolWithRawSchema(t.name, t.description, json.RawMessage(input))
	d.Title = t.title
	d.RawOutputSchema = json.RawMessage(objectOf(append([]property{texts("notes", "Warnings, and what was left out.")}, t.output...)...))
	d.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(t.effect == reads), DestructiveHint: new(t.effect == changes),
		IdempotentHint: new(t.effect != changes), OpenWorldHint: new(!t.offline)}
	return d
}

// handler makes a tool's error a result, which the model can read and act on.
func (t tool) handler(begin func() (*call, error)) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var r result
		c, err := begin()
		if err == nil {
			err = request.BindArguments(&c.arguments)
		}
		if err == nil {
			err = c.admit()
		}
		if err == nil {
			r, err = t.run(c, ctx)
			err = cmp.Or(c.Denied(), err)
		}
		if err != nil {
			return mcp.NewToolResultError(term.Safe(term.Clip(err.Error(), maxError))), nil
		}
		return mcp.NewToolResultStructuredOnly(c.bounded(r)), nil
	}
}
