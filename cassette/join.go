package cassette

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// Joined is what Join did.
type Joined struct {
	// Sessions counts those of the output, and Repeats those that were left out
	// because an earlier input has the very same.
	Sessions, Repeats int
}

// Join writes the sessions of the inputs, in order and with those in their
// journals, to the cassette at output, in the form that its name asks for. It holds
// one session at a time, so it also reads a file that is too large for Open.
//
// An output that exists must be one of the inputs, and its sessions then come
// first. Otherwise the error wraps fs.ErrExist. The other inputs are only read.
func Join(output string, inputs ...string) (Joined, error) {
	output = filepath.Clean(output)
	journals := journal.FolderOf(output)
	unlock, err := journals.Lock()
	if err != nil {
		return Joined{}, err
	}
	defer unlock()
	j := &joiner{origins: map[contentSum]int{}}
	others := slices.DeleteFunc(slices.Clone(inputs), func(input string) bool { return atomicfile.Same(input, output) })
	if len(others) < len(inputs) {
		j.inputs, j.extends = []string{output}, true
	} else if isTaken(output) {
		return Joined{}, fmt.Errorf("%s: %w", output, fs.ErrExist)
	}
	if j.inputs = append(j.inputs, others...); reel.Is(output) {
		err = j.toFolder(output, string(journals))
	} else {
		err = writeFile(output, string(journals), func(w io.Writer) error {
			return cmp.Or(j.head.encodeWith(w, j.sessions), j.err)
		})
	}
	if err == textfile.ErrTooLarge {
		err = fmt.Errorf("%s would hold %w, so it was not written; name a folder, such as %s", output, err, reel.Beside(output))
	}
	if err == nil && !j.extends {
		err = keepPrivate(output, inputs)
	}
	return j.Joined, err
}

// keepPrivate lets only its owner read the output, if that holds for any input.
func keepPrivate(output string, inputs []string) error {
	private := slices.ContainsFunc(inputs, func(input string) bool {
		info, err := os.Stat(input)
		return err == nil && (info.Mode().IsRegular() || info.IsDir()) && info.Mode()&0o077 == 0
	})
	info, err := os.Stat(output)
	if err != nil || !private {
		return err
	}
	return os.Chmod(output, info.Mode().Perm()&0o700)
}

// isTaken reports whether there is anything at path but an empty file or folder.
func isTaken(path string) bool {
	if entries, err := os.ReadDir(path); err == nil {
		return len(entries) > 0 || !reel.Is(path)
	}
	info, err := os.Stat(path)
	return err == nil && (info.Size() > 0 || !info.Mode().IsRegular())
}

type joiner struct {
	inputs  []string
	extends bool // the first input is the output
	Joined
	head    Cassette           // the fields of the inputs besides their sessions
	origins map[contentSum]int // the first input to have a session
	current int
	err     error
}

// sessions yields what the output is to hold, up to the first error.
func (j *joiner) sessions(yield func(*Session) bool) {
	for i, input := range j.inputs {
		j.current = i
		var head Cassette
		for s, err := range stream(input, &head) {
			if j.err = err; err != nil {
				return
			}
			if len(j.inputs) > 1 {
				content := s.contentSum()
				if origin, known := j.origins[content]; known && origin < i {
					j.Repeats++
					continue
				}
				j.origins[content] = i
			}
			if j.Sessions++; !yield(s) {
				return
			}
		}
		for _, m := range head.unknown {
			at := slices.IndexFunc(j.head.unknown, func(have ljson.Member) bool { return have.Key == m.Key })
			if at < 0 {
				j.head.unknown = append(j.head.unknown, m)
			} else if i > 0 && !ljson.Equal(j.head.unknown[at].Value, m.Value) {
				j.err = fmt.Errorf("%s has another value for its field %q than an earlier input, and only one could be kept; rename or remove that field in one of them", input, m.Key)
				return
			}
		}
	}
}

// toFolder adds to a folder, or makes a new one in scratch and then moves it into place.
func (j *joiner) toFolder(output, scratch string) error {
	f := newFolder(output)
	if !j.extends {
		f.path = filepath.Join(scratch, "joining"+reel.Suffix)
		os.RemoveAll(f.path) // of a Join that was killed
		defer os.RemoveAll(f.path)
	}
	defer f.close()
	if err := f.create(); err != nil {
		return err
	}
	f.Draft = !j.extends
	names, err := f.Names()
	if err != nil {
		return err
	}
	order := 0
	for _, name := range names {
		order = max(order, name.Order)
	}
	for s := range j.sessions {
		if j.extends && j.current == 0 {
			continue
		}
		order++
		if _, err := f.write(nameOf(s, order, s.contentSum()), s, false); err != nil {
			return err
		}
	}
	if j.err != nil {
		return j.err
	}
	if err := f.Mark(j.head.unknown); err != nil || j.extends {
		return err
	}
	f.close() // Windows moves no open folder
	output = atomicfile.Resolve(output)
	os.Remove(output) // if it is there, it is empty
	return atomicfile.Rename(f.path, output)
}

// stream is scan that also reads a large file one session at a time.
func stream(path string, head *Cassette) iter.Seq2[*Session, error] {
	return func(yield func(*Session, error) bool) {
		if reel.SizeOfFile(path) <= reel.LargeFile || !beginsAsCassette(path) {
			tooLarge := false
			for s, err := range scan(path, head) {
				if tooLarge = errors.Is(err, textfile.ErrTooLarge); !tooLarge && !yield(s, err) {
					return
				}
			}
			if !tooLarge {
				return
			}
		}
		if err := streamFile(path, head, func(s *Session) bool { return yield(s, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// streamFile visits the sessions of a single file, and then those of its journals.
func streamFile(path string, head *Cassette, visit func(*Session) bool) error {
	journals, err := readJournals(path)
	if err != nil {
		return err
	}
	var recent []*Session // those that a journal is likeliest to repeat
	number, stopped, versioned := 0, false, false
	err = textfile.Stream(path, func(text io.Reader) error {
		return ljson.StreamObject(text, "sessions", func(key string, v JSON) error {
			if key == "mcpreel" {
				if version, _ := v.Int(); version != FormatVersion {
					return fmt.Errorf("format version %s is not one that this mcpreel reads in a single file", v)
				}
				versioned = true
				return nil
			}
			var sessions []*Session
			d := decoder{name: modelsKey + ", line", source: &source{text: v}, at: v}
			switch key {
			case "sessions":
				number++
				d.name = fmt.Sprintf("session %d, line", number)
				sessions = append(sessions, d.session(v))
			case modelsKey:
				sessions = d.modelSessions(v)
			default:
				head.unknown = append(head.unknown, ljson.M(key, v))
			}
			for _, s := range sessions {
				if d.err != nil || slices.ContainsFunc(journals.recordings, func(r *recording) bool { return r.id == s.journal }) {
					continue
				}
				if len(journals.recordings) > 0 {
					recent = append(slices.Clone(recent[max(0, len(recent)+1-fewPeers):]), s)
				}
				if stopped = !visit(s); stopped {
					return io.EOF
				}
			}
			return d.err
		})
	})
	switch {
	case stopped:
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case !versioned:
		return fmt.Errorf(`%s: %w: it has no "mcpreel" version`, path, ErrNotCassette)
	}
	c := &Cassette{Sessions: recent}
	journals.addTo(c)
	for _, s := range c.Sessions[len(recent):] {
		if !visit(s) {
			break
		}
	}
	return nil
}
