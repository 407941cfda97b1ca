package cassette

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// create makes the folder if it is missing, and readies it for writing.
func (f *folder) create() (err error) {
	f.close()
	f.Folder, err = reel.Create(f.path)
	return err
}

// save makes the loaded files hold c's sessions, and leaves all others alone. It
// writes parts, then sessions, and only then removes any, so a crash loses nothing.
func (f *folder) save(c *Cassette) error {
	if err := f.create(); err != nil {
		return err
	}
	f.Tidy()
	sessions := c.All()
	homes := make([]*sessionFile, len(sessions)) // the file that each came from, or took over
	claimed := map[string]bool{}
	for i, s := range sessions {
		if s.file != nil && (f.loaded[s.file.name.File] == s.file || s.file.setAside && !f.has(s.file.name)) && !claimed[s.file.name.File] {
			homes[i], claimed[s.file.name.File] = s.file, true
		}
	}
	highest := 0
	for _, name := range f.names {
		if name.Order > highest && (f.loaded[name.File] == nil || claimed[name.File]) {
			highest = name.Order
		}
	}
	kept, used := map[string]bool{}, map[string]bool{}
	order := 0
	for i, s := range sessions {
		if homes[i] != nil && homes[i].name.Order >= order {
			order = homes[i].name.Order
		} else {
			highest++
			order, homes[i] = highest, nil
		}
		file, parts, err := f.place(s, order, homes[i])
		if err != nil {
			return err
		}
		kept[file] = true
		for _, part := range parts {
			used[part] = true
		}
	}
	released := false
	for name, file := range f.loaded {
		released = released || slices.ContainsFunc(file.parts, func(part string) bool { return !used[part] })
		if !kept[name] {
			if err := f.Remove(file.name.Path()); err != nil {
				return err
			}
		}
	}
	if f.whole {
		return f.removeParts(used)
	}
	if released {
		f.notes = append(f.notes, fmt.Sprintf("a listing or blob of the replaced session may be unused now; `mcpreel prune %s` removes those that are", f.path))
	}
	return nil
}

// place sees that a session is in a file, and returns that and its parts. home,
// which may be nil, is the file that it had.
func (f *folder) place(s *Session, order int, home *sessionFile) (file string, parts []string, err error) {
	content := s.contentSum()
	if home != nil && home.content == content && home.journal == s.journal {
		return home.name.File, home.parts, nil
	}
	// A session in progress is written again and again, and a secret may still
	// show itself in it. So it leaves no part behind, and a large one stays in its journal.
	open := s.journal != ""
	if open && home == nil && !f.whole && s.size() > reel.LargeFile {
		return "", nil, nil
	}
	name := nameOf(s, order, content)
	if home != nil && keepsName(home.name, name) {
		name = home.name
	}
	parts, err = f.write(name, s, open && !f.whole)
	return name.File, parts, err
}

func nameOf(s *Session, order int, content contentSum) reel.Name {
	name := reel.Name{Order: order, Label: reel.Label(s.Name), Traits: requestTraits(s)}
	name.Traits.Content = content.trait()
	if s.journal != "" {
		name.Kind = reel.Recording
	} else if s.Snapshot {
		name.Kind = reel.Snapshot
	}
	return name.Spelled()
}

// keepsName reports whether a changed session can stay in its file, so that a
// diff shows just the change: whether the old name still leads a recorder to it.
func keepsName(old, fresh reel.Name) bool {
	return old.Kind == reel.Foreign || old.Kind == fresh.Kind && old.Label == fresh.Label &&
		(old.Label != "" || old.Kind == reel.Snapshot || likenessOf(old.Traits, fresh.Traits) >= sameRequests)
}

// write stores a session under name, and returns the parts that it refers to.
func (f *folder) write(name reel.Name, s *Session, inline bool) (parts []string, err error) {
	// If the file would pass the limit, all but its smallest messages move out.
	for _, large := range []int{1 << 20, 1 << 10} {
		packer := &reel.Packer{Folder: f.Folder, Inline: inline, Large: large}
		packed := s.packed(packer)
		if packer.Err != nil {
			return nil, packer.Err
		}
		var text []byte
		if text, err = packed.document(); err == nil {
			return packer.Parts, f.Write(name.Path(), text)
		}
		if !errors.Is(err, textfile.ErrTooLarge) {
			break
		}
	}
	return nil, fmt.Errorf("%s: %w", f.Show(name.Path()), err)
}

// packed returns a copy of the session with the messages that its file holds.
func (s *Session) packed(p *reel.Packer) *Session {
	message := func(m JSON) JSON { return p.Message(spellBytes(m)) }
	events := func(list []Event) []Event {
		list = slices.Clone(list)
		for i := range list {
			e := &list[i]
			e.Notify, e.Ask, e.Reply, e.Client, e.Stray = message(e.Notify), message(e.Ask), message(e.Reply), message(e.Client), message(e.Stray)
		}
		return list
	}
	packed := *s
	packed.Before, packed.Exchanges = events(s.Before), make([]*Exchange, len(s.Exchanges))
	for i, original := range s.Exchanges {
		e := *original
		// A snapshot is there to be reviewed, so its listings change in place.
		if revision.IsListing(e.Method()) && !s.Snapshot {
			e.Response = p.Listing(spellBytes(e.Response))
		} else {
			e.Response = message(e.Response)
		}
		e.Request, e.During, e.After = message(e.Request), events(e.During), events(e.After)
		packed.Exchanges[i] = &e
	}
	return &packed
}

// removeParts deletes the listings and blobs that are not in used.
func (f *folder) removeParts(used map[string]bool) error {
	parts, err := f.Parts()
	for _, part := range parts {
		if err == nil && !used[part] {
			err = f.Remove(part)
		}
	}
	return err
}

// saveFolder makes the folder at path hold c and nothing else.
func (c *Cassette) saveFolder(path string) error {
	files, err := reel.Create(path)
	if err != nil {
		return err
	}
	f, err := listFolder(files)
	defer f.close()
	if err != nil {
		return err
	}
	for _, name := range f.names {
		f.loaded[name.File] = &sessionFile{name: name}
	}
	if err := f.Mark(c.unknown); err != nil {
		return err
	}
	f.whole = true
	return f.save(c)
}

func (f *folder) has(name reel.Name) bool {
	return slices.ContainsFunc(f.names, func(other reel.Name) bool { return other.File == name.File })
}
