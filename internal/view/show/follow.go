package show

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

const (
	// pollInterval is the shortest pause between two looks at the journals.
	pollInterval = 20 * time.Millisecond
	// slowCall is how long a call is open before it is printed without an answer.
	slowCall = time.Second
)

// Follow prints a cassette's timeline, and then each exchange as it is
// recorded, until ctx ends. The cassette need not exist yet.
func Follow(ctx context.Context, w io.Writer, path string, filter excerpt.Filter, view View, warn func(string)) error {
	f := &follower{path: path, filter: filter, view: view, out: newTimeline(w, view.Full),
		watcher: journal.FolderOf(path).Watch(), live: map[string]*liveSession{}, known: map[fingerprint]bool{}}
	defer f.watcher.Close()
	if err := f.begin(warn); errors.Is(err, fs.ErrNotExist) {
		warn(path + " does not exist yet; waiting for a recorder")
	} else if err != nil {
		return err
	}
	for pause := pollInterval; ; {
		if err := f.out.out.Flush(); err != nil || ctx.Err() != nil {
			return err
		}
		select {
		case <-ctx.Done(): // one more look finds what came before the signal
		case <-time.After(pause):
		}
		began := time.Now()
		f.poll()
		// A long journal takes long to read, and the host needs the processor.
		pause = max(pollInterval, 3*time.Since(began))
	}
}

type follower struct {
	path   string
	filter excerpt.Filter
	view   View
	out    *timeline

	watcher *journal.Watcher
	file    fs.FileInfo             // the cassette's, when it was last read
	live    map[string]*liveSession // by journal
	known   map[fingerprint]bool    // the finished sessions that were printed

	sessions, exchanges int // the last numbers given out
	heading             int // the session under whose heading the output is
}

// liveSession is a session and how much of it has been printed.
type liveSession struct {
	excerpt.Session
	before int
	calls  map[callKey]*liveCall
	ended  bool
	due    time.Time // when an open call becomes a slow one
}

// callKey names an exchange from one reading of a journal to the next. Its
// position would not, since a ping drops out once it is answered.
type callKey struct {
	method string
	nth    int
}

type liveCall struct {
	number             int
	seen               time.Time
	announced, settled bool
	during, after      int // events printed
}

type fingerprint [sha256.Size]byte

func fingerprintOf(s *cassette.Session) fingerprint {
	hash := sha256.New()
	hash.Write([]byte(s.Name))
	for _, e := range s.Exchanges {
		hash.Write(e.Request.Compact())
	}
	return fingerprint(hash.Sum(nil))
}

// changing returns what has a new time when a session is stored.
func (f *follower) changing() string {
	if reel.Is(f.path) {
		return filepath.Join(f.path, reel.Sessions)
	}
	return f.path
}

// begin prints what was recorded earlier.
func (f *follower) begin(warn func(string)) error {
	f.file, _ = os.Stat(f.changing())
	all, err := excerpt.Filter{}.Read(f.path)
	if err != nil {
		return err
	}
	if err := f.filter.Check(all.Outline); err != nil {
		warn(f.path + ": " + err.Error()) // a later session may still pass
	}
	changes := f.watcher.Poll()
	for s := range all.All {
		if !s.Recording() || len(changes) == 0 {
			f.update(&liveSession{}, s)
		}
	}
	for _, change := range changes {
		if s, ok := cassette.ParseJournal(change.Data); ok && !s.Recording() && f.known[fingerprintOf(s)] {
			f.live[change.ID] = &liveSession{ended: true}
		}
	}
	f.take(changes)
	return all.Err
}

// poll prints what is new. The file is read before the journals and printed
// after them, so that it adds only the sessions whose journal came and went
// between two looks.
func (f *follower) poll() {
	var stored []*cassette.Session
	if info, err := os.Stat(f.changing()); err == nil && (f.file == nil || !info.ModTime().Equal(f.file.ModTime()) || info.Size() != f.file.Size()) {
		// A file that someone is editing may not open; its journals still do.
		for s, err := range cassette.Scan(f.path) {
			if err == nil && !f.known[fingerprintOf(s)] {
				stored = append(stored, s)
			}
		}
		f.file = info
	}
	f.take(f.watcher.Poll())
	for _, s := range stored {
		if !s.Recording() && !f.known[fingerprintOf(s)] {
			f.update(&liveSession{}, s)
		}
	}
	for _, l := range f.live {
		if !l.due.IsZero() && time.Now().After(l.due) {
			f.update(l, l.Session.Session)
		}
	}
}

func (f *follower) take(changes []journal.Change) {
	for _, change := range changes {
		s, ok := cassette.ParseJournal(change.Data)
		if !ok || len(s.Exchanges) == 0 && s.End == nil {
			continue
		}
		if f.live[change.ID] == nil {
			f.live[change.ID] = &liveSession{}
		}
		if l := f.live[change.ID]; !l.ended {
			f.update(l, s)
		}
	}
}

// update prints what s has that was not printed of l, its earlier state.
func (f *follower) update(l *liveSession, s *cassette.Session) {
	if l.Number == 0 {
		f.sessions++
		l.Number, l.calls = f.sessions, map[callKey]*liveCall{}
	}
	calls, counts := make([]*liveCall, len(s.Exchanges)), map[string]int{}
	for i, e := range s.Exchanges {
		key := callKey{e.Method(), counts[e.Method()]}
		if counts[key.method]++; l.calls[key] == nil {
			f.exchanges++
			l.calls[key] = &liveCall{number: f.exchanges, seen: time.Now()}
		}
		calls[i] = l.calls[key]
	}
	picked, passes := f.filter.Pick(s, l.Number, 0)
	l.Session, l.due = picked, time.Time{}
	if passes && !f.filter.Narrows() {
		f.newEvents(l, s.Before, &l.before)
	}
	for _, e := range picked.Picked {
		e.Number = calls[e.Index].number
		f.exchange(l, e, calls[e.Index])
	}
	// A session whose recorder is killed is stored as it was last seen.
	f.known[fingerprintOf(s)] = true
	if s.Recording() {
		return
	}
	if passes && s.End != nil && f.view.Format != NDJSON {
		f.under(l).end(picked)
	}
	*l = liveSession{ended: true}
}

func (f *follower) exchange(l *liveSession, e excerpt.Exchange, c *liveCall) {
	open := e.Status == excerpt.Open && l.Recording()
	switch {
	case f.view.Format == NDJSON:
		if !open && !c.settled {
			writeJSON(f.out.out, exchangeJSON(l.Session, e).Compact()) // Flush reports a failure
		}
	case c.settled:
		f.newEvents(l, e.After, &c.after)
	case open && c.announced:
		f.newEvents(l, e.During, &c.during)
	case !open || time.Since(c.seen) > slowCall:
		rest := *e.Exchange
		rest.During = e.During[min(c.during, len(e.During)):]
		c.announced, c.during, c.after, e.Exchange = true, len(e.During), len(e.After), &rest
		f.under(l).exchange(l.Session, e)
	case l.due.IsZero():
		l.due = c.seen.Add(slowCall)
	}
	c.settled = c.settled || !open
}

func (f *follower) newEvents(l *liveSession, events []cassette.Event, printed *int) {
	if len(events) > *printed && f.view.Format != NDJSON {
		f.under(l).events(events[*printed:])
		*printed = len(events)
	}
}

// under repeats a session's heading if another has been printed since.
func (f *follower) under(l *liveSession) *timeline {
	if f.heading != l.Number {
		f.heading = l.Number
		f.out.heading(l.Session)
	}
	return f.out
}
