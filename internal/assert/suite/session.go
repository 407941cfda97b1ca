package suite

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
)

// session is one connection, and what is known of the server on it.
type session struct {
	client *client.Client
	inbox  *inbox
	tools  map[string]*tool // nil until they are listed
	// writers are the tests so far that called a tool which says that it writes.
	writers []string
	logging bool // whether a legacy server has been asked for its log

	// Of the test at hand: whether it called such a tool, and what takes back its subscriptions.
	wrote bool
	undo  []func()
}

// endTest cleans up after a test.
func (s *session) endTest(name string) {
	for _, undo := range s.undo {
		undo()
	}
	if s.wrote {
		s.writers = append(s.writers, name)
	}
	s.wrote, s.undo = false, nil
}

// connect makes the session of a server the one at hand, and opens it if there is none.
func (t *testRun) connect(ctx context.Context, server string) error {
	if t.server, t.session = server, t.sessions[server]; t.session != nil {
		return nil
	}
	dial := t.Dial
	if server != "" {
		dial = t.Servers[server]
	}
	in := newInbox(t.suite.replies.fill(t.suite.vars))
	c, err := client.Connect(ctx, dial, client.Options{
		Protocol:     cmp.Or(t.Protocol, t.suite.protocol),
		Capabilities: t.suite.capabilities,
		Timeout:      t.Timeout,
		Offline:      t.Offline,
		Answer:       in.answer,
		Notify:       in.notify,
	})
	if err != nil && server != "" {
		return fmt.Errorf("server %s: %w", server, err)
	} else if err != nil {
		return err
	}
	t.session = &session{client: c, inbox: in}
	t.sessions[server], t.reached[server] = t.session, true
	return nil
}

// disconnect closes the sessions that should end.
func (r *runner) disconnect(should func(*session) bool) {
	for server, s := range r.sessions {
		if should(s) {
			s.client.Close()
			delete(r.sessions, server)
		}
	}
}

func every(*session) bool { return true }

type tool struct {
	definition  ljson.Value
	checkOutput func(result ljson.Value) string
}

// tool returns the named tool, whose definition is missing if the server does
// not list it. It lists the tools again if they may have changed.
func (s *session) tool(ctx context.Context, c *client.Client, name string) (*tool, error) {
	if s.inbox.toolsChanged.Swap(false) || s.tools[name] == nil {
		list, err := c.Tools(ctx)
		if err != nil {
			return nil, err
		}
		s.tools = map[string]*tool{name: {checkOutput: matcher.Output(nil)}}
		for _, entry := range list.Entries {
			s.tools[entry.Name] = &tool{entry.Definition, matcher.Output(entry.Definition)}
		}
	}
	return s.tools[name], nil
}
