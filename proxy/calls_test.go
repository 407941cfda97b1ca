package proxy_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/proxy"
)

func TestARecorderTellsOfEachCallOnce(t *testing.T) {
	var got []string
	called := func(c proxy.Call) { got = append(got, fmt.Sprintf("%s failed=%t", c.Tool, c.Failed)) }
	recorder, err := proxy.NewRecorder(filepath.Join(t.TempDir(), "c.json"), proxy.RecordOptions{Called: called})
	if err != nil {
		t.Fatal(err)
	}
	session := recorder.NewSession()
	call := func(id int, tool, more string) *proxy.Stream {
		stream := session.NewStream(time.Now())
		stream.FromClient(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q%s}}`, id, tool, more))
		return stream
	}
	answer := func(stream *proxy.Stream, id int, result string) {
		stream.FromServer(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"result":%s}`, id, result))
	}
	first, second := call(1, "first", ""), call(1, "second", "") // two clients share an id
	answer(second, 1, `{"isError":true}`)
	answer(first, 1, `{}`)
	call(2, "refused", "").Status(401, nil, true)
	answer(call(3, "dialogue", ""), 3, `{"resultType":"input_required","requestState":"s"}`)
	answer(call(4, "dialogue", `,"requestState":"s"`), 4, `{}`)
	answer(call(5, "left", ""), 5, `{"resultType":"input_required","requestState":"s"}`)
	call(6, "unanswered", "")
	call(7, "cancelled", "")
	session.FromClient([]byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`))
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	want := []string{"second failed=true", "first failed=false", "dialogue failed=false", "cancelled failed=true", "unanswered failed=true", "left failed=true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
