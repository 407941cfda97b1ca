package cassette

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/recording/turn"
)

// The sessions of a model's API are kept apart from those of MCP, so that nothing
// which judges a server meets them. A single file has them under a key of their own,
// which a release that does not know it keeps as it is. A merger has both kinds in
// one list, and compares a session only with its own kind.

// modelsKey holds a single file's model sessions, and modelKey marks each.
const modelsKey, modelKey = "modelSessions", "modelSession"

// All returns the sessions and the model sessions. Those of a folder are in the order
// of its files; otherwise the model sessions come last.
func (c *Cassette) All() []*Session {
	all, models := make([]*Session, 0, len(c.Sessions)+len(c.Models)), c.Models
	for _, s := range c.Sessions {
		for len(models) > 0 && models[0].file != nil && (s.file == nil || models[0].file.name.Compare(s.file.name) < 0) {
			all, models = append(all, models[0]), models[1:]
		}
		all = append(all, s)
	}
	return append(all, models...)
}

// SetAll makes the cassette hold just these sessions, each in the list of its kind.
func (c *Cassette) SetAll(sessions []*Session) {
	c.Sessions, c.Models = nil, nil
	for _, s := range sessions {
		if s.Model {
			c.Models = append(c.Models, s)
		} else {
			c.Sessions = append(c.Sessions, s)
		}
	}
}

// mix puts both kinds into Sessions, for a merger. unmix undoes it.
func (c *Cassette) mix()   { c.Sessions, c.Models = c.All(), nil }
func (c *Cassette) unmix() { c.SetAll(slices.Concat(c.Sessions, c.Models)) }

// runName is the name under which a test run keeps its notes on the session's kind and name.
func (s *Session) runName() string {
	if s.Model {
		return s.Name + "\x00model"
	}
	return s.Name
}

// evidence yields the messages that show an Aligner who issued a value. For a model's
// session, the tool calls in it come first.
func (s *Session) evidence(yield func(JSON) bool) {
	if s.Model && slices.ContainsFunc(turn.ToolMessages(s.messages), func(m JSON) bool { return !yield(m) }) {
		return
	}
	s.messages(yield)
}

func (d *decoder) modelSessions(list JSON) (sessions []*Session) {
	for v := range d.elements(modelsKey, list) {
		s := d.session(v)
		s.Model, sessions = true, append(sessions, s)
	}
	return sessions
}
