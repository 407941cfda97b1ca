package jsonrpc

import (
	"bytes"
	"io"
)

// MaxMessage is the size, in bytes, of the largest message that is parsed.
const MaxMessage = 128 << 20

// Lines cuts a byte stream into the lines that stdio frames messages with.
type Lines struct {
	// Line gets each line without its "\n". The bytes are valid only during
	// the call.
	Line func(line []byte)
	// TooLong, if set, is called in place of Line for a line over MaxMessage,
	// which is not kept.
	TooLong func()

	partial  []byte
	overflow bool
}

// Write takes the next bytes of the stream. It never fails.
func (l *Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		var piece []byte
		var whole bool
		piece, rest, whole = bytes.Cut(rest, []byte{'\n'})
		switch {
		case l.overflow || len(l.partial)+len(piece) > MaxMessage:
			l.partial, l.overflow = nil, true
		case whole && l.partial == nil:
			l.Line(piece)
			continue
		default:
			l.partial = append(l.partial, piece...)
		}
		if whole {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush delivers a last line that has no line end.
func (l *Lines) Flush() {
	line, overflow := l.partial, l.overflow
	l.partial, l.overflow = nil, false
	switch {
	case overflow && l.TooLong != nil:
		l.TooLong()
	case len(line) > 0:
		l.Line(line)
	}
}

// Drain takes all of r, to its last line. It returns nil at the end of r.
func (l *Lines) Drain(r io.Reader) error {
	_, err := io.CopyBuffer(l, struct{ io.Reader }{r}, make([]byte, 64<<10))
	l.Flush()
	return err
}
