package report

import (
	"bufio"
	"bytes"
	"encoding/json"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// document is a report as the json format spells it.
type document struct {
	Sides      []Side              `json:"sides,omitempty"`
	Servers    []Server            `json:"servers,omitempty"`
	Versions   []Version           `json:"versions,omitempty"`
	Findings   []classified        `json:"findings"`
	Excused    []Excused           `json:"accepted,omitempty"`
	Tests      []Test              `json:"tests,omitzero"`
	Deductions []finding.Deduction `json:"deductions,omitzero"`
	Summary    summary             `json:"summary"`
}

type summary struct {
	Error    int  `json:"error"`
	Warning  int  `json:"warning"`
	Info     int  `json:"info"`
	Accepted int  `json:"accepted,omitempty"`
	Score    *int `json:"score,omitempty"`
}

func writeJSON(w *bufio.Writer, r Report, _ term.Style) error {
	doc := document{
		Findings: classify(r.Findings),
		Sides:    r.Sides,
		Servers:  r.Servers,
		Versions: r.Versions,
		Excused:  r.Excused,
		Tests:    r.Tests,
		Summary:  summary{Error: r.count(finding.Error), Warning: r.count(finding.Warning), Info: r.count(finding.Info), Accepted: r.Accepted},
	}
	if r.Score != nil {
		doc.Summary.Score = &r.Score.Points
		doc.Deductions = append([]finding.Deduction{}, r.Score.Deductions...)
	}
	return encode(w, doc, "  ")
}

// writeNDJSON prints one finding on each line, and nothing else.
func writeNDJSON(w *bufio.Writer, r Report, _ term.Style) error {
	for _, f := range classify(r.Findings) {
		if err := encode(w, f, ""); err != nil {
			return err
		}
	}
	return nil
}

func encode[T any](w *bufio.Writer, v T, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := w.WriteString(defuse(term.SafeJSON(text.Bytes())))
	return err
}
