package prune

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
)

// callLog says which sessions a test run used. A line of its file is a call, with
// "server" and "session", or has "end": true as well, when a process ended cleanly.
type callLog struct {
	path    string
	servers map[string]map[string]bool // the names of each one's sessions
}

// readCallLog refuses the log of a run that was cut short, in which the tests that
// never ran would look unused.
func readCallLog(path string) (*callLog, error) {
	const again = "run all the tests again with a new call log"
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("--used: %w", err)
	}
	log := &callLog{path, map[string]map[string]bool{}}
	unended := map[[2]string]int{} // the line of each one's last call
	number := 0
	for line := range bytes.Lines(text) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		v, _ := ljson.Parse(line)
		server, session := v.Get("server"), v.Get("session")
		if server.Kind() != ljson.String || session.Kind() != ljson.String && session.Kind() > ljson.Null {
			return nil, fmt.Errorf(`%s:%d: this is no line of a call log, which is a JSON object with "server" and "session"; check the name, or %s`, path, number, again)
		}
		key := [2]string{server.Str(), session.Str()}
		if log.servers[key[0]] == nil {
			log.servers[key[0]] = map[string]bool{}
		}
		log.servers[key[0]][key[1]] = true
		if unended[key] = number; v.Get("end").True() {
			delete(unended, key)
		}
	}
	if len(log.servers) == 0 {
		return nil, fmt.Errorf("%s is empty, so every session would look unused; %s", path, again)
	}
	if len(unended) > 0 {
		return nil, fmt.Errorf("%s:%d: no end line follows this call, so the run was cut short and tests may be missing; %s", path, slices.Min(slices.Collect(maps.Values(unended))), again)
	}
	return log, nil
}

// sessionsOf returns the names that the run may have used of the cassette at path, which
// is one of all, and holds the sessions stored.
//
// A line does not say which cassette its server replayed, and servers of any name may
// share one. So every session that the log names counts. Only a line that names none is
// left to the other cassette that its server is named after.
func (l *callLog) sessionsOf(path string, all []string, sessions []*stored) (map[string]bool, error) {
	used, about := map[string]bool{}, false
	for server, names := range l.servers {
		own := isNamedAfter(server, path)
		elsewhere := !own && slices.ContainsFunc(all, func(other string) bool { return isNamedAfter(server, other) })
		for name := range names {
			used[name] = used[name] || name != "" || !elsewhere
		}
		about = about || own || slices.ContainsFunc(sessions, func(s *stored) bool { return !s.spared && names[s.name] && used[s.name] })
	}
	if !about {
		return nil, fmt.Errorf("%s has no line about the server %q, only about %q, and names none of its sessions; give the log of a run that uses %s, or delete that cassette if no test does",
			l.path, calllog.Stem(path), slices.Sorted(maps.Keys(l.servers)), path)
	}
	return used, nil
}

// isNamedAfter reports whether a server's name is a cassette's path, or its name with
// or without the ending.
func isNamedAfter(server, path string) bool {
	return server == calllog.Stem(path) || server == filepath.Base(path) || atomicfile.Same(server, path)
}
