package lint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func TestAGoodServerScores100(t *testing.T) {
	if r := judge(t, modern().call(goodResult)); r.Score != 100 || len(r.Findings) > 0 || r.Revision != revision.Latest {
		t.Errorf("got %+v", r)
	}
	if r := judge(t, legacy()); r.Score != 100 {
		t.Errorf("an old revision costs %d points", 100-r.Score)
	}
}

func TestNothingOffsetsAViolation(t *testing.T) {
	var poor []string
	for i := range 300 {
		poor = append(poor, fmt.Sprintf(`{"name":"tool %d","inputSchema":{"type":"object","properties":{"a":{"type":"array","default":"%s"}}}}`, i, strings.Repeat("x", 5000)))
	}
	worst := judge(t, modern(poor...))
	quality := 0
	for _, d := range worst.Deductions {
		if d.Category == finding.Quality {
			quality += d.Points
		}
	}
	one := judge(t, modern().during(`{"noise":"ready"}`))
	two := judge(t, modern().during(`{"noise":"ready"}`).set("response.jsonrpc", "null"))
	if quality != 50 || one.Score != 45 || two.Score != 35 {
		t.Errorf("quality costs %d at worst; one violation scores %d, and two %d", quality, one.Score, two.Score)
	}
	if both := judge(t, modern(), modern(named("other")).during(`{"noise":"ready"}`)); both.Score != one.Score {
		t.Errorf("of two servers the score is %d, not the lower one", both.Score)
	}
}

func TestAFindingHasItsPlaceAndSource(t *testing.T) {
	bad := edit(goodResult, "structuredContent.sky", "1")
	found := judge(t, begin(revision.V20250618).call(goodResult).call(bad).call(bad)).Findings[0]
	if found.Rule != outputMismatch || found.Name != "get_sky" || found.Path != "/result/structuredContent/sky" || found.File != "0.json" || found.Line != 7 ||
		!strings.HasSuffix(found.Message, "(2 times)") || !strings.HasSuffix(found.Hint, "/2025-06-18/server/tools#output-schema") {
		t.Errorf("got %+v", found)
	}
	for _, c := range protocolCases() {
		for _, f := range judge(t, c.trips).Findings {
			if f.Category == finding.Protocol && (!strings.Contains(f.Hint, "/specification/20") || f.Line == 0 && f.Level == finding.Error) {
				t.Errorf("no section or no line: %+v", f)
			}
		}
	}
}

func TestTextOnly(t *testing.T) {
	subjects := []Subject{modern(tool("outputSchema", "")).subject(t, "a.json")}
	if r, err := Run(subjects, Options{TextOnly: []string{"get_sky"}}); err != nil || r.Score != 100 {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := Run(subjects, Options{TextOnly: []string{"get_ski"}}); err == nil || !strings.Contains(err.Error(), `did you mean "get_sky"`) {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyCassetteHasNoScore(t *testing.T) {
	if _, err := Run([]Subject{{File: "a.json", Cassette: &cassette.Cassette{}}}, Options{}); err == nil {
		t.Error("no error")
	}
}

func TestACatalogFileIsNotBlamedForWhatItLeavesOut(t *testing.T) {
	for _, head := range []string{``, `"protocolVersion":"2026-07-28",`, `"serverInfo":{"name":"a"},`} {
		c, err := cassette.Parse("a.json", []byte(`{`+head+`"tools":[`+goodTool+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		if r, err := Run([]Subject{{Cassette: c}}, Options{}); err != nil || r.Score != 100 {
			t.Errorf("%s: %+v, %v", head, r, err)
		}
	}
}

func TestPublishedCatalogsHaveNoSecurityFinding(t *testing.T) {
	files, _ := filepath.Glob(testkit.Shared(t, "drift", "*", "*.json"))
	if len(files) == 0 {
		t.Fatal("no catalogs")
	}
	for _, file := range files {
		c, err := cassette.Open(file)
		if err != nil {
			t.Fatal(err)
		}
		r, err := Run([]Subject{{File: file, Cassette: c}}, Options{})
		if i := slices.IndexFunc(r.Findings, func(f finding.Finding) bool { return f.Category == finding.Security }); err != nil || i >= 0 {
			t.Errorf("%s: %v, %+v", file, err, r.Findings[max(i, 0):])
		}
	}
}

func FuzzRun(f *testing.F) {
	for _, c := range slices.Concat(protocolCases()[:8], securityCases()[:3], extensionCases()) {
		f.Add(c.trips.protocol, strings.Join(c.trips.exchanges, ","))
	}
	f.Fuzz(func(t *testing.T, protocol, exchanges string) {
		c, err := cassette.Parse("a.json", fmt.Appendf(nil, `{"mcpreel":1,"sessions":[{"protocol":%q,"exchanges":[%s]}]}`, protocol, exchanges))
		if err != nil {
			return
		}
		if r, err := Run([]Subject{{File: "a.json", Cassette: c}}, Options{}); err == nil && (r.Score < 0 || r.Score > 100) {
			t.Errorf("score %d", r.Score)
		}
	})
}

func BenchmarkRun(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		r := modern(append(manyTools(100), goodTool)...).call(goodResult)
		r.exchanges = append(r.exchanges, slices.Repeat(r.exchanges[2:], n)...)
		subjects := []Subject{r.subject(b, "a.json")}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Run(subjects, Options{})
			}
		})
	}
}
