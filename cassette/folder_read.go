package cassette

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// folder is a folder cassette, of which only some sessions may have been read.
type folder struct {
	*reel.Folder // nil until there is one
	path         string
	names        []reel.Name
	shared       map[string]*reel.Text
	// loaded holds the files whose sessions were given to a merger, by name.
	loaded map[string]*sessionFile
	// whole is set if those are all of the files.
	whole bool
	notes []string
}

// sessionFile is where a session of a folder came from.
type sessionFile struct {
	name    reel.Name
	source  *source
	parts   []string
	content contentSum // set for those that are loaded
	journal string
	// setAside is set if the file is gone, and the session is to have its name again.
	setAside bool
}

// openFolder lists the folder at path. With an error that wraps fs.ErrNotExist,
// it returns an empty one.
func openFolder(path string) (*folder, error) {
	files, err := reel.Open(path)
	if err != nil {
		return newFolder(path), err
	}
	return listFolder(files)
}

func newFolder(path string) *folder {
	return &folder{path: path, shared: map[string]*reel.Text{}, loaded: map[string]*sessionFile{}}
}

func listFolder(files *reel.Folder) (f *folder, err error) {
	f = newFolder(files.Path)
	f.Folder = files
	f.names, err = files.Names()
	return f, err
}

func (f *folder) close() {
	if f.Folder != nil {
		f.Close()
	}
}

// read returns the session in a file. If a recorder has just removed that, the
// error wraps fs.ErrNotExist.
func (f *folder) read(name reel.Name) (*Session, error) {
	text, root, err := f.ReadJSON(name.Path())
	if err != nil {
		return nil, err
	}
	from, unpacker := &source{file: name.Path(), text: text}, &reel.Unpacker{Folder: f.Folder, Shared: f.shared}
	d := decoder{name: f.Show(name.Path()), source: from, at: root, unpack: unpacker.Message}
	s := d.session(root)
	if d.err != nil {
		return nil, d.err
	}
	var unpacked []copied
	for _, piece := range slices.Backward(unpacker.Pieces) {
		unpacked = append(unpacked, copied{piece.Copy, piece.Original})
	}
	from.copies = append(unpacked, from.copies...) // the decoder's are made from these
	s.file = &sessionFile{name: name, source: from, parts: unpacker.Parts, journal: s.journal}
	return s, nil
}

// need says which sessions a merger must see.
type need struct {
	all bool
	// added are recordings that may repeat a stored session.
	added []*recording
	// replacing, if set, is a recording whose whole scope is up for replacement.
	replacing *recording
}

// load returns a cassette of just the sessions that are needed, and those that
// are still being recorded. Unless all are needed, one that cannot be read is
// left where it is, with a note.
func (f *folder) load(n need) (*Cassette, error) {
	c := &Cassette{}
	f.whole = n.all
	for _, name := range f.choose(n) {
		s, err := f.read(name)
		switch {
		case err == nil:
			s.file.content, f.loaded[name.File] = s.contentSum(), s.file
			c.Sessions = append(c.Sessions, s)
		case n.all:
			return nil, err
		default:
			f.notes = append(f.notes, "a session was left as it is, since it cannot be read: "+err.Error())
		}
	}
	return c, nil
}

// choose returns the files for load, oldest first, going by their names alone.
func (f *folder) choose(n need) []reel.Name {
	chosen := map[string]reel.Name{}
	var scope *Session
	var label string
	if n.replacing != nil {
		scope, label = n.replacing.Session, reel.Label(n.replacing.Name)
	}
	var newest reel.Name
	for _, name := range f.names {
		switch {
		case n.all, name.Kind == reel.Recording, name.Kind == reel.Foreign,
			scope != nil && scope.Snapshot && name.Kind == reel.Snapshot && name.Label == label,
			scope != nil && !scope.Snapshot && (label == "" || name.Label == label):
			chosen[name.File] = name
		case name.Compare(newest) > 0:
			newest = name
		}
	}
	// A changed snapshot moves behind the other sessions, so it must see one.
	if scope != nil && scope.Snapshot && newest.File != "" {
		chosen[newest.File] = newest
	}
	for _, r := range n.added {
		for _, name := range f.likeliest(r.Session) {
			chosen[name.File] = name
		}
	}
	return slices.SortedFunc(maps.Values(chosen), reel.Name.Compare)
}

// likeliest returns the few files that a session is likeliest to repeat.
func (f *folder) likeliest(s *Session) []reel.Name {
	if len(f.names) == 0 {
		return nil
	}
	fresh, label := traitsOf(s), reel.Label(s.Name)
	better := func(a, b reel.Name) int {
		return cmp.Or(cmp.Compare(likenessOf(b.Traits, fresh), likenessOf(a.Traits, fresh)), cmp.Compare(b.Order, a.Order))
	}
	var best []reel.Name
	for _, name := range f.names {
		// A named session keeps its file's name when it changes, so its traits may be old.
		if name.Kind != "" || name.Label != label || label == "" && likenessOf(name.Traits, fresh) == lacksCalls {
			continue
		}
		if len(best) < fewPeers || better(name, best[fewPeers-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, name, better)
			best = slices.Insert(best[:min(len(best), fewPeers-1)], at, name)
		}
	}
	return best
}

// sessions yields those of the files that pass wanted, oldest first, as they are
// once the journals are folded. It reads one file at a time.
func (f *folder) sessions(journals *unfolded, wanted func(reel.Name) bool) iter.Seq2[*Session, error] {
	return func(yield func(*Session, error) bool) {
		merged := &Cassette{}
		if len(journals.recordings) > 0 {
			merged, _ = f.load(need{added: journals.recordings}) // what cannot be read is met again below
			journals.addTo(merged)
		}
		stays := map[string]*Session{}
		for _, s := range merged.Sessions {
			if s.file != nil {
				stays[s.file.name.File] = s
			}
		}
		slices.SortFunc(f.names, reel.Name.Compare)
		for _, name := range f.names {
			s, err := stays[name.File], error(nil)
			if !wanted(name) || s == nil && f.loaded[name.File] != nil {
				continue
			}
			if s == nil {
				// A file that a fold has just removed had its successor in the journals.
				if s, err = f.read(name); errors.Is(err, fs.ErrNotExist) {
					continue
				}
			}
			if !yield(s, err) || err != nil {
				return
			}
		}
		for _, s := range merged.Sessions {
			if s.file == nil && !yield(s, nil) {
				return
			}
		}
	}
}

func anyFile(reel.Name) bool { return true }

// collect makes a cassette of sessions that were read from f.
func (f *folder) collect(sessions iter.Seq2[*Session, error]) (*Cassette, error) {
	c := &Cassette{}
	if f.Folder != nil {
		c.unknown = f.Unknown
	}
	for s, err := range sessions {
		if err != nil {
			return nil, err
		}
		if c.Sessions = append(c.Sessions, s); s.file != nil {
			c.sources = append(c.sources, s.file.source)
		}
	}
	for _, part := range f.shared {
		c.sources = append(c.sources, &source{file: part.File, text: part.Text})
	}
	c.unmix()
	return c, nil
}

// named returns a cassette with the sessions of that name. If they list no tools,
// it also has the newest session that does. If there are none, it has all.
func (f *folder) named(journals *unfolded, session string) (*Cassette, error) {
	label := reel.Label(session)
	wanted := func(name reel.Name) bool { return name.Label == label || name.Kind == reel.Foreign }
	c, err := f.collect(f.sessions(journals, wanted))
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(c.All(), func(s *Session) bool { return s.Name != session })
	if len(own) == 0 {
		return f.collect(f.sessions(journals, anyFile))
	}
	if slices.ContainsFunc(own, (*Session).listsTools) {
		return c, nil
	}
	listing := requestTraits(&Session{Exchanges: []*Exchange{{Request: JSON(`{"method":"` + revision.ListTools + `"}`)}}})
	for _, name := range slices.Backward(f.names) {
		if wanted(name) || likenessOf(name.Traits, listing) == lacksCalls {
			continue
		}
		if s, err := f.read(name); err == nil && s.listsTools() {
			c.Sessions = slices.Insert(c.Sessions, 0, s)
			break
		}
	}
	return c, nil
}

func (s *Session) listsTools() bool {
	return slices.ContainsFunc(s.Exchanges, func(e *Exchange) bool {
		return e.Method() == revision.ListTools && e.Result().Get("tools").Exists()
	})
}

// OpenFS reads the folder cassette that is the top of files, such as one in an
// embed.FS. name is for errors.
func OpenFS(name string, files fs.FS) (*Cassette, error) {
	opened, err := reel.OpenFS(name, files)
	if err != nil {
		return nil, err
	}
	f, err := listFolder(opened)
	if err != nil {
		return nil, err
	}
	return f.collect(f.sessions(&unfolded{}, anyFile))
}
