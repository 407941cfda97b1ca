package verb

import (
	"errors"
	"time"

	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// Extras has the fields of live.Options.
type Extras struct {
	Rules   normalize.Rules
	Timeout time.Duration
	Warn    func(message string)
}

// For returns what a verb needs when a Go program calls it.
func For(server proxy.Server, extras Extras) *Common {
	return &Common{Server: Server{described: &server}, Settings: Settings{Rules: extras.Rules},
		Timeout: extras.Timeout, Notes: extras.Warn, Stderr: server.Stderr}
}

func specOf(s *proxy.Server) (target.Spec, error) {
	switch {
	case (s.URL == "") == (len(s.Command) == 0):
		return target.Spec{}, errors.New("a proxy.Server needs either a Command or a URL; set one of them")
	case s.URL == "" && (len(s.Header) > 0 || s.CAFile != ""):
		return target.Spec{}, errors.New("a Header and a CAFile are for a server at a URL, and this one is a command; leave them out")
	}
	return target.Spec{Args: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Header: s.Header, CAFile: s.CAFile}, nil
}
