package jsonrpc

import (
	"bytes"
	"slices"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestBodyAndEncode(t *testing.T) {
	for frame, want := range map[string][2]string{
		"\uFEFF" + `{"result":{"n":1.0},"x":1e2,"jsonrpc":"2.0","id":"0"}` + "\r": {`{"result":{"n":1.0},"x":1e2}`, `{"jsonrpc":"2.0","id":"0","result":{"n":1.0},"x":1e2}`},
		`{"method":"m", "params":{"jsonrpc":1}}`:                                  {`{"method":"m","params":{"jsonrpc":1},"jsonrpc":null}`, `{"method":"m","params":{"jsonrpc":1}}`},
		`{"jsonrpc":"1.0","id":1,"result":{},"error":null}`:                       {`{"jsonrpc":"1.0","result":{},"error":null}`, `{"jsonrpc":"1.0","id":1,"result":{},"error":null}`},
		`{"jsonrpc":"2.0","id":null,"method":"notifications/x"}`:                  {`{"method":"notifications/x","mcpreel:quirks":["id-null"]}`, `{"jsonrpc":"2.0","id":null,"method":"notifications/x"}`},
	} {
		messages, batch, err := Parse([]byte(frame))
		if err != nil || batch {
			t.Fatal(frame, err, batch)
		}
		body := messages[0].Body()
		if got := [2]string{string(body), string(Encode(messages[0].ID, body.Indent()))}; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParseRefusesOtherJSON(t *testing.T) {
	for _, frame := range []string{`{"level":"info"}`, `[]`, `[{"method":"m"},1]`, `42`, `{"id":1}`} {
		if _, _, err := Parse([]byte(frame)); err != ErrNotMessage {
			t.Errorf("%s: %v", frame, err)
		}
	}
}

func TestLinesDropsOnlyTheOversizedLine(t *testing.T) {
	var got []string
	lines := Lines{Line: func(line []byte) { got = append(got, string(line)) }, TooLong: func() { got = append(got, "too long") }}
	lines.Write([]byte("a\n"))
	for chunk, i := make([]byte, 1<<20), 0; i <= MaxMessage>>20; i++ {
		lines.Write(chunk)
	}
	lines.Write([]byte("\nb"))
	lines.Flush()
	if want := []string{"a", "too long", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzFraming checks that lines don't depend on how reads fall, and that a parsed
// message survives storage.
func FuzzFraming(f *testing.F) {
	f.Add([]byte("{\"id\":1,\"method\":\"é\"}\r\n\nlog\n[{\"id\":null,\"error\":{}}]"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		var got [][]byte
		lines := Lines{Line: func(line []byte) { got = append(got, bytes.Clone(line)) }}
		for chunk := range slices.Chunk(stream, int(size)+1) {
			lines.Write(chunk)
		}
		lines.Flush()
		if joined := bytes.Join(got, []byte{'\n'}); !bytes.Equal(joined, bytes.TrimSuffix(stream, []byte{'\n'})) {
			t.Fatalf("lines %q", got)
		}
		for _, line := range got {
			messages, _, _ := Parse(line)
			for _, m := range messages {
				if ljson.HasAny(m.Raw, QuirksKey) {
					continue
				}
				again, _, err := Parse(Encode(m.ID, m.Body()))
				if err != nil || again[0].Method != m.Method || !ljson.Equal(again[0].ID, m.ID) || !ljson.Equal(again[0].Result, m.Result) {
					t.Fatalf("%s came back as %v (%v)", line, again, err)
				}
			}
		}
	})
}
