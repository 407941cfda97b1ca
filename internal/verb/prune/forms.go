package prune

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

var errUnchanged = errors.New("nothing to drop")

// file prunes a single file.
func (p *pruner) file(path string) error {
	if p.Check {
		c, err := cassette.Open(path)
		if err != nil {
			return err
		}
		return p.dropFrom(c)
	}
	err := cassette.Update(path, func(c *cassette.Cassette) error {
		if err := p.dropFrom(c); err != nil || p.result.Changes() {
			return err
		}
		return errUnchanged
	})
	if err == errUnchanged {
		return nil
	}
	return err
}

func (p *pruner) dropFrom(c *cassette.Cassette) error {
	all := c.All()
	sizeWith := func(sessions ...*cassette.Session) int64 {
		c.SetAll(sessions)
		return int64(len(c.Bytes()))
	}
	// What the first session adds, a later one adds too, but for two bytes.
	const opening = int64(len("\n  ") - len(","))
	empty := sizeWith()
	var sessions []*stored
	for _, s := range all {
		sessions = append(sessions, &stored{name: s.Name, spared: s.Snapshot || s.Recording(), time: lastSeen(s), size: sizeWith(s) - empty - opening})
	}
	if err := p.plan(sessions, nil, empty+opening); err != nil {
		return err
	}
	var kept []*cassette.Session
	for i, s := range all {
		if sessions[i].reason == "" {
			kept = append(kept, s)
		}
	}
	c.SetAll(kept)
	return nil
}

// lastSeen returns the time of a session's last request, if it has clock times.
func lastSeen(s *cassette.Session) time.Time {
	if n := len(s.Exchanges); n > 0 && s.Exchanges[n-1].At.After(s.Started) {
		return s.Exchanges[n-1].At
	}
	return s.Started
}

// folder prunes a folder cassette. It holds one session's file at a time, and reads
// no listing or blob.
func (p *pruner) folder(path string) error {
	journals := journal.FolderOf(path)
	waiting := len(journals.Journals()) > 0
	if waiting && !p.Check {
		if _, err := cassette.Fold(path, cassette.FoldOptions{}); err != nil {
			return err
		}
	}
	f, err := reel.Open(path)
	if errors.Is(err, fs.ErrNotExist) && waiting {
		return nil // its first session is still in a journal
	} else if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; check the name", err)
	} else if err != nil {
		return err
	}
	defer f.Close()
	if !p.Check {
		// Without the lock, a recorder's new parts would look unused.
		unlock, err := journals.Lock()
		if err != nil {
			return err
		}
		defer unlock()
		f.Tidy()
	}
	files, sessions, err := readSessions(f)
	if err != nil {
		return err
	}
	parts, base, err := measureParts(f)
	if err == nil {
		err = p.plan(sessions, parts, base)
	}
	if err != nil || p.Check {
		return err
	}
	// Sessions go first, so that a crash leaves none without its parts.
	var gone []string
	for _, dropped := range p.result.Dropped {
		gone = append(gone, files[dropped.Number-1])
	}
	for _, file := range append(gone, p.result.Parts...) {
		if err := f.Remove(file); err != nil {
			return err
		}
	}
	return nil
}

// readSessions returns the sessions and their files, oldest first.
func readSessions(f *reel.Folder) (files []string, sessions []*stored, err error) {
	names, err := f.Names()
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(names, reel.Name.Compare)
	for _, name := range names {
		info, err := f.Stat(name.Path())
		var root ljson.Value
		if err == nil {
			_, root, err = f.ReadJSON(name.Path())
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue // a recorder has just removed it
		} else if err != nil {
			return nil, nil, err
		}
		s := &stored{time: info.ModTime(), size: info.Size(), parts: slices.Compact(slices.Sorted(slices.Values(reel.PartsOf(root))))}
		var exchanges, clock ljson.Value
		for key, v := range root.Members() {
			switch key {
			case "name":
				s.name = v.Str()
			case "snapshot", "recording":
				s.spared = s.spared || v.True() || v.Str() != ""
			case "started":
				clock = v
			case "exchanges":
				exchanges = v
			}
		}
		if exchanges.Kind() != ljson.Array {
			return nil, nil, fmt.Errorf(`%s:1: damaged cassette: it has no "exchanges"; restore the file from git, or delete it`, f.Show(name.Path()))
		}
		if clock.Exists() {
			if at := exchanges.Index(exchanges.Len() - 1).Get("at"); at.Exists() {
				clock = at
			}
			if t, err := time.Parse(time.RFC3339Nano, clock.Str()); err == nil {
				s.time = t
			}
		}
		files, sessions = append(files, name.Path()), append(sessions, s)
	}
	return files, sessions, nil
}

// measureParts also returns the size of the files that are neither parts nor sessions.
func measureParts(f *reel.Folder) (parts []part, rest int64, err error) {
	files, err := f.Parts()
	if err != nil {
		return nil, 0, err
	}
	for _, file := range files {
		info, err := f.Stat(file)
		if err != nil {
			return nil, 0, err
		}
		parts = append(parts, part{file, info.Size()})
	}
	for _, file := range []string{reel.Marker, reel.Attributes} {
		if info, err := f.Stat(file); err == nil {
			rest += info.Size()
		}
	}
	return parts, rest, nil
}
