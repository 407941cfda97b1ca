package report

import (
	"bufio"
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// writeSARIF prints SARIF 2.1.0.
func writeSARIF(w *bufio.Writer, r Report, _ term.Style) error {
	// Brackets would make a link (SARIF §3.11.6). Braces are placeholders only
	// in a message that has arguments, and these have none.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	var rules, results []ljson.Value
	index, summaries := map[string]int{}, map[string]string{}
	if r.Summaries != nil {
		summaries = r.Summaries()
	}
	for i, fingerprint := range uniqueFingerprints(r.Findings) {
		f := r.Findings[i]
		if _, ok := index[f.Rule]; !ok {
			index[f.Rule] = len(rules)
			tags := []string{string(f.Category)}
			if class := owaspOf(f); class != "" {
				tags = append(tags, "OWASP "+class)
			}
			rules = append(rules, ljson.NewObject(
				ljson.M("id", ljson.NewString(f.Rule)),
				ljson.M("shortDescription", single("text", literal.Replace(safeLine(cmp.Or(summaries[f.Rule], f.Rule))))),
				ljson.M("properties", ljson.NewObject(ljson.M("tags", ljson.NewStrings(tags))))))
		}
		results = append(results, ljson.NewObject(
			ljson.M("ruleId", ljson.NewString(f.Rule)),
			ljson.M("ruleIndex", ljson.NewInt(int64(index[f.Rule]))),
			ljson.M("level", ljson.NewString(byLevel(f, "error", "warning", "note"))),
			ljson.M("message", single("text", literal.Replace(safeLine(subject(f))+": "+body(f)))),
			ljson.M("locations", ljson.NewArray(ljson.NewObject(
				ljson.M("physicalLocation", sarifPlace(f)),
				ljson.M("logicalLocations", ljson.NewArray(single("fullyQualifiedName", safeLine(subject(f)+f.Path))))))),
			ljson.M("partialFingerprints", single("mcpreel/v1", fingerprint))))
	}
	driver := ljson.NewObject(
		ljson.M("name", ljson.NewString("mcpreel")),
		ljson.M("version", ljson.NewString(buildinfo.Version())),
		ljson.M("rules", ljson.NewArray(rules...)))
	run := ljson.NewObject(ljson.M("tool", ljson.NewObject(ljson.M("driver", driver))), ljson.M("results", ljson.NewArray(results...)))
	return encode(w, ljson.NewObject(
		ljson.M("$schema", ljson.NewString("https://json.schemastore.org/sarif-2.1.0.json")),
		ljson.M("version", ljson.NewString("2.1.0")),
		ljson.M("runs", ljson.NewArray(run))), "  ")
}

// single returns an object that holds one text.
func single(key, text string) ljson.Value {
	return ljson.NewObject(ljson.M(key, ljson.NewString(text)))
}

// sarifPlace returns f's file and line, and is missing for a live server.
func sarifPlace(f finding.Finding) ljson.Value {
	if f.File == "" {
		return nil
	}
	uri := url.URL{Path: portablePath(f.File)}
	if filepath.IsAbs(filepath.FromSlash(uri.Path)) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return ljson.NewObject(
		ljson.M("artifactLocation", single("uri", uri.String())),
		ljson.M("region", ljson.NewObject(ljson.M("startLine", ljson.NewInt(int64(max(f.Line, 1)))))))
}
