package excerpt

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Range holds the exchange numbers from First to Last. A zero end is open.
type Range struct{ First, Last int }

func (r Range) holds(n int) bool { return n >= r.First && (r.Last == 0 || n <= r.Last) }

// String spells r so that ParseRange reads it.
func (r Range) String() string {
	if r.Last == 0 {
		return fmt.Sprintf("%d:", r.First)
	}
	return fmt.Sprintf("%d:%d", max(r.First, 1), r.Last)
}

// ParseRange reads A:B, A:, :B or a single number.
func ParseRange(text string) (Range, error) {
	first, last, pair := strings.Cut(text, ":")
	if !pair {
		last = first
	}
	ok := first != "" || last != ""
	end := func(text string) int {
		n, err := strconv.Atoi(text)
		ok = ok && (text == "" || err == nil && n >= 1)
		return n
	}
	r := Range{end(first), end(last)}
	if !ok || r.Last != 0 && r.Last < r.First {
		return Range{}, fmt.Errorf("--range %q is no range; give the first and last number that `mcpreel show` prints, such as 12:15, 12: or :15", text)
	}
	return r, nil
}

// ParseSince reads an age such as 90s, 2h, 3d or 1w, a date, a date and time, or
// a time of today. A time with no zone is in now's.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		count, ok := strings.CutSuffix(text, unit)
		if n, err := strconv.ParseUint(count, 10, 16); ok && err == nil {
			return now.AddDate(0, 0, -int(n)*days), nil
		}
	}
	for _, full := range []string{strings.Replace(text, " ", "T", 1), now.Format(time.DateOnly) + "T" + text} {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			if t, err := time.ParseInLocation(layout, full, now.Location()); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("--since %q is no time; give an age such as 30m, 2h or 3d, or a time such as 14:30, 2026-01-31 or 2026-01-31T14:30:00Z", text)
}
