package forward

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/remote"
	"github.com/mcpreel/mcpreel/internal/reverse"
	"github.com/mcpreel/mcpreel/internal/suggest"
)

// Mock serves one cassette, at any path.
type Mock interface {
	http.Handler
	io.Closer
}

// Replaying answers each request from the cassette of its address.
type Replaying struct {
	dir    string
	open   func(path string) (Mock, error)
	missed func(path string, cause error)

	mu    sync.Mutex
	mocks map[string]Mock // by path
}

// Replay returns a handler for Options.Servers that answers from dir. It opens
// the cassettes of the hosts at once, so that a damaged one is found now. open
// must wrap fs.ErrNotExist for a cassette that is not there. missed is told of
// each MCP request that has no cassette to answer it.
func Replay(dir string, hosts Hosts, open func(path string) (Mock, error), missed func(path string, cause error)) (*Replaying, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cassettes: %w; record them first, by leaving out --replay", err)
	}
	r := &Replaying{dir: dir, open: open, missed: missed, mocks: map[string]Mock{}}
	for _, entry := range entries {
		if !hosts.ownsFile(entry.Name()) {
			continue
		}
		if _, err := r.mock(filepath.Join(dir, entry.Name())); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

func (r *Replaying) mock(path string) (Mock, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if mock := r.mocks[path]; mock != nil {
		return mock, nil
	}
	mock, err := r.open(path)
	if err == nil {
		r.mocks[path] = mock
	}
	return mock, err
}

func (r *Replaying) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	path := CassettePath(r.dir, req.URL)
	mock, err := r.mock(path)
	if err == nil {
		mock.ServeHTTP(w, req)
		return
	}
	body, _ := remote.ReadAll(req.Body, remote.Coding(req.Header)) // one that cannot be read is no message
	var first jsonrpc.Message
	if messages, _, err := jsonrpc.Parse(body); err == nil {
		first = messages[0]
	}
	if !reverse.Speaks(req, first) {
		http.Error(w, "mcpreel: only MCP endpoints are replayed, and no cassette has this address", http.StatusNotFound)
		return
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: no such cassette%s; record it first, by leaving out --replay", path, suggest.Hint(filepath.Base(path), r.names()))
	}
	r.missed(path, err)
	reverse.WriteError(w, http.StatusBadGateway, first.ID, jsonrpc.CodeMiss, err)
}

func (r *Replaying) names() (names []string) {
	entries, _ := os.ReadDir(r.dir) // only for a hint
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".json") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Close ends every session. Call it when the last request has ended.
func (r *Replaying) Close() (err error) {
	for _, mock := range r.mocks {
		err = errors.Join(err, mock.Close())
	}
	return err
}
