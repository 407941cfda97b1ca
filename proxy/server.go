package proxy

import (
	"io"
	"net/http"
)

// Server says how to reach a live server. Set either Command or URL.
type Server struct {
	// Command is the program and its arguments. Env, Dir and Stderr go with it,
	// and are as in [Command].
	Command, Env []string
	Dir          string
	Stderr       io.Writer

	// URL is an endpoint of Streamable HTTP, or of the older HTTP+SSE. Header goes
	// with every request to its origin. Unless that has an Authorization, the token
	// that "mcpreel login" stored for the URL is sent. CAFile names a PEM file of
	// certificates to trust besides the system's.
	URL    string
	Header http.Header
	CAFile string
}
