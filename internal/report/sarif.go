package report

import (
	"bufio"
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The parts of SARIF 2.1.0 that a report uses.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		Properties       struct {
			Tags []finding.Category `json:"tags"`
		} `json:"properties"`
	}
	sarifResult struct {
		RuleID              string            `json:"ruleId"`
		RuleIndex           int               `json:"ruleIndex"`
		Level               string            `json:"level"`
		Message             sarifText         `json:"message"`
		Locations           []sarifLocation   `json:"locations"`
		PartialFingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical sarifPhysical  `json:"physicalLocation,omitzero"`
		Logical  []sarifLogical `json:"logicalLocations"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifLogical struct {
		FullyQualifiedName string `json:"fullyQualifiedName"`
	}
)

func writeSARIF(w *bufio.Writer, r Report, _ term.Style) error {
	// Brackets would make a link (SARIF §3.11.6). Braces are placeholders only
	// in a message that has arguments, and these have none.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	run := sarifRun{Results: []sarifResult{}}
	driver := sarifDriver{Name: "mcpreel", Version: buildinfo.Version(), Rules: []sarifRule{}}
	index, summaries := map[string]int{}, map[string]string{}
	if r.Summaries != nil {
		summaries = r.Summaries()
	}
	for i, fingerprint := range uniqueFingerprints(r.Findings) {
		f := r.Findings[i]
		if _, ok := index[f.Rule]; !ok {
			index[f.Rule] = len(driver.Rules)
			rule := sarifRule{ID: f.Rule, ShortDescription: sarifText{literal.Replace(safeLine(cmp.Or(summaries[f.Rule], f.Rule)))}}
			rule.Properties.Tags = []finding.Category{f.Category}
			driver.Rules = append(driver.Rules, rule)
		}
		run.Results = append(run.Results, sarifResult{
			RuleID:              f.Rule,
			RuleIndex:           index[f.Rule],
			Level:               byLevel(f, "error", "warning", "note"),
			Message:             sarifText{literal.Replace(safeLine(subject(f)) + ": " + body(f))},
			Locations:           []sarifLocation{sarifLocate(f)},
			PartialFingerprints: map[string]string{"mcpreel/v1": fingerprint},
		})
	}
	run.Tool.Driver = driver
	return encode(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}, "  ")
}

func sarifLocate(f finding.Finding) sarifLocation {
	l := sarifLocation{Logical: []sarifLogical{{safeLine(subject(f) + f.Path)}}}
	if f.File == "" {
		return l
	}
	uri := url.URL{Path: portablePath(f.File)}
	if filepath.IsAbs(filepath.FromSlash(uri.Path)) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	l.Physical.Artifact.URI = uri.String()
	l.Physical.Region.StartLine = max(f.Line, 1)
	return l
}
