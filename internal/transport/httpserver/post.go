package httpserver

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

const (
	mediaJSON   = "application/json"
	mediaEvents = sse.ContentType
)

// post is the body of a POST.
type post struct {
	frame    []byte // on one line
	messages []jsonrpc.Message
	requests []jsonrpc.Message // those of messages that expect an answer
	batch    bool
}

// id returns the id to which a refusal of the whole POST is addressed.
func (p *post) id() ljson.Value {
	if p.batch || len(p.requests) == 0 {
		return nil
	}
	return p.requests[0].ID
}

// sendTo spares a server in this process the parsing of what is parsed already.
func (p *post) sendTo(conn link.Conn) error {
	if local, ok := conn.(interface {
		SendMessages(messages []jsonrpc.Message, batch bool) error
	}); ok && p.messages != nil {
		return local.SendMessages(p.messages, p.batch)
	}
	return conn.Send(p.frame)
}

func readPost(w http.ResponseWriter, r *http.Request) (*post, *refusal) {
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != mediaJSON {
		return nil, refuse(http.StatusUnsupportedMediaType, "Content-Type must be %s", mediaJSON)
	}
	tooLarge := r.ContentLength > jsonrpc.MaxMessage
	var body []byte
	var err error
	if !tooLarge {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, jsonrpc.MaxMessage))
		_, tooLarge = errors.AsType[*http.MaxBytesError](err)
	}
	switch {
	case tooLarge:
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB", jsonrpc.MaxMessage>>20)
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	return parsePost(body)
}

func parsePost(body []byte) (*post, *refusal) {
	messages, batch, err := jsonrpc.Parse(body)
	if _, syntax := errors.AsType[*ljson.SyntaxError](err); syntax {
		return nil, reject(ljson.Value("null"), jsonrpc.CodeParseError, "the body is not JSON: %v", err)
	} else if err != nil {
		return nil, reject(ljson.Value("null"), jsonrpc.CodeInvalidRequest, "the body is %v", err)
	}
	p := &post{frame: oneLine(jsonrpc.Trim(body)), messages: messages, batch: batch}
	for _, m := range messages {
		if !m.Raw.Get("jsonrpc").Is("2.0") {
			return nil, reject(ljson.Value("null"), jsonrpc.CodeInvalidRequest, `"jsonrpc" must be "2.0"`)
		}
		if !m.IsRequest() {
			continue
		}
		if kind := m.ID.Kind(); kind != ljson.String && kind != ljson.Number {
			return nil, reject(ljson.Value("null"), jsonrpc.CodeInvalidRequest, "a request's id must be a string or a number")
		}
		p.requests = append(p.requests, m)
	}
	return p, nil
}

// oneLine returns valid JSON with no line end, and unchanged if it has none.
func oneLine(text []byte) []byte {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return ljson.Value(bytes.TrimSpace(text)).Compact()
}

// accepts reports whether the client takes a media type. With no Accept header
// it takes any.
func accepts(r *http.Request, media string) bool {
	values := r.Header.Values("Accept")
	family, _, _ := strings.Cut(media, "/")
	for _, value := range values {
		for item := range strings.SplitSeq(value, ",") {
			name, params, _ := mime.ParseMediaType(item)
			if q, err := strconv.ParseFloat(params["q"], 64); err == nil && q == 0 {
				continue
			}
			if name == media || name == family+"/*" || name == "*/*" {
				return true
			}
		}
	}
	return len(values) == 0
}
