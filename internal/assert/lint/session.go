package lint

import (
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// sessionLinter walks one session in order, and knows what was said so far.
type sessionLinter struct {
	*linter
	session *cassette.Session
	// first is what the session saw first; its values are empty if unknown.
	first *catalog.Catalog
	// entries holds the tools and the prompts as they were last listed.
	entries [2]map[string]ljson.Value
	pages   [len(revision.Listings)]listing
	tasks   map[string]*task // by id
	skills  skills
	// previous is the exchange before the one at hand, or nil.
	previous *cassette.Exchange
}

func (l *linter) checkSession(session *cassette.Session) {
	s := &sessionLinter{linter: l, session: session, first: catalog.OfSession(session), tasks: map[string]*task{},
		skills: skills{map[string]ljson.Value{}, map[string]string{}, map[string]ljson.Value{}}}
	if s.first == nil {
		s.first = &catalog.Catalog{}
	}
	for i, list := range []catalog.List{s.first.Tools, s.first.Prompts} {
		if list.Known {
			s.entries[i] = byName(list.Entries)
		}
	}
	s.checkEvents(&cassette.Exchange{}, session.Before)
	for _, e := range session.Exchanges {
		s.checkEvents(e, e.During)
		s.checkProgress(e)
		if e.Answered() {
			s.checkResponse(e)
		}
		s.checkEvents(e, e.After)
		s.previous = e
	}
}

func byName(entries []catalog.Entry) map[string]ljson.Value {
	named := make(map[string]ljson.Value, len(entries))
	for _, e := range entries {
		named[e.Name] = e.Definition
	}
	return named
}

// about returns the site of a message of an exchange, named for the tool, prompt
// or resource that its request names, or else for its method.
func (s *sessionLinter) about(e *cassette.Exchange, message ljson.Value) site {
	kind, name := subject.Request(e.Method(), e.Params())
	return site{value: message, near: e.Request, kind: kind, name: name, revision: s.session.Protocol, traffic: true}
}

// modern reports whether both sides of an exchange were in the modern era. That
// leaves out a probe of a legacy server, and the requests that stand for a
// catalog file.
func (s *sessionLinter) modern(e *cassette.Exchange) bool {
	return revision.IsModern(s.session.Protocol) && revision.IsModern(revision.Of(e.Params()))
}

// undeclared reports whether the server's capabilities are known, and lack one.
func (s *sessionLinter) undeclared(capability string) bool {
	return s.first.Capabilities.Kind() == ljson.Object && !s.first.Capabilities.Get(capability).Exists()
}

func (s *sessionLinter) checkEvents(e *cassette.Exchange, events []cassette.Event) {
	server := func(message ljson.Value) site {
		return site{value: message, near: e.Request, kind: finding.Server, name: message.Get("method").Str(), revision: s.session.Protocol, traffic: true}
	}
	for _, event := range events {
		switch {
		case event.Notify.Exists():
			s.checkNotification(server(event.Notify))
		case event.Ask.Exists():
			at := server(event.Ask)
			s.checkEnvelope(at)
			if at.modern() {
				s.add(serverRequest, at, "the server sent a request of its own, where it must answer with input_required")
			}
			s.checkQuestion(at, s.first.ClientCapabilities)
		case event.Stray.Exists():
			// An error may lack an id, if the server could not read the request.
			if at := server(event.Stray); event.Stray.Get("error").Exists() {
				s.checkError(at.get("error"))
			} else {
				s.add(messageMalformed, at, "a result has an id that no open request has")
			}
		case strings.TrimSpace(event.Noise) != "":
			s.add(stdoutNoise, server(nil), "the server wrote a line that is no MCP message: %q", term.Clip(event.Noise, 120))
		}
	}
}

func (s *sessionLinter) checkNotification(at site) {
	s.checkEnvelope(at)
	if at.name == revision.TaskState || at.name == revision.TaskStatus {
		s.checkTaskFields(at.get("params"))
	}
	if at.name != revision.LogMessage {
		return
	}
	at = at.citing("server/utilities/logging#capabilities")
	if s.undeclared("logging") {
		s.add(capabilityUndeclared, at, "the server sends log messages, and does not declare the logging capability")
	}
	params := at.get("params").citing("server/utilities/logging#log-levels")
	if s.shape(messageMalformed, params, "a log message", must("level", ljson.String)) {
		s.oneOf(messageMalformed, params.get("level"), "the level", revision.LogLevels...)
	}
}

func (s *sessionLinter) checkProgress(e *cassette.Exchange) {
	var last ljson.Value
	for _, event := range e.During {
		if !event.Notify.Get("method").Is(revision.Progress) || !e.Params().Get("_meta", revision.MetaProgressToken).Exists() {
			continue
		}
		at := s.about(e, event.Notify).get("params", "progress")
		now, ok := at.value.Float()
		if before, _ := last.Float(); !ok {
			s.add(progressOrder, at, "progress must be a number, and is %s", describe(at.value))
		} else if last.Exists() && now <= before {
			s.add(progressOrder, at, "progress must increase, and went from %s to %s", last, at.value)
		}
		last = at.value
	}
}

// checkQuestion checks a request of the server, sent by itself or in an
// input_required result.
func (s *sessionLinter) checkQuestion(at site, client ljson.Value) {
	method := at.value.Get("method").Str()
	needs := map[string]string{revision.CreateMessage: "sampling", revision.Elicit: "elicitation", revision.ListRoots: "roots"}[method]
	if needs == "" {
		return
	}
	// Before 2025-06-18 the rule was a SHOULD.
	if client.Kind() == ljson.Object && !client.Get(needs).Exists() && at.revision >= revision.V20250618 {
		s.add(capabilityAssumed, at, "the server asks for %s, and the client did not declare the %s capability", method, needs)
	}
	if method == revision.Elicit {
		s.checkElicitation(at.get("params"))
	} else {
		s.retired(needs, at.value, "the server uses %s, which %s deprecates", needs, revision.V20260728)
	}
}
