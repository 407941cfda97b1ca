package suite

import (
	"context"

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
}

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
