package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
)

const (
	// ConnectTimeout bounds the opening of a TCP connection, and again its TLS
	// handshake. Answers and streams have no time limit.
	ConnectTimeout = 10 * time.Second
	// maxIdle is how many connections are kept for reuse.
	maxIdle = 256
)

// NewTransport returns a transport that obeys the proxy variables, leaves
// bodies as they are encoded, and trusts the certificates in caFile, if one is
// named, besides the system's.
func NewTransport(caFile string) (*http.Transport, error) {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: ConnectTimeout}).DialContext,
		TLSHandshakeTimeout: ConnectTimeout,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConns:        maxIdle,
		MaxIdleConnsPerHost: maxIdle,
		IdleConnTimeout:     90 * time.Second,
	}
	if caFile == "" {
		return t, nil
	}
	text, err := textfile.Read(caFile)
	if err != nil {
		return nil, fmt.Errorf("%w; --ca-file names a PEM file of certificates", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s: no certificate in it; --ca-file names a PEM file with a BEGIN CERTIFICATE line", caFile)
	}
	t.TLSClientConfig = &tls.Config{RootCAs: roots}
	return t, nil
}

// Origin returns the scheme, host and port of u, in the one spelling that equal
// origins share. It holds none of the secrets that a URL may.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	switch u.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + host
}

// Unreachable words the error of a round trip to u, with the next step where
// one is known.
func Unreachable(u *url.URL, err error) error {
	if _, ok := errors.AsType[*AuthError](err); ok {
		return err
	}
	next := "check the URL, and that the server is running"
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		next = "if it has a private CA, name its certificate with --ca-file"
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		next = "it does not speak TLS, so try http://"
	}
	return fmt.Errorf("cannot reach %s: %w; %s", Origin(u), err, next)
}

// AuthError says that there are no credentials that the server accepts.
type AuthError struct {
	Cause error
	// Passing is set if a later request may fare better.
	Passing bool
}

func (e *AuthError) Error() string { return e.Cause.Error() }
func (e *AuthError) Unwrap() error { return e.Cause }
