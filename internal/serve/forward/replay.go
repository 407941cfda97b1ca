package forward

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/serve/reverse"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Replaying answers each request from the cassette of its address.
type Replaying struct {
	dir     string
	options replay.Options

	mu    sync.Mutex
	mocks map[string]*replay.Server // by path
}

// Replay returns a handler for Options.Servers that answers from dir. It opens
// the cassettes of the hosts at once, so that a damaged one is found now. The
// options need Report, which is also told of requests that have no cassette.
func Replay(dir string, hosts Hosts, options replay.Options) (*Replaying, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cassettes: %w; record them first, by leaving out --replay", err)
	}
	var reporting sync.Mutex
	report := options.Report
	options.Report = func(f finding.Finding) { // one at a time, whichever cassette it is from
		reporting.Lock()
		defer reporting.Unlock()
		report(f)
	}
	r := &Replaying{dir: dir, options: options, mocks: map[string]*replay.Server{}}
	for _, entry := range entries {
		if !hosts.ownsFile(entry.Name()) {
			continue
		}
		if _, err := r.mock(filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, replay.ErrNoSession) {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

func (r *Replaying) mock(path string) (*replay.Server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.mocks[path]; m != nil {
		return m, nil
	}
	c, err := cassette.Open(path)
	if err != nil {
		return nil, err
	}
	options := r.options
	options.Path, options.AnyPath = path, true
	m, err := replay.New(c, options)
	if err != nil {
		return nil, err
	}
	r.mocks[path] = m
	return m, nil
}

func (r *Replaying) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	path := CassettePath(r.dir, req.URL)
	m, err := r.mock(path)
	if err == nil {
		m.Handler().ServeHTTP(w, req)
		return
	}
	body, _ := httpclient.ReadAll(req.Body, httpclient.Coding(req.Header)) // one that cannot be read is no message
	var first jsonrpc.Message
	if messages, _, err := jsonrpc.Parse(body); err == nil {
		first = messages[0]
	}
	if !reverse.Speaks(req, first) {
		http.Error(w, "mcpreel: only MCP endpoints are replayed, and no cassette has this address", http.StatusNotFound)
		return
	}
	miss := finding.Finding{
		Rule: "replay-miss", Level: finding.Error, Category: finding.Replay, Kind: finding.Server, Name: first.Method,
		File: path, Message: err.Error(), Hint: "record it, by leaving out --replay",
	}
	if errors.Is(err, fs.ErrNotExist) {
		miss.Message = path + ": no such cassette" + suggest.Hint(filepath.Base(path), r.names())
	}
	miss.Identify(filepath.Base(path))
	r.options.Report(miss)
	reverse.WriteError(w, http.StatusBadGateway, first.ID, jsonrpc.CodeMiss, errors.New(miss.Message+"; "+miss.Hint))
}

func (r *Replaying) names() (names []string) {
	entries, _ := os.ReadDir(r.dir) // only for a hint
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".json") || strings.HasSuffix(entry.Name(), reel.Suffix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Close ends every session. Call it when the last request has ended.
func (r *Replaying) Close() {
	for _, m := range r.mocks {
		m.Close()
	}
}
