package revision

import (
	"bytes"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// headerMark marks a tool's parameter that an Mcp-Param header repeats.
const headerMark = "x-mcp-header"

// HeaderMarks returns an input schema cut down to its x-mcp-header marks and the
// properties that lead to them, or a missing value if it has none. mcp-go finds
// no mark at all in a schema of which it cannot read some part, such as a
// property whose schema is true.
func HeaderMarks(schema ljson.Value) ljson.Value {
	if schema.Kind() != ljson.Object || !bytes.Contains(schema, []byte(headerMark)) {
		return nil
	}
	var marked []ljson.Member
	for name, property := range schema.Get("properties").Members() {
		marked = append(marked, ljson.M(name, HeaderMarks(property)))
	}
	return ljson.NewObject(ljson.M(headerMark, schema.Get(headerMark)), ljson.M("properties", ljson.NewObject(marked...)))
}

// NameField returns the parameter that Mcp-Name repeats in a request for method, or "".
func NameField(method string) string {
	switch method {
	case CallTool, GetPrompt:
		return "name"
	case ReadResource:
		return "uri"
	case GetTask, UpdateTask, CancelTask:
		return "taskId"
	}
	return ""
}
