// Package target is the SERVER that a verb talks to: a command to start, or a
// URL with its credentials.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/child"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// Spec describes a server. Either Args or URL is set.
type Spec struct {
	// Args is a command, Env holds NAME=VALUE pairs to add to its environment,
	// Dir is its working folder, and Stderr gets its stderr.
	Args, Env []string
	Dir       string
	Stderr    io.Writer

	// URL is an MCP endpoint, Header goes with every request to its origin, and
	// CAFile names certificates to trust besides the system's.
	URL    string
	Header http.Header
	CAFile string
}

// Target is a server that can be dialled.
type Target struct {
	// Command is nil for a URL.
	Command *proxy.Command
	// URL is nil for a command. It holds no user or password.
	URL *url.URL
	// Warn, if set, is told of trouble that no request is answered with.
	Warn func(message string)

	normalizer *normalize.Normalizer
	header     http.Header
	plain      *http.Transport
	authorized func() (http.RoundTripper, error)
	denied     atomic.Pointer[httpclient.AuthError]
}

// New checks a Spec, and teaches n the server's secrets. It starts no process and
// makes no request.
func New(spec Spec, n *normalize.Normalizer) (*Target, error) {
	t := &Target{normalizer: n, header: spec.Header.Clone()}
	defer t.teach(spec) // once the URL's user has become a header
	if spec.URL == "" {
		t.Command = &proxy.Command{Args: spec.Args, Env: spec.Env, Dir: spec.Dir, Stderr: spec.Stderr}
		return t, nil
	}
	var err error
	if t.URL, err = ParseURL(spec.URL); err != nil {
		return nil, err
	}
	if t.header == nil {
		t.header = http.Header{}
	}
	if user := t.URL.User; user != nil && t.header.Get("Authorization") == "" {
		password, _ := user.Password()
		(&http.Request{Header: t.header}).SetBasicAuth(user.Username(), password)
	}
	t.URL.User = nil
	if t.plain, err = httpclient.NewTransport(spec.CAFile); err != nil {
		return nil, err
	}
	t.authorized = sync.OnceValues(t.authorize)
	return t, nil
}

// ParseURL reads an http or https address. Its error never quotes its input, which may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if len(strings.Fields(text)) > 1 && !strings.Contains(text, "://") {
		return nil, errors.New("the server's URL looks like a command; give a command as separate words: after --, or as a list")
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the server's URL is not an http or https address; write it as https://HOST/PATH or http://localhost:PORT/PATH")
	}
	u.Fragment = ""
	return u, nil
}

// Check finds out what it can without dialling: whether a command exists, or
// whether the stored logins can be read.
func (t *Target) Check() error {
	if t.Command != nil {
		return child.Check(child.Command(*t.Command))
	}
	_, err := t.Transport()
	return err
}

// Dial is a link.Dialer.
func (t *Target) Dial(ctx context.Context, receive link.Receiver) (link.Conn, error) {
	if t.Command != nil {
		return t.Command.Dial(ctx, receive)
	}
	transport, err := t.Transport()
	if err != nil {
		return nil, err
	}
	server := &httpclient.Server{URL: t.URL, Transport: transport, Warn: t.warn, Denied: t.deny, Advise: t.advise}
	return server.Dial(ctx, receive)
}

func (t *Target) warn(message string) {
	if t.Warn != nil {
		t.Warn(t.normalizer.ScrubText(message))
	}
}

// Transport returns the transport of a URL. It adds the credentials to requests
// for the URL's origin, and to no others.
func (t *Target) Transport() (http.RoundTripper, error) { return t.authorized() }

// PlainTransport returns the transport of a URL, less the credentials.
func (t *Target) PlainTransport() http.RoundTripper { return t.plain }

// Denied returns the first failure of authorization on any connection, or nil.
func (t *Target) Denied() error {
	if err := t.denied.Load(); err != nil {
		return err
	}
	return nil
}

// String names the server without the parts that may be secret: a command's
// arguments, and all of a URL but its origin.
func (t *Target) String() string {
	if t.Command == nil {
		return httpclient.Origin(t.URL)
	}
	if len(t.Command.Args) == 0 {
		return ""
	}
	return filepath.Base(t.Command.Args[0])
}

// lookupEnv returns the value of a variable that must be set.
func lookupEnv(name, user string) (string, error) {
	value := os.Getenv(name)
	switch {
	case !isVariableName(name): // it may be the secret itself, so it is not quoted
		return "", fmt.Errorf("%s takes the name of an environment variable, not its value; leave out the $", user)
	case value == "" && name != strings.ToUpper(name) && len(name) > 15: // so may this
		return "", fmt.Errorf("%s needs an environment variable that is empty or not set; give its name, not its value", user)
	case value == "":
		return "", fmt.Errorf("%s needs the environment variable %s, which is empty or not set; set it, in a host under the server's \"env\"", user, name)
	}
	return value, nil
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, term.Outside("_"))
}
