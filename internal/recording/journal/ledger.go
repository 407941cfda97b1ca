package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"
)

// A cassette holds no clock times, yet --replace must spare the sessions that
// ended after it began. So while several recorders share a folder, its ledger
// notes when each session ended, under a digest of the session. The methods
// here are for the holder of the folder's lock.

const ledgerFile = "ended"

// Ledger says when sessions ended, by digest.
type Ledger map[string]time.Time

// Ledger reads the ledger.
func (f Folder) Ledger() Ledger {
	ledger := Ledger{}
	data, _ := os.ReadFile(f.path(ledgerFile))
	for line := range bytes.Lines(data) {
		var digest string
		var nanos int64
		if _, err := fmt.Sscan(string(line), &digest, &nanos); err == nil {
			ledger.Note(digest, time.Unix(0, nanos))
		}
	}
	return ledger
}

// Note keeps the later of the times for a digest.
func (l Ledger) Note(digest string, ended time.Time) {
	if ended.After(l[digest]) {
		l[digest] = ended
	}
}

// AddToLedger appends to the ledger.
func (f Folder) AddToLedger(entries Ledger) error {
	var lines []byte
	for digest, ended := range entries {
		lines = fmt.Appendln(lines, digest, ended.UnixNano())
	}
	file, err := os.OpenFile(f.path(ledgerFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// ClearLedger removes the ledger, when no recorder is left to need it.
func (f Folder) ClearLedger() { os.Remove(f.path(ledgerFile)) }
