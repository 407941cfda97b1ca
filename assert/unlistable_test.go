package assert_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/assert"
	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// withValue returns v with another value at the end of the steps.
func withValue(v ljson.Value, steps []string, value ljson.Value) ljson.Value {
	if len(steps) == 0 {
		return value
	}
	if i, err := strconv.Atoi(steps[0]); err == nil {
		list := v.List()
		list[i] = withValue(list[i], steps[1:], value)
		return ljson.NewArray(list...)
	}
	return v.With(steps[0], withValue(v.Get(steps[0]), steps[1:], value))
}

func listingCassette(result ljson.Value, protocol string) *cassette.Cassette {
	var params ljson.Value
	if revision.IsModern(protocol) {
		params = ljson.Value(fmt.Sprintf(`{"_meta":{%q:%q}}`, revision.MetaProtocolVersion, protocol))
		result = append(ljson.Value(`{"resultType":"complete","ttlMs":0,"cacheScope":"private",`), result.With("x", ljson.NewInt(0))[1:]...)
	}
	return &cassette.Cassette{Sessions: []*cassette.Session{{Protocol: protocol,
		Exchanges: []*cassette.Exchange{{Request: jsonrpc.Call(revision.ListTools, params), Response: jsonrpc.Success(result)}}}}}
}

func TestWhatAnSDKThrowsOnIsAnError(t *testing.T) {
	const object = `{"type":"object","properties":{"a":{"type":"string"}}}`
	good := ljson.Value(`{"tools":[{"name":"ok","inputSchema":{"type":"object"}},{"name":"t","description":"d","inputSchema":` + object +
		`,"outputSchema":` + object + `,"icons":[{"src":"data:,"}]}]}`)
	trials, err := os.ReadFile("testdata/unlistable.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(trials)) {
		fields := strings.Fields(line)
		if fields[0] == "#" {
			continue
		}
		for _, value := range fields[2:] {
			result := withValue(good, strings.Split(fields[0], "/")[1:], ljson.Value(strings.TrimPrefix(value, "-")))
			for era, protocol := range map[string]string{"legacy": revision.LatestLegacy, "modern": revision.Latest} {
				throws, c := fields[1] == era || fields[1] == "both", listingCassette(result, protocol)
				drift := diff.Compare(diff.Side{Cassette: listingCassette(good, protocol)}, diff.Side{Cassette: c}, diff.Options{})
				linted, err := assert.Lint(c, assert.LintOptions{})
				if err != nil {
					t.Fatal(err)
				}
				// The Python SDK minds "execution" in the modern era too, but for a null.
				lenient := era == "modern" && value == "null" && strings.Contains(fields[0], "/execution")
				refused := slices.ContainsFunc(drift, func(f finding.Finding) bool {
					return f.Level == finding.Error && f.Category == finding.Host && f.Rule != hostlimit.RootUnion
				})
				if refused != throws && !lenient {
					t.Errorf("%s = %s, %s: an SDK throws: %v; diff says so: %v", fields[0], value, era, throws, refused)
				}
				failed := slices.ContainsFunc(linted.Findings, func(f finding.Finding) bool { return f.Level == finding.Error })
				if throws && !failed || !throws && !lenient && slices.ContainsFunc(linted.Findings, func(f finding.Finding) bool { return f.Rule == hostlimit.Unlisted }) {
					t.Errorf("%s = %s, %s: an SDK throws: %v; lint has %v", fields[0], value, era, throws, linted.Findings)
				}
			}
		}
	}
}
