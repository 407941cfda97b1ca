package testkit

import (
	"bytes"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// resultTypes names the type of each method's result in the specification.
var resultTypes = map[string]string{
	revision.Initialize: "InitializeResult", revision.Discover: "DiscoverResult",
	revision.ListTools: "ListToolsResult", revision.CallTool: "CallToolResult",
	revision.ListPrompts: "ListPromptsResult", revision.GetPrompt: "GetPromptResult",
	revision.ListResources: "ListResourcesResult", revision.ListTemplates: "ListResourceTemplatesResult",
	revision.ReadResource: "ReadResourceResult", revision.Complete: "CompleteResult",
	revision.Listen: "SubscriptionsListenResult",
}

var specs = struct {
	sync.Mutex
	*jsonschema.Compiler
}{Compiler: jsonschema.NewCompiler()}

// CheckServerMessage validates a message of a server against the published
// schema of a revision. method is that of the request, if m is a response. The
// schemas are in SharedDir; a test that needs them calls Shared first.
func CheckServerMessage(name, method string, m jsonrpc.Message) error {
	if err := checkType(name, "JSONRPCMessage", m.Raw); err != nil {
		return err
	}
	code, _ := m.Error.Get("code").Int()
	switch {
	case m.IsRequest():
		return checkType(name, "ServerRequest", m.Raw)
	case m.IsNotification():
		return checkType(name, "ServerNotification", m.Raw)
	case code == jsonrpc.CodeMissingCapability:
		return checkType(name, "MissingRequiredClientCapabilityError", m.Raw)
	case code == jsonrpc.CodeUnsupportedVersion:
		return checkType(revision.Latest, "UnsupportedProtocolVersionError", m.Raw)
	case m.Error.Exists():
		return nil
	case revision.NeedsInput(m.Result):
		return checkType(name, "InputRequiredResult", m.Result)
	case resultTypes[method] == "", m.Result.Get("task").Exists():
		return checkType(name, "Result", m.Result)
	}
	return checkType(name, resultTypes[method], m.Result)
}

func checkType(name, definition string, text []byte) error {
	specs.Lock()
	defer specs.Unlock()
	dir, _ := SharedDir()
	definitions := "$defs"
	if name < revision.V20251125 {
		definitions = "definitions"
	}
	schema, err := specs.Compile(filepath.Join(dir, "spec", name+".schema.json") + "#/" + definitions + "/" + definition)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		return fmt.Errorf("no %s of %s: %s\n%w", definition, name, text, err)
	}
	return nil
}
