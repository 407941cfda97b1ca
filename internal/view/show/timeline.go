package show

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// stderrLines is how much of a failed server's stderr a compact timeline shows.
const stderrLines = 5

// Timeline prints a line for each exchange, with its events below it.
func Timeline(w io.Writer, sessions iter.Seq[excerpt.Session], view View) error {
	switch view.Format {
	case JSON:
		return timelineJSON(w, sessions)
	case NDJSON:
		return timelineNDJSON(w, sessions)
	}
	t := newTimeline(w, view.Full)
	for s := range sessions {
		t.heading(s)
		if len(s.Picked) == len(s.Exchanges) {
			t.events(s.Before)
		}
		for _, e := range s.Picked {
			t.exchange(s, e)
		}
		t.end(s)
	}
	return t.out.Flush()
}

type timeline struct {
	out   *bufio.Writer
	style term.Style
	full  bool
	begun bool
	day   string // the date that was last printed
}

func newTimeline(w io.Writer, full bool) *timeline {
	return &timeline{out: bufio.NewWriter(w), style: term.StyleFor(w), full: full}
}

const (
	eventIndent   = "         "
	payloadIndent = eventIndent + "  "
)

func (t *timeline) line(parts ...string) {
	for _, part := range parts {
		t.out.WriteString(part)
	}
	t.out.WriteByte('\n')
}

func (t *timeline) heading(s excerpt.Session) {
	if t.begun {
		t.line()
	}
	t.begun = true
	started := ""
	if t.day = ""; !s.Started.IsZero() {
		started, t.day = s.Started.Local().Format(time.DateTime), s.Started.Local().Format(time.DateOnly)
	}
	t.line(joinSome("  ", t.style.Bold(term.SafeLine(sessionTitle(s))), t.style.Dim(joinSome("  ", term.SafeLine(protocol(s.Protocol)), started, sessionKind(s)))))
}

func (t *timeline) exchange(s excerpt.Session, e excerpt.Exchange) {
	clock := t.clock(e.At)
	mark, answer := " ", term.SafeLine(answered(s, e))
	if e.IsError() {
		mark, answer = t.style.Red("✗"), t.style.Red(answer)
	} else if e.Status != excerpt.OK {
		answer = t.style.Yellow(answer)
	}
	method := e.Method()
	subject, detail := askedOf(s, e)
	t.line(t.style.Dim(fmt.Sprintf("%4d ", e.Number)), mark, " ", words(t.style.Dim(clock), t.style.Cyan(term.SafeLine(method)),
		t.style.Bold(term.SafeLine(subject)), term.SafeLine(detail), t.style.Dim("→"), joinSome("  ", answer, t.style.Dim(elapsed(e.Waited())))))
	t.conversation(said(s.Session, e.Index))
	t.payload("request", e.Request)
	t.events(e.During)
	t.payload("response", e.Response)
	t.events(e.After)
}

// clock returns the time of day, and prints the date where it changes.
func (t *timeline) clock(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	if day := at.Local().Format(time.DateOnly); day != t.day {
		t.day = day
		t.line("       ", t.style.Dim(day))
	}
	return at.Local().Format(time.TimeOnly)
}

func (t *timeline) events(events []cassette.Event) {
	for _, e := range events {
		arrow, name, detail := happened(e)
		if t.full && e.Noise != "" {
			detail = e.Noise
		}
		t.line(eventIndent, words(t.style.Dim(arrow+" "+term.SafeLine(name)), term.SafeLine(detail)))
		for _, message := range []ljson.Value{e.Notify, e.Client, e.Ask, e.Stray} {
			t.payload("", message)
		}
		t.payload("reply", e.Reply)
	}
}

func (t *timeline) payload(label string, message ljson.Value) {
	if t.full && message.Exists() {
		t.line(payloadIndent, words(t.style.Dim(label), term.Safe(string(ljson.AppendIndent(nil, message, payloadIndent)))))
	}
}

func (t *timeline) end(s excerpt.Session) {
	if s.End != nil {
		t.line("     ", t.style.Red("✗ "+term.SafeLine(ending(s.End))))
	}
	if s.Stderr == "" || s.End == nil && !t.full {
		return
	}
	lines := strings.Split(strings.TrimRight(s.Stderr, "\r\n"), "\n")
	if !t.full {
		lines = lines[max(0, len(lines)-stderrLines):]
	}
	for _, line := range lines {
		t.line(eventIndent, t.style.Dim("stderr "), term.Safe(strings.TrimSuffix(line, "\r")))
	}
}
