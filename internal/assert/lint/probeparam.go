package lint

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
)

// paramCall returns a valid call of the endpoint's ParamTool, and the first header
// that mirrors one of its arguments. With no such tool, the header is "".
func paramCall(endpoint Endpoint, catalogs []*catalog.Catalog) (call probe, header string, err error) {
	if endpoint.ParamTool == "" {
		return call, "", nil
	}
	i := slices.IndexFunc(catalogs, (*catalog.Catalog).Modern)
	if i < 0 {
		return call, "", fmt.Errorf("--param-tool: only revision %s has Mcp-Param headers, and the server was not seen to speak it; leave the flag out", revision.V20260728)
	}
	name, tools := endpoint.ParamTool, catalogs[i].Tools
	tool, found := tools.Find(name)
	if !found {
		return call, "", fmt.Errorf("--param-tool: the server has no tool %q%s", name, suggest.Hint(name, tools.Names()))
	}
	call = modernRequest("", catalogs[i].Protocol, revision.CallTool, ljson.M("name", ljson.NewString(name)), ljson.M("arguments", endpoint.Arguments))
	call = call.with("", revision.HeaderName, name)
	for key, value := range httpclient.ParamHeaders(tool.Definition, call.body.Get("params")) {
		if call.header.Set(key, value); header == "" || key < header {
			header = key
		}
	}
	if header == "" {
		err = fmt.Errorf("--param-tool: no argument of the call is marked with %s in the schema of %q; give one in --arguments", headerMark, name)
	}
	return call, header, err
}

// probeParams makes two calls that a server must refuse before it runs the tool.
func (p *prober) probeParams(call probe, header string) {
	if header == "" {
		return
	}
	wrong := "0" // which differs as a string, a number and a boolean
	if strings.Trim(call.header.Get(header), "-0.") == "" {
		wrong = "1"
	}
	p.try(httpParam, call.with("a call without "+header, header, ""), http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	p.try(httpParam, call.with("a call whose "+header+" is not its argument", header, wrong), http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
}

// probeTaskName checks the header by which a balancer finds the server that has a task.
func (p *prober) probeTaskName() {
	request := modernRequest("tasks/get without Mcp-Name", p.catalog.Protocol, revision.GetTask, ljson.M("taskId", ljson.NewString(probeName)))
	request.body = request.body.WithAt([]string{"params", "_meta", revision.MetaClientCapabilities, "extensions", extension.Tasks}, ljson.NewObject())
	p.try(taskHeader, request, http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	p.try(taskHeader, request.with("tasks/get whose Mcp-Name is not its taskId", revision.HeaderName, "other"), http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
}
