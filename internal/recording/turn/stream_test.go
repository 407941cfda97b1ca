package turn

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// deltas are events that carry a piece of one of several texts, in each format.
var deltas = []string{
	`data: {"choices":[{"index":%[1]d,"delta":{"content":%[2]s}}]}`,
	`data: {"choices":[{"index":0,"delta":{"reasoning":%[2]s,"content":%[2]s}}],"n":%[1]d}`,
	`data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":%[1]d,"function":{"arguments":%[2]s}}]}}]}`,
	"event: response.output_text.delta\n" + `data: {"type":"response.output_text.delta","output_index":%[1]d,"delta":%[2]s}`,
	"event: content_block_delta\n" + `data: {"index":%[1]d,"delta":{"partial_json":%[2]s}}`,
	`data: {"candidates":[{"content":{"parts":[{"text":%[2]s}]}}],"usageMetadata":{"totalTokenCount":%[1]d}}`,
}

func restored(response ljson.Value, pieces []string) string {
	a := Answer{Stream: true}
	a.Restore(response, pieces)
	return string(a.Body)
}

func TestAStreamComesBackAsItWas(t *testing.T) {
	testkit.Property(t, 500, func(t *rapid.T) {
		var stream strings.Builder
		formats := rapid.SliceOfN(rapid.SampledFrom(deltas), 1, 2).Draw(t, "formats")
		for range rapid.IntRange(1, 12).Draw(t, "events") {
			piece := rapid.SampledFrom([]string{"", "a", "bc", "\"\n", "牛", "🥛", "\uFFFD"}).Draw(t, "piece")
			fmt.Fprintf(&stream, rapid.SampledFrom(formats).Draw(t, "format")+"\n\n", rapid.IntRange(0, 1).Draw(t, "index"), ljson.NewString(piece))
		}
		if got := restored(Answer{Status: 200, Stream: true, Body: []byte(stream.String())}.Message()); got != stream.String() {
			t.Fatalf("got\n%s\nwant\n%s", got, &stream)
		}
	})
}

func TestATextIsStoredWholeAndSurvivesAnEdit(t *testing.T) {
	for _, format := range slices.Delete(slices.Clone(deltas), 1, 2) {
		stream := func(pieces ...string) (text string) {
			for _, piece := range pieces {
				text += fmt.Sprintf(format+"\n\n", 0, ljson.NewString(piece))
			}
			return text
		}
		response, pieces := Answer{Status: 200, Stream: true, Body: []byte(stream("ab", "cd", "ef"))}.Message()
		if response.Get("result", "events").Len() != 1 || !strings.Contains(string(response), "abcdef") {
			t.Fatalf("stored as %s", response)
		}
		for text, want := range map[string]string{"ABCDEFGH": stream("AB", "CD", "EFGH"), "ABC": stream("AB", "C", "")} {
			if got := restored(ljson.Value(strings.Replace(string(response), "abcdef", text, 1)), pieces); got != want {
				t.Errorf("with %s:\n%s\nwant\n%s", text, got, want)
			}
		}
		if got := restored(response, nil); got != stream("abcdef") {
			t.Errorf("with no pieces:\n%s", got)
		}
	}
}
