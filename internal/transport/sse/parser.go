package sse

import (
	"bytes"
	"strconv"
	"time"
)

// MaxEvent is the size, in bytes, of the largest event that a Parser keeps,
// unless its Limit says otherwise.
const MaxEvent = 128 << 20

// Parser cuts a byte stream into events, however the bytes are split among
// writes. Between events it holds no memory. An event that the stream ends in
// the middle of is never delivered.
type Parser struct {
	// Event gets each event that has a data field, as soon as its last byte is
	// written. The callee may keep the data.
	Event func(Event)
	// TooLong, if set, is called in place of Event for an event over the limit.
	TooLong func()
	// Limit is the size of the largest event to keep; 0 means MaxEvent.
	Limit int

	// LastID is the id to resume the stream from, and Retry is how long the
	// server asks a client to wait before it does.
	LastID string
	Retry  time.Duration

	partial  []byte // the start of a line
	midLine  bool   // a line has begun, kept or not
	afterCR  bool   // the last write ended in CR, so an LF may complete a CRLF
	started  bool   // the first line, which may have a byte order mark, is past
	name     string
	id       *string
	data     []byte // each data field so far, followed by LF
	overflow bool
}

// Write takes the next bytes of the stream. It never fails.
func (p *Parser) Write(b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	rest := b
	if p.afterCR {
		rest = bytes.TrimPrefix(rest, []byte{'\n'})
	}
	p.afterCR = b[len(b)-1] == '\r'
	for len(rest) > 0 {
		var piece []byte
		var whole bool
		piece, rest, whole = CutLine(rest)
		p.take(piece, whole)
	}
	return len(b), nil
}

// InEvent reports whether some data of an event is in, and its end is not.
func (p *Parser) InEvent() bool { return p.midLine || p.data != nil || p.overflow }

// take adds a piece to the current line, and ends the line if it is whole.
func (p *Parser) take(piece []byte, whole bool) {
	limit := p.Limit
	if limit == 0 {
		limit = MaxEvent
	}
	if len(p.data)+len(p.partial)+len(piece) > limit {
		p.partial, p.data, p.overflow = nil, nil, true
	}
	blank := !p.midLine && len(piece) == 0
	if !p.overflow && (p.midLine || !whole) {
		p.partial = append(p.partial, piece...)
		piece = p.partial
	}
	if p.midLine = !whole; p.midLine {
		return
	}
	if !p.started {
		piece = bytes.TrimPrefix(piece, []byte("\uFEFF"))
	}
	p.partial, p.started = nil, true
	if blank {
		p.dispatch()
	} else if !p.overflow {
		p.field(piece)
	}
}

func (p *Parser) field(line []byte) {
	name, value, _ := bytes.Cut(line, []byte{':'})
	value = bytes.TrimPrefix(value, []byte{' '})
	switch string(name) {
	case "data":
		if p.data == nil {
			p.data = make([]byte, 0, len(value)+1)
		}
		p.data = append(append(p.data, value...), '\n')
	case "event":
		p.name = string(value)
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			p.id = new(string(value))
		}
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
			p.Retry = time.Duration(ms) * time.Millisecond
		}
	}
}

func (p *Parser) dispatch() {
	if p.id != nil {
		p.LastID = *p.id
	}
	name, data, overflow := p.name, p.data, p.overflow
	p.name, p.id, p.data, p.overflow = "", nil, nil, false
	switch {
	case overflow && p.TooLong != nil:
		p.TooLong()
	case data != nil:
		p.Event(Event{Name: name, ID: p.LastID, Data: data[:len(data)-1], Retry: p.Retry})
	}
}
