// Package prune drops sessions from cassettes: by age, by size, or because a test
// run did not use them.
package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Options say what goes. With no rule, only the listings and blobs go that no
// session refers to.
type Options struct {
	Paths []string
	// Used is the call log of a test run. The sessions that it does not name go.
	Used string
	// Before, if set, drops the sessions that are older.
	Before time.Time
	// MaxSize, if set, drops the oldest sessions until the cassette has no more bytes.
	MaxSize int64
	// Check changes nothing.
	Check bool
	// Notes, if set, gets what the user should know.
	Notes func(message string)
}

// Result is what went from one cassette or, with Check, what would go.
type Result struct {
	Path    string
	Dropped []Dropped
	// Kept counts the sessions that stay.
	Kept int
	// Parts are the listings and blobs, named from the top of the folder.
	Parts []string
	// Size and Freed are in bytes, before any compression.
	Size, Freed int64
}

// Dropped is a session that went.
type Dropped struct {
	// Number counts the stored sessions from 1.
	Number       int
	Name, Reason string
}

// Changes reports whether anything went.
func (r Result) Changes() bool { return len(r.Dropped)+len(r.Parts) > 0 }

// Run prunes each cassette. It first plans for all, so that bad input changes none.
func Run(ctx context.Context, o Options) ([]Result, error) {
	var log *callLog
	if o.Used != "" {
		var err error
		if log, err = readCallLog(o.Used); err != nil {
			return nil, err
		}
	}
	dry := o
	if dry.Check = true; !o.Check {
		dry.Notes = nil
	}
	results, err := dry.pruneAll(ctx, log)
	if err != nil {
		return nil, err
	}
	if o.Check {
		return results, nil
	}
	return o.pruneAll(ctx, log)
}

func (o Options) pruneAll(ctx context.Context, log *callLog) (results []Result, err error) {
	for _, path := range o.Paths {
		p := &pruner{Options: o, log: log, result: Result{Path: path}}
		if reel.Is(path) {
			err = p.folder(path)
		} else {
			err = p.file(path)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return results, err
		}
		results = append(results, p.result)
	}
	return results, nil
}

// stored is what the rules need to know of a session.
type stored struct {
	name string
	// spared is set for a snapshot, which is the cassette's catalog, and for a
	// session that is still being recorded.
	spared bool
	time   time.Time // zero if it is not known
	size   int64
	parts  []string
	reason string // why it goes; "" if it stays
}

// pruner prunes one cassette.
type pruner struct {
	Options
	log    *callLog // nil without Used
	result Result
}

func (p *pruner) note(format string, args ...any) {
	if p.Notes != nil {
		p.Notes(p.result.Path + ": " + fmt.Sprintf(format, args...))
	}
}

// plan gives each session that goes its reason. parts has the size of every listing
// and blob, in order, and base is the size of all else.
func (p *pruner) plan(sessions []*stored, parts []part, base int64) (err error) {
	var used map[string]bool // names of sessions
	if p.log != nil {
		if used, err = p.log.sessionsOf(p.result.Path, p.Paths, sessions); err != nil {
			return err
		}
	}
	sizes, references := map[string]int64{}, map[string]int{}
	for _, s := range sessions {
		base += s.size
		for _, file := range s.parts {
			references[file]++
		}
	}
	size := base
	for _, part := range parts {
		if sizes[part.file], base = part.size, base+part.size; references[part.file] > 0 {
			size += part.size
		}
	}
	drop := func(s *stored, reason string) {
		s.reason, size = reason, size-s.size
		for _, file := range s.parts {
			if references[file]--; references[file] == 0 {
				size -= sizes[file]
			}
		}
	}
	if used[""] {
		p.note("the run replayed it with no --session, so any of its sessions may have been used")
	}
	undated, dated := 0, 0
	for _, s := range sessions {
		switch {
		case s.spared:
		case used != nil && !used[""] && !used[s.name]:
			drop(s, "the run did not use it")
		case p.Before.IsZero():
		case s.time.IsZero():
			undated++
		case s.time.Before(p.Before):
			drop(s, "from "+s.time.Local().Format(time.DateOnly))
			fallthrough
		default:
			dated++
		}
	}
	if undated > 0 && dated == 0 {
		return errors.New(p.result.Path + ": --older-than needs clock times, and this cassette has none; record with --timing or into a folder cassette, or use --max-size")
	} else if undated > 0 {
		p.note("kept %s with no clock time", term.Count(undated, "session"))
	}
	for i, s := range sessions {
		if p.MaxSize > 0 && size > p.MaxSize && !s.spared && s.reason == "" {
			drop(s, "to fit the size")
		}
		if s.reason == "" {
			p.result.Kept++
		} else {
			p.result.Dropped = append(p.result.Dropped, Dropped{i + 1, s.name, s.reason})
		}
	}
	if p.MaxSize > 0 && size > p.MaxSize {
		p.note("it is still over the size, since snapshots and sessions in progress are never dropped")
	}
	for _, part := range parts {
		if references[part.file] == 0 {
			p.result.Parts = append(p.result.Parts, part.file)
		}
	}
	p.result.Size, p.result.Freed = size, base-size
	return nil
}

// part is a listing or a blob.
type part struct {
	file string
	size int64
}
