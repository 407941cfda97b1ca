package replay

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// metaSynthetic is the key of _meta that marks a result as made up.
const metaSynthetic = "mcpreel/synthetic"

// synthesize answers a request from the catalog, and reports whether it did.
func (r *request) synthesize() bool {
	c := r.conn.server.offer().catalog
	switch r.Method {
	case revision.CallTool:
		return r.synthesizeCall()
	case revision.GetPrompt:
		return r.synthesizePrompt(c.Prompts)
	case revision.ReadResource:
		return r.synthesizeResource(c)
	case revision.Complete:
		r.makeUp(ljson.Value(`{"completion":{"values":[]}}`))
		return true
	}
	for _, l := range revision.Listings {
		// A recorded list that is asked for in another way is a miss, not empty.
		if l.Method == r.Method && len(r.conn.server.index().byMethod[l.Method]) == 0 {
			r.makeUp(ljson.NewObject(ljson.M(l.Field, ljson.NewArray())))
			return true
		}
	}
	return false
}

// makeUp answers with a result that is marked as synthetic.
func (r *request) makeUp(result ljson.Value) {
	r.compose(r.inOwnRevision(result).WithAt([]string{"_meta", metaSynthetic}, ljson.NewBool(true)))
}

// inOwnRevision fits a result that no server gave to the client's revision. In the legacy
// era, that drops structured content that is no object.
func (r *request) inOwnRevision(result ljson.Value) ljson.Value {
	route := translate.Route{From: revision.Latest, To: cmp.Or(r.client.revision, revision.LatestLegacy)}
	if body, err := route.Response(r.Method, jsonrpc.Success(result)); err == nil {
		return body.Get("result")
	}
	return result
}

// mock is a tool, ready to be called.
type mock struct {
	// input is nil if the tool's schema cannot be used, and then accepts anything.
	input *schema.Schema
	// output is missing if the tool has no outputSchema, and err says why none
	// could be made.
	output ljson.Value
	err    error
}

func newMock(definition ljson.Value) *mock {
	m := &mock{}
	m.input, _ = schema.Compile(definition.Get("inputSchema"), schema.Options{AssertFormats: true})
	if text := definition.Get("outputSchema"); text.Exists() && text.Kind() != ljson.Null {
		var output *schema.Schema
		if output, m.err = schema.Compile(text, schema.Options{AssertFormats: true}); m.err == nil {
			m.output, m.err = output.Example()
		}
	}
	return m
}

func (r *request) synthesizeCall() bool {
	s, name := r.conn.server, r.Params.Get("name").Str()
	prepare := s.offer().mocks[name]
	if prepare == nil || r.Params.Get("task").Exists() {
		return false
	}
	m := prepare()
	arguments := r.Params.Get("arguments")
	if !arguments.Exists() || arguments.Kind() == ljson.Null {
		arguments = ljson.Value(`{}`)
	}
	var invalid schema.Invalid
	switch {
	case m.input != nil && errors.As(m.input.Validate(arguments), &invalid):
		r.refuseArguments(fmt.Sprintf("Invalid arguments for tool %s: %v", name, invalid))
	case m.err != nil:
		message := fmt.Sprintf("no recording of %s, and no answer can be made from its outputSchema: %v", s.spell(r.Raw), m.err)
		r.miss(problem{Finding: s.finding(ruleMiss, r.Raw, s.Tool(name), message, "record the call")})
	case m.output.Exists():
		r.makeUp(ljson.NewObject(ljson.M("content", ljson.NewArray(textBlock(m.output.String()))), ljson.M("structuredContent", m.output)))
	default:
		r.makeUp(ljson.NewObject(ljson.M("content", ljson.NewArray(textBlock("Synthetic result of "+name+".")))))
	}
	return true
}

// refuseArguments words invalid arguments as the client's revision does: since
// 2025-11-25 they are an error of the tool, which a model can read and correct.
// https://modelcontextprotocol.io/specification/2025-11-25/server/tools#error-handling
func (r *request) refuseArguments(message string) {
	if r.client.revision == "" || r.client.revision >= revision.V20251125 {
		r.makeUp(toolError(message))
		return
	}
	r.fail(jsonrpc.CodeInvalidParams, message)
}

func (r *request) synthesizePrompt(prompts catalog.List) bool {
	prompt, ok := prompts.Find(r.Params.Get("name").Str())
	if !ok {
		return false
	}
	for _, argument := range prompt.Definition.Get("arguments").Elements() {
		if name := argument.Get("name").Str(); argument.Get("required").True() && !r.Params.Get("arguments", name).Exists() {
			r.fail(jsonrpc.CodeInvalidParams, fmt.Sprintf("Invalid arguments for prompt %s: %q is required", prompt.Name, name))
			return true
		}
	}
	message := ljson.NewObject(ljson.M("role", ljson.NewString("user")), ljson.M("content", textBlock("Synthetic text of "+prompt.Name+".")))
	r.makeUp(ljson.NewObject(ljson.M("messages", ljson.NewArray(message))))
	return true
}

func (r *request) synthesizeResource(c *catalog.Catalog) bool {
	uri := r.Params.Get("uri")
	resource, ok := c.Resources.Find(uri.Str())
	for _, template := range c.Templates.Entries {
		if !ok && revision.ExpandsTo(template.Name, uri.Str()) {
			resource, ok = template, true
		}
	}
	if !ok {
		return false
	}
	mimeType, text := ljson.NewString("text/plain"), "Synthetic text of "+uri.Str()+"."
	if declared := resource.Definition.Get("mimeType"); strings.HasSuffix(declared.Str(), "json") {
		mimeType, text = declared, "{}"
	}
	content := ljson.NewObject(ljson.M("uri", uri), ljson.M("mimeType", mimeType), ljson.M("text", ljson.NewString(text)))
	r.makeUp(ljson.NewObject(ljson.M("contents", ljson.NewArray(content))))
	return true
}
