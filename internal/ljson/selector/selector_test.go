package selector

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestSelect(t *testing.T) {
	const document = `{"z": 1.0, "a": [{"n": 9007199254740993}, {"n": 2, "k": "x"}, 3], "b c": {"n": null}}`
	for text, want := range map[string]string{
		`$.z`:                  `$.z=1.0`,
		`$.missing`:            ``,
		`$.z.deeper`:           ``,
		`$..n`:                 `$.a[0].n=9007199254740993 $.a[1].n=2 $["b c"].n=null`,
		`$.a[-1]`:              `$.a[2]=3`,
		`$.a[-4]`:              ``,
		`$.a[2:0:-1]`:          `$.a[2]=3 $.a[1]={"n":2,"k":"x"}`,
		`$.a[1].*`:             `$.a[1].n=2 $.a[1].k="x"`,
		`$['b c','z']`:         `$["b c"]={"n":null} $.z=1.0`,
		`$.a[?@.k=='x'].n`:     `$.a[1].n=2`,
		`$.a[?@ > $.z]`:        `$.a[2]=3`,
		`$.a[?length(@)==1].n`: `$.a[0].n=9007199254740993`,
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, node := range s.Select(ljson.Value(document)) {
			got = append(got, node.Path.String()+"="+node.Value.String())
		}
		if strings.Join(got, " ") != want || len(s.Values(ljson.Value(document))) != len(got) {
			t.Errorf("%s selects %q, want %s", text, got, want)
		}
	}
}

func TestABadSelectorGetsTheNearestValidOne(t *testing.T) {
	for text, want := range map[string]string{
		"arguments.pin":       "did you mean $.arguments.pin ?",
		".pin":                "did you mean $.pin ?",
		"/arguments/rows/0":   "did you mean $.arguments.rows[0] ?",
		"$.headers.x-api-key": `did you mean $.headers["x-api-key"] ?`,
		"$.rows.0":            "did you mean $.rows[0] ?",
		"$.rows[0":            "did you mean $.rows[0] ?",
		"$.rows.":             "did you mean $.rows ?",
		"$[?(":                "write one such as",
		"":                    "write one such as",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
