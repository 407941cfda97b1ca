package hosts

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// A wrapped entry keeps all that unwrapping needs, so there is no backup to go
// stale or to hold a second copy of a secret. Its args are one of
//
//	record CASSETTE [MARK] --timing --stderr SERVER
//	replay CASSETTE  MARK  --timing --stderr SERVER
//
// The mark is --wrapped or --wrapped=NOTES, and the notes are what the edit
// would otherwise lose. In a replay, all that follows the mark lies dormant.
const (
	verbRecord = "record"
	verbReplay = "replay"
	markFlag   = "--wrapped"

	noteNoArgs   = "no-args"          // the entry had no "args"
	noteURL      = "from"             // from:KEY is the key that held the address
	noteCarried  = "env"              // env:A+B are the variables that were added
	noteOptional = "optional-headers" // a header is left out if its variable is not set
)

// markIn returns the position of the mark, or -1.
func markIn(args []string) int {
	if len(args) == 0 || args[0] != verbRecord && args[0] != verbReplay {
		return -1
	}
	return slices.IndexFunc(args[:dashIn(args)], func(arg string) bool { return arg == markFlag || strings.HasPrefix(arg, markFlag+"=") })
}

// dashIn returns the position of "--", or the length.
func dashIn(args []string) int {
	if i := slices.Index(args, "--"); i >= 0 {
		return i
	}
	return len(args)
}

func mark(notes []string) string {
	if len(notes) == 0 {
		return markFlag
	}
	return markFlag + "=" + strings.Join(notes, ",")
}

// wrapper is the command line of an entry that starts mcpreel.
type wrapper struct {
	args []string
	// Positions in args. mark is -1 if there is none, and dash is len(args).
	cassette, mark, dash int
	// guard is the words of a guard in front, up to its "--". They are not in args.
	guard []string
}

// wrapper returns nil unless the entry is wrapped, by us or by hand.
func (e *Entry) wrapper() *wrapper {
	args := e.argTexts()
	var guard []string
	if n := guardWords(args); n > 0 {
		guard, args = args[:n-2], args[n:]
	}
	if e.command() == "" || e.check() != nil || len(args) < 2 || !slices.Contains([]string{verbRecord, verbReplay, "run"}, args[0]) {
		return nil
	}
	w := &wrapper{args: args, cassette: 1, mark: markIn(args), dash: dashIn(args), guard: guard}
	if strings.HasPrefix(args[1], "-") {
		w.cassette = slices.IndexFunc(args[:w.dash], func(arg string) bool {
			return !strings.HasPrefix(arg, "-") && (strings.HasSuffix(arg, ".json") || strings.HasSuffix(arg, ".zst") || reel.Is(arg))
		})
	}
	if w.cassette < 0 || w.mark >= 0 && w.mark < w.cassette || w.mark < 0 && !isOurs(e.command()) {
		return nil
	}
	return w
}

func isOurs(command string) bool {
	name := command[strings.LastIndexAny(command, `/\`)+1:]
	return strings.HasPrefix(strings.ToLower(name), "mcpreel")
}

// note looks up NAME or NAME:VALUE in the mark.
func (w *wrapper) note(name string) (value string, found bool) {
	if w.mark < 0 {
		return "", false
	}
	_, notes, _ := strings.Cut(w.args[w.mark], "=")
	for note := range strings.SplitSeq(notes, ",") {
		if key, value, _ := strings.Cut(note, ":"); key == name {
			return value, true
		}
	}
	return "", false
}

// markWith returns the mark with a note set to a value.
func (w *wrapper) markWith(name, value string) string {
	_, notes, _ := strings.Cut(w.args[w.mark], "=")
	others := slices.DeleteFunc(strings.Split(notes, ","), func(note string) bool { return strings.HasPrefix(note, name+":") })
	return mark(append(others, name+":"+value))
}

// Wrapped reports whether the entry starts mcpreel, and whether it was made to
// by hand.
func (e *Entry) Wrapped() (wrapped, byHand bool) {
	w := e.wrapper()
	if w == nil {
		return false, false
	}
	flags := w.args[:w.dash]
	return true, w.mark < 0 && !(w.args[0] == verbRecord && slices.Contains(flags, "--timing") && slices.Contains(flags, "--stderr"))
}

// values returns the positions of the values that follow a flag.
func (w *wrapper) values(flag string) []int {
	var positions []int
	for i := 1; i < w.dash; i++ {
		if w.args[i-1] == flag {
			positions = append(positions, i)
		}
	}
	return positions
}

func (w *wrapper) namesServer() bool {
	return slices.Contains(addedFlags(w.args[:w.dash]), "--server")
}

// addedFlags names the flags in args that wrapping does not write.
func addedFlags(args []string) []string {
	var added []string
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "--") && !slices.Contains([]string{markFlag, "--timing", "--stderr", urlFlag, headerFlag, bearerFlag}, name) {
			added = append(added, name)
		}
	}
	return added
}
