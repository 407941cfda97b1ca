package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Limits on what a session stores besides messages.
const (
	maxNoiseLines  = 200
	maxNoiseLength = 2000     // characters of one line
	stderrTail     = 8 << 10  // bytes that are stored
	stderrKept     = 64 << 10 // bytes that are scrubbed together, so that no secret is cut in two
)

// Session records one connection. Its own Stream is for a transport that has
// only one, as stdio does. It is safe for concurrent use.
type Session struct {
	Stream

	recorder *Recorder
	file     *journal.File // its lock guards the fields below
	started  time.Time
	streams  atomic.Int64
	owed     atomic.Int64 // the client's requests less the server's responses

	calls       *callWatch // nil if nobody asks
	held        [][]byte   // client frames that are on their way to the server
	noise       int
	inKey       bool // the noise is in the middle of a private-key block
	stderr      []byte
	stderrFresh bool
	ended       bool
}

// NewSession starts a session.
func (r *Recorder) NewSession() *Session { return r.newSession(false) }

// NewModelSession starts a session of a model provider's API, in the messages that
// docs/models.md describes. Give a recorder sessions of only one kind.
func (r *Recorder) NewModelSession() *Session { return r.newSession(true) }

func (r *Recorder) newSession(model bool) *Session {
	s := &Session{recorder: r, started: time.Now(), calls: r.watchCalls()}
	s.session = s
	header := journal.Header{Name: r.options.Session, Snapshot: r.options.Snapshot, Model: model, Timing: r.options.Timing, Started: s.started, Places: r.options.Normalizer.Places()}
	// The journal is in the map before a fold can find it finished.
	r.mu.Lock()
	if r.lease == nil {
		s.file, r.captured = journal.InMemory(header), append(r.captured, s)
		r.mu.Unlock()
		return s
	}
	file, err := r.lease.Create(header)
	if s.file = file; err == nil {
		r.sessions[file.ID] = s
	}
	r.mu.Unlock()
	if err != nil {
		s.file = &journal.File{} // takes nothing
		r.fail(err)
	}
	return s
}

// Stream records what one HTTP request and its response carry. An answer pairs
// first with a request of its own stream, so clients may share ids.
type Stream struct {
	session *Session
	number  int64
	arrived time.Time // zero for the session's own stream
}

// NewStream starts the stream of a request that arrived at the given time. That
// may be well before now, since only the response to initialize names its session.
func (s *Session) NewStream(arrived time.Time) *Stream { return &Stream{s, s.streams.Add(1), arrived} }

// FromClient records a message or batch of the client. It does not keep frame.
func (st *Stream) FromClient(frame []byte) {
	st.session.locked(func() { st.frame(journal.Client, frame, nil) })
}

// FromServer records a message, a batch or a line of noise of the server. Call it
// before the client has the frame's last byte. It does not keep frame.
func (st *Stream) FromServer(frame []byte) {
	st.session.locked(func() { st.frame(journal.Server, frame, nil) })
}

// Omit notes that the server sent a message too large to record.
func (st *Stream) Omit() {
	st.session.locked(func() { st.omit(journal.Server, fmt.Sprintf("over %d MiB", jsonrpc.MaxMessage>>20)) })
}

// Status records the HTTP status and headers of the stream's response, where
// replay could not derive them. refused says that the transport turned the
// request down for its headers, session or credentials.
func (st *Stream) Status(status int, headers map[string]string, refused bool) {
	st.HTTP(cassette.HTTP{Status: status, Headers: headers}, refused)
}

// HTTP is Status with all that a cassette keeps of an HTTP response.
func (st *Stream) HTTP(response cassette.HTTP, refused bool) {
	st.session.locked(func() { st.status(response, refused, nil) })
}

// Abort notes that the client closed the stream before its end.
func (st *Stream) Abort() {
	st.session.locked(func() { st.append(&journal.Entry{Kind: journal.Abort, Value: ljson.NewBool(true)}) })
}

func (st *Stream) status(status cassette.HTTP, refused bool, id ljson.Value) {
	e := &journal.Entry{Kind: journal.Status, For: id}
	if e.Value, _ = json.Marshal(status); refused { // strings and numbers cannot fail
		e.Kind = journal.Refused
	}
	st.append(e)
}

func (st *Stream) frame(from journal.Kind, frame []byte, belongsTo ljson.Value) {
	messages, batch, err := jsonrpc.Parse(frame)
	if err != nil {
		st.unparsed(from, frame, err)
		return
	}
	requests := 0
	for _, m := range messages {
		if batch && m.IsRequest() {
			requests++
		}
	}
	for _, m := range messages {
		e := journal.Entry{Kind: from, Value: m.Raw, For: belongsTo}
		if from == journal.Server {
			e.Value = st.noteEncoding(frame, m.Raw, belongsTo.Exists())
		}
		switch {
		case from == journal.Client && m.IsRequest():
			e.Batch, requests = requests, 0
			st.session.owed.Add(1)
		case from == journal.Server && m.IsResponse():
			st.session.owed.Add(-1)
		}
		st.append(&e)
	}
}

// noteEncoding warns of a server's frame that is not plain UTF-8, and returns one
// of its messages with any byte order mark noted in it. routed says that the
// transport knew the frame's request, which a child process never does.
func (st *Stream) noteEncoding(frame []byte, message ljson.Value, routed bool) ljson.Value {
	r := st.session.recorder
	if !utf8.Valid(message) {
		r.once("encoding", "the server wrote a message that is not UTF-8; it is relayed, and replayed with the same bytes. Make the server write UTF-8 (Python: PYTHONUTF8=1; Java: -Dstdout.encoding=UTF-8)")
	}
	if !jsonrpc.HasBOM(frame) {
		return message
	}
	r.once("bom", "the server starts a message with a byte order mark, which many clients cannot read; make it write UTF-8 without one")
	if routed || st.number != 0 {
		return jsonrpc.WithQuirk(message, jsonrpc.BodyBOM)
	}
	return jsonrpc.WithQuirk(message, jsonrpc.LineBOM)
}

// unparsed records a frame that is no message. Of the client's there is nothing
// to keep: the server's complaint is stored.
func (st *Stream) unparsed(from journal.Kind, frame []byte, err error) {
	s := st.session
	text := jsonrpc.Trim(frame)
	switch {
	case errors.Is(err, ljson.ErrTooDeep):
		st.omit(from, fmt.Sprintf("nested more than %d levels deep", jsonrpc.MaxDepth))
	case from == journal.Server && len(text) > 0 && s.noise < maxNoiseLines:
		s.noise++
		noise := term.Clip(s.recorder.options.Normalizer.ScrubText(s.outsideKey(string(text))), maxNoiseLength)
		st.append(&journal.Entry{Kind: journal.Noise, Value: ljson.NewString(noise)})
		s.recorder.once("noise", fmt.Sprintf("the server wrote a line that is not JSON-RPC to stdout: %q; it is relayed, and stored as noise. Logs belong on stderr", term.Clip(noise, 80)))
	}
}

// outsideKey returns a line of noise, or a placeholder for a line of a private
// key, which by itself has no shape.
func (s *Session) outsideKey(line string) string {
	switch trimmed := strings.TrimSpace(line); {
	case strings.Contains(line, "-----END "):
		s.inKey = false
	case strings.Contains(line, "-----BEGIN "):
		s.inKey = strings.Contains(line, "PRIVATE KEY")
	case s.inKey && !strings.Contains(trimmed, " "):
		return "<redacted:private-key>"
	}
	return line
}

func (st *Stream) omit(from journal.Kind, why string) {
	if from == journal.Server {
		st.append(&journal.Entry{Kind: journal.Omitted, Value: ljson.NewBool(true)})
	}
	st.session.recorder.once("omitted", fmt.Sprintf("a message from the %s is %s; it was relayed, but not recorded", from, why))
}

// append scrubs an entry and journals it. It needs the file's lock, so that a
// rewrite for a new secret comes wholly before or wholly after.
func (st *Stream) append(e *journal.Entry) {
	s := st.session
	e.Stream, e.At = st.number, time.Since(s.started)
	if e.Kind == journal.Client && !st.arrived.IsZero() {
		e.At = st.arrived.Sub(s.started)
	}
	s.recorder.scrub(e)
	if err := s.file.Append(e); err != nil {
		s.recorder.fail(err)
	}
	s.recorder.entries.Add(1)
	if s.calls != nil {
		s.calls.see(e)
	}
}

// scrub removes the secrets from an entry, and reports whether it had any.
func (r *Recorder) scrub(e *journal.Entry) bool {
	before := e.Value
	if e.Value.Kind() == ljson.String {
		e.Value = ljson.NewString(r.options.Normalizer.ScrubText(e.Value.Str()))
		return !bytes.Equal(before, e.Value)
	}
	var places []string
	e.Value, places = r.options.Normalizer.Scrub(e.Value)
	for _, place := range places {
		if !slices.Contains(e.Redacted, place) {
			e.Redacted = append(e.Redacted, place)
		}
	}
	return !bytes.Equal(before, e.Value)
}

// locked runs record under the file's lock, after the held frames.
func (s *Session) locked(record func()) {
	s.file.Lock()
	for _, frame := range s.held {
		s.frame(journal.Client, frame, nil)
	}
	clear(s.held)
	s.held = s.held[:0]
	record()
	s.file.Unlock()
	s.recorder.stir()
	s.recorder.afterLearning()
}

// hold keeps a client's frame in its place in the order, so that it can be sent
// first and recorded while the server works. The frame must not change until the
// next call of locked returns.
func (s *Session) hold(frame []byte) {
	s.file.Lock()
	s.held = append(s.held, frame)
	s.file.Unlock()
}

func (s *Session) size() int64 {
	s.file.Lock()
	defer s.file.Unlock()
	return s.file.Size()
}

// Stderr returns a writer that passes the server's stderr on to w, which may be
// nil, and keeps its tail if the recorder stores that.
func (s *Session) Stderr(w io.Writer) io.Writer {
	if !s.recorder.options.Stderr {
		return w
	}
	return stderrTap{s, w}
}

type stderrTap struct {
	session *Session
	next    io.Writer
}

func (t stderrTap) Write(p []byte) (int, error) {
	s := t.session
	s.file.Lock()
	if s.stderr, s.stderrFresh = append(s.stderr, p...), true; len(s.stderr) > 2*stderrKept {
		s.stderr = append(s.stderr[:0], s.stderr[len(s.stderr)-stderrKept:]...)
	}
	s.file.Unlock()
	s.recorder.stir()
	if t.next != nil {
		t.next.Write(p) // a host that takes no stderr must not stop the server
	}
	return len(p), nil
}

// flush journals the tail of stderr up to its last whole line, if there is news.
func (s *Session) flush() {
	s.file.Lock()
	defer s.file.Unlock()
	s.journalStderr(s.stderr[:bytes.LastIndexByte(s.stderr, '\n')+1])
}

func (s *Session) journalStderr(text []byte) {
	if !s.stderrFresh || len(text) == 0 {
		return
	}
	s.stderrFresh = len(text) < len(s.stderr)
	tail := []byte(s.recorder.options.Normalizer.ScrubText(string(text)))
	if len(tail) > stderrTail {
		tail = tail[len(tail)-stderrTail:]
		tail = tail[bytes.IndexByte(tail[:len(tail)-1], '\n')+1:]
	}
	s.append(&journal.Entry{Kind: journal.Stderr, Value: ljson.NewString(string(tail))})
}

// End ends the session: abnormally, if end is not nil. Only the first call counts.
func (s *Session) End(end *cassette.End) {
	s.locked(func() {
		if s.ended {
			return
		}
		s.ended = true
		s.journalStderr(s.stderr)
		e := &journal.Entry{Kind: journal.End}
		e.Value, _ = json.Marshal(end) // strings and numbers cannot fail
		s.append(e)
		s.file.Close()
		s.stderr = nil
	})
}
