package hosts

import (
	"bytes"
	"os"
	"slices"
	"strings"
)

// ActiveArgs returns the program's arguments less the mark of a wrapped entry
// and what lies dormant behind it. For a remote server it turns them into the
// flags that reach it as the host did. Any other arguments come back unchanged.
func ActiveArgs(args []string) []string {
	w := &wrapper{args: args, mark: markIn(args)}
	switch {
	case w.mark < 0:
		return args
	case args[0] == verbReplay:
		return args[:w.mark]
	}
	var active []string
	dash := dashIn(args)
	for i := 0; i < dash; i++ {
		switch {
		case i == w.mark:
		case args[i] == urlFlag && i+1 < dash:
			i++
			if active = append(active, urlFlag, activeURL(args[i])); !slices.Contains(addedFlags(args[:dash]), caFlag) {
				active = append(active, trustedByHost()...)
			}
		case args[i] == headerFlag && i+1 < dash:
			i++
			active = append(active, w.activeHeader(args[i])...)
		default:
			active = append(active, args[i])
		}
	}
	return append(active, args[dash:]...)
}

func activeURL(word string) string {
	if word == urlInEnv {
		return "${" + urlVariable + "}"
	}
	return word
}

// activeHeader returns the flag for NAME=VARIABLE. A host sends a header whose
// value came out empty, and Codex leaves out one whose variable is not set.
func (w *wrapper) activeHeader(pair string) []string {
	name, variable, _ := strings.Cut(pair, "=")
	value, set := os.LookupEnv(variable)
	_, optional := w.note(noteOptional)
	switch ours := strings.HasPrefix(variable, headerPrefix); {
	case value == "" && ours && set:
		return []string{"--header", name + ":"}
	case value == "" && !ours && optional:
		return nil
	}
	return []string{headerFlag, pair}
}

// trustedByHost returns the flag that trusts the certificates which the host
// was told to. As hosts do, it passes over a file that has none.
func trustedByHost() []string {
	i := slices.IndexFunc(caVariables, func(name string) bool {
		data, _ := os.ReadFile(os.Getenv(name))
		return bytes.Contains(data, []byte("-----BEGIN CERTIFICATE-----"))
	})
	if i < 0 {
		return nil
	}
	return []string{caFlag, os.Getenv(caVariables[i])}
}
