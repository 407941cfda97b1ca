package finding_test

import (
	"fmt"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
)

func ExampleSort() {
	findings := []finding.Finding{
		{Rule: "tool-added", Level: finding.Info, Kind: finding.Tool, Name: "fetch"},
		{Rule: "tool-removed", Level: finding.Error, Kind: finding.Tool, Name: "search"},
	}
	finding.Sort(findings)
	for _, f := range findings {
		fmt.Println(f.Rule, f.Level.AtLeast(finding.Warning))
	}
	// Output:
	// tool-removed true
	// tool-added false
}

// Baselines store fingerprints, so the value itself is a promise.
func TestFingerprintIsStable(t *testing.T) {
	f := finding.Finding{Rule: "tool-removed", Kind: finding.Tool, Name: "search", File: "a.json", Line: 7, Message: "any"}
	if f.Identify(); f.Fingerprint != "303679692d7950e1" {
		t.Errorf("got %s", f.Fingerprint)
	}
}
