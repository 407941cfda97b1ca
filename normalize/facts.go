package normalize

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// Facts are what a cassette keeps, beside a session's messages, about the values in
// them that are others in the next run.
type Facts struct {
	// Places are the folders and ports in the messages that the recorder knew, by
	// their roles: "project", "cwd", "home", "temp", "argument N" for the Nth place on
	// the server's command line, and "$NAME" for a variable of its environment.
	Places map[string]string
	// Checksums tell apart secrets that got different answers, by the names of their
	// placeholders. Each is a few bits of a hash of a long random value.
	Checksums map[string]string
	// Learned are the rules that came of a second run of the unchanged server.
	Learned []Learned
}

// Learned is a rule that says which value differed between two runs.
type Learned struct {
	// Call is the tool, or for a request that calls none its method.
	Call string `json:"call"`
	// Arguments, if set, limits the rule to the calls that have just these.
	Arguments JSON `json:"arguments,omitempty"`
	// Path is a JSONPath into the message, and on into JSON that a string holds.
	Path string `json:"path"`
	// Pattern, if set, limits the rule to what its groups match in that string.
	Pattern string `json:"pattern,omitempty"`
	// Unordered limits it to the order of that list, or of that text's lines and words.
	Unordered bool `json:"unordered,omitempty"`
}

// String describes the rule in a sentence.
func (l Learned) String() string {
	call, what := l.Call, "the value"
	if l.Arguments.Exists() {
		call += " " + l.Arguments.String()
	}
	if l.Unordered {
		what = "the order"
	} else if l.Pattern != "" {
		what = "the part in parentheses of /" + l.Pattern + "/"
	}
	return fmt.Sprintf("%s: %s at %s", call, what, l.Path)
}

// Check returns an error if the rule cannot be applied.
func (l Learned) Check() error {
	_, err := l.compile()
	return err
}

// Covers reports whether the rule is about a request or its answers.
func (l Learned) Covers(request JSON) bool {
	return rules.CallOf(request) == l.Call && (!l.Arguments.Exists() || ljson.Equal(l.Arguments, rules.ArgumentsOf(request)))
}

func (l Learned) compile() (r rules.Rule, err error) {
	r = rules.Rule{Call: l.Call, Arguments: l.Arguments, Unordered: l.Unordered, KeepsKind: true}
	if r.Path, err = selector.Parse(l.Path); err != nil || l.Pattern == "" {
		return r, err
	}
	if r.Pattern, err = regexp.Compile(l.Pattern); err == nil && r.Pattern.NumSubexp() == 0 {
		err = errors.New("its pattern has no group; put the part that differs in parentheses")
	}
	return r, err
}

// rulesWith returns the user's rules and the learned ones, less any that Check refuses.
func (n *Normalizer) rulesWith(learned []Learned) rules.Set {
	set := n.varying
	set.Volatile = slices.Clip(set.Volatile)
	seen := map[string]bool{}
	for _, l := range learned {
		if name := l.String(); !seen[name] && !n.exact {
			if r, err := l.compile(); err == nil {
				set.Volatile = append(set.Volatile, r)
			}
			seen[name] = true
		}
	}
	return set
}

func (n *Normalizer) setVarying(given Rules) (err error) {
	if n.varying.Volatile, err = rules.Parse(given.Volatile); err != nil {
		return fmt.Errorf("volatile: %w", err)
	}
	if n.varying.Ignore, err = rules.Parse(given.Ignore); err != nil {
		return fmt.Errorf("ignore: %w", err)
	}
	for _, text := range given.VolatilePatterns {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return fmt.Errorf("volatile-pattern: %w; the syntax is RE2's", err)
		}
		if pattern.MatchString("") {
			return fmt.Errorf("volatile-pattern: %q matches empty text; use + in place of *", text)
		}
		n.varying.Patterns = append(n.varying.Patterns, pattern)
	}
	return nil
}
