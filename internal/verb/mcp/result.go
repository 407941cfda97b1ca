package mcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/lint"
	"github.com/mcpreel/mcpreel/internal/verb/servers"
)

// The bounds of a result, which goes into a model's context.
const (
	maxText    = 16_000 // bytes
	maxError   = 2000   // characters
	maxNote    = 400
	maxItems   = 10 // of notes, and of commands
	maxServers = 100
)

// result holds the members of every tool's result.
type result struct {
	Servers   []servers.Summary `json:"servers,omitzero"`
	Passed    *bool             `json:"passed,omitempty"`
	Score     *int              `json:"score,omitempty"`
	Tests     int               `json:"tests,omitempty"`
	Text      *string           `json:"text,omitempty"`
	Reproduce []string          `json:"reproduce,omitempty"`
	Notes     []string          `json:"notes,omitempty"`

	// forMore says how to get the rest of a Text that is too long.
	forMore string
}

// bounded cuts a result down to size, and adds the notes, which say what was cut.
func (c *call) bounded(r result) result {
	c.mu.Lock()
	defer c.mu.Unlock()
	var cuts []string
	keep := func(count, most int, noun string) int {
		if count > most {
			cuts = append(cuts, "left out: "+term.Count(count-most, noun))
		}
		return min(count, most)
	}
	for _, note := range c.notes[:keep(len(c.notes), maxItems, "note")] {
		r.Notes = append(r.Notes, term.SafeLine(term.Clip(note, maxNote)))
	}
	r.Reproduce = r.Reproduce[:keep(len(r.Reproduce), maxItems, "command")]
	r.Servers = r.Servers[:keep(len(r.Servers), maxServers, "server")]
	if r.Text != nil && len(*r.Text) > maxText {
		kept := strings.ToValidUTF8((*r.Text)[:maxText], "")
		if end := strings.LastIndexByte(kept, '\n'); end > maxText/2 {
			kept = kept[:end+1]
		}
		cuts = append(cuts, fmt.Sprintf("the text is cut short, at %d of %d bytes; %s", len(kept), len(*r.Text), r.forMore))
		r.Text = &kept
	}
	r.Notes = append(r.Notes, cuts...)
	return r
}

// verdict is the result of a verb that has findings, at the levels that the settings give them.
func (c *call) verdict(rep report.Report) (r result, err error) {
	if levels := c.settings.Levels; levels != nil {
		if err := levels.Check(lint.CheckRuleID); err != nil {
			return r, err
		}
		rep.Findings = levels.Apply(rep.Findings)
		rep.SkipExcusedTests("the settings make no error of its failure")
	}
	finding.Sort(rep.Findings)
	for _, f := range rep.Findings {
		if command, ok := strings.CutPrefix(f.Hint, "reproduce: "); ok && !slices.Contains(r.Reproduce, command) {
			r.Reproduce = append(r.Reproduce, command)
		}
	}
	var out strings.Builder
	err = rep.Write(&out, "agent")
	r.Passed, r.Text, r.forMore = new(!rep.Fails(finding.Error)), new(out.String()), "the gravest findings come first"
	return r, err
}
