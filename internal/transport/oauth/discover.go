package oauth

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// resourceMetadata is the document of RFC 9728.
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// issuerMetadata is the document of RFC 8414 or of OpenID Connect Discovery.
type issuerMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	Scopes                []string `json:"scopes_supported"`
	ResponseTypes         []string `json:"response_types_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	AuthMethods           []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	SendsIssuer           bool     `json:"authorization_response_iss_parameter_supported"`
	MetadataDocuments     bool     `json:"client_id_metadata_document_supported"`
	GrantProfiles         []string `json:"authorization_grant_profiles_supported"`
	ChainedTypes          []string `json:"identity_chaining_requested_token_types_supported"`
}

// The grants.
const (
	grantCode        = "authorization_code"
	grantRefresh     = "refresh_token"
	grantCredentials = "client_credentials"
)

// offers reports whether the issuer has a grant. RFC 8414 gives the default.
func (m *issuerMetadata) offers(grant string) bool {
	return slices.Contains(m.GrantTypes, grant) || m.GrantTypes == nil && grant == grantCode
}

// discovery is what a server says about its authorization, and what is wrong in
// that. Logging in and checking share it, so they cannot disagree.
type discovery struct {
	client     *http.Client
	server     address
	local      bool
	protected  bool              // a request with no token got 401
	challenge  map[string]string // of that 401
	resource   resourceMetadata
	findings   []finding.Finding
	assumePKCE bool
}

// discover asks the server for its resource metadata. An error means that it
// could not be asked; what it says wrong is in the findings.
func discover(ctx context.Context, transport http.RoundTripper, serverURL string) (*discovery, error) {
	u, err := parseURL(serverURL)
	if err != nil {
		return nil, fmt.Errorf("the server's address is %w; give its MCP endpoint, as in https://example.com/mcp", err)
	}
	d := &discovery{server: addressOf(u), local: listen.IsLoopback(u.Hostname())}
	d.client = newClient(transport, d.local)
	if err := checkSecure(serverURL, d.local); err != nil {
		d.note(ruleInsecure, "the server at %v, so its tokens would travel in the clear", err)
		return d, nil
	}
	if err := d.probe(ctx, serverURL); err != nil {
		return nil, err
	}
	return d, d.findResource(ctx)
}

// probe sends a request with no token, for the challenge in the 401. It goes on to
// a GET for the sake of an HTTP+SSE endpoint, which takes no POST.
func (d *discovery) probe(ctx context.Context, serverURL string) error {
	const accept = "application/json, text/event-stream"
	response, err := send(ctx, d.client, http.MethodPost, serverURL, accept, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err == nil && response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusOK {
		response.Body.Close()
		response, err = send(ctx, d.client, http.MethodGet, serverURL, accept, nil)
	}
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%s answered HTTP %d; try again when it is up", d.server, response.StatusCode)
	}
	if d.protected = response.StatusCode == http.StatusUnauthorized; !d.protected {
		d.note(ruleNotRequired, "a request with no token got HTTP %d, not 401", response.StatusCode)
	} else if d.challenge = bearerChallenge(response.Header); d.challenge == nil {
		d.note(ruleNoChallenge, "the 401 has no WWW-Authenticate header with a Bearer challenge")
	}
	return nil
}

func (d *discovery) findResource(ctx context.Context) error {
	const name = "oauth-protected-resource"
	places := slices.Compact([]string{d.server.wellKnown(name), address{origin: d.server.origin}.wellKnown(name)})
	named := d.challenge["resource_metadata"]
	if named != "" {
		if err := checkSecure(named, d.local); err != nil {
			d.note(ruleInsecure, "the challenge's resource_metadata: %v", err)
			return nil
		}
		places = []string{named}
	}
	document, place, tried, err := firstDocument[resourceMetadata](ctx, d.client, places)
	switch {
	case err != nil:
		return err
	case document != nil:
		d.acceptResource(document, place)
	case named != "":
		d.note(ruleResourceUnreadable, "the challenge names resource metadata that cannot be read: %s", tried[0])
	case d.protected:
		// Revision 2025-03-26 had no resource metadata: the server was its own issuer.
		d.note(ruleResourceMissing, "no resource metadata at %s", strings.Join(tried, " or "))
		d.resource = resourceMetadata{Resource: d.server.String(), Issuers: []string{d.server.origin}}
	}
	return nil
}

// acceptResource keeps the metadata if it is about this server. Otherwise a
// server could have us fetch it a token that is good at another.
func (d *discovery) acceptResource(document *resourceMetadata, place string) {
	resource, err := parseAddress(document.Resource)
	switch {
	case err != nil || !resource.covers(d.server):
		d.note(ruleResourceMismatch, "%s is about the resource %q, not %s", place, document.Resource, d.server)
	case len(document.Issuers) == 0:
		d.note(ruleNoIssuer, "%s lists no authorization_servers", place)
	default:
		d.resource = *document
	}
}

// findIssuer returns an issuer's metadata, or nil with a finding that says why not.
func (d *discovery) findIssuer(ctx context.Context, issuer string) (*issuerMetadata, error) {
	if err := checkSecure(issuer, d.local); err != nil {
		d.note(ruleInsecure, "the authorization server %v", err)
		return nil, nil
	}
	a, _ := parseAddress(issuer)
	const openID = "openid-configuration"
	places := slices.Compact([]string{
		a.wellKnown("oauth-authorization-server"), a.wellKnown(openID), a.String() + "/.well-known/" + openID})
	m, place, tried, err := firstDocument[issuerMetadata](ctx, d.client, places)
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		d.note(ruleIssuerMissing, "no authorization server metadata at %s", strings.Join(tried, " or "))
	case !sameIssuer(m.Issuer, issuer):
		d.note(ruleIssuerMismatch, "%s names the issuer %q, not %q", place, m.Issuer, issuer)
	case d.checkEndpoints(m, place):
		if m.Issuer != issuer {
			d.note(ruleIssuerSlash, "the issuer is %q in the resource metadata, and %q in its own", issuer, m.Issuer)
		}
		return m, nil
	}
	return nil, nil
}

// sameIssuer compares issuers exactly, but for the slash that URL libraries put
// after a bare host, which cannot make it another server.
func sameIssuer(a, b string) bool {
	bare, err := parseAddress(a)
	return a == b || err == nil && bare.path == "" && strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/")
}

func (d *discovery) checkEndpoints(m *issuerMetadata, place string) (usable bool) {
	before := len(d.findings)
	for _, endpoint := range []struct {
		field, value string
		required     bool
	}{
		{"token_endpoint", m.TokenEndpoint, true},
		{"authorization_endpoint", m.AuthorizationEndpoint, slices.Contains(m.GrantTypes, grantCode)},
		{"registration_endpoint", m.RegistrationEndpoint, false},
	} {
		if endpoint.value == "" {
			if endpoint.required {
				d.note(ruleEndpointMissing, "%s has no %s", place, endpoint.field)
			}
		} else if err := checkSecure(endpoint.value, d.local); err != nil {
			d.note(ruleInsecure, "the %s %v", endpoint.field, err)
		}
	}
	return len(d.findings) == before
}

// checkCodeFlow reports whether a browser login is possible and safe.
func (d *discovery) checkCodeFlow(m *issuerMetadata) bool {
	switch {
	case m.AuthorizationEndpoint == "":
		d.note(ruleEndpointMissing, "the metadata of %s has no authorization_endpoint", m.Issuer)
	case len(m.ChallengeMethods) == 0 && d.assumePKCE:
		return true
	case len(m.ChallengeMethods) == 0:
		d.note(ruleSilentOnPKCE, "%s has no code_challenge_methods_supported, so it may not check PKCE", m.Issuer)
	case !slices.Contains(m.ChallengeMethods, "S256"):
		d.note(ruleNoPKCE, "%s does not list S256 in code_challenge_methods_supported, so it may not check PKCE", m.Issuer)
	default:
		return true
	}
	return false
}
