package suite

import (
	"fmt"
	"slices"
)

// CheckConfined returns an error if the suite could run a program or ask a model.
// Offline, no setup or teardown runs.
func (s *Suite) CheckConfined(offline bool) error {
	commands := slices.Concat(s.setup, s.teardown)
	for _, t := range s.tests {
		commands = append(append(commands, t.setup...), t.teardown...)
	}
	var what string
	switch {
	case s.firstCommand != nil:
		what = s.firstCommand.Where() + ": a command matcher starts a program"
	case len(commands) > 0 && !offline:
		what = fmt.Sprintf("%s:%d: a %s starts a program", s.path, commands[0].line, commands[0].key)
	case s.AsksModel():
		what = s.path + " asks a model"
	default:
		return nil
	}
	return fmt.Errorf("%s, which this way of running a suite never does; run it with `mcpreel test`", what)
}
