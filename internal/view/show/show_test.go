package show

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
)

// views prints a cassette in every way there is.
func views(c *cassette.Cassette) map[string]func(io.Writer) error {
	picked := excerpt.Filter{}.Select(c)
	all := map[string]func(io.Writer) error{"page": func(w io.Writer) error {
		return Page(w, "<title>{{data}}", c, excerpt.Filter{Sessions: []string{"1", "</title><!--"}})
	}}
	for name, view := range map[string]View{"text": {}, "full": {Full: true}, "json": {Format: JSON}, "ndjson": {Format: NDJSON}} {
		all["timeline-"+name] = func(w io.Writer) error { return Timeline(w, slices.Values(picked), view) }
		all["catalog-"+name] = func(w io.Writer) error { return Catalog(w, picked, view) }
		all["stats-"+name] = func(w io.Writer) error { return NewStats(excerpt.Filter{}.Over(c)).Write(w, view) }
	}
	return all
}

// everywhere has the text @ in each place that a server or a client fills in.
const everywhere = `{"mcpreel":1,"sessions":[{"name":"@","protocol":"@","before":[{"noise":"@"}],"stderr":"@","end":{"exit":1,"error":"@"},"exchanges":[
 {"request":{"method":"initialize","params":{"clientInfo":{"name":"@"}}},"response":{"result":{"serverInfo":{"name":"@"},"instructions":"@"}}},
 {"request":{"method":"tools/list"},"response":{"result":{"tools":[{"name":"never@","mimeType":"@","description":"@","inputSchema":{"properties":{"@":{}}}}]}}},
 {"request":{"method":"tools/call","params":{"name":"@","arguments":{"@":"@"}}},"response":{"result":{"content":[{"text":"@"},{"type":"@","uri":"@"}]}},
  "during":[{"notify":{"method":"@","params":{"@":1}}},{"ask":{"method":"@","params":{"message":"@"}},"reply":{"error":{"message":"@"}}},{"stray":{"result":"@"}}]},
 {"request":{"method":"@"},"outcome":"@"}]}]}`

func TestRecordedTextStaysText(t *testing.T) {
	c, err := cassette.Parse("c.json", []byte(strings.ReplaceAll(everywhere, "@", `\u001b[2J\r`+"\u009b\u202e\U000e0041</script><!--")))
	if err != nil {
		t.Fatal(err)
	}
	for name, view := range views(c) {
		var out bytes.Buffer
		if err := view(&out); err != nil || !strings.Contains(out.String(), "[2J") {
			t.Errorf("%s: %v, or the text is missing", name, err)
		}
		switch text := out.String(); {
		case name != "page" && strings.ContainsAny(text, "\x1b\r\u009b\u202e\U000e0041"):
			t.Errorf("%s lets a control character through:\n%q", name, text)
		case name == "page" && (strings.Count(text, "</script") != 2 || strings.Count(text, "</title") != 1 || strings.Contains(text, "<!--")):
			t.Errorf("the page lets markup through")
		}
	}
}

func FuzzViews(f *testing.F) {
	f.Add(everywhere)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := cassette.Parse("c.json", []byte(text))
		if err != nil {
			return
		}
		for name, view := range views(c) {
			var out bytes.Buffer
			if err := view(&out); err != nil || bytes.ContainsRune(out.Bytes(), 0x1b) {
				t.Errorf("%s: %v\n%q", name, err, out.Bytes())
			}
		}
		if _, err := cassette.Parse("cut.json", excerpt.Filter{Errors: true}.Over(c).Cut().Bytes()); err != nil {
			t.Error(err)
		}
	})
}

func calls(n int) *cassette.Cassette {
	s := &cassette.Session{}
	for i := range n {
		s.Exchanges = append(s.Exchanges, &cassette.Exchange{
			Request:  fmt.Appendf(nil, `{"method":"tools/call","params":{"name":"echo","arguments":{"n":%d}}}`, i),
			Response: fmt.Appendf(nil, `{"result":{"content":[{"type":"text","text":"Echo: %d"}]}}`, i),
			Duration: time.Duration(n-i) * time.Millisecond,
		})
	}
	return &cassette.Cassette{Sessions: []*cassette.Session{s}}
}

func TestStats(t *testing.T) {
	c := calls(200)
	c.Sessions[0].Exchanges[0].Response = cassette.JSON(`{"result":{"content":[{"type":"image","data":"` + strings.Repeat("A", 1e6) + `"}]}}`)
	total := NewStats(excerpt.Filter{}.Over(c)).Total
	if *total.Latency != (Latency{100, 190, 200}) || total.ResponseBytes < 1e6 || total.Tokens > 1e4 {
		t.Errorf("%+v, latency %v; an image has bytes but no tokens", total, *total.Latency)
	}
}

func TestACallOfSeveralStepsCountsOnce(t *testing.T) {
	c, err := cassette.Parse("c.json", []byte(`{"mcpreel":1,"sessions":[{"exchanges":[
	 {"at":"2026-01-01T00:00:00Z","ms":10,"request":{"method":"tools/call","params":{"name":"task"}},"response":{"result":{"task":{"taskId":"1"}}}},
	 {"at":"2026-01-01T00:00:01Z","ms":10,"request":{"method":"tools/call","params":{"name":"asks"}},"response":{"result":{"resultType":"input_required"}}},
	 {"at":"2026-01-01T00:00:02Z","ms":20,"request":{"method":"tools/call","params":{"name":"asks","inputResponses":{}}},"response":{"result":{}}},
	 {"at":"2026-01-01T00:00:03Z","ms":500,"request":{"method":"tasks/result","params":{"taskId":"1"}},"response":{"result":{"isError":true}}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for want, filter := range map[string]excerpt.Filter{
		"asks 1 0 1020;task 1 1 3500;": {},
		"task 1 1 3500;":               {Tools: []string{"task"}, Errors: true},
	} {
		got := ""
		for _, tool := range NewStats(filter.Over(c)).Tools {
			got += fmt.Sprintf("%s %d %d %v;", tool.Name, tool.Calls, tool.Errors, tool.Latency.Max)
		}
		if got != want {
			t.Errorf("calls, errors and latency are %s, want %s", got, want)
		}
	}
}

func BenchmarkShow(b *testing.B) {
	for _, name := range []string{"timeline-text", "timeline-ndjson", "stats-text", "page"} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				view := views(calls(n))[name]
				for b.Loop() {
					if err := view(io.Discard); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
