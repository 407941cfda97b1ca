package cassette

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/normalize"
)

// FoldOptions says who folds. The zero value folds the journals of recorders
// that have ended.
type FoldOptions struct {
	// Normalizer says what is volatile; nil means the default rules.
	Normalizer *normalize.Normalizer
	// Owner is the name of the lease of the recorder that folds. Its journals are
	// folded although it lives.
	Owner string
	// Closing is set on the owner's last fold.
	Closing bool
	// Replace, if set, is when the owner began. Its sessions then stay open until
	// its last fold, where they replace those that had ended before that time.
	Replace time.Time
	// Learn says, with Replace, that the server has not changed. The stored exchanges
	// then stay, and rules are stored for what differs.
	Learn bool
	// Run, if set, names the test run of the owner. Its recorders don't replace each
	// other's sessions.
	Run string
}

// Folded is what a fold did.
type Folded struct {
	// Done holds the ids of the journals that were folded for good.
	Done []string
	// Notes are for the user to read.
	Notes []string
}

// largeAnswer is the size of an answer that is worth a word about compression.
const largeAnswer = 2 << 20

// Fold moves journals into the cassette at path, under its lock and by an atomic
// rename. Recorders call it; a reader has no need to, since Open includes the
// journals. If nothing is new, the file is not touched. A file that cannot be
// read is never overwritten, and the journals then stay.
func Fold(path string, options FoldOptions) (Folded, error) { return fold(path, options, nil) }

// Update changes the cassette at path under its lock, after folding the journals
// of recorders that have ended. If change fails, nothing is written. In a folder,
// it also removes the listings and blobs that no session refers to.
func Update(path string, change func(*Cassette) error) error {
	if _, err := Open(path); err != nil {
		return err
	}
	_, err := fold(path, FoldOptions{}, change)
	return err
}

// store is a cassette in either form, as a fold sees it.
type store interface {
	// load returns a cassette that has at least the sessions that are needed.
	load(need) (*Cassette, error)
	// save stores what has become of that cassette.
	save(*Cassette) error
}

// singleFile is the store of one file, which is always read and written whole.
type singleFile struct{ path, scratch string }

func (f singleFile) load(need) (*Cassette, error) {
	c, err := read(f.path, false)
	if isVacant(f.path, err) {
		return &Cassette{}, nil
	}
	return c, err
}

func (f singleFile) save(c *Cassette) error { return c.saveFile(f.path, f.scratch) }

func fold(path string, options FoldOptions, change func(*Cassette) error) (Folded, error) {
	journals := journal.FolderOf(path)
	unlock, err := journals.Lock()
	if err != nil {
		return Folded{}, err
	}
	defer unlock()
	if !reel.Is(path) {
		folded, err := foldInto(singleFile{path, string(journals)}, path, options, change)
		if note := reel.LargeFileNote(path); note != "" && err == nil {
			folded.Notes = append(folded.Notes, note)
		}
		return folded, err
	}
	f, err := openFolder(path)
	defer f.close()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Folded{}, err
	}
	folded, err := foldInto(f, path, options, change)
	folded.Notes = append(folded.Notes, f.notes...)
	return folded, err
}

// foldInto needs the cassette's lock.
func foldInto(stored store, path string, options FoldOptions, change func(*Cassette) error) (Folded, error) {
	journals := journal.FolderOf(path)
	w, err := gather(journals, options)
	if err != nil {
		return Folded{}, err
	}
	needed := need{all: change != nil, added: w.added}
	if len(w.own) > 0 {
		needed.replacing = w.own[0]
	}
	c, err := stored.load(needed)
	if err != nil {
		return Folded{}, err
	}
	c.mix()
	m := newMerger(c, options.Normalizer)
	m.learning = options.Learn
	if options.Run != "" && len(w.own) > 0 && !w.own[0].Snapshot {
		m.run = journals.Run(options.Run, w.own[0].runName())
	}
	m.fold(w, journals, options)
	if change != nil {
		c.unmix()
		m.changed, err = true, change(c)
	}
	// The ledger goes first: should we die next, it only spares too much.
	if err == nil && w.others && len(m.ended) > 0 {
		ledger := journal.Ledger{}
		for s, ended := range m.ended {
			ledger.Note(s.digest(), ended)
		}
		err = journals.AddToLedger(ledger)
	}
	if err == nil && m.run != nil {
		err = journals.SaveRun(w.own[0].runName(), m.run)
	}
	if err == nil && m.changed {
		err = stored.save(c)
	}
	if err != nil {
		return Folded{}, err
	}
	for _, id := range w.done {
		journals.Remove(id)
	}
	if !w.others {
		journals.ClearLedger()
	}
	return Folded{w.done, slices.Concat(w.notes, m.notes, m.sizeNotes(path))}, nil
}

// work is what one fold finds in the journals.
type work struct {
	// added are to be added, and own to replace older sessions.
	added, own []*recording
	// ids names all journals, and done those that are finished with.
	ids, done []string
	living    map[string]bool
	// others is set if any recorder will fold after this one.
	others bool
	notes  []string
}

func gather(journals journal.Folder, options FoldOptions) (*work, error) {
	// A journal's lease is taken before the journal is made, so with the lists
	// read in this order a living recorder is never taken for dead.
	w := &work{ids: journals.Journals()}
	w.living = journals.Living()
	for owner := range w.living {
		w.others = w.others || owner != options.Owner || !options.Closing
	}
	for _, id := range w.ids {
		mine := journal.OwnerOf(id) == options.Owner
		if !mine && w.living[journal.OwnerOf(id)] {
			continue
		}
		data, err := journals.Read(id)
		if err != nil {
			return nil, err
		}
		if len(data) > reel.MaxSession {
			w.notes = append(w.notes, fmt.Sprintf("a session is past the limit of 2 GiB, so it stays in its journal, in %s; readers still find it there", journals))
			continue
		}
		r, ok := assemble(id, data)
		if ok {
			r.mine = mine
		}
		finished := !mine || options.Closing || ok && r.ended && options.Replace.IsZero()
		switch {
		case !ok:
			finished = finished && data != nil && !slices.Contains(data, '\n') // killed before its first line
		case mine && options.Closing && !options.Replace.IsZero():
			w.own = append(w.own, r)
		case !r.Snapshot: // a snapshot is stored whole or not at all
			w.added = append(w.added, r)
		}
		if finished {
			w.done = append(w.done, id)
		}
	}
	return w, nil
}

func (m *merger) fold(w *work, journals journal.Folder, options FoldOptions) {
	for _, r := range w.added {
		m.add(r, slices.Contains(w.done, r.id))
	}
	for _, s := range m.c.Sessions {
		if s.journal != "" && !slices.Contains(w.ids, s.journal) && !w.living[journal.OwnerOf(s.journal)] {
			s.journal, m.changed = "", true // committed while open, and its journal is elsewhere
		}
	}
	if len(w.own) > 0 {
		m.replace(w.own, options.Replace, journals.Ledger())
	}
}

func (m *merger) sizeNotes(path string) []string {
	var notes []string
	for _, s := range m.added {
		for i, e := range s.Exchanges {
			if size := len(e.Request) + len(e.Response); size > largeAnswer && !strings.HasSuffix(path, ".zst") && !reel.Is(path) && len(notes) < 3 {
				notes = append(notes, fmt.Sprintf("exchange %d (%s) holds %.1f MB and is stored whole; a cassette whose name ends in .zst is compressed", i+1, e.title(), float64(size)/1e6))
			}
		}
	}
	return notes
}
