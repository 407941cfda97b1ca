package stub

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

func load(t *testing.T, text string) (ljson.Value, error) {
	root, err := yamlfile.Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	_, err = Load(root, nil)
	return root.JSON(), err
}

func manual(t *testing.T, name string) string {
	text, err := os.ReadFile(testkit.Root("docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

func TestMistakesAndThePublishedSchema(t *testing.T) {
	published := ljson.Value(manual(t, "stubs.schema.json"))
	for place, want := range map[string][]string{
		"":              fileKeys,
		"/$defs/stub":   stubKeys,
		"/$defs/answer": answerKeys,
		"/$defs/check": slices.DeleteFunc(matcher.Keys(), func(key string) bool {
			return strings.Contains(key, "calls") || slices.Contains([]string{"snapshot", "command", "judge", "similar", "no-repeats"}, key) // those of a suite
		}),
	} {
		got := slices.Sorted(maps.Keys(maps.Collect(ljson.AtPointer(published, place).Get("properties").Members())))
		if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
			t.Errorf("%q has the keys %v, want %v", place, got, want)
		}
	}
	compiled, err := schema.Compile(published, schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range strings.Split(manual(t, "stubs.md"), "```yaml\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		if value, err := load(t, block); err != nil || compiled.Validate(value) != nil {
			t.Errorf("%s\nloading: %v; validating: %v", block, err, compiled.Validate(value))
		}
	}
	for text, want := range map[string]string{
		"":                                       `1: there are no stubs`,
		"stub: []":                               `1: unknown key "stub"; did you mean "stubs"?`,
		"stubs:\n- returns: a":                   `2: a stub needs "call"`,
		"stubs:\n- call: a":                      `2: a stub needs "returns"`,
		"stubs:\n- call: a\n  returns: []":       `3: a stub needs "returns"`,
		"stubs:\n- {call: a, returns: {txt: a}}": `2: unknown key "txt"`,
		"stubs:\n- {call: a, returns: {text: a, tool-error: b}}":     `2: an answer has`,
		"stubs:\n- {call: a, returns: {text: {n: 1}}}":               `2: expected text`,
		"stubs:\n- {call: a, returns: {error: {message: a}}}":        `2: an error needs a "code"`,
		"stubs:\n- {call: a, returns: {result: {}}}":                 `2: a result needs "content"`,
		"stubs:\n- {call: a, when: {city: Oslo}, returns: a}":        `2: unknown matcher "city"`,
		"stubs:\n- {call: a, when: {snapshot: true}, returns: a}":    `2: "snapshot" is only for suites`,
		"stubs:\n- {call: a, returns: {json: {zip: 01234}}}":         `2: 01234 would be read as the number`,
		"tools: [{description: a}]\nstubs: []":                       `1: a tool is a mapping with a "name"`,
		"stubs:\n- {call: a, returns: a}\n- {call: a, returns: b}\n": `3: this stub can never answer`,
	} {
		value, err := load(t, text)
		if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:"+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
		if compiled.Validate(value) == nil && !strings.Contains(want, "never") && !strings.Contains(want, "would be read") {
			t.Errorf("the schema accepts %q", text)
		}
	}
}
