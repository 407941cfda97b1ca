package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
)

// rule is one thing that a check can say. An error also stops a login.
type rule struct {
	id    string
	level finding.Level
	hint  string
}

var (
	ruleInsecure           = rule{"auth-insecure-url", finding.Error, "OAuth 2.1 needs HTTPS everywhere but on loopback"}
	ruleResourceUnreadable = rule{"auth-resource-metadata-unreadable", finding.Error, "the server must serve the document of RFC 9728 there"}
	ruleResourceMismatch   = rule{"auth-resource-mismatch", finding.Error, "log in at the address that the metadata names, if you trust it"}
	ruleNoIssuer           = rule{"auth-no-authorization-server", finding.Error, "the server must name at least one"}
	ruleIssuerMissing      = rule{"auth-server-metadata-missing", finding.Error, "if the server takes a fixed key, use --bearer-env or --header"}
	ruleIssuerMismatch     = rule{"auth-issuer-mismatch", finding.Error, "RFC 8414, 3.3 forbids using such metadata"}
	ruleEndpointMissing    = rule{"auth-endpoint-missing", finding.Error, "RFC 8414, 2 requires it"}
	ruleNoPKCE             = rule{"auth-pkce-missing", finding.Error, "MCP clients must refuse such a server"}
	ruleSilentOnPKCE       = rule{ruleNoPKCE.id, finding.Error, "if you know that it does, as Microsoft Entra does, log in with --assume-pkce"}
	ruleResourceMissing    = rule{"auth-resource-metadata-missing", finding.Warning, "required since revision 2025-06-18; trying the server's own origin as the issuer"}
	ruleNoChallenge        = rule{"auth-challenge-missing", finding.Warning, "RFC 6750, 3 requires it"}
	ruleIssuerSlash        = rule{"auth-issuer-slash", finding.Warning, "strict clients refuse this; spell both alike"}
	ruleNoResponseTypes    = rule{"auth-response-type-missing", finding.Warning, "RFC 8414, 2 requires it"}
	ruleNoIss              = rule{"auth-iss-unsupported", finding.Warning, "RFC 9207 protects clients from a mix-up of issuers"}
	ruleNotRequired        = rule{"auth-not-required", finding.Info, ""}
	ruleFlows              = rule{"auth-flows", finding.Info, ""}
	ruleClients            = rule{"auth-clients", finding.Info, ""}
	ruleScopes             = rule{"auth-scopes", finding.Info, ""}
)

func (d *discovery) note(r rule, format string, args ...any) {
	f := finding.Finding{Rule: r.id, Level: r.level, Category: finding.Transport, Kind: finding.Server,
		Name: d.server.String(), Message: fmt.Sprintf(format, args...), Hint: r.hint}
	earlier := 0
	for _, other := range d.findings {
		if other.Rule == r.id {
			earlier++
		}
	}
	f.Identify(fmt.Sprint(earlier))
	d.findings = append(d.findings, f)
}

// failure returns the first error among the findings.
func (d *discovery) failure() error {
	for _, f := range d.findings {
		if f.Level == finding.Error {
			return errors.New(f.Message + "; " + f.Hint)
		}
	}
	return nil
}

// maxIssuers is how many of a server's authorization servers a check looks at.
const maxIssuers = 8

// Check reports which flows a server offers, and what is wrong in its metadata.
// It registers no client and asks for no token. idp, if set, is the issuer of an
// identity provider to report on too.
func Check(ctx context.Context, transport http.RoundTripper, serverURL, idp string) ([]finding.Finding, error) {
	d, err := discover(ctx, transport, serverURL)
	if err != nil {
		return nil, err
	}
	for _, issuer := range d.resource.Issuers[:min(len(d.resource.Issuers), maxIssuers)] {
		d.examine(ctx, issuer, d.describe)
	}
	if idp != "" {
		d.examine(ctx, idp, d.describeIdP)
	}
	if scopes := d.defaultScopes(); len(scopes) > 0 {
		d.note(ruleScopes, "a login asks for the scopes: %s", strings.Join(scopes, " "))
	}
	return d.findings, nil
}

func (d *discovery) examine(ctx context.Context, issuer string, describe func(*issuerMetadata)) {
	if m, err := d.findIssuer(ctx, issuer); err != nil {
		d.note(ruleIssuerMissing, "%v", err)
	} else if m != nil {
		describe(m)
	}
}

func (d *discovery) describe(m *issuerMetadata) {
	var flows []string
	if m.offers(grantCode) && d.checkCodeFlow(m) {
		flows = append(flows, grantCode+" with PKCE")
		if !slices.Contains(m.ResponseTypes, "code") {
			d.note(ruleNoResponseTypes, `%s does not list "code" in response_types_supported`, m.Issuer)
		}
		if !m.SendsIssuer {
			d.note(ruleNoIss, "%s does not promise the iss parameter in its redirects", m.Issuer)
		}
	}
	if m.offers(grantCredentials) {
		flows = append(flows, grantCredentials+" (--client-credentials)")
	}
	if flow := m.enterpriseFlow(); flow != "" {
		flows = append(flows, flow)
	}
	if m.offers(grantRefresh) {
		flows = append(flows, grantRefresh)
	}
	if flows == nil {
		flows = []string{"no flow that mcpreel can use"}
	}
	d.note(ruleFlows, "%s offers: %s", m.Issuer, strings.Join(flows, ", "))

	var clients []string
	if m.RegistrationEndpoint != "" {
		clients = append(clients, "dynamic registration")
	}
	if m.MetadataDocuments {
		clients = append(clients, "metadata documents (--client-id URL)")
	}
	d.note(ruleClients, "%s takes clients by: %s", m.Issuer, strings.Join(append(clients, "pre-registration (--client-id ID)"), ", "))
}

// defaultScopes follows the specification's "Scope Selection Strategy".
func (d *discovery) defaultScopes() []string {
	if scopes := strings.Fields(d.challenge["scope"]); len(scopes) > 0 {
		return scopes
	}
	return d.resource.Scopes
}
