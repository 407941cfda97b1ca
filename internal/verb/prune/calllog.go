package prune

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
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

// sessionsOf returns the names that the run used of a cassette. A line is about
// the cassette if its server is the cassette's path, or its name less any ending.
func (l *callLog) sessionsOf(path string) (map[string]bool, error) {
	name := strings.TrimSuffix(reel.Beside(filepath.Base(path)), reel.Suffix)
	used := map[string]bool{}
	for server, sessions := range l.servers {
		if server == name || server == filepath.Base(path) || atomicfile.Same(server, path) {
			maps.Copy(used, sessions)
		}
	}
	if len(used) == 0 {
		return nil, fmt.Errorf("%s has no line about the server %q, only about %q; give the log of a run that uses %s, or delete that cassette if no test does",
			l.path, name, slices.Sorted(maps.Keys(l.servers)), path)
	}
	return used, nil
}
