package cassette

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// A test may connect several times under one session name, with a recorder each time.
// Those of one run spare each other's sessions. The first cannot know that more will
// come, so it sets aside the old sessions that it drops, and the next one puts them back
// before it replaces: a session that is repeated then keeps its bytes and its position.

// putBack returns the sessions that the run set aside to the cassette.
func (m *merger) putBack() {
	if m.run == nil || len(m.run.Aside) == 0 {
		return
	}
	digests := make([]string, len(m.c.Sessions))
	for i, s := range m.c.Sessions {
		digests[i] = s.digest()
	}
	for _, aside := range m.run.Aside {
		c, err := Parse("a session that was set aside", aside.Cassette)
		if err != nil || len(c.All()) != 1 {
			continue // it was to be dropped anyway
		}
		s, at := c.All()[0], slices.Index(digests, aside.After)+1
		if at == 0 && aside.After != "" {
			at = len(digests)
		}
		if name, ok := reel.ParseName(aside.File); ok {
			s.file = &sessionFile{name: name, setAside: true}
		}
		m.c.Sessions, digests, m.changed = slices.Insert(m.c.Sessions, at, s), slices.Insert(digests, at, s.digest()), true
	}
	m.run.Aside = nil
}

// drop removes the old sessions. Outside a run, it notes the calls that go with them.
func (m *merger) drop(old map[*Session]bool) {
	for i, s := range m.c.Sessions {
		switch {
		case !old[s]:
		case m.run == nil:
			if s.hasCall() {
				m.lost = append(m.lost, s.Exchanges...)
			}
		default:
			aside := journal.SetAside{Cassette: (&Cassette{Sessions: []*Session{s}}).Bytes()}
			if i > 0 {
				aside.After = m.c.Sessions[i-1].digest()
			}
			if s.file != nil {
				aside.File = s.file.name.File
			}
			m.run.Aside = append(m.run.Aside, aside)
		}
	}
	m.remove(func(s *Session) bool { return old[s] })
	if m.run != nil {
		for s := range m.ended {
			m.run.Kept = append(m.run.Kept, s.digest())
		}
	}
}

// isCall is false for what a client sends to connect and to look around.
func (e *Exchange) isCall() bool {
	method := e.Method()
	return !revision.IsHandshake(method) && !revision.IsListing(method) && !slices.Contains([]string{revision.Ping, revision.SetLevel, revision.Listen}, method)
}

// hasCall is false for a snapshot, whose reads are part of the catalog.
func (s *Session) hasCall() bool {
	return !s.Snapshot && slices.ContainsFunc(s.Exchanges, (*Exchange).isCall)
}

// noteLost says which calls a replacement took out of the cassette.
func (m *merger) noteLost() {
	const shown = 5
	lost := slices.DeleteFunc(m.lost, func(e *Exchange) bool { return !e.isCall() })
	var titles []string
	for _, e := range lost {
		if title := term.SafeLine(cmp.Or(e.Tool(), e.title())); !slices.Contains(titles, title) && len(titles) <= shown {
			titles = append(titles, title)
		}
	}
	if len(titles) > shown {
		titles[shown] = "and more"
	}
	if len(lost) > 0 && m.run == nil {
		m.notes = append(m.notes, fmt.Sprintf("dropped %s that this session did not make: %s; if one test connects several times, set MCPREEL_RUN to the same value for each, and all are kept",
			term.Count(len(lost), "stored call"), strings.Join(titles, ", ")))
	}
}
