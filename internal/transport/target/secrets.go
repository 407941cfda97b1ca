package target

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/normalize"
)

// teach tells the normalizer what the server's command line, environment, URL and
// headers hold. Tokens and cookies follow as they come, in auth.go. No Target is
// made without it, so no verb can forget it.
func (t *Target) teach(spec Spec) {
	n := t.normalizer
	n.LearnEnv(spec.Env)
	n.LearnArgs(spec.Args)
	n.LearnURL(spec.URL)
	n.LearnPlaces(spec.Surroundings())
	for _, name := range slices.Sorted(maps.Keys(t.header)) { // so that a value with two names always gets the same
		for _, value := range t.header[name] {
			n.LearnHeader(name, value)
			n.LearnArgs([]string{"--header", name + ": " + value}) // as the user's own, it may be a key under any name
		}
	}
}

// Surroundings returns what the Spec says about the server's folders and ports.
func (s Spec) Surroundings() normalize.Surroundings {
	around := normalize.Surroundings{Args: []string{s.URL}, Env: s.Env}
	if len(s.Args) > 0 {
		around.Args = s.Args[1:]
	}
	if s.Dir != "" {
		around.Dir, _ = filepath.Abs(s.Dir)
	}
	return around
}
