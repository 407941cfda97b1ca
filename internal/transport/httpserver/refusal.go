package httpserver

import (
	"fmt"
	"net/http"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// refusal is an answer from the transport itself, in place of the server's.
type refusal struct {
	status  int
	code    int64 // 0 for a plain-text body
	message string
	id      ljson.Value
	header  http.Header
}

// refuse makes a refusal with a plain-text body. Clients take a JSON-RPC error
// for the server's word on one call, and would then not act on the status: they
// would neither fall back to another transport, nor start a new session, nor retry.
func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

// reject makes a 400 whose body is a JSON-RPC error.
func reject(id ljson.Value, code int64, format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, code: code, id: id, message: fmt.Sprintf(format, args...)}
}

func notAllowed(allow string) *refusal {
	return refuse(http.StatusMethodNotAllowed, "method not allowed; use %s", allow).with("Allow", allow)
}

func noSuchSession() *refusal {
	return refuse(http.StatusNotFound, "session not found; start a new one")
}

func unreachable(cause error) *refusal {
	return &refusal{status: http.StatusBadGateway, code: jsonrpc.CodeUnreachable, message: "mcpreel: " + cause.Error()}
}

func (r *refusal) with(name, value string) *refusal {
	r.header = http.Header{name: {value}}
	return r
}

// to addresses the refusal to a request.
func (r *refusal) to(id ljson.Value) *refusal {
	r.id = id
	return r
}

func (r *refusal) response() ljson.Value {
	return jsonrpc.Encode(r.id, jsonrpc.Failure(r.code, r.message, nil))
}

func (r *refusal) write(w http.ResponseWriter) {
	for name, values := range r.header {
		w.Header()[name] = values
	}
	if r.code == 0 {
		http.Error(w, r.message, r.status)
		return
	}
	writeJSON(w, r.status, r.response())
}
