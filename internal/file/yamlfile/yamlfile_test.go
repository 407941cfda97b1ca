package yamlfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

var documents = map[string]string{
	"":                       `null`,
	"# only a comment\n":     `null`,
	"---\nz: 1\na: ~\n---\n": `{"z":1,"a":null}`,
	"n: [1.0, 1e2, 123456789012345678901234567890, 0x10, -5, '7', !!str 8, 1.2.3]": `{"n":[1.0,1e2,123456789012345678901234567890,16,-5,"7","8","1.2.3"]}`,
	"a: |\r\n  one\r\n  two\r\nb: True\r\nc: no\r\nd: 2025-11-25":                  `{"a":"one\ntwo\n","b":true,"c":"no","d":"2025-11-25"}`,
	"base: &b {x: 1, y: 2}\nuse:\n  <<: *b\n  y: 3\nlist: [*b]":                    `{"base":{"x":1,"y":2},"use":{"y":3,"x":1},"list":[{"x":1,"y":2}]}`,
	`{"json": ["is", "YAML"], "1": {}}`:                                            `{"json":["is","YAML"],"1":{}}`,
}

func TestJSON(t *testing.T) {
	for text, want := range documents {
		root, err := Parse("f.yaml", []byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := root.JSON().String(); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for text, want := range map[string]string{
		"name: a\nnmae: b":                  `f.yaml:2: unknown key "nmae"; did you mean "name"?`,
		"\nname: [a]":                       "f.yaml:2: expected text, but found a list",
		"on: yes":                           `f.yaml:1: expected true or false, but found "yes"`,
		"size: 1.5":                         "f.yaml:1: expected a whole number",
		"- a":                               "f.yaml:1: expected a mapping",
		"name: a\nname: b":                  "f.yaml:2: ",
		"name:\u00a0a\nb: c":                ":1: not valid YAML: a no-break space",
		"name: a\n  b: [":                   "not valid YAML",
		"name:\n\t- a":                      "f.yaml:2: not valid YAML: the line is indented with a tab",
		"name: *x":                          "f.yaml:1: the alias *x has no anchor",
		"name: &x [*x]":                     "f.yaml:1: the alias *x has no anchor",
		"name: !x y":                        "f.yaml:1: unknown tag !x",
		"name: a\n---\nname: b":             "f.yaml:3: a second YAML document",
		"name: a\n<<<<<<< HEAD\n":           "f.yaml:2: git conflict markers",
		bomb:                                "f.yaml:7: its aliases expand to more than the limit",
		"name: " + strings.Repeat("[", 500): "f.yaml:1: nested more than 100 levels",
		strings.Repeat("- ", 500) + "a":     "f.yaml:1: nested more than 100 levels",
		strings.Repeat("#", MaxSize+1):      "f.yaml holds more than the limit",
	} {
		root, err := Parse("f.yaml", []byte(text))
		if err == nil {
			fields := root.Fields("name", "on", "size")
			_, _, _ = fields["name"].Text(), fields["on"].Bool(), fields["size"].Int()
			err = root.Err()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range documents {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := Parse("f.yaml", []byte(text)); err == nil {
			if _, err := ljson.Parse(root.JSON()); err != nil {
				t.Fatalf("%s: %v", []byte(root.JSON()), err)
			}
		}
	})
}
