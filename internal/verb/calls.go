package verb

import (
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/proxy"
)

// Calls asks for a call log.
type Calls struct {
	// Path is its file; "" means no log.
	Path string
	// Server is the name on its lines; "" means that of the server's profile, or else
	// the cassette's.
	Server string
}

// OpenCalls opens the call log, and returns the function that adds to it. If no log is
// asked for, both are nil.
func (c *Common) OpenCalls(calls Calls, cassette, session string) (*calllog.Log, func(proxy.Call), error) {
	if calls.Server == "" && c.Server.Name != nil {
		calls.Server = *c.Server.Name
	}
	log, err := calllog.Open(calllog.Options{Path: calls.Path, Server: calls.Server, Cassette: cassette, Session: session})
	if log == nil {
		return nil, nil, err
	}
	return log, func(call proxy.Call) { log.Add(calllog.Call(call)) }, nil
}
