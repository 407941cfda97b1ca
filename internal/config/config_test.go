package config

import (
	"bytes"
	"encoding/binary"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/normalize"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample() string { return testkit.Root("testdata", "format1", "config.yaml") }

func write(t *testing.T, dir string, text []byte) string {
	t.Helper()
	path := filepath.Join(dir, FileName)
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestEverySettingAsPeopleSaveIt(t *testing.T) {
	t.Setenv("CONFIG_TEST_KEY", "k")
	clean := must(os.ReadFile(sample()))
	crlf := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	for name, text := range map[string][]byte{
		"clean":  clean,
		"BOM":    append([]byte("\uFEFF"), crlf...),
		"UTF-16": must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+string(crlf))))),
		"JSON":   must(yamlfile.Parse("", clean)).JSON().Indent(),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, text)
			c := must(For("", filepath.Join(dir, "not", "made", "yet.json")))
			equal(t, must(c.Rules(normalize.Rules{})), normalize.Rules{
				SecretEnv: []string{"TENANT"}, Redact: []string{"$.arguments.pin"}, Keep: []string{"$.arguments.token"},
				Volatile: []string{"$..etag"}, VolatilePatterns: []string{`run-\d+`}, Ignore: []string{"$.arguments.trace"},
				Vars: map[string]string{"PROJECT": dir, "REGION": "north"}, Exact: true,
			})
			flags := map[string][]string{}
			for _, s := range slices.Concat(c.Record, c.Replay) {
				flags[s.Flag] = s.Values
			}
			equal(t, flags, map[string][]string{
				"timing": {"true"}, "session": {"nightly"}, "report": {filepath.Join(dir, "out", "misses.ndjson")},
				"pace": {"0.5"}, "seed": {"7"}, "fault": {"delay", "hang"},
			})
			equal(t, must(c.Server("local")), Server{
				Command: []string{filepath.Join(dir, "bin", "server"), "--port", "8080", "${LITERAL}"},
				Env:     []string{"API_KEY=k"}, Dir: dir, Headers: http.Header{},
			})
			equal(t, must(c.Server("remote")), Server{
				URL: "https://example.com/mcp", Headers: http.Header{"X-Tenant": {"t-north"}}, BearerEnv: "TOKEN", CAFile: filepath.Join(dir, "ca.pem"),
			})
		})
	}
}

func TestTheShortExtensionIsFound(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mcpreel.yml"), []byte("redact: $.a\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	equal(t, must(must(For("", filepath.Join(dir, "c.json"))).Rules(normalize.Rules{})).Redact, []string{"$.a"})
}

func TestFlagsWin(t *testing.T) {
	c := must(For(write(t, t.TempDir(), []byte("redact: $.a\nkeep: [$.b, $.c]\nvar:\n  DIR: ${CONFIG_TEST_UNSET}\n")), ""))
	rules := must(c.Rules(normalize.Rules{Redact: []string{"$.b"}, Vars: map[string]string{"DIR": "/x"}}))
	equal(t, rules, normalize.Rules{Redact: []string{"$.a", "$.b"}, Keep: []string{"$.c"}, Vars: map[string]string{"DIR": "/x"}})
	if _, err := c.Rules(normalize.Rules{}); err == nil || !strings.Contains(err.Error(), ":4: the environment variable CONFIG_TEST_UNSET is not set") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnsetVariableStopsOnlyItsServer(t *testing.T) {
	c := must(For(sample(), ""))
	must(c.Server("remote"))
	if _, err := c.Server("local"); err == nil || !strings.Contains(err.Error(), "config.yaml:25: the environment variable CONFIG_TEST_KEY") {
		t.Errorf("got %v", err)
	}
}

func publishedSchema() ljson.Value {
	return must(ljson.Parse(must(os.ReadFile(testkit.Root("docs", "config.schema.json")))))
}

func TestBadSettings(t *testing.T) {
	published := must(schema.Compile(publishedSchema(), schema.Options{}))
	for text, want := range map[string]string{
		"exact: true\nredacts: [$.a]":                            `:2: unknown key "redacts"; did you mean "redact"?`,
		"record:\n  timeing: true":                               `:2: unknown key "timeing"; did you mean "timing"?`,
		"rules:\n  tool-added: false":                            `:2: unknown level "false"; write error, warning, info or off`,
		"rules:\n  tool-added:\n    tool: {a: off}":              `:3: unknown key "tool"; did you mean "tools"?`,
		"servers:\n  a:\n    command: x\n    allow-writes: true": `:4: "allow-writes" says which calls of a "cassette"`,
		"replace: true":                                          `:1: unknown key "replace" here; indent it under record:`,
		"replay:\n  pace: fast":                                  `:2: expected a number`,
		"keep:\n  - $.a\n  - arguments.pin":                      `:3: keep: "arguments.pin" is not a JSONPath`,
		"var:\n  a b: x":                                         `:2: var: "a b" is not a name`,
		"servers:\n  a:\n    comand: x":                          `:3: unknown key "comand"; did you mean "command"?`,
		"servers:\n  a:\n    args: [x]":                          `:3: the server "a" needs a "command" or a "url"`,
		"servers:\n  a:\n    command: x\n    url: y":             `:4: the server "a" has a "command", so "url" does not apply`,
	} {
		if _, err := For(write(t, t.TempDir(), []byte(text)), ""); err == nil || !strings.Contains(err.Error(), FileName+want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		if published.Validate(must(yamlfile.Parse("", []byte(text))).JSON()) == nil {
			t.Errorf("the schema accepts %q", text)
		}
	}
}

func TestTheSchemaHasTheKeysThatAreRead(t *testing.T) {
	text := publishedSchema()
	if err := must(schema.Compile(text, schema.Options{})).Validate(must(yamlfile.Read(sample())).JSON()); err != nil {
		t.Error(err)
	}
	keysOf := func(object ljson.Value) []string {
		return slices.Sorted(maps.Keys(maps.Collect(object.Get("properties").Members())))
	}
	equal(t, keysOf(text), slices.Sorted(slices.Values(keys)))
	equal(t, keysOf(text.Get("properties", "record")), slices.Sorted(maps.Keys(recordFlags)))
	equal(t, keysOf(text.Get("properties", "replay")), slices.Sorted(maps.Keys(replayFlags)))
	equal(t, keysOf(text.Get("$defs", "command")), slices.Sorted(slices.Values(slices.Concat(commandKeys, checkKeys))))
	equal(t, keysOf(text.Get("$defs", "remote")), slices.Sorted(slices.Values(slices.Concat(urlKeys, checkKeys))))
}
