// Package link is the seam between whoever talks to an MCP server and whatever
// stands for that server. A child process, a remote URL and a replayed cassette
// are each a Dialer, and the recorder wraps one Dialer to make another, so the
// bridges and the active client are written once for all of them.
package link

import "github.com/mcpreel/mcpreel/proxy"

// The types are public, and documented, in package proxy.
type (
	Dialer   = proxy.Dialer
	Conn     = proxy.Conn
	Receiver = proxy.Receiver
	Frame    = proxy.Frame
)
