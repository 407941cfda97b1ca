package reverse

import (
	"bytes"
	"io"
	"iter"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// The readers in this file pass a body on unchanged. Each gives a message to
// the recorder before it gives the message's last byte to the client.

// readUpTo returns start and the rest of body, but stops past the limit on
// messages. length is the Content-Length, or negative. whole reports whether it
// got to the end.
func readUpTo(start []byte, body io.Reader, length int64) (data []byte, whole bool, err error) {
	if length > jsonrpc.MaxMessage {
		return bytes.Clone(start), false, nil
	}
	data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), body), jsonrpc.MaxMessage+1))
	return data, err == nil && len(data) <= jsonrpc.MaxMessage, err
}

// messageBody is a body that is one message. Leading white space, with which
// some servers keep a slow call alive, passes at once. From the first other
// byte on, a body that looks like JSON is held until it is whole.
type messageBody struct {
	io.ReadCloser
	length int64
	coding string
	// done is called once, unless the body is cut short. It gets the decoded
	// message, or nil for a body that is none, or an error.
	done func(message []byte, err error)

	rest io.Reader // what is left to pass on, once done has been called
}

func (b *messageBody) Read(p []byte) (int, error) {
	if b.rest != nil {
		return b.rest.Read(p)
	}
	n, err := b.ReadCloser.Read(p)
	text := bytes.TrimSpace(p[:n])
	if b.coding == "" && (len(text) == 0 || !startsJSON(text[0])) || n == 0 {
		if len(text) > 0 || err == io.EOF {
			b.rest = b.ReadCloser
			b.done(nil, nil)
		}
		return n, err
	}
	if err != nil && err != io.EOF {
		return n, err
	}
	data, whole, err := readUpTo(p[:n], b.ReadCloser, b.length)
	b.rest = io.MultiReader(bytes.NewReader(data), failing{b.ReadCloser, err})
	if whole {
		b.done(decode(data, b.coding))
	} else if err == nil {
		b.done(nil, httpclient.ErrTooLarge)
	}
	return b.rest.Read(p)
}

// startsJSON reports whether a message, a batch or a byte order mark starts so.
func startsJSON(first byte) bool { return first == '{' || first == '[' || first == 0xEF }

func decode(data []byte, coding string) ([]byte, error) {
	if coding == "" {
		return data, nil
	}
	return httpclient.ReadAll(bytes.NewReader(data), coding)
}

// failing repeats an error that a reader gave, or else goes on reading it.
type failing struct {
	io.Reader
	err error
}

func (f failing) Read(p []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	return f.Reader.Read(p)
}

// eventBody is a stream whose bytes are written to a parser as they pass.
type eventBody struct {
	io.ReadCloser
	copy  io.Writer
	ended func() // called if the server ends the stream
}

func (b *eventBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.copy.Write(p[:n]); err == io.EOF {
		b.ended()
	}
	return n, err
}

// decoder undoes a content coding on the way to a parser. Decompressors pull
// their input, so it runs one as a coroutine: when Write returns, all that the
// bytes so far decode to has been parsed.
type decoder struct {
	input  []byte
	starve func(struct{}) bool
	resume func() (struct{}, bool)
	stop   func()
}

func newDecoder(coding string, parser *sse.Parser, failed func(error)) *decoder {
	d := &decoder{}
	d.resume, d.stop = iter.Pull(func(yield func(struct{}) bool) {
		stopped := false
		d.starve = func(struct{}) bool { stopped = stopped || !yield(struct{}{}); return !stopped }
		decoded, err := httpclient.Decode(d, coding)
		if err == nil {
			defer decoded.Close()
			_, err = io.Copy(parser, decoded)
		}
		if err != nil && !stopped {
			failed(err)
		}
	})
	return d
}

func (d *decoder) Write(p []byte) (int, error) {
	d.input = p
	d.resume()
	return len(p), nil
}

// Read is the decompressor's side.
func (d *decoder) Read(p []byte) (int, error) {
	for len(d.input) == 0 {
		if !d.starve(struct{}{}) {
			return 0, io.EOF
		}
	}
	n := copy(p, d.input)
	d.input = d.input[n:]
	return n, nil
}

// maxOpening is how much of a stream's first event is held back.
const maxOpening = 64 << 10

// openingBody is an eventBody that holds its first event back until it is
// whole, since it may be an endpoint that would lead the client off the proxy.
type openingBody struct {
	io.ReadCloser
	parser *sse.Parser

	opened   bool
	old, new []byte // what to replace in the first event, if anything
	held     []byte
	ready    []byte
	err      error
}

// newOpeningBody takes over the parser's callback. first gets the first event,
// and returns other data for it, or nil.
func newOpeningBody(body io.ReadCloser, parser *sse.Parser, first func(sse.Event) []byte) *openingBody {
	b := &openingBody{ReadCloser: body, parser: parser}
	rest := parser.Event
	parser.Event = func(e sse.Event) {
		b.opened, b.old, b.new, parser.Event = true, e.Data, first(e), rest
		rest(e)
	}
	return b
}

func (b *openingBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 && b.err == nil {
		passing := b.opened
		var n int
		n, b.err = b.ReadCloser.Read(p)
		if b.parser.Write(p[:n]); passing {
			return n, b.err
		}
		if b.held = append(b.held, p[:n]...); b.new != nil {
			b.held = bytes.Replace(b.held, b.old, b.new, 1)
		}
		if b.opened = b.opened || len(b.held) > maxOpening; b.opened || b.err != nil || !b.parser.InEvent() {
			b.ready, b.held = b.held, nil
		}
	}
	if len(b.ready) == 0 {
		return 0, b.err
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}
