package reel

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// roundTrip returns a message as a session's file has it, and checks that it comes back.
func roundTrip(t interface{ Fatalf(string, ...any) }, f *Folder, large int, message string) string {
	packer := &Packer{Folder: f, Large: large}
	packed := packer.Message(ljson.Value(message)).Indent()
	unpacker := &Unpacker{Folder: f, Shared: map[string]*Text{}}
	back, err := unpacker.Message(packed)
	if packer.Err != nil || err != nil || !bytes.Equal(back.Compact(), ljson.Value(message).Compact()) {
		t.Fatalf("%s\nwas stored as %s\nand came back as %s (%v, %v)", message, packed, back, packer.Err, err)
	}
	if parts := PartsOf(packed); !slices.Equal(parts, packer.Parts) || !slices.Equal(parts, unpacker.Parts) {
		t.Fatalf("the parts of %s are %q, %q and %q", packed, parts, packer.Parts, unpacker.Parts)
	}
	return packed.String()
}

func newFolder(t *testing.T) *Folder {
	f, err := Create(filepath.Join(t.TempDir(), "c.reel"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func TestJSONInAString(t *testing.T) {
	f := newFolder(t)
	for text, want := range map[string]string{
		`"{\"a\":[1.0,{}],\"b\":\"\\\"[,\"}"`:     `{"mcpreel:json":{"a":[1.0,{}],"b":"\"[,"}}`,
		`"{\n  \"a\": [\n    1,\n    []\n  ]\n}"`: `{"mcpreel:json indent2":{"a":[1,[]]}}`,
		`"[\n\t1\n]\n"`:                                   `{"mcpreel:json tabs newline":[1]}`,
		`"{\"a\": 1, \"b\": \"\\u00e9\"}"`:                `{"mcpreel:json spaced":{"a":1,"b":"\u00e9"}}`,
		`"{\"a\":\"\u003cb\u003e é\"}"`:                   `{"mcpreel:json html":{"a":"<b> é"}}`,
		`"{\n    \"a\": \"\u00e9\ud83d\ude00\"\n}"`:       `{"mcpreel:json indent4 ascii":{"a":"é😀"}}`,
		`"{\"text\":\"[1]\",\"x\":{\"mcpreel:json\":2}}"`: `{"mcpreel:json":{"text":"[1]","x":{"mcpreel:json":2}}}`,
		`{"mcpreel:listing":"0123456789abcdef.json"}`:     `{"mcpreel:literal":{"mcpreel:listing":"0123456789abcdef.json"}}`,
		`"{\"a\":1, \"b\":2}"`:                            "", // these we could not write again
		`"{\"a\":\"\/\"}"`:                                "",
		`"{\r\n  \"a\": 1\r\n}"`:                          "",
		`"[\"\ud800\"]"`:                                  "",
		`"[1] and more"`:                                  "",
		`"[]"`:                                            "",
		`""`:                                              "",
		`"` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + `"`: "",
	} {
		if want == "" {
			want = text
		}
		if got := roundTrip(t, f, 1<<20, `{"text":`+text+`}`); got != `{"text":`+want+`}` {
			t.Errorf("%s is stored as %s", text, got)
		}
	}
}

func TestWhatGetsAFile(t *testing.T) {
	f, large := newFolder(t), base64.StdEncoding.EncodeToString(make([]byte, 5000))
	for message, want := range map[string]string{
		`{"data":"QUJD","mimeType":"audio/wav"}`:     ".wav",
		`{"blob":"` + large + `"}`:                   ".bin",
		`{"n":[` + strings.Repeat("1,", 999) + `1]}`: ".json",
		`{"blob":"QUJD"}`:                            "",
		`{"data":"QUI","mimeType":"image/png"}`:      "",
		`{"data":"QR==","mimeType":"image/png"}`:     "",
		`{"data":"QU\nJD","mimeType":"image/png"}`:   "",
	} {
		if got := roundTrip(t, f, 1000, message); want == "" && got != message || !strings.Contains(got, want+`"}`) {
			t.Errorf("%.60s is stored as %.80s", message, got)
		}
	}
}

func anyValue(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		switch kind := rapid.IntRange(0, min(depth, 1)*3).Draw(t, "kind"); kind {
		case 0:
			return rapid.SampledFrom([]string{`1e0`, `null`, `"QUJD"`, `"image/png"`, `"é<\u2028"`, `"\\"`, `"{"`, `{}`, `[]`, "\"\xff\"", `"\ud800"`}).Draw(t, "leaf")
		case 1:
			return "[" + strings.Join(rapid.SliceOfN(anyValue(depth-1), 1, 2).Draw(t, "elements"), ",") + "]"
		case 2:
			s := style{indent: rapid.SampledFrom([]string{"", "  ", "\t", "     "}).Draw(t, "indent"), html: rapid.Bool().Draw(t, "html"), spaced: rapid.Bool().Draw(t, "spaced")}
			return `{"text":` + string(s.write(ljson.Value(anyValue(depth-1).Draw(t, "inner")))) + "}"
		}
		var members []string
		for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"text", "data", "mimeType", jsonKey, literalKey, messageKey}), 1, 3).Draw(t, "keys") {
			members = append(members, fmt.Sprintf("%q:%s", key, anyValue(depth-1).Draw(t, "value")))
		}
		return "{" + strings.Join(members, ",") + "}"
	})
}

func TestAnyMessageComesBack(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		for _, message := range rapid.SliceOfN(anyValue(4), 20, 20).Draw(t, "messages") {
			roundTrip(t, f, 1<<20, message)
		}
	})
}

func TestNames(t *testing.T) {
	for session, want := range map[string]string{
		"":                       "0012.00000100000a0000ff.json",
		"test_search":            "0012-test_search.00000100000a0000ff.json",
		"../a.b ü":               "0012----a-b---",
		strings.Repeat("x", 300): "0012-" + strings.Repeat("x", 48) + "-",
	} {
		name := Name{Order: 12, Label: Label(session), Traits: Traits{1, 10, 255}}.Spelled()
		if back, ok := ParseName(name.File); !ok || back != name || !strings.HasPrefix(name.File, want) || len(name.File) > 90 {
			t.Errorf("%q is in %s, which reads as %+v", session, name.File, back)
		}
	}
	if Label("a b") == Label("a/b") {
		t.Error("two names share a label")
	}
	if name, ok := ParseName("0003-a.00000100000a0000ff copy.json"); !ok || name.Kind != Foreign || name.Order != 3 {
		t.Errorf("a copy reads as %+v", name)
	}
}
