package cassette

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

// Bytes returns the cassette as the indented JSON document that is stored.
func (c *Cassette) Bytes() []byte {
	var b bytes.Buffer
	c.encode(&b) // a Buffer cannot fail
	return b.Bytes()
}

// encode writes one exchange at a time, so that it needs little memory.
func (c *Cassette) encode(w io.Writer) error { return c.encodeWith(w, slices.Values(c.All())) }

// encodeWith is encode with other sessions, which may set c's other fields as they come.
func (c *Cassette) encodeWith(w io.Writer, sessions iter.Seq[*Session]) error {
	p := printer{w: w}
	p.begin("", []ljson.Member{ljson.M("mcpreel", ljson.NewInt(FormatVersion))}, "sessions")
	var models []*Session
	elements(&p, "  ", func(yield func(*Session) bool) {
		for s := range sessions {
			if s.Model {
				models = append(models, s)
			} else if !yield(s) {
				return
			}
		}
	}, p.session)
	if len(models) > 0 {
		p.add(",\n  \"", modelsKey, `": `)
		elements(&p, "  ", slices.Values(models), p.session)
	}
	p.end("", c.unknown)
	return p.finish()
}

// document returns the session as a file of its own, if that is within the limit.
func (s *Session) document() ([]byte, error) {
	var b bytes.Buffer
	p := printer{w: &readable{w: &b}}
	p.session(s, "")
	err := p.finish()
	return b.Bytes(), err
}

// readable fails once more is written than a reader would take.
type readable struct {
	w    io.Writer
	size int
}

func (r *readable) Write(data []byte) (int, error) {
	if r.size += len(data); r.size > textfile.MaxSize {
		return 0, textfile.ErrTooLarge
	}
	return r.w.Write(data)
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

func (p *printer) finish() error {
	p.add("\n")
	p.flush()
	return p.err
}

func (p *printer) member(indent string, m ljson.Member) {
	p.add("\n", indent, string(ljson.NewString(m.Key)), ": ")
	p.buffer = ljson.AppendIndent(p.buffer, m.Value, indent)
}

// begin prints an object's head, up to the value of key.
func (p *printer) begin(indent string, head []ljson.Member, key string) {
	p.add("{")
	for _, m := range head {
		if m.Value.Exists() {
			p.member(indent+"  ", m)
			p.add(",")
		}
	}
	p.add("\n", indent, `  "`, key, `": `)
}

// end prints the rest of an object.
func (p *printer) end(indent string, tail []ljson.Member) {
	for _, m := range tail {
		if m.Value.Exists() {
			p.add(",")
			p.member(indent+"  ", m)
		}
	}
	p.add("\n", indent, "}")
}

// elements prints an array, and stops at an error.
func elements[T any](p *printer, indent string, all iter.Seq[T], element func(v T, indent string)) {
	p.add("[")
	comma := ""
	for v := range all {
		p.add(comma, "\n", indent, "  ")
		element(v, indent+"  ")
		if p.flush(); p.err != nil {
			return
		}
		comma = ","
	}
	if comma != "" {
		p.add("\n", indent)
	}
	p.add("]")
}

// maxCommas is about the number of lines that one exchange may take. Indented, an
// answer of many small numbers would be ten times its size.
const maxCommas = 1 << 20

func (p *printer) exchange(e *Exchange, indent string) {
	if v := e.encode(); bytes.Count(v, []byte(",")) > maxCommas {
		p.buffer = ljson.AppendCompact(p.buffer, v)
	} else {
		p.buffer = ljson.AppendIndent(p.buffer, v, indent)
	}
}

func (p *printer) session(s *Session, indent string) {
	head := []ljson.Member{
		ljson.M("name", ljson.Optional(s.Name)),
		ljson.M("snapshot", unless(!s.Snapshot, JSON("true"))),
		ljson.M(modelKey, unless(!s.Model, JSON("true"))),
		ljson.M("recording", ljson.Optional(s.journal)),
		ljson.M("protocol", ljson.Optional(s.Protocol)),
		ljson.M("started", clock(s.Started)),
		ljson.M("places", facts(len(s.Facts.Places), s.Facts.Places)),
		ljson.M("checksums", facts(len(s.Facts.Checksums), s.Facts.Checksums)),
		ljson.M("learned", facts(len(s.Facts.Learned), s.Facts.Learned)),
		ljson.M("before", encodeEvents(s.Before)),
	}
	tail := append([]ljson.Member{ljson.M("end", structure(s.End)), ljson.M("stderr", ljson.Optional(s.Stderr))}, s.unknown...)
	p.begin(indent, head, "exchanges")
	elements(p, indent+"  ", slices.Values(s.Exchanges), p.exchange)
	p.end(indent, tail)
}

// MarshalJSON returns the exchange as a cassette stores it.
func (e *Exchange) MarshalJSON() ([]byte, error) { return e.encode(), nil }

func (e *Exchange) encode() JSON {
	return ljson.NewObject(append([]ljson.Member{
		ljson.M("at", clock(e.At)),
		ljson.M("ms", milliseconds(e.Duration)),
		ljson.M("batch", count(e.Batch)),
		ljson.M("overlaps", count(e.Overlaps)),
		ljson.M("request", spellBytes(e.Request)),
		ljson.M("during", encodeEvents(e.During)),
		ljson.M("outcome", ljson.Optional(string(e.Outcome))),
		ljson.M("http", structure(e.HTTP)),
		ljson.M("response", spellBytes(e.Response)),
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
		ljson.M("notify", spellBytes(e.Notify)),
		ljson.M("ask", spellBytes(e.Ask)),
		ljson.M("reply", spellBytes(e.Reply)),
		ljson.M("client", spellBytes(e.Client)),
		ljson.M("stray", spellBytes(e.Stray)),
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

// facts keeps "<" and "&" in a pattern as they are, for those who review it.
func facts[T map[string]string | []normalize.Learned](size int, v T) JSON {
	if size == 0 {
		return nil
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.Encode(v) // strings and valid JSON cannot fail
	return bytes.TrimSpace(b.Bytes())
}
