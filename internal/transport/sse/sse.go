// Package sse reads and writes server-sent events, as the HTML standard defines
// them: https://html.spec.whatwg.org/multipage/server-sent-events.html
package sse

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ContentType is the media type of an event stream.
const ContentType = "text/event-stream"

// Endpoint is the name of the event that opens a legacy HTTP+SSE connection.
// Its data is the address to post messages to.
const Endpoint = "endpoint"

// IsStream reports whether the headers announce an event stream.
func IsStream(h http.Header) bool {
	mediaType, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), ContentType)
}

// Event is one event of a stream.
type Event struct {
	// Name is the "event" field, if there is one.
	Name string
	// ID is the "id" field. A parsed event has the stream's latest.
	ID string
	// Data is the "data" fields, joined by line feeds.
	Data []byte
	// Retry is the "retry" field. A parsed event has the stream's latest.
	Retry time.Duration
}

// IsMessage reports whether the event should hold a JSON-RPC message. An event
// with no data only gives the client an id to resume from.
func (e Event) IsMessage() bool {
	return (e.Name == "" || e.Name == "message") && len(bytes.TrimSpace(e.Data)) > 0
}

// Append appends the event to dst as it goes on the wire. Name and ID must hold
// no line end.
func Append(dst []byte, e Event) []byte {
	if e.Name != "" {
		dst = append(append(append(dst, "event: "...), e.Name...), '\n')
	}
	if e.ID != "" {
		dst = append(append(append(dst, "id: "...), e.ID...), '\n')
	}
	if e.Retry > 0 {
		dst = append(strconv.AppendInt(append(dst, "retry: "...), e.Retry.Milliseconds(), 10), '\n')
	}
	for rest, more := e.Data, true; more; {
		var line []byte
		line, rest, more = CutLine(rest)
		dst = append(append(append(dst, "data: "...), line...), '\n')
	}
	return append(dst, '\n')
}

// CutLine cuts text at its first LF, CR or CRLF, and reports whether it had one.
func CutLine(text []byte) (line, rest []byte, found bool) {
	// Searching window by window keeps a long text with only one kind of line
	// end from being scanned to its end for the other kind, line after line.
	for from, width := 0, 64; from < len(text); from, width = from+width, width*2 {
		window := text[from:min(from+width, len(text))]
		end := bytes.IndexByte(window, '\n')
		if end >= 0 {
			window = window[:end]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return text[:from+cr], bytes.TrimPrefix(text[from+cr+1:], []byte{'\n'}), true
		}
		if end >= 0 {
			return text[:from+end], text[from+end+1:], true
		}
	}
	return text, nil, false
}
