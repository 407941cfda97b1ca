// Package scrub applies a Normalizer's rules to a cassette that is already stored.
package scrub

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/normalize"
)

// Place is where a secret was. It says nothing of the secret's value.
type Place struct {
	// File is set for a folder cassette: the file in it, named from its top.
	File string
	// Line is 0 where it is not known, as in a journal.
	Line int
	// Pointer is a JSON Pointer into the cassette.
	Pointer string
}

// Result is what scrubbing did.
type Result struct {
	Places []Place
	// Changed is also true if only variables were put in.
	Changed bool
	// Suspects are set by a dry run.
	Suspects []Suspect
}

// Suspect is where a value stays that looks generated.
type Suspect struct {
	Place
	// Redact and Keep are as in normalize.Suspect. Both are "" outside a message,
	// where no JSONPath reaches.
	Redact, Keep string
}

// Cassette scrubs c in memory. A secret that shows itself anywhere in c goes from
// all of it.
func Cassette(c *cassette.Cassette, n *normalize.Normalizer) Result {
	if !learn(c, n) {
		return Result{}
	}
	return pass(c, n, changing)
}

// learn teaches n the secrets of c, and reports whether there is anything to change.
func learn(c *cassette.Cassette, n *normalize.Normalizer) (dirty bool) {
	reserve(c, n)
	known := n.Known()
	if dirty = pass(c, n, learning).Changed; n.Known() > known {
		// What a file becomes, and so its digest, is settled only once all secrets are known.
		dirty = pass(c, n, learning).Changed
	}
	return dirty
}

// job is what a pass over a cassette does.
type job int

const (
	learning job = iota // it changes nothing yet
	changing
	checking // it changes the cassette in memory, and lists suspects
)

// reserve sees that no new secret shares a placeholder with one that is already gone.
func reserve(c *cassette.Cassette, n *normalize.Normalizer) {
	for _, name := range placeholder().FindAll(c.Bytes(), -1) {
		n.ScrubText("<" + string(name) + ">")
	}
}

// Learn teaches n the secrets that show themselves in the sessions, and changes
// none of those. It goes through them twice, and holds one at a time.
func Learn(sessions iter.Seq[*cassette.Session], n *normalize.Normalizer) {
	for s := range sessions {
		reserve(&cassette.Cassette{Sessions: []*cassette.Session{s}}, n)
	}
	for s := range sessions {
		pass(&cassette.Cassette{Sessions: []*cassette.Session{s}}, n, learning)
	}
}

// placeholder matches one less its angle brackets, which a formatter may escape.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`redacted:[\w.-]+`) })

func pass(c *cassette.Cassette, n *normalize.Normalizer, j job) Result {
	s := scrubber{c: c, n: n, job: j}
	for i, session := range c.Sessions {
		s.session(fmt.Sprintf("/sessions/%d", i), session)
	}
	for i, session := range c.Models {
		s.session(fmt.Sprintf("/modelSessions/%d", i), session)
	}
	return s.Result
}

// File scrubs the cassette at path, and folds what killed recorders left. A clean
// one is otherwise untouched. With dryRun it only says what it would do.
func File(path string, n *normalize.Normalizer, dryRun bool) (Result, error) {
	c, err := cassette.Open(path)
	if err != nil {
		return Result{}, err
	}
	var result Result
	if dirty := learn(c, n); dryRun {
		result = pass(c, n, checking)
	} else if dirty {
		result = pass(c, n, changing)
	}
	if reel.Is(path) {
		places, err := inUnusedParts(path, n)
		if err != nil {
			return Result{}, err
		}
		// Update removes those files.
		result.Places, result.Changed = append(result.Places, places...), result.Changed || len(places) > 0
	}
	switch {
	case dryRun, !result.Changed && len(journal.FolderOf(path).Journals()) == 0:
		return result, nil
	case !result.Changed:
		_, err := cassette.Fold(path, cassette.FoldOptions{Normalizer: n})
		return result, err
	}
	err = cassette.Update(path, func(c *cassette.Cassette) error {
		Cassette(c, n)
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	// What is still there is in the journal of a recorder that is running.
	if c, err = cassette.Open(path); err == nil && len(Cassette(c, n).Places) > 0 {
		err = fmt.Errorf("%s is being recorded, and the recorder's journal still holds a secret; stop the recorder, then scrub again", path)
	}
	return result, err
}

type scrubber struct {
	c   *cassette.Cassette
	n   *normalize.Normalizer
	job job
	// edits counts the messages that were changed.
	edits int
	Result
}

func (s *scrubber) session(at string, session *cassette.Session) {
	first := s.edits
	s.events(at, "/before", session.Before)
	edited := map[string]bool{}
	for i, e := range session.Exchanges {
		before := s.edits
		s.exchange(fmt.Sprintf("%s/exchanges/%d", at, i), e)
		edited[e.Tool()] = edited[e.Tool()] || s.edits > before
	}
	if s.edits > first {
		forget(session, edited)
	}
	if session.End != nil {
		s.text(at+"/end/error", &session.End.Error)
	}
	s.text(at+"/stderr", &session.Stderr)
}

// forget drops the facts that may quote what has gone from a session's messages. edited
// says of each tool whether a call of it has changed.
func forget(session *cassette.Session, edited map[string]bool) {
	facts := &session.Facts
	facts.Places = normalize.PlacesIn(facts.Places, session.Messages())
	facts.Learned = slices.DeleteFunc(slices.Clone(facts.Learned), func(l normalize.Learned) bool {
		changed, isTool := edited[l.Call]
		return (changed || !isTool) && (l.Pattern != "" || l.Arguments.Exists())
	})
}

func (s *scrubber) exchange(at string, e *cassette.Exchange) {
	found := len(s.Places)
	s.message(at+"/request", &e.Request)
	s.events(at, "/during", e.During)
	if e.HTTP != nil {
		for _, name := range slices.Sorted(maps.Keys(e.HTTP.Headers)) {
			value := e.HTTP.Headers[name]
			s.n.LearnHeader(name, value)
			s.text(ljson.Below(at+"/http/headers", name), &value)
			e.HTTP.Headers[name] = value
		}
	}
	s.message(at+"/response", &e.Response)
	s.events(at, "/after", e.After)
	for _, place := range s.Places[found:] {
		if pointer := place.Pointer[len(at):]; !slices.Contains(e.Redacted, pointer) {
			e.Redacted = append(e.Redacted, pointer)
		}
	}
}

func (s *scrubber) events(parent, list string, events []cassette.Event) {
	for i := range events {
		at, e := fmt.Sprintf("%s%s/%d/", parent, list, i), &events[i]
		s.message(at+"notify", &e.Notify)
		s.message(at+"ask", &e.Ask)
		s.message(at+"reply", &e.Reply)
		s.message(at+"client", &e.Client)
		s.message(at+"stray", &e.Stray)
		s.text(at+"noise", &e.Noise)
	}
}

func (s *scrubber) message(at string, message *cassette.JSON) {
	scrubbed, pointers := s.n.Scrub(*message)
	s.Changed = s.Changed || !bytes.Equal(scrubbed, *message)
	if s.job == learning {
		return
	}
	if !bytes.Equal(scrubbed, *message) {
		s.edits++
	}
	var suspects []normalize.Suspect
	if s.job == checking {
		suspects = s.n.Suspects(scrubbed)
	}
	if len(pointers)+len(suspects) > 0 {
		locate := s.locator(at, *message)
		for _, pointer := range pointers {
			s.Places = append(s.Places, locate(pointer))
		}
		for _, suspect := range suspects {
			s.Suspects = append(s.Suspects, Suspect{locate(suspect.Pointer), suspect.Redact, suspect.Keep})
		}
	}
	*message = scrubbed
}

// locator returns a function that gives the place of a pointer into a message.
func (s *scrubber) locator(at string, message cassette.JSON) func(pointer string) Place {
	values := map[string]ljson.Value{}
	ljson.Walk(message, func(path ljson.Path, v ljson.Value) bool {
		values[path.Pointer()] = v
		return true
	})
	return func(pointer string) Place {
		v, found := values[pointer]
		if !found {
			v = message
		}
		place := Place{Pointer: at + pointer}
		if place.File, place.Line = s.c.Locate(".", v); place.File == "." {
			place.File = ""
		}
		return place
	}
}

func (s *scrubber) text(at string, text *string) {
	scrubbed := s.n.ScrubText(*text)
	if s.job == checking && len(s.n.Suspects(ljson.NewString(scrubbed))) > 0 {
		s.Suspects = append(s.Suspects, Suspect{Place: Place{Pointer: at}})
	}
	if scrubbed == *text {
		return
	}
	if s.Changed = true; s.job == learning {
		return
	}
	// Scrub tells a secret from a variable, which ScrubText does not.
	if _, secrets := s.n.Scrub(ljson.NewString(*text)); len(secrets) > 0 {
		s.Places = append(s.Places, Place{Pointer: at})
	}
	*text = scrubbed
}
