// Package cassette reads and writes recorded MCP traffic. Call [Open], and go
// through the [Exchange] values of each [Session]. Package catalog gives the tools,
// prompts and resources that a cassette lists.
//
// To record, use package proxy; [Fold] and [FoldInMemory] are its business.
// docs/cassette.md describes the format.
package cassette

import (
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// FormatVersion is the version of a single file's format that this package
// writes, and the newest that it reads. A folder is format 2.
const FormatVersion = 1

// JSON is the text of one JSON value, as it was spelled; empty if missing. Its
// methods, such as Get and Str, are documented at
// [github.com/mcpreel/mcpreel/cassette/rawjson.JSON].
type JSON = ljson.Value

// Cassette is recorded traffic.
//
// Every message in it is a JSON-RPC message less its "jsonrpc" and "id".
// Progress tokens, subscription ids and the ids in cancellations are all 0,
// since a message's place says which request it belongs to.
type Cassette struct {
	// Sessions are the recorded connections, oldest first.
	Sessions []*Session
	// Models are the recorded sessions of a model provider's API, oldest first.
	Models []*Session

	unknown []ljson.Member
	sources []*source
}

// Session is one stdio connection or HTTP session, or all of one listener's
// HTTP traffic that had no session.
type Session struct {
	// Name is the name given with --session.
	Name string
	// Snapshot marks a session that the snapshot command recorded.
	Snapshot bool
	// Model marks a session of a model provider's API, whose messages docs/models.md
	// describes.
	Model bool
	// Protocol is the revision in use, or "" if none was agreed on.
	Protocol string
	// Started is when the session began. Only --timing stores it.
	Started time.Time
	// Facts say which of its values are others in the next run.
	Facts normalize.Facts
	// Before is what passed before the first request.
	Before []Event
	// Exchanges are in the order that their requests arrived.
	Exchanges []*Exchange
	// End is set if the server's side ended abnormally.
	End *End
	// Stderr is the tail of the server's stderr. Only --stderr stores it.
	Stderr string

	journal string       // set while the session is still being recorded
	file    *sessionFile // set if it was read from a folder
	unknown []ljson.Member
}

// End is an abnormal end of a server.
type End struct {
	// Exit is the exit status of a process, if no signal ended it.
	Exit int `json:"exit"`
	// Signal names the signal that ended a process.
	Signal string `json:"signal,omitempty"`
	// Error says how a connection was lost.
	Error string `json:"error,omitempty"`
}

// Exchange is one request of the client and all that came of it.
type Exchange struct {
	Request JSON
	// During is what passed between the request and its response.
	During []Event
	// Response is empty if none came.
	Response JSON
	// After is what followed the response and belongs to no open request.
	After []Event
	// Outcome is set unless the request was simply answered.
	Outcome Outcome
	// Overlaps counts the later requests that arrived before the response.
	// Exchange i was over before exchange j began if i+Overlaps < j.
	Overlaps int
	// Batch is the number of requests in the batch that this one opens.
	Batch int
	// HTTP is set where the status does not follow from the messages.
	HTTP *HTTP
	// Redacted lists the places where a secret was replaced, as JSON Pointers
	// into the exchange.
	Redacted []string
	// At is when the request arrived, and Duration how long the response took.
	// Only --timing stores them.
	At       time.Time
	Duration time.Duration

	unknown []ljson.Member
}

// Outcome is what became of a request that was not simply answered.
type Outcome string

// The outcomes.
const (
	// Cancelled: the client withdrew the request. A response may have come.
	Cancelled Outcome = "cancelled"
	// Unanswered: the session ended first.
	Unanswered Outcome = "unanswered"
	// Refused: the transport turned the request down for its headers, session
	// or credentials, so the response says nothing about the request itself.
	Refused Outcome = "refused"
	// Omitted: the response was past a limit, and was relayed but not recorded.
	Omitted Outcome = "omitted"
)

// HTTP is the part of an HTTP response that replay could not derive.
type HTTP struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty"`
	// Pieces says where a model's stream had cut the texts that are stored whole.
	Pieces []string `json:"pieces,omitempty"`
}

// Event is anything that passed besides a client's request and its response.
// Exactly one of Notify, Ask, Client, Stray and Noise is set.
type Event struct {
	// Notify is a notification from the server.
	Notify JSON
	// Ask is a request from the server, and Reply the client's answer, if any.
	Ask, Reply JSON
	// Client is a notification from the client.
	Client JSON
	// Stray is a response from the server that pairs with no request.
	Stray JSON
	// Noise is a line on the server's stdout that is no JSON-RPC message.
	Noise string
	// Offset is the time since the exchange's request, or in Session.Before
	// since the session began. Only --timing stores it.
	Offset time.Duration

	unknown []ljson.Member
}

// Method returns the request's method.
func (e *Exchange) Method() string { return e.Request.Get("method").Str() }

// Params returns the request's params.
func (e *Exchange) Params() JSON { return e.Request.Get("params") }

// Result returns the response's result, which is empty for an error.
func (e *Exchange) Result() JSON {
	if result := e.Response.Get("result"); result.Kind() != ljson.Null {
		return result
	}
	return jsonrpc.Split(e.Response).Result // some servers write a null result beside an error
}

// Tool returns the name of the tool that the request calls, or "".
func (e *Exchange) Tool() string {
	if !e.Request.Get("method").Is(revision.CallTool) {
		return ""
	}
	return e.Params().Get("name").Str()
}

// Answered reports whether the server itself answered the request.
func (e *Exchange) Answered() bool { return e.Response.Exists() && e.Outcome != Refused }

// Failed reports whether the response is a JSON-RPC error or a tool's error.
func (e *Exchange) Failed() bool {
	return jsonrpc.Split(e.Response).Error.Exists() || e.Result().Get("isError").True()
}

// Recording reports whether the session had not ended when it was read.
func (s *Session) Recording() bool { return s.journal != "" }
