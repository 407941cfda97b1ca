package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

const howToSave = "save one with --output json=FILE"

// Parse reads a report that was saved as JSON or NDJSON, from text that package
// textfile has decoded. Empty text is NDJSON with no findings. name is for
// errors.
func Parse(name string, text []byte) (Report, error) {
	first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	if line, _ := ljson.Parse(first); len(first) == 0 || line.Get("rule").Exists() {
		return parseLines(name, text)
	}
	root, err := textfile.ParseJSON(name, text)
	if err != nil {
		return Report{}, err
	}
	at := func(v ljson.Value, err error) error {
		offset, _ := ljson.Offset(text, v)
		return fmt.Errorf("%s:%d: %w; %s", name, 1+bytes.Count(text[:offset], []byte("\n")), err, howToSave)
	}
	if root.Get("findings").Kind() != ljson.Array {
		return Report{}, at(root, errors.New(`this is no report: it has no "findings" array`))
	}
	var doc document
	if err := json.Unmarshal(root.Without("findings"), &doc); err != nil {
		return Report{}, at(root, describe(err))
	}
	r := Report{Sides: doc.Sides, Servers: doc.Servers, Versions: doc.Versions, Tests: doc.Tests,
		Accepted: max(doc.Summary.Accepted, len(doc.Excused)), Excused: doc.Excused}
	if doc.Summary.Score != nil {
		r.Score = &Score{Points: *doc.Summary.Score, Deductions: doc.Deductions}
	}
	for i, t := range r.Tests {
		if !slices.Contains([]Status{Passed, Failed, Skipped}, t.Status) {
			return Report{}, at(root.Get("tests").Index(i), fmt.Errorf("a test has the unknown status %q", t.Status))
		}
	}
	for _, v := range root.Get("findings").Elements() {
		f, err := parseFinding(v)
		if err != nil {
			return Report{}, at(v, err)
		}
		r.Findings = append(r.Findings, f)
	}
	return r, nil
}

func parseLines(name string, text []byte) (Report, error) {
	var r Report
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		f, err := parseFinding(line)
		if err != nil {
			if err := textfile.Conflict(name, text); err != nil {
				return Report{}, err
			}
			return Report{}, fmt.Errorf("%s:%d: %w; each line must be one finding, so fix or delete this one", name, number, err)
		}
		r.Findings = append(r.Findings, f)
	}
	return r, nil
}

func parseFinding(text []byte) (f finding.Finding, err error) {
	switch err := json.Unmarshal(text, &f); {
	case err != nil:
		return f, describe(err)
	case f.Rule == "":
		return f, errors.New(`a finding has no "rule"`)
	case !slices.Contains([]finding.Level{finding.Error, finding.Warning, finding.Info}, f.Level):
		return f, fmt.Errorf("a finding has the unknown level %q", f.Level)
	case f.Fingerprint == "":
		f.Identify()
	}
	return f, nil
}

// describe words a decoder's error without the names of Go types.
func describe(err error) error {
	var wrong *json.UnmarshalTypeError
	switch {
	case !errors.As(err, &wrong):
		return fmt.Errorf("not valid JSON: %w", err)
	case wrong.Field == "":
		return fmt.Errorf("a finding cannot be a JSON %s", wrong.Value)
	}
	return fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
}
