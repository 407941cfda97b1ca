package sse

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// parse writes the stream in pieces of a size, and spells what comes out.
func parse(stream string, size, limit int) []string {
	var got []string
	p := &Parser{
		Limit:   limit,
		Event:   func(e Event) { got = append(got, fmt.Sprintf("%s|%s|%s", e.Name, e.ID, e.Data)) },
		TooLong: func() { got = append(got, "too long") },
	}
	for piece := range slices.Chunk([]byte(stream), size) {
		p.Write(piece)
	}
	return got
}

var streams = []struct {
	name, stream string
	want         []string
}{
	{"plain", "event: message\nid: 1\ndata: {}\n\n", []string{"message|1|{}"}},
	{"comments", ": hi\n\n:\ndata: a\n: between\n\n", []string{"||a"}},
	{"empty data", "id: 7\ndata:\n\ndata\n\n", []string{"|7|", "|7|"}},
	{"no data", "event: ping\n\ndata: a\n\n", []string{"||a"}},
	{"many lines", "data: a\ndata:\ndata:  b\n\n", []string{"||a\n\n b"}},
	{"CR", "data: a\rdata: b\r\rdata: c\r\r", []string{"||a\nb", "||c"}},
	{"CRLF", "data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", []string{"||a\nb", "||c"}},
	{"mixed line ends", "data: a\r\n\ndata: b\n\rdata: c\r\r\n", []string{"||a", "||b", "||c"}},
	{"byte order mark", "\uFEFFdata: a\n\n\uFEFFdata: b\n\n", []string{"||a"}},
	{"colons and unknown fields", "x: y\ndata:a:b\n\n", []string{"||a:b"}},
	{"id with NUL", "id: 1\n\nid: 2\x00\ndata: é\n\n", []string{"|1|é"}},
	{"cut short", "data: a\n\ndata: b\n", []string{"||a"}},
	{"long line", "data: " + strings.Repeat("x", 190) + "\r\n\r\n", []string{"||" + strings.Repeat("x", 190)}},
	{"line over the limit", "data: " + strings.Repeat("x", 300) + "\ndata: y\n\ndata: a\n\n", []string{"too long", "||a"}},
	{"event over the limit", strings.Repeat("data: xxxxxxxxx\n", 30) + "\ndata: a\n\n", []string{"too long", "||a"}},
}

func TestParserHoweverTheBytesAreSplit(t *testing.T) {
	for _, c := range streams {
		for size := 1; size <= len(c.stream); size++ {
			if got := parse(c.stream, size, 200); !slices.Equal(got, c.want) {
				t.Fatalf("%s in pieces of %d: got %q, want %q", c.name, size, got, c.want)
			}
		}
	}
}

func TestPositionCountsOnlyWholeEvents(t *testing.T) {
	p := &Parser{Event: func(Event) {}}
	p.Write([]byte("id: 1\nretry: 250\n\nretry: soon\nid: 2\ndata: cut\n"))
	if p.LastID != "1" || p.Retry != 250*time.Millisecond || !p.InEvent() {
		t.Errorf("got id %q, retry %v, in an event: %v", p.LastID, p.Retry, p.InEvent())
	}
}

func TestAppend(t *testing.T) {
	got := Append(nil, Event{Name: "message", ID: "3", Retry: time.Second, Data: []byte("a\r\nb")})
	if want := "event: message\nid: 3\nretry: 1000\ndata: a\ndata: b\n\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIsStream(t *testing.T) {
	for value, want := range map[string]bool{"text/event-stream": true, "Text/Event-Stream ; charset=utf-8": true, "application/json": false, "": false} {
		if IsStream(http.Header{"Content-Type": {value}}) != want {
			t.Errorf("%q: want %v", value, want)
		}
	}
}

func FuzzParser(f *testing.F) {
	for _, c := range streams {
		f.Add([]byte(c.stream), uint8(3))
	}
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		whole, split := parse(string(stream), len(stream)+1, 200), parse(string(stream), int(size)+1, 200)
		if !slices.Equal(whole, split) {
			t.Errorf("whole %q, split %q", whole, split)
		}
		lines := bytes.ReplaceAll(bytes.ReplaceAll(stream, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		if got := parse(string(Append(nil, Event{Data: stream})), int(size)+1, 0); !slices.Equal(got, []string{"||" + string(lines)}) {
			t.Errorf("written and read back as %q", got)
		}
	})
}
