package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/report"
)

// versionOf returns what the server called itself on each side. files are those
// that its findings point at.
func versionOf(before, after diff.Side, files ...string) report.Version {
	was, is := catalog.Of(before.Cassette).ServerInfo, catalog.Of(after.Cassette).ServerInfo
	return report.Version{Name: cmp.Or(is.Get("name").Str(), files[0]), Old: was.Get("version").Str(), New: is.Get("version").Str(), Files: files}
}

// compareInGit is compare, and notes the versions where the old side is the ref's.
// The live server comes after the work tree's file, and so takes its place.
func (d *comparer) compareInGit(before, after diff.Side) ([]finding.Finding, error) {
	if file, committed := strings.CutPrefix(before.File, *d.Against+":"); committed {
		d.versions = slices.DeleteFunc(d.versions, func(v report.Version) bool { return v.Files[0] == file })
		d.versions = append(d.versions, versionOf(before, after, file))
		if d.Committed != nil {
			d.Committed(before.Cassette)
		}
	}
	return d.compare(before, after)
}
