package target

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/normalize"
)

// Teach tells n the server's credentials: those in its command line,
// environment, URL and headers at once, and tokens and cookies as they come.
func (t *Target) Teach(n *normalize.Normalizer) {
	n.LearnEnv(t.spec.Env)
	n.LearnArgs(t.spec.Args)
	n.LearnURL(t.spec.URL)
	for _, name := range slices.Sorted(maps.Keys(t.header)) { // so that a value with two names always gets the same
		for _, value := range t.header[name] {
			n.LearnHeader(name, value)
			n.LearnArgs([]string{"--header", name + ": " + value}) // as the user's own, it may be a key under any name
		}
	}
	t.secrets.mu.Lock()
	defer t.secrets.mu.Unlock()
	for _, token := range t.secrets.tokens {
		n.LearnHeader("Authorization", token)
	}
	t.secrets.pupils = append(t.secrets.pupils, n)
}

// secrets passes on the credentials that appear while a server is in use.
type secrets struct {
	mu     sync.Mutex
	tokens []string
	pupils []*normalize.Normalizer
}

func (s *secrets) addToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = append(s.tokens, token)
	for _, n := range s.pupils {
		n.LearnHeader("Authorization", token)
	}
}

func (s *secrets) addCookies(h http.Header) {
	for _, cookie := range h["Set-Cookie"] {
		s.mu.Lock()
		for _, n := range s.pupils {
			n.LearnHeader("Set-Cookie", cookie)
		}
		s.mu.Unlock()
	}
}

// scrub takes the known credentials out of a message for stderr.
func (s *secrets) scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.pupils {
		text = n.ScrubText(text)
	}
	return text
}
