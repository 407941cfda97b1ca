package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// sample has a finding of each shape, a test of each status, and a score.
func sample() Report {
	findings := []finding.Finding{
		{Rule: "input-required-added", Level: finding.Error, Category: finding.Contract, Kind: finding.Tool, Name: "get_forecast",
			Path: "/inputSchema/required", Message: `"units" is now required`, Witness: []byte(`{"city":"Oslo"}`), Direction: finding.Input,
			Impact: &finding.Impact{Broken: 3, Calls: 14, Example: []byte(`{"city":"Tokyo"}`)}, File: "mcp/my weather.json", Line: 41},
		{Rule: "test-failed", Level: finding.Error, Category: finding.Test, Kind: finding.Tool, Name: "echo", Message: "the text differs",
			Change: &finding.Change{Old: "hi", New: "ho"}, Hint: "mcpreel test suite.yaml --run echoes", File: "suite.yaml", Line: 7},
		{Rule: "description-changed", Level: finding.Warning, Category: finding.Model, Kind: finding.Tool, Name: "save_city", Path: "/description",
			Message: "the description changed", Change: &finding.Change{Old: "Saves a city to the list.", New: "Saves any city to the list, for good."},
			File: "mcp/my weather.json", Line: 90},
		{Rule: "revision-old", Level: finding.Info, Category: finding.Protocol, Kind: finding.Server, Message: "100% legacy"},
	}
	for i := range findings {
		findings[i].Identify()
	}
	removed := finding.Finding{Rule: "tool-removed", Level: finding.Error, Category: finding.Contract, Kind: finding.Tool, Name: "list_cities",
		Message: "the tool was removed", File: "mcp/my weather.json", Line: 12}
	removed.Identify()
	return Report{Findings: findings, Accepted: 1, Excused: []Excused{{removed, "No caller is left."}},
		Versions: []Version{{Name: "weather", Old: "1.0.0", New: "1.0.0", Files: []string{"mcp/my weather.json"}}},
		Sides:    []Side{{"old", "mcp/my weather.json", "weather 1.0"}, {"new", "the live server", ""}},
		Tests: []Test{
			{Name: "lists #1", Status: Passed, File: "suite.yaml", Line: 2, Retries: 2, Seconds: 1.25},
			{Name: "echoes", Status: Failed, File: "suite.yaml", Line: 5, Findings: []string{findings[1].Fingerprint}},
			{Name: "is quick", Status: Skipped, File: "suite.yaml", Line: 12, Reason: "offline"}},
		Score: &Score{Points: 45, Deductions: []finding.Deduction{{Rule: "stdout-noise", Category: finding.Protocol, Count: 1, Points: 55}}}}
}

func render(t testing.TB, r Report, format string) string {
	t.Helper()
	var b strings.Builder
	if err := r.Write(&b, Format(format)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestFormats(t *testing.T) {
	if got := strings.Join(Formats(), " "); got != "text json ndjson markdown github sarif junit gitlab tap html agent changelog matrix minimal quiet" {
		t.Fatal(got)
	}
	for _, format := range Formats() {
		got, path := render(t, sample(), format), filepath.Join("testdata", "sample."+format)
		if format == "html" { // the style sheet is a file of its own
			got = got[strings.Index(got, "<body>"):]
		}
		if *update {
			os.WriteFile(path, []byte(got), 0o666)
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs from %s (%v); if that is meant, run with -update:\n%s", format, path, err, got)
		}
	}
}

func TestNothingFound(t *testing.T) {
	for format, want := range map[string]string{
		"text": "No findings.\n", "json": `"findings": []`, "markdown": "## ✅ mcpreel: No findings\n", "sarif": `"results": []`,
		"gitlab": "[]\n", "junit": `tests="1" failures="0"`, "tap": "1..1\nok 1", "html": "No findings</h1>",
	} {
		if got := render(t, Report{}, format); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", format, want, got)
		}
	}
	if got := render(t, Report{}, "ndjson"); got != "" {
		t.Errorf("ndjson is %q", got)
	}
}

func TestFailOnDecidesWhatIsAFailedCheck(t *testing.T) {
	for level, want := range map[finding.Level]int{"never": 2, finding.Error: 2, finding.Warning: 3, finding.Info: 4} {
		r := sample()
		r.FailOn = level
		if tap, junit := strings.Count(render(t, r, "tap"), "\nnot ok"), strings.Count(render(t, r, "junit"), "<failure"); tap != want || junit != want {
			t.Errorf("%s: %d in TAP and %d in JUnit, want %d", level, tap, junit, want)
		}
	}
}

// hostileText tries to get out of every format.
const hostileText = "::error::a\n  ::stop-commands::b\r::warning::c ##[error]d \x1b[31m\x1b]0;title\a \u009b \u202e \x00 \U000e0041 " +
	"<script>alert(1)</script> <img src=x onerror=y> </details> --> ]]> @octocat a@example.com #12 GH-3 [link](https://example.com) " +
	"![i](x) www.example.com :smile: **bold** `tick` | $x$ &amp;\n# Heading\nnot ok 9\nBail out!\n```\n  ...\n"

func hostile(text string) Report {
	witness, _ := json.Marshal(map[string]string{"text": text})
	f := finding.Finding{Rule: text, Level: finding.Warning, Category: finding.Category(text), Kind: finding.Kind(text), Name: text, Path: text,
		Message: text, Hint: text, File: text, Line: 1, Fingerprint: text, Server: text, Witness: witness,
		Change: &finding.Change{Old: "old " + text, New: text + " new " + text}, Impact: &finding.Impact{Example: witness}}
	failure := f
	failure.Category = finding.Test
	broken := f
	broken.Level, broken.Category = finding.Error, finding.Contract
	row := Server{text, []Step{{Name: text, Summary: text}}}
	return Report{Findings: []finding.Finding{f, failure}, Sides: []Side{{text, text, text}}, Servers: []Server{row, row},
		Accepted: 1, Excused: []Excused{{broken, text}}, Versions: []Version{{Name: text, Old: text, New: text, Server: text}},
		Tests: []Test{{Name: text, Server: text, Status: Failed, File: text, Findings: []string{text}}, {Name: text, Status: Skipped, Reason: text}},
		Score: &Score{Deductions: []finding.Deduction{{Rule: text, Category: finding.Category(text)}}}}
}

// checkInert holds for any text, in every format.
func checkInert(t testing.TB, text string) {
	for _, format := range Formats() {
		got, commands := render(t, hostile(text), format), 0
		if i := strings.IndexFunc(got, func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }); i >= 0 {
			t.Fatalf("%s has the character %+q", format, []rune(got[i:])[0])
		}
		for line := range strings.Lines(got) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
				commands++
			}
		}
		if want := map[string]int{"github": 2}[format]; commands != want {
			t.Fatalf("%s has %d workflow commands, want %d:\n%s", format, commands, want, got)
		}
	}
	checkMarkdown(t, render(t, hostile(text), "markdown"))
	checkMarkdown(t, render(t, hostile(text), "changelog"))
	checkHTML(t, render(t, hostile(text), "html"))
	if n := len(regexp.MustCompile(`(?m)^\s*(ok|not ok|Bail out|\.\.\.)`).FindAllString(render(t, hostile(text), "tap"), -1)); n != 5 {
		t.Fatalf("TAP has %d lines of its own, want 3 results and 2 ends of blocks", n)
	}
	for decoder := xml.NewDecoder(strings.NewReader(render(t, hostile(text), "junit"))); ; {
		if _, err := decoder.Token(); err == io.EOF {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
	if n := strings.Count(render(t, hostile(text), "agent"), "\n"); n != 4 {
		t.Fatalf("agent has %d lines, want the verdict, 2 findings and a deduction", n)
	}
}

// checkHTML takes away our own tags, and wants nothing left that could make one.
func checkHTML(t testing.TB, page string) {
	own := regexp.MustCompile(`</?(body|html|main|h[123]|small|article|span|strong|code|p|dl|dt|dd|ins|del|table|tr|th|td|a|details|summary)( class="[^"<>]*")?( (id="|href="#)finding-\d+")?>`)
	_, body, _ := strings.Cut(page, "</head>")
	if rest := own.ReplaceAllString(body, ""); body == "" || strings.ContainsAny(rest, `<>"`) {
		t.Fatalf("markup got into the page:\n%s", page)
	}
}

// checkMarkdown takes away code and our own markup, and wants no other left.
func checkMarkdown(t testing.TB, markdown string) {
	code := regexp.MustCompile("`[^`\n]+`|<code>(?:[^<>`*\\[\\]@|\n]|<!---->)*</code>")
	own := regexp.MustCompile(`(?m)^#+ .*|^<!-- Left out.*|^\|.*\|$|^- \*\*|\*\*:|^  - \w+:?|</?(ins|del|details|summary)>`)
	rest := own.ReplaceAllString(code.ReplaceAllString(markdown, "code"), " ")
	if bad := regexp.MustCompile("(?i)[<>@#*_`\\[\\]|$&~\\\\]|://|www\\.|gh-\\d|:\\w+:").FindString(rest); bad != "" {
		t.Fatalf("%q is outside code:\n%s", bad, markdown)
	}
	if strings.Contains(markdown, "``") {
		t.Fatalf("two code spans touch:\n%s", markdown)
	}
	if n := strings.Count(markdown, "\n#"); n > 2 {
		t.Fatalf("%d headings, want at most 2:\n%s", n, markdown)
	}
}

func TestServerTextStaysText(t *testing.T) {
	checkInert(t, hostileText)
	for word := range strings.FieldsSeq(hostileText) {
		checkInert(t, word)
	}
	if page := render(t, hostile(hostileText), "html"); strings.Contains(page, "<script") || strings.Contains(page, "<img") {
		t.Errorf("markup got into the page:\n%s", page)
	}
	if log := render(t, hostile(hostileText), "sarif"); !strings.Contains(log, `\\[link\\](https`) {
		t.Errorf("a link got into a SARIF message:\n%s", log)
	}
}

func FuzzServerText(f *testing.F) {
	for _, seed := range []string{"", " ", "\\", "a`b", ":\u200b:", "(\"@a\")", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) < 200 {
			checkInert(t, text)
		}
	})
}

func TestSavedReportReadsBack(t *testing.T) {
	for _, want := range []Report{sample(), hostile(hostileText), {}} {
		saved := render(t, want, "json")
		got, err := Parse("saved", []byte(saved))
		if err != nil {
			t.Fatal(err)
		}
		if again := render(t, got, "json"); again != saved || len(got.Findings) > 0 && got.Findings[0].Message != want.Findings[0].Message {
			t.Errorf("JSON changed:\n%s", again)
		}
		lines := render(t, want, "ndjson")
		if got, err = Parse("saved", []byte(strings.ReplaceAll(lines, "\n", "\r\n\n"))); err != nil || render(t, got, "ndjson") != lines {
			t.Errorf("NDJSON changed: %v", err)
		}
	}
}

func TestParseNamesTheLine(t *testing.T) {
	const good = `{"rule":"a","level":"info"}` + "\n"
	for text, want := range map[string]string{
		good + `{"rule":"b","lev`:                    "f:2: not valid JSON",
		good + good + `{"rule":"b","level":"fatal"}`: `f:3: a finding has the unknown level "fatal"`,
		good + "[1]":                                            "f:2: a finding cannot be a JSON array",
		good + "<<<<<<< HEAD\n":                                 "f:2: git conflict markers",
		`{"mcpreel": 1, "sessions": []}`:                        "f:1: this is no report",
		"{\"findings\": [\n{\"level\": \"info\"}]}":             `f:2: a finding has no "rule"`,
		"{\"findings\": [\n{\"line\": \"1\"}]}":                 `f:2: "line" cannot be a JSON string`,
		"{\"findings\": [], \"tests\": [\n{\"status\":\"?\"}]}": `f:2: a test has the unknown status`,
		"{\"findings\": [\n":                                    "truncated",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(render(f, sample(), "json")))
	f.Add([]byte(render(f, sample(), "ndjson")))
	f.Add([]byte(`{"rule":"a","level":"error","witness":null,"impact":{},"change":{}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if r, err := Parse("f", text); err == nil {
			for _, format := range Formats() {
				render(t, r, format)
			}
		}
	})
}

func many(n int, message string) Report {
	var r Report
	for i := range n {
		f := sample().Findings[i%4]
		f.Name, f.Message = fmt.Sprint("tool", i), fmt.Sprint(i, message)
		r.Findings = append(r.Findings, f)
	}
	finding.Sort(r.Findings)
	return r
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, r := range []Report{many(2000, "short"), many(200, strings.Repeat("<@ ", 50_000))} {
		got := render(t, r, "markdown")
		shown := strings.Count(got, "\n- **")
		if len(got) > MaxMarkdownSize || shown == 0 || !strings.HasPrefix(got, "## ❌ mcpreel: "+r.verdict()) ||
			!strings.Contains(got, fmt.Sprintf("**%d more findings did not fit.**", len(r.Findings)-shown)) {
			t.Errorf("%d bytes, %d findings shown, ending in %q", len(got), shown, got[len(got)-200:])
		}
	}
}

func TestCodeHostsGetDistinctFingerprints(t *testing.T) {
	r := many(8, "same")
	var issues []codeQualityIssue
	if err := json.Unmarshal([]byte(render(t, r, "gitlab")), &issues); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, issue := range issues {
		seen[issue.Fingerprint] = true
	}
	if len(seen) != 8 {
		t.Errorf("%d fingerprints for 8 findings", len(seen))
	}
}

func TestPathsAreRelativeToTheWorkingFolder(t *testing.T) {
	dir, _ := os.Getwd()
	r := sample()
	r.Findings[0].File = filepath.Join(dir, "mcp", "a.json")
	if got := render(t, r, "github"); !strings.HasPrefix(got, "::error file=mcp/a.json,line=41,") {
		t.Error(got)
	}
}

func TestWordDiff(t *testing.T) {
	long := strings.Repeat("word ", 40)
	for _, c := range [][3]string{
		{"Reads a file.", "Reads any file.", "Reads [-a-]{+any+} file."},
		{"", "new", "{+new+}"},
		{"same", "same", "same"},
		{"a\u200bb", "ab", `[-a\u200bb-]{+ab+}`},
		{"读取文件", "删除文件", "[-读取-]{+删除+}文件"},
		{long + "old " + long, long + "new " + long, "…" + long[:40] + "[-old-]{+new+}" + " " + long[:39] + "…"},
	} {
		if got := (detail{Diff: wordDiff(c[0], c[1])}).plain(); got != c[2] {
			t.Errorf("%q to %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	spans := wordDiff(strings.Repeat("a ", 500_000), strings.Repeat("b,", 500_000))
	if len(spans) != 2 || !spans[0].Removed || !spans[1].Added || len(spans[0].Text+spans[1].Text) > MaxFieldLength+10 {
		t.Errorf("a huge change gives %d spans", len(spans))
	}
}

func TestWordDiffLosesNothing(t *testing.T) {
	text := rapid.StringMatching(`([abé]{1,2}[ .\n]){0,7}`)
	testkit.Property(t, 100, func(t *rapid.T) {
		want := [2]string{text.Draw(t, "before"), text.Draw(t, "after")}
		var got [2]string
		for _, s := range wordDiff(want[0], want[1]) {
			if !s.Added {
				got[0] += s.Text
			}
			if !s.Removed {
				got[1] += s.Text
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	r := many(1000, "the description changed")
	for _, format := range Formats() {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				r.Write(&bytes.Buffer{}, Format(format))
			}
		})
	}
}
