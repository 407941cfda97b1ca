package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
)

// Run is what the recorders of one test run, which start one after another, must know
// of each other about the sessions of one name. The methods here are for the holder
// of the folder's lock.
type Run struct {
	ID string `json:"run"`
	// Kept holds the digests of the sessions that the run has stored or confirmed.
	Kept []string `json:"kept"`
	// Aside holds those that it has replaced by nothing so far. A later recorder of the
	// run may still repeat one, which then goes back as it was.
	Aside []SetAside `json:"aside,omitempty"`
}

// SetAside is a session that was taken out of its cassette.
type SetAside struct {
	// Cassette holds just that session.
	Cassette []byte `json:"cassette"`
	// After is the digest of the session that came before it, and File its name in a folder.
	After string `json:"after,omitempty"`
	File  string `json:"file,omitempty"`
}

func (f Folder) runFile(session string) string {
	sum := sha256.Sum256([]byte(session))
	return f.path(fmt.Sprintf("%x.run", sum[:8]))
}

// Run returns what the run of that id has noted about a session's name. What an earlier
// run noted does not count.
func (f Folder) Run(id, session string) *Run {
	var run Run
	if data, _ := os.ReadFile(f.runFile(session)); json.Unmarshal(data, &run) != nil || run.ID != id {
		return &Run{ID: id}
	}
	return &run
}

// SaveRun stores what Run returns from now on.
func (f Folder) SaveRun(session string, run *Run) error {
	data, _ := json.Marshal(run) // strings and bytes cannot fail
	return os.WriteFile(f.runFile(session), data, 0o666)
}
