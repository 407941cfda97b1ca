// Package misslog tells of a replay's findings as they happen: to the user, and
// in a file, since a client may swallow errors, stderr and the exit status alike.
package misslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Log takes findings one at a time.
type Log struct {
	file   *os.File
	warn   func(string)
	errors int
	lost   error
}

// Open returns a log that gives each finding to warn and, unless path is "",
// appends it to that file. The file is made if need be and never emptied, since
// one run may start several processes, even one after another, and a later one
// must not erase a miss. cassette is a file that path must not be.
func Open(path, cassette string, warn func(string)) (*Log, error) {
	l := &Log{warn: warn}
	if path == "" {
		return l, nil
	}
	if atomicfile.Same(path, cassette) {
		return nil, fmt.Errorf("--report %s is the cassette itself; name another file", path)
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	}
	if err != nil {
		// Not wrapped: a missing folder here is no missing cassette.
		return nil, fmt.Errorf("cannot write the report: %v; give --report a file that can be written", err)
	}
	if info, err := l.file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		warn(fmt.Sprintf("--report %s is not empty, and is added to; if that is from an earlier run, delete the file before each run", path))
	}
	return l, nil
}

// Absence puts a missing cassette or session into the report at path, if that is what err
// says, since all that a client sees of it is a closed connection.
func Absence(path, cassette, session, hint string, err error) {
	if path == "" || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, replay.ErrNoSession) {
		return
	}
	log, failed := Open(path, cassette, func(string) {}) // the caller prints err
	if failed != nil {
		return
	}
	f := finding.Finding{Rule: "replay-no-session", Level: finding.Error, Category: finding.Replay, Kind: finding.Server, Name: session,
		File: cassette, Message: err.Error(), Hint: cmp.Or(hint, "record it")}
	f.Identify()
	log.Add(f)
	log.Close()
}

// Add tells of a finding. Only errors go into the file.
func (l *Log) Add(f finding.Finding) {
	if f.Level != finding.Error {
		l.warn(f.Message)
		return
	}
	l.errors++
	if l.file != nil {
		// One write a line, so that the lines of several processes don't mix.
		var line bytes.Buffer
		err := report.Report{Findings: []finding.Finding{f}}.Write(&line, report.NDJSON)
		_, failed := l.file.Write(line.Bytes())
		l.lost = cmp.Or(l.lost, err, failed)
	}
	l.warn(f.Message + "; " + f.Hint)
}

// Errors counts the findings of that level.
func (l *Log) Errors() int { return l.errors }

// Close closes the file, and says if any finding is not in it.
func (l *Log) Close() error {
	if l.file == nil {
		return nil
	}
	if err := errors.Join(l.lost, l.file.Close()); err != nil {
		return fmt.Errorf("the report is incomplete: %v", err)
	}
	return nil
}
