package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Version is what a server called itself on the two sides of a comparison. Old and
// New are "" if unknown.
type Version struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
	// Server is that of its findings. If they have none, they are in Files.
	Server string   `json:"server,omitempty"`
	Files  []string `json:"files,omitempty"`
}

func (v Version) covers(f finding.Finding) bool {
	inFile := func(file string) bool {
		below, ok := strings.CutPrefix(f.File, file) // a folder cassette holds files
		return ok && (below == "" || strings.ContainsAny(below[:1], `/\`))
	}
	return f.Server == v.Server && (v.Server != "" || slices.ContainsFunc(v.Files, inFile))
}

// releases returns the versions, with those made one that differ only in their files,
// as a server's snapshot and its cassette do.
func (r Report) releases() (list []Version) {
	for _, v := range r.Versions {
		i := slices.IndexFunc(list, func(o Version) bool { return o.sameServer(v) && o.Old == v.Old && o.New == v.New })
		if i < 0 {
			list = append(list, v)
		} else {
			list[i].Files = slices.Concat(list[i].Files, v.Files)
		}
	}
	return list
}

func (v Version) sameServer(other Version) bool {
	return v.Name == other.Name && v.Server == other.Server
}

// remarks has a sentence, not yet escaped, for each server that breaks its callers
// under the version that it had before. An accepted break is a break still.
func (r Report) remarks() (sentences []string) {
	all := slices.Concat(r.Findings, r.acceptedFindings())
	for _, v := range r.releases() {
		if v.Old != "" && v.Old == v.New && slices.ContainsFunc(all, func(f finding.Finding) bool { return breaking(f) && v.covers(f) }) {
			sentences = append(sentences, fmt.Sprintf("The version of %s is still %s, though the change is breaking. It needs %s.",
				term.Clip(v.Name, maxNameLength), term.Clip(v.Old, maxNameLength), major.after(v.Old)))
		}
	}
	if judged := r.judged(); judged != "" {
		sentences = append(sentences, judged)
	}
	return sentences
}

// bump is the index of the part of a semantic version that must grow.
type bump int

const (
	major bump = iota
	minor
	patch
)

func parseVersion(text string) (parts []int, ok bool) {
	parts = make([]int, 3)
	_, err := fmt.Sscanf(strings.TrimPrefix(text, "v"), "%d.%d.%d", &parts[0], &parts[1], &parts[2])
	const year = 2000 // a version such as 2026.8.31 is a date
	return parts, err == nil && parts[0] < year
}

// next returns the least version that allows the bump, and which part of it grew.
// Below 1.0.0 a break takes a minor version, as npm and Cargo read it.
func (b bump) next(old []int) ([]int, bump) {
	if old[0] == 0 {
		b = min(b+1, patch)
	}
	next := append(slices.Clone(old[:b]), old[b]+1, 0, 0)
	return next[:3], b
}

// after spells the version that is needed, as in "a major version (2.0.0)".
func (b bump) after(old string) string {
	names := [...]string{"a major version", "a minor version", "a patch version"}
	parts, ok := parseVersion(old)
	if !ok {
		return names[b]
	}
	next, grown := b.next(parts)
	return fmt.Sprintf("%s (%d.%d.%d)", names[grown], next[0], next[1], next[2])
}

// fallsShort reports whether the new version is known to be less than the bump needs.
func (v Version) fallsShort(b bump) bool {
	old, oldKnown := parseVersion(v.Old)
	now, newKnown := parseVersion(v.New)
	if !oldKnown || !newKnown {
		return v.Old != "" && v.Old == v.New
	}
	next, _ := b.next(old)
	return slices.Compare(now, next) < 0
}
