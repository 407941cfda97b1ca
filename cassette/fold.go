package cassette

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/recording/journal"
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
// of recorders that have ended. If change fails, nothing is written.
func Update(path string, change func(*Cassette) error) error {
	if _, err := Open(path); err != nil {
		return err
	}
	_, err := fold(path, FoldOptions{}, change)
	return err
}

func fold(path string, options FoldOptions, change func(*Cassette) error) (Folded, error) {
	folder := journal.FolderOf(path)
	unlock, err := folder.Lock()
	if err != nil {
		return Folded{}, err
	}
	defer unlock()
	c, err := read(path, false)
	if isVacant(path, err) {
		c, err = &Cassette{}, nil
	}
	if err != nil {
		return Folded{}, err
	}
	m := newMerger(c, options.Normalizer)
	done, others, err := m.foldJournals(folder, options)
	if err == nil && change != nil {
		m.changed, err = true, change(c)
	}
	// The ledger goes first: should we die next, it only spares too much.
	if err == nil && others && len(m.ended) > 0 {
		ledger := journal.Ledger{}
		for s, ended := range m.ended {
			ledger.Note(s.digest(), ended)
		}
		err = folder.AddToLedger(ledger)
	}
	if err == nil && m.changed {
		err = c.save(path, string(folder))
	}
	if err != nil {
		return Folded{}, err
	}
	for _, id := range done {
		folder.Remove(id)
	}
	if !others {
		folder.ClearLedger()
	}
	return Folded{done, append(m.notes, m.sizeNotes(path)...)}, nil
}

// foldJournals returns the journals that are finished with, and whether any
// recorder will fold after this one.
func (m *merger) foldJournals(folder journal.Folder, options FoldOptions) (done []string, others bool, err error) {
	// A journal's lease is taken before the journal is made, so with the lists
	// read in this order a living recorder is never taken for dead.
	ids := folder.Journals()
	living := folder.Living()
	var own []*recording
	for _, id := range ids {
		mine := journal.OwnerOf(id) == options.Owner
		if !mine && living[journal.OwnerOf(id)] {
			continue
		}
		data, err := folder.Read(id)
		if err != nil {
			return nil, false, err
		}
		r, ok := assemble(id, data)
		finished := !mine || options.Closing || ok && r.ended && options.Replace.IsZero()
		switch {
		case !ok:
			finished = finished && data != nil && !slices.Contains(data, '\n') // killed before its first line
		case mine && options.Closing && !options.Replace.IsZero():
			own = append(own, r)
		case !r.Snapshot: // a snapshot is stored whole or not at all
			m.add(r, finished)
		}
		if finished {
			done = append(done, id)
		}
	}
	for _, s := range m.c.Sessions {
		if s.journal != "" && !slices.Contains(ids, s.journal) && !living[journal.OwnerOf(s.journal)] {
			s.journal, m.changed = "", true // committed while open, and its journal is elsewhere
		}
	}
	if len(own) > 0 {
		m.replace(own, options.Replace, folder.Ledger())
	}
	if options.Closing {
		delete(living, options.Owner)
	}
	return done, len(living) > 0, nil
}

func (m *merger) sizeNotes(path string) []string {
	var notes []string
	for _, s := range m.added {
		for i, e := range s.Exchanges {
			if size := len(e.Request) + len(e.Response); size > largeAnswer && !strings.HasSuffix(path, ".zst") && len(notes) < 3 {
				notes = append(notes, fmt.Sprintf("exchange %d (%s) holds %.1f MB and is stored whole; a cassette whose name ends in .zst is compressed", i+1, e.title(), float64(size)/1e6))
			}
		}
	}
	return notes
}
