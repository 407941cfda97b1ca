package forward

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/mcpreel/mcpreel/internal/serve/reverse"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/proxy"
)

// Recording relays requests to their servers, and records each MCP endpoint
// among them into a cassette of its own.
type Recording struct {
	*reverse.Proxy

	dir     string
	options proxy.RecordOptions

	mu        sync.Mutex
	recorders map[string]*proxy.Recorder // by path
	failure   error
}

// Record returns a handler for Options.Servers that records into dir. The
// options need a Normalizer and Warn.
func Record(dir string, transport http.RoundTripper, options proxy.RecordOptions) *Recording {
	r := &Recording{dir: dir, options: options, recorders: map[string]*proxy.Recorder{}}
	r.Proxy = reverse.New(reverse.Options{Transport: transport, Plain: transport, Recorder: r.recorder, Normalizer: options.Normalizer, Warn: options.Warn})
	// The recorders share the normalizer, and each would give its summary.
	once := term.WarnOnce(options.Warn)
	r.options.Warn = func(message string) { once(message, message) }
	return r
}

func (r *Recording) recorder(endpoint *url.URL) *proxy.Recorder {
	path := CassettePath(r.dir, endpoint)
	r.mu.Lock()
	defer r.mu.Unlock()
	if recorder := r.recorders[path]; recorder != nil {
		return recorder
	}
	recorder, err := proxy.NewRecorder(path, r.options)
	if err != nil {
		r.failure = fmt.Errorf("%s was not recorded: %w", httpclient.Origin(endpoint), err)
		r.options.Warn(fmt.Sprintf("%v; its traffic goes on unrecorded", err))
		return nil
	}
	r.options.Warn(fmt.Sprintf("recording %s into %s", httpclient.Origin(endpoint), path))
	r.recorders[path] = recorder
	return recorder
}

// Close ends the sessions and writes the cassettes. Call it when the last
// request has ended.
func (r *Recording) Close() error {
	r.Proxy.Close()
	err := r.failure
	for _, recorder := range r.recorders {
		err = errors.Join(err, recorder.Close())
	}
	if len(r.recorders) == 0 && err == nil {
		r.options.Warn("no MCP traffic was seen; check that the client has the variables above, and that its NO_PROXY does not name the host")
	}
	return err
}
