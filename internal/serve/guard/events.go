package guard

import (
	"bytes"
	"io"
	"slices"

	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// events is an event stream, of which each event is held until it is whole and judged.
type events struct {
	io.ReadCloser
	channel *channel
	// endpoint gets the address in an endpoint event, and returns the one for the client.
	endpoint func(given string) string

	held    []byte // the event so far
	scanned int    // how much of held is whole lines
	sought  int    // how much of the rest has no line end
	ready   []byte
	err     error
}

// fill reads once, with buffer for room, and adds the events that became whole to ready.
func (e *events) fill(buffer []byte) {
	var n int
	n, e.err = e.ReadCloser.Read(buffer)
	if len(e.held)+n > cap(e.held) {
		e.held = slices.Grow(e.held, 3*len(e.held)+n) // append would copy a large event many times
	}
	e.held = append(e.held, buffer[:n]...)
	switch e.cut(); {
	case len(e.held) > sse.MaxEvent:
		e.channel.unreadable("server", errTooLong)
		e.err = errTooLong
	case e.err != nil && len(e.held) > 0: // some clients take an event that has no end
		e.ready = append(e.ready, e.judge(e.held)...)
	}
}

func (e *events) Read(p []byte) (int, error) {
	for len(e.ready) == 0 && e.err == nil {
		e.fill(p)
	}
	n := copy(p, e.ready)
	if e.ready = e.ready[n:]; len(e.ready) > 0 {
		return n, nil
	}
	return n, e.err
}

// each gives take the events of each read, which may be none, until either fails.
func (e *events) each(take func(events []byte) error) error {
	for buffer := make([]byte, 16<<10); e.err == nil; e.ready = nil {
		e.fill(buffer)
		if err := take(e.ready); err != nil {
			return err
		}
	}
	return e.err
}

// cut judges the whole events in held. A comment between events passes at once, since
// it is there to keep the stream alive.
func (e *events) cut() {
	for {
		from := e.scanned + e.sought
		piece, rest, whole := sse.CutLine(e.held[from:])
		blank := e.sought+len(piece) == 0
		if !whole || !blank && len(rest) == 0 && e.held[len(e.held)-1] == '\r' { // an LF may follow
			e.sought += len(piece)
			return
		}
		comment := e.scanned == 0 && e.held[0] == ':'
		if e.scanned, e.sought = len(e.held)-len(rest), 0; blank || comment {
			if judged := slices.Clip(e.judge(e.held[:e.scanned])); len(e.ready) == 0 {
				e.ready = judged // spares a large event a copy
			} else {
				e.ready = append(e.ready, judged...)
			}
			e.held, e.scanned = rest, 0
		}
	}
}

// judge returns what the client gets of one event's bytes.
func (e *events) judge(text []byte) []byte {
	var event sse.Event
	parser := sse.Parser{Event: func(parsed sse.Event) { event = parsed }}
	parser.Write(text)
	parser.Write([]byte("\n\n\n")) // ends it, wherever it stops
	event.ID, event.Retry = parser.LastID, parser.Retry
	data, changed := e.channel.fromServer(event.Data) // whatever the event's name, since not all clients mind it
	if event.Name == sse.Endpoint && data != nil {
		given := string(bytes.TrimSpace(data))
		if forClient := e.endpoint(given); forClient != given {
			data, changed = []byte(forClient), true
		}
	}
	if !changed && (plainEvent(text) || e.channel.options.WarnOnly) {
		return text
	}
	if event.Data = data; data == nil {
		if event.ID == "" && event.Retry == 0 {
			return nil
		}
		event.Name = "" // the client still learns where to resume
	}
	return sse.Append(nil, event)
}

// plainEvent reports whether an event has only known fields and no line that ends in a
// lone CR. A client that reads it as JSON, or cuts it at LF alone, then finds no more in it.
func plainEvent(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		name, _, _ := bytes.Cut(line, []byte(":"))
		if bytes.IndexByte(line, '\r') >= 0 || !slices.Contains([]string{"", "data", "event", "id", "retry"}, string(name)) {
			return false
		}
	}
	return true
}
