package ljson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestLookups(t *testing.T) {
	v, err := Parse([]byte(" {\r\n \"a\\u0062\" : [ 1.0 , {\"x\":\"q\\\\\"} , \"]\\\"\" ], \"n\": null }\n"))
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		string(v.Get("ab").Index(0)):                                   `1.0`,
		v.Get("ab").Index(1).Get("x").Str():                            `q\`,
		v.Get("ab").Index(2).Str():                                     `]"`,
		v.Get("n").Kind().String():                                     "null",
		v.Get("n", "deeper").Kind().String():                           "missing",
		v.String():                                                     `{"a\u0062":[1.0,{"x":"q\\"},"]\""],"n":null}`,
		v.With("ab", NewInt(2)).String():                               `{"a\u0062":2,"n":null}`,
		v.Without("ab").String():                                       `{"n":null}`,
		Value(`{}`).WithAt([]string{"p", "q"}, NewBool(true)).String(): `{"p":{"q":true}}`,
		Path{{"a/b", -1}, {Index: 2}, {"c", -1}}.Pointer():             "/a~1b/2/c",
		Path{{"a/b", -1}, {Index: 2}, {"c", -1}}.String():              `$["a/b"][2].c`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a":1,"b":"\u0041"}`, `{ "b":"A", "a":1.0 }`, true},
		{`100`, `1e2`, true},
		{`0.5`, `50E-2`, true},
		{`-0`, `0.0`, true},
		{`1e30`, `1000000000000000000000000000000`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`0`, `"0"`, false},
		{`"\ud800"`, `"\ud801"`, false},
		{`[1,2]`, `[2,1]`, false},
	} {
		if Equal(Value(c.a), Value(c.b)) != c.equal {
			t.Errorf("Equal(%s, %s) should be %v", c.a, c.b, c.equal)
		}
	}
}

func TestRewriteKeepsOtherBytes(t *testing.T) {
	got := Rewrite(Value(`{ "a": [1e2, "x"], "skip": {"b": "x"} }`), func(path Path, v Value) Value {
		switch {
		case path.Key() == "skip":
			return v
		case v.Is("x"):
			return NewString(path.Pointer())
		}
		return nil
	})
	if want := `{ "a": [1e2, "/a/1"], "skip": {"b": "x"} }`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]SyntaxError{
		"{\n\"a\":\n":  {Line: 3, Truncated: true},
		"{\n\"a\": x}": {Line: 2},
		"{}\n\n{}":     {Line: 3},
		"{\"a\":1,\n}": {Line: 2},
	} {
		var got *SyntaxError
		if _, err := Parse([]byte(text)); !errors.As(err, &got) || got.Line != want.Line || got.Truncated != want.Truncated {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
	if _, err := Parse([]byte(strings.Repeat("[", 1e6))); !errors.Is(err, ErrTooDeep) {
		t.Errorf("deep nesting: %v", err)
	}
}

// FuzzValue holds the hand-written scanner against the standard library.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.50,{"b":"\\\""}],"\u0061":null}`, `[ [], {} , "\ud800" ]`, `-1.0E+2`, `{"a":`, "\"\xff\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := Parse(text)
		if err != nil {
			if !errors.Is(err, ErrTooDeep) && json.Valid(text) {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		var want bytes.Buffer
		if err := json.Compact(&want, text); err != nil || !bytes.Equal(want.Bytes(), v.Compact()) || !bytes.Equal(want.Bytes(), v.Indent().Compact()) {
			t.Fatalf("compact is %s, want %s (%v)", v.Compact(), want.Bytes(), err)
		}
		if canonical := v.Canonical(); !json.Valid(canonical) || !Equal(v.Indent(), v) {
			t.Fatalf("canonical form %s", canonical)
		}
		Walk(v, func(_ Path, inner Value) bool {
			if !json.Valid(inner) {
				t.Fatalf("walked into %s", inner)
			}
			return true
		})
	})
}
