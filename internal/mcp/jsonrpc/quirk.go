package jsonrpc

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// A Quirk is a fault in a part of a message that its body does not hold. The
// body lists it under QuirksKey, so that lint can name it and Encode can make it
// again.
type Quirk string

// QuirksKey is the member of a body that lists its quirks.
const QuirksKey = "mcpreel:quirks"

// The quirks. Cassettes store these names.
const (
	// LineBOM: the message's line started with a byte order mark.
	LineBOM Quirk = "bom"
	// BodyBOM: its HTTP body did. HTTP clients drop that, so Encode leaves it out.
	BodyBOM Quirk = "http-bom"
	// RetypedID: the request had the id 1 and the response "1", or the reverse.
	RetypedID Quirk = "id-retyped"
	// NullID: a notification, or the response to a request, had "id": null.
	NullID Quirk = "id-null"
	// MissingID: a response had no id.
	MissingID Quirk = "id-missing"
	// WrongID: an HTTP response had some other id than its request. Encode leaves
	// it out, since another request may have that id.
	WrongID Quirk = "id-wrong"
)

const byteOrderMark = "\uFEFF"

// HasBOM reports whether a frame starts with a byte order mark.
func HasBOM(frame []byte) bool { return bytes.HasPrefix(frame, []byte(byteOrderMark)) }

// WithQuirk returns a message or body that also lists q.
func WithQuirk(v ljson.Value, q Quirk) ljson.Value {
	return v.With(QuirksKey, ljson.NewArray(append(v.Get(QuirksKey).List(), ljson.NewString(string(q)))...))
}

// Quirks returns those that a body lists.
func Quirks(body ljson.Value) (quirks []Quirk) {
	for _, name := range body.Get(QuirksKey).Elements() {
		quirks = append(quirks, Quirk(name.Str()))
	}
	return quirks
}

// Retyped returns "1" for the id 1, and 1 for "1". For any other id it returns a
// missing value.
func Retyped(id ljson.Value) ljson.Value {
	if id.Kind() == ljson.Number {
		return ljson.NewString(string(id))
	}
	if number, err := ljson.Parse([]byte(id.Str())); err == nil && number.Kind() == ljson.Number {
		return number
	}
	return nil
}

// IDQuirk returns what is wrong with the id of a response, or "".
func IDQuirk(asked, answered ljson.Value) Quirk {
	switch {
	case ljson.Equal(asked, answered):
		return ""
	case !answered.Exists():
		return MissingID
	case answered.Kind() == ljson.Null:
		return NullID
	case ljson.Equal(asked, Retyped(answered)):
		return RetypedID
	}
	return WrongID
}

// opening returns the start of the message that has this id and body, up to the
// body's first member, and the body less what the start has taken from it.
func opening(id, body ljson.Value) (start []byte, rest ljson.Value) {
	version := ljson.Value(`"2.0"`)
	var quirks []Quirk
	if bytes.Contains(body, []byte(`"jsonrpc"`)) || bytes.Contains(body, []byte(QuirksKey)) {
		if stored := body.Get("jsonrpc"); stored.Exists() {
			version = stored
		}
		quirks, body = Quirks(body), body.Without("jsonrpc", QuirksKey)
	}
	switch {
	case slices.Contains(quirks, NullID):
		id = ljson.Value("null")
	case slices.Contains(quirks, MissingID):
		id = nil
	case slices.Contains(quirks, RetypedID) && Retyped(id).Exists():
		id = Retyped(id)
	}
	start = make([]byte, 0, len(id)+len(body)+32)
	if slices.Contains(quirks, LineBOM) {
		start = append(start, byteOrderMark...)
	}
	if start = append(start, '{'); version.Kind() != ljson.Null {
		start = append(ljson.AppendCompact(append(start, `"jsonrpc":`...), version), ',')
	}
	if id.Exists() {
		start = append(ljson.AppendCompact(append(start, `"id":`...), id), ',')
	}
	return start, body
}
