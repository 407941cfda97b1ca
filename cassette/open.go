package cassette

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// Open reads the cassette at path, and adds the sessions in its journals. A name
// that ends in .reel is a folder; any other is a file, which is read as Parse
// does. It writes nothing. If there is neither a cassette nor a journal, the
// error wraps fs.ErrNotExist.
func Open(path string) (*Cassette, error) { return OpenNamed(path, "") }

// OpenNamed is Open for a caller that needs only the sessions with that name, if
// it is not "". Of a folder it reads only their files and, if they list no tools,
// the newest that does. The cassette may have other sessions too.
func OpenNamed(path, session string) (*Cassette, error) {
	// The journals are read first. One that is folded meanwhile is then found in
	// the cassette, and one that is found in both adds nothing.
	journals, err := readJournals(path)
	if err != nil {
		return nil, err
	}
	if !reel.Is(path) {
		return openFile(path, journals)
	}
	f, err := openFolder(path)
	defer f.close()
	if err = journals.excuse(path, err); err != nil {
		return nil, err
	}
	if session != "" {
		return f.named(journals, session)
	}
	return f.collect(f.sessions(journals, anyFile))
}

func openFile(path string, journals *unfolded) (*Cassette, error) {
	c, err := read(path, true)
	if len(journals.recordings) > 0 && isVacant(path, err) {
		c, err = &Cassette{}, nil
	}
	if err = journals.excuse(path, err); err != nil {
		return nil, err
	}
	c.mix()
	journals.addTo(c)
	c.unmix()
	return c, nil
}

// maxSharedParts is how many bytes of listings Scan keeps for the sessions to come.
const maxSharedParts = 8 << 20

// Scan yields the sessions of both kinds that Open would give, and stops after an error. Of a
// folder it holds one at a time, so it suits a cassette of any size.
func Scan(path string) iter.Seq2[*Session, error] { return scan(path, &Cassette{}) }

// scan is Scan. It sets the fields of head that are not its sessions.
func scan(path string, head *Cassette) iter.Seq2[*Session, error] {
	return func(yield func(*Session, error) bool) {
		if !reel.Is(path) {
			c, err := Open(path)
			if err != nil {
				yield(nil, err)
				return
			}
			head.unknown = c.unknown
			for _, s := range c.All() {
				if !yield(s, nil) {
					return
				}
			}
			return
		}
		journals, err := readJournals(path)
		if err != nil {
			yield(nil, err)
			return
		}
		f, err := openFolder(path)
		defer f.close()
		if err = journals.excuse(path, err); err != nil {
			yield(nil, err)
			return
		}
		if f.Folder != nil {
			head.unknown = f.Unknown
		}
		for s, err := range f.sessions(journals, anyFile) {
			if !yield(s, err) {
				return
			}
			size := 0
			for _, part := range f.shared {
				size += len(part.Text) + 4<<10 // so that there are never many
			}
			if size > maxSharedParts {
				clear(f.shared)
			}
		}
	}
}

// unfolded holds the sessions in a cassette's journals, as a reader finds them.
type unfolded struct {
	folder     journal.Folder
	recordings []*recording
}

func readJournals(path string) (*unfolded, error) {
	u := &unfolded{folder: journal.FolderOf(path)}
	for _, id := range u.folder.Journals() {
		data, err := u.folder.Read(id)
		if err != nil {
			return nil, err
		}
		if r, ok := assemble(id, data); ok && !r.Snapshot {
			u.recordings = append(u.recordings, r)
		}
	}
	return u, nil
}

// excuse returns the error of opening the cassette, but for a missing one that has journals.
func (u *unfolded) excuse(path string, err error) error {
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case len(u.recordings) > 0:
		return nil
	}
	return fmt.Errorf("%w; check the name, or make it with `mcpreel record %s -- COMMAND`", err, path)
}

// addTo folds the journals into c, in memory.
func (u *unfolded) addTo(c *Cassette) {
	m := newMerger(c, nil)
	for _, r := range u.recordings {
		r.journal = "" // it may have been added before
		m.add(r, r.ended || !u.folder.Lives(r.id))
	}
}
