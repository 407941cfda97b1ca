package coverage

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
)

// Server is the sessions in which the server gave one name.
type Server struct {
	Name     string
	Cassette *cassette.Cassette
}

// ByServer parts the sessions by the name in their handshake, and leaves out those with none.
// If no session has one, they are all of one server.
func ByServer(cassettes ...*cassette.Cassette) (servers []Server) {
	all := &cassette.Cassette{}
	for _, c := range cassettes {
		all.Sessions = append(all.Sessions, c.Sessions...)
	}
	for _, session := range all.Sessions {
		name := ""
		if of := catalog.OfSession(session); of != nil {
			name = of.ServerInfo.Get("name").Str()
		}
		if i := slices.IndexFunc(servers, func(s Server) bool { return s.Name == name }); i >= 0 {
			servers[i].Cassette.Sessions = append(servers[i].Cassette.Sessions, session)
		} else if name != "" {
			servers = append(servers, Server{name, &cassette.Cassette{Sessions: []*cassette.Session{session}}})
		}
	}
	if servers == nil {
		return []Server{{Cassette: all}}
	}
	return servers
}
