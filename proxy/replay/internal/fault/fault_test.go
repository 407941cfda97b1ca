package fault

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestParse(t *testing.T) {
	for spec, want := range map[string]Fault{
		"delay":                        {Kind: Delay, Wait: time.Second, rate: 1},
		"delay=250ms,tool=a,nth=2":     {Kind: Delay, Wait: 250 * time.Millisecond, tool: "a", nth: 2, rate: 1},
		"error=-32000, rate=0.5":       {Kind: Error, Code: -32000, rate: 0.5},
		"tool-error=disk full":         {Kind: ToolError, Text: "disk full", rate: 1},
		"429=3s,method=resources/read": {Kind: TooManyRequests, Layer: HTTP, Wait: 3 * time.Second, method: "resources/read", rate: 1},
	} {
		if got, err := Parse(spec); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", spec, got, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for spec, want := range map[string]string{
		"dealy":              `did you mean "delay"?`,
		"":                   "unknown kind",
		"delay=5":            "no duration",
		"delay=-1s":          "no duration",
		"hang=1s":            "takes no value",
		"error=x":            "no error code",
		"hang,nth=0":         "nth must be",
		"hang,rate=2":        "rate must be",
		"hang,rate=NaN":      "rate must be",
		"hang,tool":          "needs a value",
		"hang,tol=a":         "unknown option",
		"hang,tool=a,tool=b": "given twice",
	} {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

// struck returns the positions of the requests, each a method or a tool's name,
// that the message faults among specs strike.
func struck(t *testing.T, seed uint64, specs []string, requests ...string) []int {
	t.Helper()
	var faults []Fault
	for _, spec := range specs {
		f, err := Parse(spec)
		if faults = append(faults, f); err != nil {
			t.Fatal(err)
		}
	}
	plan := NewPlan(faults, seed, Message)
	var at []int
	for i, method := range requests {
		var params ljson.Value
		if len(method) == 1 {
			method, params = "tools/call", ljson.NewObject(ljson.M("name", ljson.NewString(method)))
		}
		if len(plan.Pick(method, params)) > 0 {
			at = append(at, i)
		}
	}
	return at
}

func TestPick(t *testing.T) {
	for spec, want := range map[string][]int{
		"hang":                   {2, 3, 4, 5},
		"hang,nth=2":             {3},
		"hang,tool=a":            {3, 5},
		"hang,tool=a,nth=2":      {5},
		"hang,method=initialize": {0},
		"tool-error":             {3, 4, 5},
		"hang,rate=0":            nil,
		"503":                    nil,
	} {
		if got := struck(t, 1, []string{spec}, "initialize", "ping", "tools/list", "a", "b", "a"); !slices.Equal(got, want) {
			t.Errorf("%s struck %v, want %v", spec, got, want)
		}
	}
}

func TestRateFollowsTheSeed(t *testing.T) {
	run := func(seed uint64) []int {
		return struck(t, seed, []string{"error,rate=0.25"}, slices.Repeat([]string{"a"}, 1000)...)
	}
	if got := run(7); !slices.Equal(got, run(7)) || slices.Equal(got, run(8)) || len(got) < 200 || len(got) > 300 {
		t.Errorf("seed 7 struck %d of 1000, and must repeat itself and differ from seed 8", len(got))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("delay=1s,tool=a,nth=1,rate=0.5")
	f.Add("error=-1,method=,")
	f.Fuzz(func(t *testing.T, spec string) {
		got, err := Parse(spec)
		if err == nil && (!slices.Contains(Kinds(), string(got.Kind)) || got.Wait < 0 || got.nth < 0 || !(got.rate >= 0 && got.rate <= 1)) {
			t.Errorf("accepted %+v", got)
		}
	})
}
