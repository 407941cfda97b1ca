package diff_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// release is two adjacent versions of a published server, with model-made labels.
type release struct {
	Server, Old, New     string
	Breaking, Borderline []struct {
		Kind finding.Kind
		Name string
		Why  string
	}

	before, after diff.Side
}

func releases(t *testing.T) []release {
	data, err := os.ReadFile(testkit.Shared(t, "drift", "pairs.json"))
	if err != nil {
		t.Fatal(err)
	}
	var list []release
	if err := json.Unmarshal(data, &list); err != nil {
		t.Fatal(err)
	}
	open := func(server, version string) diff.Side {
		c, err := cassette.Open(testkit.Shared(t, "drift", server, version+".json"))
		if err != nil {
			t.Fatal(err)
		}
		return diff.Side{Cassette: c, File: version}
	}
	for i, r := range list {
		list[i].before, list[i].after = open(r.Server, r.Old), open(r.Server, r.New)
	}
	return list
}

func TestPublishedServers(t *testing.T) {
	type item struct {
		kind finding.Kind
		name string
	}
	for _, r := range releases(t) {
		name := r.Server + " " + r.Old + " to " + r.New
		findings := diff.Compare(r.before, r.after, diff.Options{})
		broken, warned := map[item]bool{}, map[item]bool{}
		for _, f := range grave(findings) {
			warned[item{f.Kind, f.Name}] = true
			if f.Level == finding.Error && f.Category == finding.Contract {
				broken[item{f.Kind, f.Name}] = true
				if f.Direction != "" && f.Witness == nil {
					t.Errorf("%s: no witness: %s", name, f.Message)
				}
			}
		}
		labelled := map[item]bool{}
		for _, label := range r.Breaking {
			if labelled[item{label.Kind, label.Name}] = true; !broken[item{label.Kind, label.Name}] {
				t.Errorf("%s: %s is no error: %s", name, label.Name, label.Why)
			}
		}
		for it := range broken {
			if !labelled[it] {
				t.Errorf("%s: %s is an error, and not labelled so", name, it.name)
			}
		}
		for _, label := range r.Borderline {
			if !warned[item{label.Kind, label.Name}] {
				t.Errorf("%s: %s is no warning: %s", name, label.Name, label.Why)
			}
		}
		if fails := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Level == finding.Error }); fails != (len(r.Breaking) > 0) {
			t.Errorf("%s: the verdict is wrong:\n%s", name, spell(grave(findings)))
		}
		expect(t, diff.Compare(r.before, r.before, diff.Options{}))
		expect(t, diff.Compare(r.after, r.after, diff.Options{}))
	}
}
