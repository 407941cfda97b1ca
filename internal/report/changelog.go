package report

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// changelogSections are in the order in which they print. A change goes to the first
// that takes it.
var changelogSections = []struct {
	heading string
	needs   bump
	takes   func(finding.Finding) bool
}{
	{"Breaking", major, breaking},
	{"May break some callers", minor, func(f finding.Finding) bool { return f.Level == finding.Warning }},
	{"Added", minor, func(f finding.Finding) bool {
		return strings.HasSuffix(f.Rule, "-added") || f.Rule == "input-widened" || f.Rule == "argument-optional"
	}},
	{"Changed", patch, func(finding.Finding) bool { return true }},
}

// writeChangelog prints release notes in Markdown, for each server that was compared.
// What a baseline accepted belongs in them, with its reason.
func writeChangelog(w *bufio.Writer, r Report, _ term.Style) error {
	changes := slices.Clone(r.Findings)
	for i := range changes {
		changes[i].Hint = ""
	}
	changes = slices.DeleteFunc(append(changes, r.acceptedFindings()...), func(f finding.Finding) bool {
		return !isDrift(f) || f.Path == "/serverInfo/version" || strings.HasPrefix(f.Rule, "cassette-") && !breaking(f)
	})
	finding.Sort(changes)
	var notes []string
	releases := r.releases()
	changed := slices.DeleteFunc(slices.Clone(releases), func(v Version) bool { return !slices.ContainsFunc(changes, v.covers) })
	for _, v := range releases {
		own := slices.DeleteFunc(slices.Clone(changes), func(f finding.Finding) bool { return !v.covers(f) })
		if len(own) == 0 && slices.ContainsFunc(changed, v.sameServer) {
			continue // a cassette that was not recorded again says nothing of the release
		}
		notes, changes = append(notes, releaseNotes(v, own)), slices.DeleteFunc(changes, v.covers)
	}
	if len(changes) > 0 || len(notes) == 0 {
		notes = append(notes, releaseNotes(Version{}, changes))
	}
	w.WriteString(strings.Join(notes, "\n"))
	others := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return isDrift(f) || f.Level == finding.Info })
	if len(others) > 0 {
		fmt.Fprintf(w, "\n<!-- Left out, as no change to the server: %s. --format text shows them. -->\n", Report{Findings: others}.tally())
	}
	return nil
}

func releaseNotes(v Version, changes []finding.Finding) string {
	title := cmp.Or(v.Name, "Changes")
	if v.New != v.Old {
		title += " " + v.New
	}
	title = "## " + prose(term.Clip(title, maxNameLength)) + "\n\n"
	if len(changes) == 0 {
		return title + "No change was found.\n"
	}
	var body strings.Builder
	needs := patch
	for _, section := range changelogSections {
		own := slices.DeleteFunc(slices.Clone(changes), func(f finding.Finding) bool { return !section.takes(f) })
		if changes = slices.DeleteFunc(changes, section.takes); len(own) == 0 {
			continue
		}
		needs = min(needs, section.needs)
		fmt.Fprintf(&body, "\n### %s\n\n", section.heading)
		for _, it := range condense(own) {
			body.WriteString(changelogLine(it))
		}
	}
	verdict := "These changes need " + needs.after(v.Old)
	if v.fallsShort(needs) {
		verdict += ", and the server says " + prose(term.Clip(v.New, maxNameLength))
	}
	return title + verdict + ".\n" + body.String()
}

func changelogLine(it item) string {
	about := prose(string(it.Kind)) + " " + code(term.Clip(it.Name, maxNameLength))
	if it.names != nil {
		about = prose(string(it.Kind)+"s") + " " + codeList(it.names)
	}
	line := "- " + strings.TrimSpace(about) + ": " + prose(message(it.Finding)) + "\n"
	if it.Hint != "" {
		line += "  - " + prose(term.Clip(it.Hint, MaxFieldLength)) + "\n"
	}
	return line
}
