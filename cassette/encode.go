package cassette

import (
	"bytes"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Bytes returns the cassette as the indented JSON document that is stored.
func (c *Cassette) Bytes() []byte {
	var b bytes.Buffer
	c.encode(&b) // a Buffer cannot fail
	return b.Bytes()
}

// encode writes one exchange at a time, so that it needs little memory.
func (c *Cassette) encode(w io.Writer) error {
	p := printer{w: w}
	p.object("", []ljson.Member{ljson.M("mcpreel", ljson.NewInt(FormatVersion))}, "sessions", len(c.Sessions), c.unknown, func(i int, indent string) {
		p.session(c.Sessions[i], indent)
	})
	p.buffer = append(p.buffer, '\n')
	p.flush()
	return p.err
}

type printer struct {
	w      io.Writer
	buffer []byte
	err    error
}

func (p *printer) flush() {
	if p.err == nil {
		_, p.err = p.w.Write(p.buffer)
	}
	p.buffer = p.buffer[:0]
}

func (p *printer) add(parts ...string) {
	for _, part := range parts {
		p.buffer = append(p.buffer, part...)
	}
}

// object prints head, then an array of n elements under key, then tail.
func (p *printer) object(indent string, head []ljson.Member, key string, n int, tail []ljson.Member, element func(i int, indent string)) {
	inner, comma := indent+"  ", ""
	members := func(list []ljson.Member) {
		for _, m := range list {
			if m.Value.Exists() {
				p.add(comma, "\n", inner, string(ljson.NewString(m.Key)), ": ")
				p.buffer, comma = ljson.AppendIndent(p.buffer, m.Value, inner), ","
			}
		}
	}
	p.add("{")
	members(head)
	p.add(comma, "\n", inner, `"`, key, `": [`)
	comma = ""
	for i := range n {
		p.add(comma, "\n", inner, "  ")
		element(i, inner+"  ")
		p.flush()
		comma = ","
	}
	if n > 0 {
		p.add("\n", inner)
	}
	p.add("]")
	comma = ","
	members(tail)
	p.add("\n", indent, "}")
}

func (p *printer) session(s *Session, indent string) {
	head := []ljson.Member{
		ljson.M("name", ljson.Optional(s.Name)),
		ljson.M("snapshot", unless(!s.Snapshot, JSON("true"))),
		ljson.M("recording", ljson.Optional(s.journal)),
		ljson.M("protocol", ljson.Optional(s.Protocol)),
		ljson.M("started", clock(s.Started)),
		ljson.M("before", encodeEvents(s.Before)),
	}
	tail := append([]ljson.Member{ljson.M("end", structure(s.End)), ljson.M("stderr", ljson.Optional(s.Stderr))}, s.unknown...)
	p.object(indent, head, "exchanges", len(s.Exchanges), tail, func(i int, indent string) {
		p.buffer = ljson.AppendIndent(p.buffer, s.Exchanges[i].encode(), indent)
	})
}

// MarshalJSON returns the exchange as a cassette stores it.
func (e *Exchange) MarshalJSON() ([]byte, error) { return e.encode(), nil }

func (e *Exchange) encode() JSON {
	return ljson.NewObject(append([]ljson.Member{
		ljson.M("at", clock(e.At)),
		ljson.M("ms", milliseconds(e.Duration)),
		ljson.M("batch", count(e.Batch)),
		ljson.M("overlaps", count(e.Overlaps)),
		ljson.M("request", e.Request),
		ljson.M("during", encodeEvents(e.During)),
		ljson.M("outcome", ljson.Optional(string(e.Outcome))),
		ljson.M("http", structure(e.HTTP)),
		ljson.M("response", e.Response),
		ljson.M("after", encodeEvents(e.After)),
		ljson.M("redacted", unless(len(e.Redacted) == 0, ljson.NewStrings(e.Redacted))),
	}, e.unknown...)...)
}

func encodeEvents(events []Event) JSON {
	if len(events) == 0 {
		return nil
	}
	list := make([]JSON, len(events))
	for i, e := range events {
		list[i] = e.encode()
	}
	return ljson.NewArray(list...)
}

// MarshalJSON returns the event as a cassette stores it.
func (e Event) MarshalJSON() ([]byte, error) { return e.encode(), nil }

func (e Event) encode() JSON {
	return ljson.NewObject(append([]ljson.Member{
		ljson.M("ms", milliseconds(e.Offset)),
		ljson.M("notify", e.Notify),
		ljson.M("ask", e.Ask),
		ljson.M("reply", e.Reply),
		ljson.M("client", e.Client),
		ljson.M("stray", e.Stray),
		ljson.M("noise", ljson.Optional(e.Noise)),
	}, e.unknown...)...)
}

// The functions below return a missing value for a zero one, which leaves its
// field out.

func unless(zero bool, v JSON) JSON {
	if zero {
		return nil
	}
	return v
}

func count(n int) JSON {
	if n == 0 {
		return nil
	}
	return ljson.NewInt(int64(n))
}

func clock(t time.Time) JSON {
	if t.IsZero() {
		return nil
	}
	return ljson.NewString(t.UTC().Format("2006-01-02T15:04:05.000Z"))
}

func milliseconds(d time.Duration) JSON {
	if d < time.Microsecond {
		return nil
	}
	return strconv.AppendFloat(nil, float64(d.Microseconds())/1000, 'f', -1, 64)
}

func structure[T End | HTTP](v *T) JSON {
	if v == nil {
		return nil
	}
	data, _ := json.Marshal(v) // strings and numbers cannot fail
	return data
}
