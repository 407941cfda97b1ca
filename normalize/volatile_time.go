package normalize

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	monthPattern = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	dayPattern   = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)`
	halfPattern  = `(?:[ \x{202f}\x{a0}]?[AaPp][Mm]\b)`
	clockPattern = `\d\d?:\d\d:\d\d(?:[.,]\d+)?` + halfPattern + `?`
	offsetShape  = `[+-]\d\d:?\d\d`

	// compactPattern is ISO 8601 as it stands in a file's name or in a URL.
	compactPattern = `(\d{4})-?(\d\d)-?(\d\d)[T~_-](\d\d)(?:-|%3A)?(\d\d)(?:-|%3A)?(\d\d)(?:\.\d+|-\d{3}Z)?(?:Z|%2B(\d\d)%3A(\d\d))?`

	// timePattern matches the usual spellings of a time, longest first.
	timePattern = `(?:[上下]午|午[前後])` + clockPattern + `|\b(?:` + compactPattern + `|` +
		// ISO 8601, and logs in its manner, to Go's monotonic reading
		`\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?` + offsetShape + `)?(?: [A-Z]{3,5} m=[+-][\d.]+)?)?` +
		// HTTP and mail
		`|` + dayPattern + `, \d\d? ` + monthPattern + ` \d{4} ` + clockPattern + `(?: ` + offsetShape + `)?` +
		// JavaScript's Date.toString and toDateString
		`|` + dayPattern + ` ` + monthPattern + ` \d\d \d{4}(?: ` + clockPattern + ` GMT` + offsetShape + `(?: \([^()]{3,60}\))?)?` +
		// date(1) and ctime
		`|` + dayPattern + ` ` + monthPattern + ` [ \d]?\d ` + clockPattern + `(?: [A-Z]{3,5})? \d{4}` +
		// toLocaleString
		`|\d\d?[/.]\d\d?[/.]\d{4}(?:,? ` + clockPattern + `)?` +
		`|` + clockPattern + `|\d\d?:\d\d` + halfPattern +
		// seconds, milliseconds, microseconds or nanoseconds since 1970
		`|[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b)`
)

// dateLayouts read what is left of a time without its clock.
var dateLayouts = []string{"2006-01-02", "2006/01/02", "Mon 2 Jan 2006", "Mon Jan 2 2006", "1/2/2006", "2/1/2006", "2.1.2006"}

var clockParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:T|\p{Han}+)?(\d\d?):(\d\d)(?::(\d\d))?(?:[.,]\d+)?(` + halfPattern + `)?(?: ?(?:GMT)?([+-]\d\d):?(\d\d)|Z)?(?: [A-Z]{3,5}\b)?(?: m=.*| \(.*\))?`)
})

var compactParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(compactPattern) })

// epoch reads a number as a time since 1970, in the unit that its length
// suggests. Only the years 2020 to 2039 count.
func epoch(number string) (time.Time, bool) {
	whole, _, _ := strings.Cut(number, ".")
	if n := len(whole); n < 10 || n > 19 || n%3 != 1 {
		return time.Time{}, false
	}
	seconds, err := strconv.ParseInt(whole[:10], 10, 64)
	return time.Unix(seconds, 0), err == nil && seconds >= 1_577_836_800 && seconds < 2_208_988_800
}

// period is when a recording was made. The zero period is unknown.
type period struct{ from, till time.Time }

// explains reports whether a time in the recording can be the clock's doing: it
// is within an hour of the recording, or a whole number of quarter hours from
// it, as another time zone or an expiry gives. Any time can, if the period is
// unknown.
func (p period) explains(text string) bool {
	if instant, ok := epoch(text); ok || strings.Trim(text, "0123456789.") == "" && strings.Count(text, ".") < 2 {
		return ok && (p.from.IsZero() || p.near(instant, time.Hour) || p.inStep(instant))
	}
	if p.from.IsZero() {
		return true
	}
	if m := compactParts().FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("%s-%s-%sT%s:%s:%s+%02s:%02s", m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8])
	}
	parts := clockParts().FindStringSubmatch(text)
	if parts == nil {
		return onDate(text, func(date time.Time) bool { return p.near(date.Add(12*time.Hour), 26*time.Hour) })
	}
	number := func(i int) time.Duration { n, _ := strconv.Atoi(parts[i]); return time.Duration(n) }
	hour := number(1)
	if parts[4] != "" {
		if hour %= 12; strings.ContainsAny(parts[4], "Pp") {
			hour += 12
		}
	}
	zone := number(5)*time.Hour + number(6)*time.Minute
	if strings.HasPrefix(parts[5], "-") {
		zone -= 2 * number(6) * time.Minute
	}
	clock := hour*time.Hour + number(2)*time.Minute + number(3)*time.Second - zone
	_, local := p.from.Zone()
	fits := func(margin time.Duration) func(time.Time) bool {
		return func(date time.Time) bool {
			t := date.Add(clock)
			return p.near(t, margin) || p.near(t.Add(-time.Duration(local)*time.Second), margin) || p.inStep(t)
		}
	}
	if date := strings.Replace(text, parts[0], " ", 1); strings.TrimSpace(date) != "" {
		return onDate(date, fits(time.Hour))
	}
	today, byClock := p.from.UTC().Truncate(24*time.Hour), fits(2*time.Minute)
	return byClock(today) || byClock(today.AddDate(0, 0, 1)) || byClock(today.AddDate(0, 0, -1))
}

// onDate reports whether any reading of a date fits.
func onDate(text string, fits func(time.Time) bool) bool {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ")
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil && fits(date) {
			return true
		}
	}
	return false
}

func (p period) near(t time.Time, margin time.Duration) bool {
	return !t.Before(p.from.Add(-margin)) && !t.After(p.till.Add(margin))
}

// inStep reports whether t is a moment of the recording plus whole quarter
// hours, from a day back to a year on. A time on the quarter hour itself is far
// more often a fixed one.
func (p period) inStep(t time.Time) bool {
	const step, slack = 15 * time.Minute, 3 * time.Second
	ahead := t.Sub(p.from)
	if ahead < -26*time.Hour || ahead > 400*24*time.Hour || t.Equal(t.Truncate(step)) {
		return false
	}
	return (ahead+slack+26*time.Hour)%step <= p.till.Sub(p.from)+2*slack
}

// byClock reports whether two times can differ only because the clock has moved on.
func (a *Aligner) byClock(stored, fresh string) bool {
	if timeShape(stored) != timeShape(fresh) {
		return false
	}
	if !a.recordings.From.IsZero() {
		return period{a.recordings.From, cmp.Or(a.recordings.Till, time.Now())}.explains(fresh)
	}
	day, _, _ := strings.Cut(stored, "T00:00:00")
	return inOurYears(stored) && inOurYears(fresh) && !a.wasSent(stored) && !a.wasSent(day)
}

// wasSent reports whether a request of the fresh run holds a time.
func (a *Aligner) wasSent(text string) bool {
	if a.sentTimes == nil && a.recordings.Fresh != nil {
		a.sentTimes = map[string]bool{}
		for message := range a.recordings.Fresh {
			params := string(message.Get("params"))
			for _, m := range findTimes(params) {
				a.sentTimes[params[m[0]:m[1]]] = true
			}
		}
	}
	return a.sentTimes[text]
}

var yearOf = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}[-/]|[ /.]\d{4}(?:$|[ ,])`) })

// inOurYears reports whether a time names no year, or one of those that count for an epoch.
func inOurYears(text string) bool {
	if _, ok := epoch(text); ok {
		return true
	}
	date := clockParts().ReplaceAllString(text, "")
	year := strings.Trim(yearOf().FindString(date), "-/., ")
	return year == "" || year >= "2020" && year < "2040"
}

// timeShape tells the spellings of a time apart, since a change from one to
// another is real. Zones and the length of a fraction don't count.
func timeShape(text string) string {
	if _, ok := epoch(text); ok {
		whole, _, _ := strings.Cut(text, ".")
		return strings.Repeat("0", len(whole))
	}
	var shape []byte
	for i := 0; i < len(text) && text[i] != ':'; i++ {
		if c := text[i]; !isWordByte(c) && c < utf8.RuneSelf && (c != ' ' || len(shape) == 0 || shape[len(shape)-1] != ' ') {
			shape = append(shape, c)
		}
	}
	if strings.Contains(text, ":") {
		shape = append(shape, ':')
	}
	return string(shape)
}
