package cassette_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/proxy"
)

// A script is lines of traffic: "> " from the client, "< " from the server.

func ask(id int, method, params string) string {
	return fmt.Sprintf(`> {"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
}

func answer(id int, result string) string {
	return fmt.Sprintf(`< {"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", id, result)
}

func notify(method, params string) string {
	return fmt.Sprintf(`< {"jsonrpc":"2.0","method":%q,"params":%s}`+"\n", method, params)
}

func call(id int, tool string) string { return ask(id, "tools/call", `{"name":"`+tool+`"}`) }

func says(id int, tool, text string) string {
	return call(id, tool) + answer(id, `{"text":"`+text+`"}`)
}

var hello = ask(0, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{}}`) +
	answer(0, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`)

// tape is a cassette that a test records into.
type tape struct {
	*testing.T
	path     string
	warnings []string
}

// newTape returns a single file, or under TestInAFolder a folder.
func newTape(t *testing.T) *tape {
	if strings.HasPrefix(t.Name(), "TestInAFolder/") {
		return newFolderTape(t)
	}
	return &tape{T: t, path: filepath.Join(t.TempDir(), "c.json")}
}

func (t *tape) recorder(options proxy.RecordOptions) *proxy.Recorder {
	t.Helper()
	options.Warn = func(message string) { t.warnings = append(t.warnings, message) }
	r, err := proxy.NewRecorder(t.path, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Discard)
	return r
}

func play(stream *proxy.Stream, script string) {
	for line := range strings.Lines(script) {
		if line[0] == '>' {
			stream.FromClient([]byte(line[2:]))
		} else {
			stream.FromServer([]byte(line[2:]))
		}
	}
}

func (t *tape) finish(r *proxy.Recorder, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		s := r.NewSession()
		play(&s.Stream, script)
		s.End(nil)
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
}

// record runs one recorder with a session for each script, and returns the file.
func (t *tape) record(options proxy.RecordOptions, scripts ...string) string {
	t.Helper()
	t.finish(t.recorder(options), scripts...)
	return t.text()
}

// text returns the file, or the text of all of a folder's files.
func (t *tape) text() string {
	data, _ := os.ReadFile(t.path)
	files := t.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data = append(data, files[name]...)
	}
	return string(data)
}

func (t *tape) open() *cassette.Cassette {
	t.Helper()
	c, err := cassette.Open(t.path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// expect checks the sessions, each spelled as its name and its answers' texts.
func (t *tape) expect(want ...string) {
	t.Helper()
	var got []string
	for _, s := range t.open().Sessions {
		line := s.Name + ":"
		for _, e := range s.Exchanges {
			line += e.Result().Get("text").Str()
		}
		got = append(got, line)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("sessions are %q, want %q", got, want)
	}
}

func encoded(e *cassette.Exchange) string {
	data, _ := e.MarshalJSON()
	return ljson.Value(data).String()
}

// troubles returns the warnings, less those that only say what a re-record changed.
func (t *tape) troubles() []string {
	return slices.DeleteFunc(slices.Clone(t.warnings), func(warning string) bool {
		return strings.HasPrefix(warning, "only values changed") || strings.HasPrefix(warning, "dropped ")
	})
}
