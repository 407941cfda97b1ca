package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// MaxFieldLength is the number of characters of a message, witness or word diff
// that the formats for people show. JSON and NDJSON keep everything.
const MaxFieldLength = 4000

// maxNameLength is the same for a name or a path.
const maxNameLength = 200

func isDrift(f finding.Finding) bool {
	switch f.Category {
	case finding.Contract, finding.Host, finding.Model, finding.Behaviour:
		return true
	}
	return false
}

// breaking reports whether f is an error of drift.
func breaking(f finding.Finding) bool { return isDrift(f) && f.Level == finding.Error }

// label is the level as people read it.
func label(f finding.Finding) string {
	if breaking(f) {
		return "breaking"
	}
	return string(f.Level)
}

// subject names what f is about, such as "tool search".
func subject(f finding.Finding) string {
	return phrase(string(f.Kind), term.Clip(f.Name, maxNameLength), ofServer(f))
}

// ofServer is the end of a subject in a report on several servers.
func ofServer(f finding.Finding) string {
	switch name := term.Clip(f.Server, maxNameLength); {
	case name == "" || f.Kind == finding.Server && f.Name == f.Server:
		return ""
	case f.Kind == finding.Server && f.Name == "":
		return name
	default:
		return "of " + name
	}
}

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// location is "file:line", or as much of it as is known.
func location(file string, line int) string {
	if file == "" || line <= 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// place is where f is, in its file and in the thing that it is about.
func place(f finding.Finding) string {
	return strings.TrimSpace(location(f.File, f.Line) + " " + term.Clip(f.Path, maxNameLength))
}

// detail is one labelled fact of a finding. Its text is not yet escaped.
type detail struct {
	Label string
	Text  string // a sentence
	Code  string // a value, which follows the sentence
	Names []string
	Diff  []span
}

// details lists what there is to say about f besides its message and place.
func details(f finding.Finding) []detail {
	var list []detail
	switch {
	case f.Change == nil:
	case f.Category == finding.Behaviour && saysBoth(f):
	case strings.HasPrefix(f.Rule, "unapproved-"): // one cannot approve what one was not shown
		list = append(list, detail{Label: "diff", Diff: wholeDiff(f.Change.Old, f.Change.New)})
	case f.Category == finding.Test && len(f.Change.Old)+len(f.Change.New) <= shortComparison:
		list = append(list, detail{Label: "expected", Code: f.Change.Old}, detail{Label: "actual", Code: f.Change.New})
	case f.Category == finding.Test:
		list = append(list,
			detail{Label: "expected", Code: term.Clip(f.Change.Old, shortComparison)},
			detail{Label: "actual", Code: term.Clip(f.Change.New, shortComparison)})
		// What is expected may be a matcher, which has nothing in common with the value.
		if diff := wordDiff(f.Change.Old, f.Change.New); slices.ContainsFunc(diff, func(s span) bool { return !s.Added && !s.Removed }) {
			list = append(list, detail{Label: "diff", Diff: diff})
		} else {
			list[len(list)-1].Code = term.Clip(f.Change.New, MaxFieldLength)
		}
	default:
		list = append(list, detail{Label: "diff", Diff: wordDiff(f.Change.Old, f.Change.New)})
	}
	if len(f.Witness) > 0 {
		list = append(list, detail{Label: "witness", Text: witnessCaption(f.Direction), Code: value(f.Witness)})
	}
	if i := f.Impact; i != nil {
		d := detail{Label: "impact", Text: fmt.Sprintf("breaks %d of %s", i.Broken, term.Count(i.Calls, "recorded call"))}
		if len(i.Example) > 0 {
			d.Text, d.Code = d.Text+", such as", value(i.Example)
		}
		list = append(list, d)
	}
	if class := owaspOf(f); class != "" {
		list = append(list, detail{Label: "owasp", Text: class})
	}
	if f.Hint != "" {
		list = append(list, detail{Label: "hint", Text: term.Clip(f.Hint, MaxFieldLength)})
	}
	return list
}

// saysBoth reports whether the message already shows the whole of f's Change.
func saysBoth(f finding.Finding) bool {
	return strings.Contains(f.Message, f.Change.Old+" → "+f.Change.New) || strings.Contains(f.Message, fmt.Sprintf("%q → %q", f.Change.Old, f.Change.New))
}

// shortComparison is the length up to which an expected and an actual value can
// be compared by eye.
const shortComparison = 400

func witnessCaption(direction finding.Direction) string {
	switch direction {
	case finding.Input:
		return "was valid, is now rejected:"
	case finding.Output:
		return "may now be returned, was invalid:"
	}
	return ""
}

func value(raw []byte) string { return term.Clip(ljson.Value(raw).String(), MaxFieldLength) }

func message(f finding.Finding) string { return term.Clip(f.Message, MaxFieldLength) }

// plain spells a detail's content with no colour.
func (d detail) plain() string { return d.styled(false) }

// styled spells a detail's content, escaped, on one line or several.
func (d detail) styled(style term.Style) string {
	var b strings.Builder
	b.WriteString(term.Safe(d.Text))
	if d.Text != "" && d.Code != "" {
		b.WriteByte(' ')
	}
	b.WriteString(term.Safe(d.Code + strings.Join(d.Names, ", ")))
	for _, s := range d.Diff {
		switch text := term.Safe(s.Text); {
		case s.Removed:
			b.WriteString(style.Red("[-" + text + "-]"))
		case s.Added:
			b.WriteString(style.Green("{+" + text + "+}"))
		default:
			b.WriteString(text)
		}
	}
	return defuse(b.String())
}

// body is f's message and details as lines of plain, escaped text.
func body(f finding.Finding) string {
	lines := []string{safe(message(f))}
	for _, d := range details(f) {
		lines = append(lines, d.Label+": "+d.plain())
	}
	return strings.Join(lines, "\n")
}

// title tells f from other findings in a list of checks.
func title(f finding.Finding) string {
	return safeLine(strings.TrimSpace(f.Rule + ": " + subject(f) + " " + term.Clip(f.Path, maxNameLength)))
}

// portablePath spells a file as a code host knows it: with slashes, and relative
// to the top of the repository that the job runs in, or else to the working folder,
// if it lies below that.
func portablePath(file string) string {
	dir, err := os.Getwd()
	if err != nil || file == "" {
		return filepath.ToSlash(filepath.Clean(file))
	}
	absolute, _ := filepath.Abs(file)
	if _, err := os.Stat(file); err == nil {
		dir = repositoryTop(dir)
	}
	if relative, err := filepath.Rel(dir, absolute); err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return filepath.ToSlash(filepath.Clean(file))
}

// repositoryTop returns the top of the git work tree that holds dir, or else dir.
func repositoryTop(dir string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if top == filepath.Dir(top) {
			return dir
		}
	}
}

// uniqueFingerprints returns a fingerprint for each finding that no other has.
// Two files can hold the same finding, and code hosts would show only one.
func uniqueFingerprints(findings []finding.Finding) []string {
	unique := make([]string, len(findings))
	seen := map[string]int{}
	for i, f := range findings {
		unique[i] = f.Fingerprint
		if seen[f.Fingerprint]++; seen[f.Fingerprint] > 1 {
			unique[i] = fmt.Sprintf("%s-%d", f.Fingerprint, seen[f.Fingerprint])
		}
	}
	return unique
}
