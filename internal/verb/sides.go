package verb

import (
	"net/url"
	"path/filepath"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/report"
)

// Side names for a report what a verb looked at: a file, or with "" the live
// server. recorded may be nil.
func (c *Common) Side(role, file string, recorded *cassette.Cassette) report.Side {
	side := report.Side{Role: role, Source: file}
	if file == "" {
		side.Source = c.Server.label()
	}
	if recorded != nil {
		info := catalog.Of(recorded).ServerInfo
		if side.Server = info.Get("name").Str(); side.Server != "" && info.Get("version").Str() != "" {
			side.Server += " " + info.Get("version").Str()
		}
	}
	return side
}

// label leaves out a command's arguments and all of a URL but its host, since
// they can hold secrets.
func (s Server) label() string {
	const label = "live server"
	switch {
	case s.Name != nil:
		return label + " " + *s.Name
	case len(s.Command) > 0:
		return label + ", run by " + filepath.Base(s.Command[0])
	case s.URL != nil:
		if u, err := url.Parse(*s.URL); err == nil && u.Host != "" {
			return label + " at " + u.Host
		}
	}
	return label
}
