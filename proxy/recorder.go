// Package proxy records MCP traffic. Call [NewRecorder], put it in front of a server
// with [Recorder.Relay] for a command on stdio or [Recorder.Tap] for any [Dialer],
// and end with [Recorder.Close]. It relays the bytes as they are, and knows no
// method names.
//
// Below it, package live dials a URL, replay serves a cassette, and replaytest does
// both for a Go test. docs/go.md is the guide.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// RecordOptions are the settings of a Recorder.
type RecordOptions struct {
	// Replace drops, when the recorder closes, the sessions that had ended before
	// it began.
	Replace bool
	// Learn says, with Replace, that the server has not changed. The stored exchanges
	// then keep their bytes, and rules are stored for what differs in this run.
	Learn bool
	// Run names a test run, as MCPREEL_RUN does. Recorders that share it don't replace
	// each other's sessions.
	Run string
	// Session names the sessions. Replace then drops only those of that name.
	Session string
	// Snapshot marks the sessions as a snapshot. They replace the stored snapshot
	// and nothing else, and only when the recorder closes.
	Snapshot bool
	// Timing stores clock times and durations.
	Timing bool
	// Stderr stores the tail of what is written to a session's Stderr.
	Stderr bool
	// Normalizer scrubs each message; nil means the default rules.
	Normalizer *normalize.Normalizer
	// Warn, if set, gets what the user should know. It is called from any
	// goroutine.
	Warn func(message string)
	// Called, if set, gets each tool call when it ends, before the client has the
	// answer. It is called from any goroutine, and must not wait for the client.
	Called func(Call)
}

// Recorder writes sessions into one cassette, which other recorders may share.
// Each message is in a journal before the call that gave it returns. Journals are
// folded into the cassette when traffic pauses, and by Close.
//
// A failure to record is said once through Warn, and never stops traffic. A
// Recorder is safe for concurrent use.
type Recorder struct {
	path    string
	options RecordOptions
	lease   *journal.Lease              // nil in Capture
	once    func(topic, message string) // warns
	began   time.Time

	mu       sync.Mutex
	sessions map[string]*Session // those whose journals are not folded for good
	captured []*Session          // in Capture, all of them
	failure  error

	// chores is held while journals are folded or rewritten.
	chores   sync.Mutex
	folded   bool         // the cassette may hold sessions that are still open
	scrubbed atomic.Int64 // how many secrets were known at the last rewrite
	entries  atomic.Int64
	hosted   atomic.Bool // a host started us, and will not wait long for our exit
	wake     chan struct{}
	stop     chan struct{}
	stopped  chan struct{}
	closing  sync.Once
}

// NewRecorder prepares to record into the cassette at path, which it creates
// with the first session. It fails if path is not writable, or holds something
// that is no cassette. One that is too large to read does not make it fail.
func NewRecorder(path string, options RecordOptions) (*Recorder, error) {
	options.Normalizer = cmp.Or(options.Normalizer, &normalize.Normalizer{})
	if err := cassette.CheckWritable(path); err != nil {
		return nil, err
	}
	lease, err := journal.FolderOf(path).Lease()
	if err != nil {
		return nil, fmt.Errorf("cannot keep a journal beside %s: %w; record to a folder that you can write to", path, err)
	}
	r := &Recorder{path: path, options: options, lease: lease, began: time.Now(), sessions: map[string]*Session{},
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{})}
	r.once = term.WarnOnce(func(message string) {
		if options.Warn != nil {
			options.Warn(options.Normalizer.ScrubText(message))
		}
	})
	r.scrubbed.Store(int64(options.Normalizer.Known()))
	if note := reel.LargeFileNote(path); note != "" {
		r.once(note, note)
	}
	r.stir() // checking the cassette took memory, and a dead recorder may have left a journal
	go r.foldWhenIdle()
	return r, nil
}

func (r *Recorder) fail(err error) {
	r.mu.Lock()
	r.failure = err
	r.mu.Unlock()
	r.once("failure", fmt.Sprintf("recording to %s failed: %v; traffic goes on, and the cassette keeps what it had", r.path, err))
}

func (r *Recorder) stir() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *Recorder) unfolded() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.sessions))
}

const (
	// quiet is how long traffic must pause before a fold.
	quiet = time.Second
	// restFactor is how many times as long as a fold took the next one waits, so
	// that folds come less often as the cassette grows.
	restFactor = 50
)

func (r *Recorder) foldWhenIdle() {
	defer close(r.stopped)
	var due time.Time
	for {
		select {
		case <-r.stop:
			return
		case <-r.wake:
		}
		for seen := int64(-1); seen != r.entries.Load() || time.Now().Before(due); {
			seen = r.entries.Load()
			select {
			case <-r.stop:
				return
			case <-time.After(quiet):
			}
			r.chores.Lock()
			if r.restore(); r.hasLearned() {
				r.purge()
			}
			r.chores.Unlock()
		}
		select {
		case <-r.wake:
		default:
		}
		start := time.Now()
		if !r.options.Snapshot && r.entries.Load() > 0 {
			if err := r.fold(false); err != nil {
				r.fail(err)
			}
		}
		due = time.Now().Add(restFactor * time.Since(start))
		debug.FreeOSMemory()
	}
}

// smallJournals is the size up to which journals are scrubbed again before the
// message that showed a secret is passed on. Larger ones follow within a second.
const smallJournals = 256 << 10

func (r *Recorder) hasLearned() bool { return int64(r.options.Normalizer.Known()) != r.scrubbed.Load() }

// afterLearning removes a secret that has just become known from the journals.
func (r *Recorder) afterLearning() {
	if !r.hasLearned() || !r.chores.TryLock() {
		return
	}
	defer r.chores.Unlock()
	var size int64
	for _, s := range r.unfolded() {
		size += s.size()
	}
	if size <= smallJournals {
		r.restore()
		r.purge()
	}
}

// purge removes new secrets from the journals, and from what an earlier fold put
// into the cassette. It needs the chores lock. A failure is met again by the
// next fold.
func (r *Recorder) purge() {
	if changed, err := r.rescrub(); err == nil && changed && r.folded {
		r.foldJournals(false)
	}
}

// restore makes the journals again that someone has removed. It needs the chores lock.
func (r *Recorder) restore() {
	for _, s := range r.unfolded() {
		restored, err := s.file.Restore()
		if restored {
			r.once("restored", fmt.Sprintf("the journal of %s was removed while it was in use, as by git clean; it was made again", r.path))
		}
		if errors.Is(err, journal.ErrRemoved) {
			r.forget(s.file.ID)
		}
		if err != nil {
			r.fail(err)
		}
	}
}

// forget lets go of a session whose journal is finished with.
func (r *Recorder) forget(id string) {
	r.mu.Lock()
	s := r.sessions[id]
	delete(r.sessions, id)
	r.mu.Unlock()
	if s != nil {
		s.file.Lock()
		s.file.Release()
		s.file.Unlock()
	}
}

// rescrub needs the chores lock.
func (r *Recorder) rescrub() (changed bool, err error) {
	known := int64(r.options.Normalizer.Known())
	if known == r.scrubbed.Load() {
		return false, nil
	}
	for _, s := range r.unfolded() {
		rewritten, err := s.file.Rewrite(r.scrub)
		if changed = changed || rewritten; err != nil {
			return changed, err
		}
	}
	r.scrubbed.Store(known)
	return changed, nil
}

func (r *Recorder) fold(closing bool) error {
	r.chores.Lock()
	defer r.chores.Unlock()
	r.restore()
	for _, s := range r.unfolded() {
		s.flush()
	}
	if _, err := r.rescrub(); err != nil {
		return err
	}
	return r.foldJournals(closing)
}

// foldJournals needs the chores lock.
func (r *Recorder) foldJournals(closing bool) error {
	r.folded = true
	options := cassette.FoldOptions{Normalizer: r.options.Normalizer, Owner: r.lease.Name, Closing: closing, Learn: r.options.Learn, Run: r.options.Run}
	if r.options.Replace || r.options.Snapshot {
		options.Replace = r.began
	}
	folded, err := cassette.Fold(r.path, options)
	for _, id := range folded.Done {
		r.forget(id)
	}
	for _, note := range folded.Notes {
		r.once(note, note)
	}
	return err
}

// Close ends the sessions that are still open, folds them into the cassette, and
// reports the redactions through Warn. Its error says that something was not
// recorded, or is still only in a journal; Warn has had that too.
func (r *Recorder) Close() error {
	r.closing.Do(func() {
		if r.mustHurry() {
			r.leaveJournals()
		} else {
			r.halt()
			if err := r.fold(true); err != nil {
				r.fail(err)
			}
		}
		r.release()
		if summary := r.options.Normalizer.Summary(); summary != "" && r.options.Warn != nil {
			r.options.Warn(summary)
		}
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure != nil {
		return errors.Join(ErrIncomplete, r.failure)
	}
	return nil
}

// slowFile is the size of a single file whose fold would take about the two seconds
// that a host gives a server to exit.
const slowFile = 64 << 20

// mustHurry reports whether the last fold had better be left to the next recorder.
// A replacement cannot be, and neither can a secret that is still in a journal.
func (r *Recorder) mustHurry() bool {
	return r.hosted.Load() && !r.options.Replace && !r.options.Snapshot && !r.hasLearned() && reel.SizeOfFile(r.path) > slowFile
}

// leaveJournals ends the sessions, and waits for no fold. One that is under way is
// atomic, so it may be cut off.
func (r *Recorder) leaveJournals() {
	close(r.stop)
	for _, s := range r.unfolded() {
		s.End(nil)
	}
	if r.chores.TryLock() {
		r.restore()
		r.rescrub() // the end of stderr may have shown a secret
		r.chores.Unlock()
	}
	r.mu.Lock()
	r.failure = cmp.Or(r.failure, errors.New("the session is still in its journal"))
	r.mu.Unlock()
	r.once("left", r.path+" is too large to rewrite before the host ends us, so this session stays in its journal, where readers find it, until a recorder is idle")
}

func (r *Recorder) release() {
	for _, s := range r.unfolded() {
		r.forget(s.file.ID)
	}
	r.lease.Release()
}

// ErrIncomplete is wrapped by the error of Close.
var ErrIncomplete = errors.New("the recording is incomplete")

// Discard is Close for a recording that is not wanted: it deletes the journals.
// Of a snapshot, nothing has reached the cassette by then.
func (r *Recorder) Discard() {
	r.closing.Do(func() {
		r.halt()
		for _, s := range r.unfolded() {
			r.lease.Folder.Remove(s.file.ID)
		}
		r.release()
	})
}

func (r *Recorder) halt() {
	close(r.stop)
	<-r.stopped
	for _, s := range r.unfolded() {
		s.End(nil)
	}
}
