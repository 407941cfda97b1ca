package servers

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/normalize"
)

// checkSecrets returns an error if the profile spells out what a recording of the
// server would redact, since the settings are meant to be committed.
func (p Profile) checkSecrets(settings *config.Config) error {
	rules, _ := settings.Rules(normalize.Rules{})
	n, err := normalize.New(normalize.Rules{SecretEnv: rules.SecretEnv})
	if err != nil {
		return err
	}
	n.LearnEnv(os.Environ())
	if name := p.Headers.BearerEnv; strings.ContainsFunc(name, term.Outside("_")) || n.ScrubText(name) != name {
		return errors.New("--bearer-env takes the name of an environment variable, not its value; leave out the $")
	}
	// What is left of a text without its variables, but for their defaults.
	variable := regexp.MustCompile(`\$\{\w+(?::-([^}]*))?\}`)
	literal := func(texts ...string) []string {
		texts = slices.Clone(texts)
		for i, text := range texts {
			texts[i] = variable.ReplaceAllString(text, "$1")
		}
		return texts
	}
	spec := target.Spec{Args: literal(p.Command...), Env: literal(p.Env...), URL: literal(p.URL)[0], Header: http.Header{}}
	for _, line := range literal(p.Headers.Lines...) {
		if name, value, _ := strings.Cut(line, ":"); len(strings.Fields(value)) > 0 && !strings.HasSuffix(value, " ") { // as "Bearer " has
			spec.Header.Add(name, strings.TrimSpace(value))
		}
	}
	target.New(spec, n) // which teaches n, also if the URL is not whole without its variables
	for _, text := range slices.Concat(spec.Args, spec.Env, literal(p.URL), literal(p.Headers.Lines...)) {
		if scrubbed := n.ScrubText(text); strings.Contains(scrubbed, "<redacted") {
			return fmt.Errorf("%q holds a secret, and %s is meant to be committed; write '${NAME}' in its place, in single quotes, and set that variable", scrubbed, config.FileName)
		}
	}
	return nil
}
