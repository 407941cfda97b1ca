// Package jsonrpc takes JSON-RPC 2.0 messages apart and puts them together,
// keeping every field as it was spelled.
package jsonrpc

import (
	"bytes"
	"errors"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// MaxDepth is the deepest nesting of a message. It is below a file's, since the
// work on the relay's path grows with it.
const MaxDepth = 1000

// Message is one JSON-RPC message. Its fields are slices of Raw.
type Message struct {
	Raw    ljson.Value
	ID     ljson.Value // missing in a notification; may be null
	Method string
	Params ljson.Value
	Result ljson.Value
	Error  ljson.Value
}

// IsRequest reports whether m expects an answer.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID.Exists() }

// IsNotification reports whether m has a method and expects no answer.
func (m Message) IsNotification() bool { return m.Method != "" && !m.ID.Exists() }

// IsResponse reports whether m is an answer.
func (m Message) IsResponse() bool {
	return m.Method == "" && (m.Result.Exists() || m.Error.Exists())
}

// ErrNotMessage is Parse's error for JSON of another shape. Its other errors are
// a *ljson.SyntaxError.
var ErrNotMessage = errors.New("not a JSON-RPC message")

// ErrTooDeep is wrapped by Parse's error for a message past MaxDepth.
var ErrTooDeep = ljson.ErrTooDeep

// Trim returns a frame less a byte order mark before it and white space after it.
func Trim(frame []byte) []byte {
	return bytes.TrimRight(bytes.TrimPrefix(frame, []byte("\uFEFF")), " \t\r\n")
}

// Parse reads one frame: a message, or a batch of them. White space and a byte
// order mark around it are passed over. The messages share frame's memory.
func Parse(frame []byte) (messages []Message, batch bool, err error) {
	return appendMessages(make([]Message, 0, 1), frame) // inlined, so one message stays on the caller's stack
}

func appendMessages(messages []Message, frame []byte) (_ []Message, batch bool, err error) {
	v, err := ljson.ParseWithin(Trim(frame), MaxDepth)
	if err != nil {
		return nil, false, err
	}
	parts := []ljson.Value{v}
	if batch = v.Kind() == ljson.Array; batch {
		parts = v.List()
	}
	for _, part := range parts {
		m := Split(part)
		if m.Method == "" && !m.IsResponse() {
			return nil, false, ErrNotMessage
		}
		messages = append(messages, m)
	}
	if len(messages) == 0 {
		return nil, false, ErrNotMessage
	}
	return messages, batch, nil
}

// Split finds the fields of a message, or of a body. Some servers write null for
// each field that a message does not use. Such a field counts as missing.
func Split(v ljson.Value) Message {
	m := Message{Raw: v}
	for key, value := range ljson.RawMembers(v) {
		switch {
		case key.Is("id"):
			m.ID = value
		case key.Is("method"):
			m.Method = value.Str()
		case key.Is("params"):
			m.Params = value
		case key.Is("result"):
			m.Result = value
		case key.Is("error"):
			m.Error = value
		}
	}
	switch {
	case m.Error.Kind() == ljson.Null && m.Result.Exists():
		m.Error = nil
	case m.Result.Kind() == ljson.Null && m.Error.Exists():
		m.Result = nil
	}
	if m.ID.Kind() == ljson.Null && strings.HasPrefix(m.Method, "notifications/") {
		m.ID = nil
	}
	return m
}

// IDKey returns a map key for an id or a progress token. 0, "0" and null
// differ; 1 and 1.0 don't.
func IDKey(id ljson.Value) string { return string(id.Canonical()) }

// Body returns m as a cassette stores it: without its id and its "jsonrpc":
// "2.0". Any other version stays, and a missing one becomes null, so that the
// fault can still be seen.
func (m Message) Body() ljson.Value {
	raw := m.Raw
	if m.IsNotification() && ljson.HasAny(raw, "id") {
		raw = WithQuirk(raw, NullID)
	}
	switch version := raw.Get("jsonrpc"); {
	case version.Is("2.0"):
		return raw.Without("id", "jsonrpc")
	case version.Exists():
		return raw.Without("id")
	}
	return raw.Without("id").With("jsonrpc", ljson.Value("null"))
}

// Encode is the reverse of Body: it returns the message, with the faults that
// the body tells of, on one line and with no line end. A missing id makes a
// notification.
func Encode(id, body ljson.Value) ljson.Value {
	out, body := opening(id, body)
	// The body's opening brace takes the place of the start's last byte.
	end := len(out) - 1
	last := out[end]
	if out = ljson.AppendCompact(out[:end], body); len(out)-end > len("{}") {
		out[end] = last
		return out
	}
	return append(bytes.TrimSuffix(append(out[:end], last), []byte(",")), '}')
}

// Call returns the body of a request or notification.
func Call(method string, params ljson.Value) ljson.Value {
	return ljson.NewObject(ljson.M("method", ljson.NewString(method)), ljson.M("params", params))
}

// Success returns the body of an answer with a result.
func Success(result ljson.Value) ljson.Value { return ljson.NewObject(ljson.M("result", result)) }

// Failure returns the body of an error answer. data may be missing.
func Failure(code int64, message string, data ljson.Value) ljson.Value {
	return ljson.NewObject(ljson.M("error", ljson.NewObject(
		ljson.M("code", ljson.NewInt(code)),
		ljson.M("message", ljson.NewString(message)),
		ljson.M("data", data))))
}

// Error codes of JSON-RPC and of MCP.
const (
	CodeParseError         = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternalError      = -32603
	CodeResourceNotFound   = -32002 // legacy revisions only
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// Error codes of our own, outside the reserved range -32768..-32000.
const (
	CodeMiss        = -31001 // replay has no answer to the request
	CodeUnanswered  = -31002 // the server never answered it when it was recorded
	CodeUnreachable = -31003 // the server behind a bridge cannot be reached
)
