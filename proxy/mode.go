package proxy

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Mode says whether a test's server is replayed or recorded.
type Mode string

// The values of the variable MCPREEL_MODE.
const (
	// ModeReplay serves the cassette, and never reaches the server.
	ModeReplay Mode = "replay"
	// ModeRecord relays to the server, and replaces what the cassette had.
	ModeRecord Mode = "record"
	// ModeLearn is ModeRecord for a server that has not changed: it keeps what the
	// cassette had, and stores rules for what differs.
	ModeLearn Mode = "learn"
	// ModeMissing serves the cassette, and records what it lacks.
	ModeMissing Mode = "missing"
)

var modes = []string{string(ModeReplay), string(ModeRecord), string(ModeLearn), string(ModeMissing)}

// ModeFromEnv returns the mode that MCPREEL_MODE names, or if that is empty
// ModeReplay.
func ModeFromEnv() (Mode, error) { return modeIn("MCPREEL_MODE") }

// ModelModeFromEnv returns the mode of a model provider's API: that of
// MCPREEL_MODEL_MODE, or if that is empty the servers'.
func ModelModeFromEnv() (Mode, error) {
	if os.Getenv("MCPREEL_MODEL_MODE") == "" {
		return ModeFromEnv()
	}
	return modeIn("MCPREEL_MODEL_MODE")
}

func modeIn(variable string) (Mode, error) {
	name, last := cmp.Or(os.Getenv(variable), string(ModeReplay)), len(modes)-1
	if !slices.Contains(modes, name) {
		return "", fmt.Errorf("%s is %q, and must be %s or %s%s", variable, name, strings.Join(modes[:last], ", "), modes[last], suggest.Hint(name, modes))
	}
	return Mode(name), nil
}
