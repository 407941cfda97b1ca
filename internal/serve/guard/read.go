package guard

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

var errTooLong = fmt.Errorf("it is over the limit of %d MiB", jsonrpc.MaxMessage>>20)

// frame is one line, body or event: a message, a batch, or noise with no messages.
type frame struct {
	messages []jsonrpc.Message
	batch    bool
}

// read takes a frame apart. Text that is no JSON is harmless only if no parser could
// find a message in it, however lenient, and with whatever lines come next.
func read(data []byte) (frame, error) {
	v, err := ljson.ParseWithin(jsonrpc.Trim(data), jsonrpc.MaxDepth)
	if v.Kind() == ljson.Object {
		return frame{messages: []jsonrpc.Message{jsonrpc.Split(v)}}, nil
	}
	switch {
	case !bytes.ContainsAny(data, `{"`):
		return frame{}, nil
	case errors.Is(err, jsonrpc.ErrTooDeep):
		return frame{}, fmt.Errorf("it is nested more than %d levels deep", jsonrpc.MaxDepth)
	case v.Kind() != ljson.Array:
		return frame{}, errors.New("it is not one JSON object")
	}
	f := frame{batch: true}
	for _, part := range v.Elements() {
		if part.Kind() != ljson.Object {
			return frame{}, errors.New("its batch holds something other than messages")
		}
		f.messages = append(f.messages, jsonrpc.Split(part))
	}
	return f, nil
}

// join returns the frame that has these messages in the place of its own, or nil for none.
func (f frame) join(messages []ljson.Value) []byte {
	switch {
	case len(messages) == 0:
		return nil
	case f.batch:
		return ljson.NewArray(messages...).Compact()
	}
	return messages[0].Compact()
}

// plainEnvelope returns an error unless all parsers agree on what a message is.
func plainEnvelope(m jsonrpc.Message) error {
	if m.Method != "" && m.Result.Kind() > ljson.Null {
		return errors.New("it has both a method and a result")
	}
	return plain(m.Raw, "jsonrpc", "id", "method", "params", "result", "error")
}

// plain is pick for its error alone.
func plain(object ljson.Value, keys ...string) error {
	_, err := pick(object, keys...)
	return err
}

// pick returns an object's values under the keys, or an error if it has one twice, or in
// another spelling. Of two, some parsers take the first and most the last. Go's takes
// "Tools" for "tools", and Python's SDK "server_info" for "serverInfo".
func pick(object ljson.Value, keys ...string) (values [maxPicked]ljson.Value, _ error) {
members:
	for written, value := range ljson.RawMembers(object) {
		for i, key := range keys {
			if !written.Is(key) {
				continue
			}
			if values[i].Exists() {
				return values, fmt.Errorf("it has the key %q twice", key)
			}
			values[i] = value
			continue members
		}
		bare := lettersOf(written.Str())
		for _, key := range keys {
			if strings.EqualFold(bare, lettersOf(key)) {
				return values, fmt.Errorf("it has another spelling of the key %q", key)
			}
		}
	}
	return values, nil
}

const maxPicked = 8

func lettersOf(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, key)
}

// hidesLine reports whether a reader that cuts valid JSON at each CR or LF in it could
// take a later piece for a message of its own. Indented JSON has no such piece.
func hidesLine(data []byte) bool {
	if bytes.IndexByte(data, '\r') < 0 && bytes.IndexByte(data, '\n') < 0 {
		return false
	}
	pieces := bytes.FieldsFunc(data, func(r rune) bool { return r == '\r' || r == '\n' })
	for _, piece := range pieces[min(1, len(pieces)):] {
		if piece = bytes.TrimLeft(piece, " \t["); bytes.HasPrefix(piece, []byte("{")) && bytes.Contains(piece, []byte(`"`)) {
			return true
		}
	}
	return false
}
