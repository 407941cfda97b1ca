package replay

import (
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/fault"
)

// strike carries out faults in order. Only a delay lets the request go on; any
// other fault uses up no recording, so that a retry gets the answer that was due.
func (r *request) strike(faults []fault.Fault, serve func(*request)) {
	if len(faults) == 0 {
		serve(r)
		return
	}
	switch f := faults[0]; f.Kind {
	case fault.Delay:
		r.sleep(f.Wait, func() { r.strike(faults[1:], serve) })
	case fault.Error:
		r.fail(f.Code, "mcpreel: injected error")
	case fault.ToolError:
		r.compose(toolError(f.Text))
	case fault.Malformed:
		whole := jsonrpc.Encode(r.ID, jsonrpc.Success(ljson.Value(`{"content":[]}`)))
		r.finish(whole[:len(whole)-len(`]}}`)])
	case fault.Disconnect:
		r.conn.disconnect("by --fault " + string(f.Kind))
	case fault.Hang: // the request stays open until the client gives up
	}
}

func textBlock(text string) ljson.Value {
	return ljson.NewObject(ljson.M("type", ljson.NewString("text")), ljson.M("text", ljson.NewString(text)))
}

func toolError(text string) ljson.Value {
	return ljson.NewObject(ljson.M("content", ljson.NewArray(textBlock(text))), ljson.M("isError", ljson.NewBool(true)))
}
