package prune

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// ParseAge returns the time that lies an age such as 12h, 90d or 4w before now. It
// also takes a date.
func ParseAge(text string, now time.Time) (time.Time, error) {
	before, err := excerpt.ParseSince(text, now)
	if err != nil || !before.Before(now) {
		return time.Time{}, fmt.Errorf("--older-than %q is no age; give one such as 12h, 90d or 4w, or a past date such as 2026-01-31", text)
	}
	// To read months as minutes would drop everything.
	if _, err := strconv.ParseFloat(strings.TrimSuffix(text, "m"), 64); err == nil {
		return time.Time{}, fmt.Errorf("--older-than %s could mean minutes or months; write months as days, such as 90d, and minutes as %[1]s0s", text)
	}
	return before, nil
}

var units = map[string]float64{"b": 1, "k": 1e3, "kb": 1e3, "m": 1e6, "mb": 1e6, "g": 1e9, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}

// ParseSize reads a size such as 500MB or 1.5GiB. It needs its unit, since to read
// megabytes as bytes would drop everything.
func ParseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(lower, "bkmgi")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if size := n * units[lower[len(number):]]; err == nil && size >= 1 && size < 1<<62 {
		return int64(size), nil
	}
	return 0, fmt.Errorf("--max-size %q is no size; give a number and a unit, such as 500MB or 2GiB", text)
}

// Lines says what went, or with check what would go.
func (r Result) Lines(check bool) []string {
	if !r.Changes() {
		return []string{fmt.Sprintf("%s: nothing to drop; it has %s in %s.", r.Path, term.Count(r.Kept, "session"), term.Size(int(r.Size)))}
	}
	did := "dropped"
	if check {
		did = "would drop"
	}
	var lines []string
	for _, s := range r.Dropped {
		title := fmt.Sprint("session ", s.Number)
		if s.Name != "" {
			title += " " + strconv.Quote(s.Name)
		}
		lines = append(lines, fmt.Sprintf("%s: %s %s (%s)", r.Path, did, title, s.Reason))
	}
	for _, file := range r.Parts {
		lines = append(lines, fmt.Sprintf("%s: %s %s (no session refers to it)", r.Path, did, file))
	}
	return append(lines, fmt.Sprintf("%s: %s %s, leaving %s in %s.", r.Path, did, term.Size(int(r.Freed)), term.Count(r.Kept, "session"), term.Size(int(r.Size))))
}
