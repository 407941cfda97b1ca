// Package finding has [Finding], the one type in which diff, verify, lint, test and
// replay say what they found. Read its Level and Message first, or give a list of
// them to assert.Print.
package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
)

// Level says how much a finding matters. For drift, an error is a break.
type Level string

// The levels, gravest first.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Info    Level = "info"
)

// AtLeast reports whether l is as grave as threshold, or graver.
func (l Level) AtLeast(threshold Level) bool { return l.rank() <= threshold.rank() }

func (l Level) rank() int { return slices.Index([]Level{Error, Warning, Info}, l) }

// Category says whom a finding concerns.
type Category string

// The categories of drift.
const (
	Contract  Category = "contract"  // callers or readers break
	Host      Category = "host"      // a known host refuses it
	Model     Category = "model"     // text that steers the model changed
	Behaviour Category = "behaviour" // same request, other answer
)

// The categories outside drift.
const (
	Protocol  Category = "protocol"
	Transport Category = "transport"
	Quality   Category = "quality"
	Security  Category = "security"
	Test      Category = "test"
	Replay    Category = "replay"
	Client    Category = "client" // the client made other calls
)

// Kind is the sort of thing that a finding is about.
type Kind string

// The kinds.
const (
	Server   Kind = "server"
	Tool     Kind = "tool"
	Prompt   Kind = "prompt"
	Resource Kind = "resource"
	Template Kind = "template"
)

// Direction says which way the data in a schema flows.
type Direction string

// The directions.
const (
	Input  Direction = "input"
	Output Direction = "output"
)

// Finding is one thing found. Its text fields may hold a server's own words,
// which a printer must escape.
type Finding struct {
	Rule     string   `json:"rule"`
	Level    Level    `json:"level"`
	Category Category `json:"category"`
	Kind     Kind     `json:"kind"`
	// Name is the tool's or prompt's name, or the URI or URI template.
	Name string `json:"name"`
	// Path is a JSON Pointer into the thing that Name names.
	Path    string `json:"path"`
	Message string `json:"message"`
	// Witness is whole arguments that the old schema accepts and the new one
	// rejects, or a whole output that the new accepts and the old rejects.
	Witness   json.RawMessage `json:"witness,omitempty"`
	Direction Direction       `json:"direction,omitempty"`
	// Change holds text that changed, for a word diff.
	Change *Change `json:"change,omitempty"`
	// Impact counts the recorded calls that the change breaks.
	Impact *Impact `json:"impact,omitempty"`
	// Hint is the next step, or the source that the rule rests on.
	Hint string `json:"hint,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Fingerprint identifies the finding across runs; see Identify.
	Fingerprint string `json:"fingerprint"`
	// Digest stands for content that the fingerprint leaves out, such as the
	// definition of a new tool. A baseline accepts a finding only with that content.
	Digest string `json:"digest,omitempty"`
	// Cause, if set, is Message less what is particular to this tool or call. A
	// report for people shows the findings of one rule and cause as one.
	Cause string `json:"cause,omitempty"`
	// Server is the name under which a run of several servers knows this one.
	Server string `json:"server,omitempty"`
}

// Change is a text before and after. In a test, Old is what was expected and
// New is what came.
type Change struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Impact says how many of a tool's recorded calls a change breaks.
type Impact struct {
	Broken int `json:"broken"`
	Calls  int `json:"calls"`
	// Example is the arguments of one broken call.
	Example json.RawMessage `json:"example,omitempty"`
}

// Identify sets the fingerprint from the rule, kind, name and path, and from
// whatever else tells f apart from other findings at that place. Files, lines
// and wording play no part, so a fingerprint survives their change.
func (f *Finding) Identify(distinct ...string) {
	parts := append([]string{f.Rule, string(f.Kind), f.Name, f.Path}, distinct...)
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	f.Fingerprint = hex.EncodeToString(sum[:8])
}

// Sort puts findings in their stable order: gravest first, then by place.
func Sort(findings []Finding) {
	kinds := []Kind{Server, Tool, Prompt, Resource, Template}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Level.rank(), b.Level.rank()),
			cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.File, b.File),
			cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message))
	})
}
