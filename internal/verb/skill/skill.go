// Package skill installs the instructions that teach a coding agent to use mcpreel.
package skill

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

//go:embed SKILL.md
var source string

// Options say which agents get the skill.
type Options struct {
	Machine hosts.Machine
	// Host is one agent; "" means all that are present.
	Host   string
	DryRun bool
}

// State is what was found in a skill's place.
type State int

// The states. The file is written in the first two.
const (
	Missing State = iota
	Outdated
	Current
	Edited // or someone else's
)

// Outcome is what came of one file.
type Outcome struct {
	Path string
	// For are the titles of the agents that read it.
	For   []string
	Found State
	Err   error
}

// Run installs the skill. A file that cannot be written stops no other.
func Run(o Options) (outcomes []Outcome, err error) {
	var names []string
	for _, agent := range o.Machine.Agents() {
		if names = append(names, agent.Name); agent.Name != o.Host && (o.Host != "" || !agent.Present) {
			continue
		}
		path := filepath.Join(agent.Skills, "mcpreel", "SKILL.md")
		i := slices.IndexFunc(outcomes, func(other Outcome) bool { return other.Path == path })
		if i < 0 {
			found, err := install(path, o.DryRun)
			i, outcomes = len(outcomes), append(outcomes, Outcome{Path: path, Found: found, Err: err})
		}
		outcomes[i].For = append(outcomes[i].For, agent.Title)
	}
	switch all := strings.Join(names, ", "); {
	case outcomes != nil:
		return outcomes, nil
	case o.Host != "":
		return nil, fmt.Errorf("there is no skill for the host %q (there is for %s)%s", o.Host, all, suggest.Hint(o.Host, names))
	default:
		return nil, fmt.Errorf("none of %s was found here; name one with --host", all)
	}
}

func install(path string, dryRun bool) (State, error) {
	file, err := configfile.ReadText(path)
	if err != nil {
		return Missing, err
	}
	text := sealed(strings.Replace(unixLines(source), "VERSION", buildinfo.Version(), 1))
	old, found := unixLines(file.Text()), Outdated
	switch body, _, _ := strings.Cut(old, seal); {
	case old == "":
		found = Missing
	case old == text:
		return Current, nil
	case old != sealed(body):
		return Edited, nil
	}
	if dryRun {
		return found, nil
	}
	return found, file.WithText(text).Save()
}

// seal starts the last line, whose digest tells any version's own text from an edited one.
const seal = "\n<!-- `mcpreel skill install` updates this file, unless it was edited. "

func sealed(body string) string {
	digest := sha256.Sum256([]byte(body))
	return fmt.Sprintf("%s%s%x -->\n", body, seal, digest[:8])
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
