// Package calllog writes the call log: one line of JSON for each tool call of a
// client, and one for each process that ends cleanly. Several processes may share a
// file. docs/calls.md describes it.
package calllog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// Where the answer to a call came from. The first five are the steps of matching.
const (
	Exact     = "exact"
	Default   = "default"
	Bound     = "bound"
	Ignored   = "ignored"
	Nearest   = "nearest"
	Stub      = "stub"
	Synthetic = "synthetic"
	Live      = "live"
	Miss      = "miss"
)

// Call is one call. Its fields are those of proxy.Call, and hold no secret.
type Call struct {
	Tool      string
	Arguments ljson.Value
	Match     string
	Failed    bool
}

// Options say where the lines go, and whose they are.
type Options struct {
	// Path is the file; "" means no log.
	Path string
	// Server is the name on each line; "" means the Stem of Cassette, or with no
	// cassette "stubs".
	Server            string
	Cassette, Session string
}

// Stem returns the name of a cassette, less its folder and its ending.
func Stem(cassette string) string {
	return strings.TrimSuffix(reel.Beside(filepath.Base(cassette)), reel.Suffix)
}

// Log is one process's part in a call log. A nil Log writes nothing. It is safe for
// concurrent use.
type Log struct {
	server, session ljson.Member

	mu   sync.Mutex
	file *os.File
	lost error
}

// Open makes the file if need be, and never empties it. With no path it returns nil.
func Open(o Options) (*Log, error) {
	if o.Path == "" {
		return nil, nil
	}
	if o.Cassette == "" {
		o.Server = cmp.Or(o.Server, "stubs")
	} else if atomicfile.Same(o.Path, o.Cassette) {
		return nil, fmt.Errorf("--calls %s is the cassette itself; name another file", o.Path)
	}
	o.Server = cmp.Or(o.Server, Stem(o.Cassette))
	l := &Log{server: ljson.M("server", ljson.NewString(o.Server)), session: ljson.M("session", ljson.NewString(o.Session))}
	err := os.MkdirAll(filepath.Dir(o.Path), 0o777)
	if err == nil {
		l.file, err = os.OpenFile(o.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	}
	if err != nil {
		// Not wrapped: a missing folder here is no missing cassette.
		return nil, fmt.Errorf("cannot write the call log: %v; give --calls a file that can be written", err)
	}
	return l, nil
}

// Add writes a call. Call it before the client has the answer.
func (l *Log) Add(c Call) {
	if l != nil {
		l.write(l.server, l.session, ljson.M("tool", ljson.NewString(c.Tool)), ljson.M("arguments", c.Arguments),
			ljson.M("match", ljson.NewString(c.Match)), ljson.M("failed", ljson.NewBool(c.Failed)))
	}
}

// write appends a line in one write, so that the lines of several processes don't mix.
// After a failure it writes no more, so a log with a gap has no end line.
func (l *Log) write(members ...ljson.Member) {
	line := bytes.ToValidUTF8(ljson.AppendCompact(nil, ljson.NewObject(members...)), []byte("\uFFFD"))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost == nil {
		_, l.lost = l.file.Write(append(line, '\n'))
	}
}

// Close closes the file, after the end line if the process ends cleanly. A reader takes
// that line to mean that the cassette and the report are written too, so call it last.
// Its error says that a line is missing.
func (l *Log) Close(clean bool) error {
	if l == nil {
		return nil
	}
	if clean {
		l.write(ljson.M("end", ljson.NewBool(true)), l.server, l.session)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := errors.Join(l.lost, l.file.Close()); err != nil {
		return fmt.Errorf("the call log is incomplete: %v", err)
	}
	return nil
}
