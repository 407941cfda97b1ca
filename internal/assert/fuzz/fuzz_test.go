package fuzz

import (
	"testing"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

func TestErrorsThatLeakAndErrorsThatDoNot(t *testing.T) {
	for text, want := range map[string]string{
		"Traceback (most recent call last):\n  File \"/a/main.py\", line 3, in f\n  File \"/a/db.py\", line 9, in g\nKeyError: 'x'": `db.py", line 9`,
		"TypeError: x\n    at Object.join (node:path:1:2)\n    at run (file:///a/index.js:40:11)":                                   "index.js:40",
		"java.lang.IllegalStateException\n\tat com.a.B.run(B.java:17)":                                                              "B.java:17",
		"goroutine 1:\npanic()\n\t/go/src/runtime/panic.go:7 +0x1\nmain.f()\n\t/a/main.go:12 +0x2":                                  "main.go:12",
		"thread 'main' panicked at src/lib.rs:5:9:":                                                                                 "lib.rs:5",
		"System.Exception\n   at A.B() in C:\\a\\B.cs:line 8":                                                                       "B.cs:line 8",
		"/a/b.rb:4:in 'run'":                                   "b.rb:4",
		"#0 /a/index.php(21): run()":                           "index.php(21)",
		"postgres://app:s3cr3tPw@db/x":                         "secret",
		"'NoneType' object is not iterable":                    "runtime",
		"Cannot read properties of undefined (reading 'trim')": "runtime",
		"Invalid regular expression: /(/: Unterminated group":  "pattern",
		"There is no such city.":                               "",
		"The shop opens\n  at 9:30, see example.com:443":       "",
		"Invalid arguments: expected string at path password":  "",
		"Syntax error in query.sql, line 3":                    "",
	} {
		r := &run{Options: Options{Normalizer: &normalize.Normalizer{}}}
		answer := ljson.Value(nil).WithAt([]string{"error", "message"}, ljson.NewString(text))
		got := ""
		for _, f := range r.leaks(&step{tool: &tool{}, answer: answer}) {
			got += f.key
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNumbersShrinkToTheirLimit(t *testing.T) {
	for _, c := range []struct {
		start, want string
		least       float64
	}{{"1e308", "1001", 1001}, {"-2147483649", "-7", 7}, {"9", "0", 0}, {"0.5", "0.5", 0.25}, {"1e308", "1e308", 1e30}, {"101", "101", 101}} {
		got := shrinker{}.value(ljson.Value(c.start), func(v ljson.Value) bool {
			f, _ := v.Float()
			return max(f, -f) >= c.least
		})
		if string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.start, got, c.want)
		}
	}
	if got := (shrinker{coarse: true}).value(ljson.Value("5000"), func(v ljson.Value) bool { return len(v) > 2 }); string(got) != "5000" {
		t.Errorf("a hang's number became %s", got)
	}
}

func TestPlanReachesEveryBranchAndBreaksOneThingAtATime(t *testing.T) {
	tool, err := newTool(catalog.Entry{Name: "draw", Definition: ljson.Value(`{"inputSchema":{"type":"object","additionalProperties":false,"required":["shape"],
		"properties":{"tag":{"type":"string","minLength":2,"maxLength":3,"pattern":"^[a-z]*$"},"unit":{"type":"string","description":"The pen's unit ('mm' or 'in')."},"shape":{"oneOf":[
			{"type":"object","required":["kind","r"],"properties":{"kind":{"const":"circle"},"r":{"type":"integer","minimum":5,"maximum":9}}},
			{"type":"object","required":["kind","dots"],"properties":{"kind":{"const":"line"},"dots":{"type":"array","maxItems":2,"items":{"enum":["a","b"]}}}}]}}}}`)})
	if err != nil {
		t.Fatal(err)
	}
	r := &run{Options: Options{Cases: 1000}, fence: newFence(t.TempDir())}
	tool.base = r.build(tool, recipe{start: tool.least})
	cases, _ := r.plan(tool, nil)
	got := map[string]bool{}
	for _, c := range cases {
		args := r.build(tool, c).args
		switch problems := tool.problems(args); len(problems) {
		case 0:
			got[string(args.Get("shape").Canonical())], got["unit "+args.Get("unit").Str()] = true, true
		case 1:
			got[problems[0].Path+" "+problems[0].Keyword] = true
		default:
			t.Errorf("%s breaks %v", args, problems)
		}
	}
	for _, want := range []string{`{"kind":"circle","r":5}`, `{"kind":"circle","r":9}`, `{"dots":[],"kind":"line"}`, `{"dots":["b"],"kind":"line"}`,
		"unit in", " required", " additionalProperties", "/tag type", "/tag minLength", "/tag maxLength", "/tag pattern",
		"/shape/r minimum", "/shape/r maximum", "/shape/dots maxItems", "/shape/dots/0 enum"} {
		if !got[want] {
			t.Errorf("no call has %q", want)
		}
	}
}
