package against

import (
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
)

func TestTheClockMakesNoSnapshotStale(t *testing.T) {
	dated := func(date string) *cassette.Cassette {
		c, err := cassette.Parse("", []byte(`{"tools":[{"name":"t","description":"As of `+date+`.","inputSchema":{"type":"object"}}]}`))
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c := Comparison{Diff: func(before, after diff.Side) ([]finding.Finding, error) {
		return diff.Compare(before, after, diff.Options{}), nil
	}}
	for date, want := range map[string]int{time.Now().UTC().Format(time.DateOnly): 0, "2021-03-04": 1} {
		if stale, err := c.staleness(pair{new: dated("2020-01-02")}, dated(date)); err != nil || len(stale) != want {
			t.Errorf("%s: got %v and %v, want %d findings", date, stale, err, want)
		}
	}
}
