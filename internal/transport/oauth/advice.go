package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// stored returns the login that a server would be sent.
func stored(serverURL string) (key string, l login, ok bool) {
	server, err := parseAddress(serverURL)
	if err != nil {
		return "", login{}, false
	}
	s, err := userStore()
	if err != nil {
		return server.String(), login{}, false
	}
	all, _ := s.read() // whoever needs the token reports a damaged store
	if key, ok = all.find(server); !ok {
		key = server.String()
	}
	return key, all[key], ok
}

// LoggedIn reports whether a login is stored for a server.
func LoggedIn(serverURL string) bool {
	_, _, ok := stored(serverURL)
	return ok
}

// ScopeAdvice returns the next step after a 403 whose challenge names a scope,
// and otherwise "". The command asks for the scopes of the stored login too,
// since a new login replaces it ("Step-Up Authorization Flow").
func ScopeAdvice(serverURL string, header http.Header) string {
	needed := strings.Fields(term.Clip(bearerChallenge(header)["scope"], 1000))
	if len(needed) == 0 {
		return ""
	}
	key, l, loggedIn := stored(serverURL)
	mayBeSecret := func(part string) bool { return len(part) > 15 }
	if server, _ := parseAddress(serverURL); !loggedIn && slices.ContainsFunc(strings.Split(server.path, "/"), mayBeSecret) {
		key = "URL"
	}
	for _, scope := range needed {
		if !slices.Contains(l.Scopes, scope) {
			l.Scopes = append(l.Scopes, scope)
		}
	}
	return term.SafeLine("it needs the scope " + strings.Join(needed, " ") + "; run `" + l.command(key) + "`")
}

// command returns the command line that makes this login again.
func (l *login) command(key string) string {
	args := append([]string{key}, l.Flags...)
	if slices.Contains(l.Flags, "--server") {
		args = args[1:]
	}
	for _, scope := range l.Scopes {
		args = append(args, "--scope", scope)
	}
	return loginCommand(args...)
}
