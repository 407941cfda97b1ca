package journal

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Header is the first line of a journal.
type Header struct {
	Version  int       `json:"journal"`
	Name     string    `json:"name,omitempty"`
	Snapshot bool      `json:"snapshot,omitempty"`
	Model    bool      `json:"model,omitempty"`
	Timing   bool      `json:"timing,omitempty"`
	Started  time.Time `json:"started"`
	// Places are the recorder's folders and ports, by role.
	Places map[string]string `json:"places,omitempty"`
}

// Version is the version of the journal's format.
const Version = 1

// version is another for a model's session, so that a release which knows of none
// leaves its journal alone.
func (h Header) version() int {
	if h.Model {
		return Version + 1
	}
	return Version
}

// Kind says what an entry's Value is. It is the entry's first key.
type Kind string

// The kinds of entry.
const (
	Client  Kind = "client"  // a message from the client
	Server  Kind = "server"  // a message from the server
	Noise   Kind = "noise"   // a string: a line that is no message
	Omitted Kind = "omitted" // true: the server sent a message that is past a limit
	Status  Kind = "status"  // the stream's HTTP status and headers
	Refused Kind = "refused" // the same, when the transport turned the stream down
	Abort   Kind = "abort"   // true: the client closed the stream
	Stderr  Kind = "stderr"  // a string: the tail of stderr so far
	End     Kind = "end"     // the session is over: null, or how it ended abnormally
)

// Entry is one line after the header.
type Entry struct {
	Kind  Kind
	Value ljson.Value
	// At is the time since the session began. It is negative for an HTTP request
	// whose response opened the session.
	At time.Duration
	// Stream numbers the HTTP request that carried the entry, from 1.
	Stream int64
	// For is the id of the request that a server's message belongs to, if known.
	For ljson.Value
	// Batch is the number of requests in the batch that this message opens.
	Batch int
	// Redacted lists JSON Pointers into Value.
	Redacted []string
}

// AppendTo appends the entry's line to dst.
func (e *Entry) AppendTo(dst []byte) []byte {
	dst = append(append(append(dst, `{"`...), e.Kind...), `":`...)
	if bytes.IndexByte(e.Value, '\n') < 0 {
		dst = append(dst, e.Value...)
	} else {
		dst = ljson.AppendCompact(dst, e.Value)
	}
	dst = strconv.AppendInt(append(dst, `,"us":`...), e.At.Microseconds(), 10)
	if e.Stream != 0 {
		dst = strconv.AppendInt(append(dst, `,"stream":`...), e.Stream, 10)
	}
	if e.For.Exists() {
		dst = ljson.AppendCompact(append(dst, `,"for":`...), e.For)
	}
	if e.Batch != 0 {
		dst = strconv.AppendInt(append(dst, `,"batch":`...), int64(e.Batch), 10)
	}
	if len(e.Redacted) > 0 {
		dst = append(append(dst, `,"redacted":`...), ljson.NewStrings(e.Redacted)...)
	}
	return append(dst, '}', '\n')
}

// Parse splits a journal into its header and entries, which share data's
// memory. It reports false if there is no header that this version can read. A
// line that a crash or a full disk cut short is passed over.
func Parse(data []byte) (Header, iter.Seq[Entry], bool) {
	first, rest, _ := bytes.Cut(data, []byte{'\n'})
	var header Header
	if json.Unmarshal(first, &header) != nil || header.Version != header.version() {
		return header, nil, false
	}
	return header, func(yield func(Entry) bool) {
		for line := range bytes.Lines(rest) {
			if e, ok := parseEntry(line); ok && !yield(e) {
				return
			}
		}
	}, true
}

func parseEntry(line []byte) (Entry, bool) {
	var e Entry
	object, err := ljson.Parse(line)
	if err != nil {
		return e, false
	}
	for key, v := range object.Members() {
		if e.Kind == "" {
			e.Kind, e.Value = Kind(key), v
			continue
		}
		n, _ := v.Int()
		switch key {
		case "us":
			e.At = time.Duration(min(max(n, -1e15), 1e15)) * time.Microsecond
		case "stream":
			e.Stream = n
		case "for":
			e.For = v
		case "batch":
			e.Batch = int(min(max(n, 0), 1<<30))
		case "redacted":
			for _, place := range v.Elements() {
				e.Redacted = append(e.Redacted, place.Str())
			}
		}
	}
	return e, e.Kind != ""
}
