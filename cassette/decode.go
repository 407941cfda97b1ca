package cassette

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// Parse reads a cassette from the bytes of a file, compressed or not, in UTF-8
// or UTF-16. A catalog file, or a saved answer to a list request, becomes a
// cassette of one snapshot session. name is for errors. The cassette shares
// data's memory.
func Parse(name string, data []byte) (*Cassette, error) {
	text, err := textfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	return decode(name, text, true)
}

// decode parses decoded text. A writer passes false for catalogs, since it must
// not replace a file of another format.
func decode(name string, text []byte, catalogs bool) (*Cassette, error) {
	root, err := textfile.ParseJSON(name, text)
	if err != nil {
		return nil, explainConflict(name, text, err)
	}
	from := &source{text: text}
	c := &Cassette{sources: []*source{from}}
	var version, sessions, models JSON
	for key, v := range root.Members() {
		switch key {
		case "mcpreel":
			version = v
		case "sessions":
			sessions = v
		case modelsKey:
			models = v
		default:
			c.unknown = append(c.unknown, ljson.M(key, v))
		}
	}
	number, whole := version.Int()
	switch {
	case !sessions.Exists() && reel.Holding(name) != "" && (version.Exists() || root.Get("exchanges").Exists()):
		return nil, fmt.Errorf("%s is one file of a folder cassette; name the folder, %s", name, reel.Holding(name))
	case !version.Exists():
		session := catalogSession(root, from)
		if session == nil {
			return nil, fmt.Errorf(`%s:1: %w: it has neither a "mcpreel" version nor a list of tools; check the file's name, or make one with "mcpreel snapshot"`, name, ErrNotCassette)
		}
		if !catalogs {
			return nil, fmt.Errorf("%s:1: this is a catalog file, which is only ever read; give the cassette another name", name)
		}
		c.Sessions, c.unknown = []*Session{session}, nil
		return c, nil
	case whole && number > FormatVersion:
		return nil, fmt.Errorf("%s:%d: format version %d is newer than this mcpreel, which reads up to %d; upgrade mcpreel", name, c.Line(version), number, FormatVersion)
	}
	d := decoder{name: name, source: from, at: root}
	if !whole || number < 1 {
		d.fail(version, `"mcpreel" must be a format version, such as 1`)
	}
	for v := range d.elements("sessions", sessions) {
		c.Sessions = append(c.Sessions, d.session(v))
	}
	if models.Exists() {
		c.Models = d.modelSessions(models)
	}
	if d.err != nil {
		return nil, d.err
	}
	c.unmix()
	return c, nil
}

// explainConflict replaces the error for a cassette that git could not merge. To
// take one side, as for other files, would drop the other's sessions.
func explainConflict(name string, text []byte, err error) error {
	line := textfile.ConflictLine(text)
	if line == 0 || !bytes.Contains(text, []byte(`"sessions"`)) {
		return err
	}
	dir, file := filepath.Split(name)
	theirs := filepath.Join(dir, "theirs-"+file)
	show := []string{"git", "show", ":3:./" + file}
	if dir != "" {
		show = slices.Insert(show, 1, "-C", filepath.Clean(dir))
	}
	return fmt.Errorf("%s:%d: git conflict markers; to keep the sessions of both sides, run `%s > %s`, `%s` and `%s`, then delete %[4]s. In a folder cassette (.reel), sessions that two branches add never conflict",
		name, line, term.Command(show...), term.Command(theirs), term.Command("git", "checkout", "--ours", name), term.Command("mcpreel", "convert", name, theirs, "-o", name))
}

// decoder keeps the first fault that it meets.
type decoder struct {
	name   string
	source *source
	at     JSON // where a missing field is reported
	// unpack is set for a folder's file, whose messages may hold stand-ins.
	unpack func(JSON) (JSON, error)
	err    error
}

func (d *decoder) fail(v JSON, cause string) {
	if !v.Exists() {
		v = d.at
	}
	if d.err == nil {
		d.err = fmt.Errorf("%s:%d: damaged cassette: %s; fix that line, or restore the file from git", d.name, d.source.line(v), cause)
	}
}

func (d *decoder) expect(key string, v JSON, kind ljson.Kind) JSON {
	if v.Kind() != kind {
		d.fail(v, fmt.Sprintf("%q must be a JSON %s, but is %s", key, kind, v.Kind()))
		return nil
	}
	return v
}

// elements yields those of an array, up to the first fault.
func (d *decoder) elements(key string, array JSON) iter.Seq[JSON] {
	return func(yield func(JSON) bool) {
		for _, v := range d.expect(key, array, ljson.Array).Elements() {
			if d.err != nil || !yield(v) {
				return
			}
		}
	}
}

func (d *decoder) text(key string, v JSON) string { return d.expect(key, v, ljson.String).Str() }

func (d *decoder) count(key string, v JSON) int {
	n, ok := v.Int()
	if !ok || n < 0 || n > 1<<30 {
		d.fail(v, fmt.Sprintf("%q must be a count", key))
	}
	return int(n)
}

func (d *decoder) time(key string, v JSON) time.Time {
	t, err := time.Parse(time.RFC3339Nano, v.Str())
	if err != nil {
		d.fail(v, fmt.Sprintf("%q must be a time such as 2026-01-31T12:00:00Z", key))
	}
	return t
}

func (d *decoder) duration(key string, v JSON) time.Duration {
	ms, ok := v.Float()
	if !ok || ms < 0 || ms > 1e12 {
		d.fail(v, fmt.Sprintf("%q must be a number of milliseconds", key))
	}
	return time.Duration(ms*1000+0.5) * time.Microsecond
}

func (d *decoder) message(key string, v JSON) JSON {
	if v = d.expect(key, v, ljson.Object); d.unpack == nil || d.err != nil {
		return d.source.restoreBytes(v)
	}
	message, err := d.unpack(v)
	if err != nil {
		d.fail(message, err.Error())
		return message
	}
	return d.source.restoreBytes(message)
}

// call checks a request or notification.
func (d *decoder) call(key string, v JSON) JSON {
	message := d.message(key, v)
	if message.Get("method").Kind() != ljson.String {
		d.fail(v, fmt.Sprintf(`%q has no "method"`, key))
	}
	return message
}

// answer checks a response.
func (d *decoder) answer(key string, v JSON) JSON {
	message := d.message(key, v)
	if !ljson.HasAny(message, "result", "error") {
		d.fail(v, fmt.Sprintf(`%q has neither "result" nor "error"`, key))
	}
	return message
}

// fields decodes one of the format's own small structures.
func fields[T End | HTTP | []string | map[string]string | normalize.Learned](d *decoder, key string, v JSON) *T {
	into := new(T)
	if err := json.Unmarshal(v, into); err != nil {
		d.fail(v, fmt.Sprintf("%q has a value of the wrong type", key))
	}
	return into
}

func (d *decoder) session(object JSON) *Session {
	s := &Session{}
	var exchanges JSON
	for key, v := range d.expect("sessions[]", object, ljson.Object).Members() {
		switch key {
		case "name":
			s.Name = d.text(key, v)
		case "snapshot":
			s.Snapshot = d.expect(key, v, ljson.Bool).True()
		case modelKey:
			s.Model = d.expect(key, v, ljson.Bool).True()
		case "recording":
			s.journal = d.text(key, v)
		case "protocol":
			s.Protocol = d.text(key, v)
		case "started":
			s.Started = d.time(key, v)
		case "places":
			s.Facts.Places = *fields[map[string]string](d, key, v)
		case "checksums":
			s.Facts.Checksums = *fields[map[string]string](d, key, v)
		case "learned":
			for rule := range d.elements(key, v) {
				s.Facts.Learned = append(s.Facts.Learned, d.learned(rule))
			}
		case "before":
			s.Before = d.events(key, v)
		case "exchanges":
			exchanges = v
		case "end":
			s.End = fields[End](d, key, v)
		case "stderr":
			s.Stderr = d.text(key, v)
		default:
			s.unknown = append(s.unknown, ljson.M(key, v))
		}
	}
	d.at = object
	for v := range d.elements("exchanges", exchanges) {
		s.Exchanges = append(s.Exchanges, d.exchange(v))
	}
	return s
}

func (d *decoder) learned(object JSON) normalize.Learned {
	rule := *fields[normalize.Learned](d, "learned[]", object)
	if err := rule.Check(); err != nil {
		d.fail(object, "a learned rule is wrong: "+err.Error())
	}
	return rule
}

func (d *decoder) exchange(object JSON) *Exchange {
	e := &Exchange{}
	for key, v := range d.expect("exchanges[]", object, ljson.Object).Members() {
		switch key {
		case "request":
			e.Request = d.call(key, v)
		case "during":
			e.During = d.events(key, v)
		case "response":
			e.Response = d.answer(key, v)
		case "after":
			e.After = d.events(key, v)
		case "outcome":
			e.Outcome = Outcome(d.text(key, v))
		case "overlaps":
			e.Overlaps = d.count(key, v)
		case "batch":
			e.Batch = d.count(key, v)
		case "http":
			e.HTTP = fields[HTTP](d, key, v)
		case "redacted":
			e.Redacted = *fields[[]string](d, key, v)
		case "at":
			e.At = d.time(key, v)
		case "ms":
			e.Duration = d.duration(key, v)
		default:
			e.unknown = append(e.unknown, ljson.M(key, v))
		}
	}
	if !e.Request.Exists() {
		d.fail(object, `an exchange has no "request"`)
	}
	return e
}

func (d *decoder) events(name string, list JSON) []Event {
	var events []Event
	for object := range d.elements(name, list) {
		var e Event
		for key, v := range d.expect(name+"[]", object, ljson.Object).Members() {
			switch key {
			case "notify":
				e.Notify = d.call(key, v)
			case "ask":
				e.Ask = d.call(key, v)
			case "reply":
				e.Reply = d.answer(key, v)
			case "client":
				e.Client = d.call(key, v)
			case "stray":
				e.Stray = d.answer(key, v)
			case "noise":
				e.Noise = d.text(key, v)
			case "ms":
				e.Offset = d.duration(key, v)
			default:
				e.unknown = append(e.unknown, ljson.M(key, v))
			}
		}
		events = append(events, e)
	}
	return events
}
