package forward

import (
	"net/url"
	"slices"

	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// Variables returns the NAME=VALUE pairs that make a client reach hosts through
// the proxy at proxyURL, and trust its CA. Clients differ in which spelling of a
// proxy variable they prefer, so both are given.
func Variables(proxyURL string, ca *CA, hosts Hosts) []string {
	pairs := []string{
		"HTTPS_PROXY=" + proxyURL,
		"HTTP_PROXY=" + proxyURL,
		"https_proxy=" + proxyURL,
		"http_proxy=" + proxyURL,
		"NODE_USE_ENV_PROXY=1",
		"NODE_EXTRA_CA_CERTS=" + ca.CertFile,
		"SSL_CERT_FILE=" + ca.BundleFile,
		"REQUESTS_CA_BUNDLE=" + ca.BundleFile,
		"CURL_CA_BUNDLE=" + ca.BundleFile,
	}
	if slices.ContainsFunc(hosts, func(host string) bool { return listen.IsLoopback((&url.URL{Host: host}).Hostname()) }) {
		pairs = append(pairs, "NO_PROXY=", "no_proxy=") // most lists of exceptions name loopback
	}
	return pairs
}
