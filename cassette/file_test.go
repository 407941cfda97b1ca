package cassette_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/proxy"
)

func sample(t testing.TB) []byte {
	data, err := os.ReadFile(testkit.Root("testdata", "format1", "cassette.json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFormat1OpensWhole(t *testing.T) {
	for _, name := range []string{"cassette.json", "cassette.json.zst"} {
		c, err := cassette.Open(testkit.Root("testdata", "format1", name))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(c.Bytes(), sample(t)) {
			t.Errorf("%s came back as\n%s", name, c.Bytes())
		}
		s := c.Sessions[0]
		if e := s.Exchanges[2]; s.Name != "deploy" || s.End.Exit != 3 || e.Tool() != "deploy" || e.Duration != 41500*time.Microsecond || e.During[1].Reply.Get("result", "action").Str() != "accept" {
			t.Errorf("%s: misread as %+v", name, e)
		}
	}
}

func inUTF16(text []byte, order binary.AppendByteOrder, mark string) []byte {
	var out []byte
	for _, unit := range utf16.Encode([]rune(mark + string(text))) {
		out = order.AppendUint16(out, unit)
	}
	return out
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := sample(t)
	var tabs bytes.Buffer
	json.Indent(&tabs, clean, "", "\t")
	for name, data := range map[string][]byte{
		"CRLF":        bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n")),
		"BOM":         append([]byte("\uFEFF"), clean...),
		"UTF-16 LE":   inUTF16(clean, binary.LittleEndian, "\uFEFF"),
		"UTF-16 BE":   inUTF16(clean, binary.BigEndian, "\uFEFF"),
		"minified":    ljson.Value(clean).Compact(),
		"tabs":        tabs.Bytes(),
		"keys sorted": ljson.Value(clean).Canonical(),
	} {
		c, err := cassette.Parse(name, data)
		if err != nil || !ljson.Equal(c.Bytes(), clean) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReformattedFileIsLeftAlone(t *testing.T) {
	tape := newTape(t)
	saved := inUTF16(ljson.Value(tape.record(adding, noisy(1, "é"))).Canonical(), binary.LittleEndian, "\uFEFF")
	os.WriteFile(tape.path, saved, 0o666)
	if tape.record(replacing, noisy(2, "é")) != string(saved) {
		t.Error("an unchanged server changed the file")
	}
}

func TestUnreadableFilesAreNamedAndKept(t *testing.T) {
	for want, text := range map[string]string{
		"c.json:2: git conflict markers":           "{\n<<<<<<< HEAD\n",
		"c.json:3: the file is truncated":          "{\n\"mcpreel\": 1,\n\"sessions\": [",
		"c.json:1: this is a Git LFS pointer":      "version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
		"c.json:2: format version 2 is newer":      "{\n\"mcpreel\": 2, \"sessions\": 5}",
		"c.json:1: its encoding is neither":        string(inUTF16([]byte("{}"), binary.LittleEndian, "")),
		"c.json:1: its encoding is":                string(inUTF16([]byte("{}"), binary.BigEndian, "")),
		"c.json:1: its encoding":                   "\xff\xfe\x00\x00{\x00\x00\x00}\x00\x00\x00", // UTF-32
		"c.json:1: the file is empty":              "\n",
		"c.json:1: not a cassette":                 `{"name": "package"}`,
		"c.json:2: damaged cassette: an exchange":  "{\"mcpreel\":1,\"sessions\":[{\"exchanges\":[\n{}]}]}",
		`c.json:1: damaged cassette: "sessions"`:   `{"mcpreel":1}`,
		"c.json: its zstd data is damaged":         "\x28\xb5\x2f\xfd\x00",
		"c.json:1: not valid JSON: nested more th": strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
	} {
		path := filepath.Join(t.TempDir(), "c.json")
		os.WriteFile(path, []byte(text), 0o666)
		_, openErr := cassette.Open(path)
		_, recordErr := proxy.NewRecorder(path, replacing)
		_, foldErr := cassette.Fold(path, cassette.FoldOptions{})
		for _, err := range []error{openErr, recordErr, foldErr} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "; ") {
				t.Errorf("got %v, want %q and a next step", err, want)
			}
		}
		if data, _ := os.ReadFile(path); string(data) != text {
			t.Errorf("%s: the file was changed", want)
		}
	}
}

func TestAFileOfNoBytesIsRecordedInto(t *testing.T) {
	tape := newTape(t)
	os.WriteFile(tape.path, nil, 0o666)
	if _, err := cassette.Open(tape.path); err == nil {
		t.Error("a reader took it for a cassette")
	}
	tape.record(adding, says(1, "a", "A"))
	tape.expect(":A")
}

func TestAFileDamagedMeanwhileLosesNothing(t *testing.T) {
	tape := newTape(t)
	good := tape.record(adding, says(1, "a", "A"))
	r := tape.recorder(replacing)
	play(&r.NewSession().Stream, says(1, "b", "B"))
	os.WriteFile(tape.path, []byte("<<<<<<< HEAD\n"), 0o666)
	if err := r.Close(); err == nil || len(tape.warnings) != 1 {
		t.Errorf("error %v, warnings %q", err, tape.warnings)
	}
	os.WriteFile(tape.path, []byte(good), 0o666)
	tape.expect(":A", ":B")
}

func TestLargeAnswersAndCompression(t *testing.T) {
	blob := strings.Repeat("word ", 1<<20)
	for name, warnings := range map[string]int{"c.json": 1, "c.json.zst": 0} {
		tape := &tape{T: t, path: filepath.Join(t.TempDir(), name)}
		data := tape.record(adding, says(1, "dump", blob))
		if tape.open().Sessions[0].Exchanges[0].Result().Get("text").Str() != blob || (len(data) < 1<<20) != (warnings == 0) {
			t.Errorf("%s has %d bytes", name, len(data))
		}
		if len(tape.warnings) != warnings || warnings > 0 && !strings.Contains(tape.warnings[0], "tools/call dump") {
			t.Errorf("%s: warnings %q", name, tape.warnings)
		}
	}
}

func TestDecompressedSizeIsLimited(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	frame := encoder.EncodeAll(bytes.Repeat([]byte{' '}, 8<<20), nil)
	if _, err := cassette.Parse("bomb", bytes.Repeat(frame, 1000)); err == nil || !strings.Contains(err.Error(), "limit of 512 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLine(t *testing.T) {
	for text, want := range map[string]int{
		"{\"mcpreel\":1,\"sessions\":[{\"exchanges\":[\n{\"request\":{\"method\":\"tools/list\"},\"response\":{\"result\":{\"tools\":[\n{}]}}}]}]}": 3,
		"{\"jsonrpc\":\"2.0\",\"result\":{\"tools\":[\n\n\n{}]}}":                                                                                   4,
	} {
		c, err := cassette.Parse("c", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Line(c.Sessions[0].Exchanges[0].Result().Get("tools").Index(0)); got != want || c.Line(cassette.JSON("{}")) != 0 {
			t.Errorf("line %d, want %d", got, want)
		}
	}
}

func anyJSON(depth int) *rapid.Generator[string] {
	scalar := rapid.OneOf(rapid.SampledFrom([]string{`1.0`, `1e2`, `-0`, `9007199254740993`, `null`, `"\ud800"`, `"\u0041\/"`, `[]`, `{}`}),
		rapid.Map(rapid.String(), func(s string) string { return string(ljson.NewString(s)) }))
	if depth == 0 {
		return scalar
	}
	inner := rapid.SliceOfN(anyJSON(depth-1), 2, 2)
	return rapid.OneOf(scalar,
		rapid.Map(inner, func(v []string) string { return "[" + v[0] + "," + v[1] + "]" }),
		rapid.Map(inner, func(v []string) string { return `{"z":` + v[0] + `,"a":` + v[1] + "}" }))
}

func TestWriteThenReadIsTheIdentity(t *testing.T) {
	dir := t.TempDir()
	testkit.Property(t, 100, func(t *rapid.T) {
		message := func(shape string) cassette.JSON { return fmt.Appendf(nil, shape, anyJSON(3).Draw(t, "value")) }
		s := &cassette.Session{Name: rapid.String().Draw(t, "name"), Before: []cassette.Event{{Noise: "x" + rapid.String().Draw(t, "noise")}}}
		for range rapid.IntRange(0, 3).Draw(t, "exchanges") {
			s.Exchanges = append(s.Exchanges, &cassette.Exchange{
				Request: message(`{"params":%s,"method":"m"}`), Response: message(`{"result":%s,"extra":1}`),
				During:   []cassette.Event{{Ask: message(`{"method":"a","params":%s}`), Reply: message(`{"error":%s}`)}},
				Overlaps: rapid.IntRange(0, 2).Draw(t, "overlaps"), Duration: time.Duration(rapid.IntRange(0, 1e9).Draw(t, "us")) * time.Microsecond})
		}
		path := filepath.Join(dir, rapid.SampledFrom([]string{"c.json", "c.zst"}).Draw(t, "file"))
		if err := (&cassette.Cassette{Sessions: []*cassette.Session{s}}).Save(path); err != nil {
			t.Fatal(err)
		}
		c, err := cassette.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		got := c.Sessions[0]
		if got.Name != s.Name || got.Before[0].Noise != s.Before[0].Noise || len(got.Exchanges) != len(s.Exchanges) {
			t.Fatalf("got %+v", got)
		}
		for i, e := range s.Exchanges {
			if read := got.Exchanges[i]; read.Request.String() != string(e.Request) || read.Duration != e.Duration || encoded(read) != encoded(e) {
				t.Fatalf("got %s, want %s", encoded(read), encoded(e))
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(ljson.Value(sample(f)).Compact()))
	f.Add([]byte(`{"protocolVersion":"2025-06-18","tools":[{"name":"a"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := cassette.Parse("fuzz", data)
		if err != nil || ljson.DeeperThan(c.Bytes(), ljson.MaxDepth) {
			return
		}
		if again, err := cassette.Parse("again", c.Bytes()); err != nil || !bytes.Equal(again.Bytes(), c.Bytes()) {
			t.Fatalf("%v\n%s", err, c.Bytes())
		}
	})
}

func TestAPathThatNoShellFilledInIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, want := range map[string]string{"": "name is empty", "~/c.json": "absolute path"} {
		if err := cassette.CheckWritable(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", path, err)
		}
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}
