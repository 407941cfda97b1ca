// Package normalize makes the copy of a message that is stored, matched and
// compared. Start with [New], which checks a set of [Rules], and give the Normalizer
// to a recorder, a replay or a diff. It does no input or output, and never changes
// the message that it is given.
//
// It has three jobs:
//
//   - Scrubbing. [Normalizer.Scrub] replaces each secret by a placeholder, such as
//     <redacted:password>, and each variable by <var:NAME>. Both are called marks.
//     docs/secrets.md says what it finds and what it cannot.
//   - Matching. A [Matcher] finds the stored request that a live one repeats, from
//     strict to loose. A mark, a folder or a port in a stored request is a hole, which
//     the live one fills. docs/replay.md has an example of each step.
//   - Aligning. An [Aligner] gives a fresh run the values that a stored run had for
//     its handles, folders, ports, ids and times, so that only real changes remain.
//     docs/changing-values.md describes the kinds.
package normalize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// JSON is the text of one JSON value, as it was spelled; empty if missing.
type JSON = ljson.Value

// Rules add to what a Normalizer does by itself. A place is a JSONPath (RFC
// 9535), written against the whole message or against its params or result. One of
// Volatile or Ignore goes on into JSON that a string holds, and TOOL: before it limits
// it to one tool.
type Rules struct {
	// SecretEnv names variables that LearnEnv takes for secrets, whatever their
	// names suggest.
	SecretEnv []string
	// Redact names places that hold secrets.
	Redact []string
	// Keep names places that are never redacted. It wins over Redact.
	Keep []string
	// Volatile names places whose values differ from run to run.
	Volatile []string
	// VolatilePatterns are regular expressions for text that does so.
	VolatilePatterns []string
	// Ignore names places that play no part in matching.
	Ignore []string
	// RedactPersonal replaces mail addresses, phone numbers and card numbers by
	// stand-ins of the same format. A replay matches the real values without it.
	RedactPersonal bool
	// Vars are machine-specific values by name. Each is stored as <var:NAME>.
	Vars map[string]string
	// Exact turns the renaming of volatile values off.
	Exact bool
}

// Normalizer applies Rules, and remembers the secrets that it has seen. It is
// safe for concurrent use. The zero Normalizer has the default rules.
type Normalizer struct {
	secretEnv    []string
	redact, keep selector.Set
	varying      rules.Set
	vars         []variable // longest value first
	exact        bool

	vault vault
	here  here
}

type variable struct{ name, value string }

// New checks the rules. The Normalizer knows no secret by value until it is told
// of some, with LearnEnv and the like.
func New(rules Rules) (*Normalizer, error) {
	n := &Normalizer{secretEnv: slices.Clone(rules.SecretEnv), exact: rules.Exact}
	for _, name := range rules.SecretEnv {
		if name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("secret-env takes the name of a variable, with no value")
		}
	}
	for _, list := range []struct {
		name  string
		texts []string
		into  *selector.Set
	}{{"redact", rules.Redact, &n.redact}, {"keep", rules.Keep, &n.keep}} {
		var err error
		if *list.into, err = selector.ParseAll(list.texts); err != nil {
			return nil, fmt.Errorf("%s: %w", list.name, err)
		}
	}
	if err := n.setVarying(rules); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Vars)) {
		if name != markName(name) {
			return nil, fmt.Errorf("var: %q is not a name; use letters, digits, _ and -", name)
		}
		if rules.Vars[name] == "" {
			return nil, fmt.Errorf("var: %s is empty; give it a value", name)
		}
		n.vars = append(n.vars, variable{name, rules.Vars[name]})
	}
	slices.SortStableFunc(n.vars, func(a, b variable) int { return len(b.value) - len(a.value) })
	n.vault.people.hidden = rules.RedactPersonal
	return n, nil
}
