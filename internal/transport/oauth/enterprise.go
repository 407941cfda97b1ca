package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The names of the enterprise flow. An identity provider exchanges the user's ID
// token for an ID-JAG (RFC 8693), which the server's issuer takes as a grant (RFC 7523).
// https://modelcontextprotocol.io/extensions/auth/enterprise-managed-authorization
const (
	grantExchange = "urn:ietf:params:oauth:grant-type:token-exchange"
	grantJWT      = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	typeIDToken   = "urn:ietf:params:oauth:token-type:id_token"
	typeIDJAG     = "urn:ietf:params:oauth:token-type:id-jag"
	profileIDJAG  = "urn:ietf:params:oauth:grant-profile:id-jag"
)

// IdP is the identity provider of an enterprise login, and the client there.
type IdP struct {
	// Issuer comes only from the user, so no server can draw the ID token to itself.
	Issuer                 string
	ClientID, ClientSecret string
	// IDToken, if set, takes the place of signing in with a browser.
	IDToken string
}

// signOn makes l an enterprise login, and gets its first token.
func (d *discovery) signOn(ctx context.Context, l *login, o Options) error {
	m, err := d.findIssuer(ctx, o.IdP.Issuer)
	if err != nil {
		return fmt.Errorf("--idp: %w", err)
	} else if m == nil {
		return fmt.Errorf("--idp: %s; give the identity provider's issuer, as in the iss of its ID tokens", d.findings[len(d.findings)-1].Message)
	}
	l.IdP = &login{
		Issuer: m.Issuer, TokenEndpoint: m.TokenEndpoint, Grant: grantExchange, IDToken: o.IdP.IDToken, Scopes: []string{"openid"},
		ClientID: o.IdP.ClientID, ClientSecret: o.IdP.ClientSecret, AuthMethod: m.authMethod(o.IdP.ClientSecret),
	}
	if l.IdP.IDToken == "" {
		if !m.offers(grantCode) {
			return fmt.Errorf("%s offers no login in a browser; give an ID token with --id-token-env", m.Issuer)
		}
		if err := d.authorize(ctx, m, l.IdP, o); err != nil {
			return err
		}
		if l.IdP.IDToken == "" {
			return fmt.Errorf("%s issued no ID token; allow the client %q the scope openid there", m.Issuer, l.IdP.ClientID)
		}
	}
	return l.exchange(ctx, d.client)
}

// exchange gets an access token by way of a new ID-JAG. If the identity provider
// refuses the ID token, which may have expired, it is refreshed once.
func (l *login) exchange(ctx context.Context, client *http.Client) error {
	err := l.askForGrant(ctx, client)
	if _, denied := errors.AsType[*deniedError](err); denied && l.IdP.RefreshToken != "" {
		if err = l.IdP.renew(ctx, client); err == nil {
			err = l.askForGrant(ctx, client)
		}
	}
	if err != nil {
		return err
	}
	return l.obtain(ctx, client, grantJWT, url.Values{"assertion": {l.IdP.AccessToken}})
}

// askForGrant leaves an ID-JAG for l's server in l.IdP.AccessToken.
func (l *login) askForGrant(ctx context.Context, client *http.Client) error {
	params := url.Values{
		"requested_token_type": {typeIDJAG}, "audience": {l.Issuer}, "resource": {l.Resource},
		"subject_token": {l.IdP.IDToken}, "subject_token_type": {typeIDToken},
	}
	if len(l.Scopes) > 0 {
		params.Set("scope", strings.Join(l.Scopes, " "))
	}
	return l.IdP.obtain(ctx, client, grantExchange, params)
}

// enterpriseFlow words what an issuer's metadata says of the flow, or returns "".
func (m *issuerMetadata) enterpriseFlow() string {
	switch {
	case slices.Contains(m.GrantProfiles, profileIDJAG):
		return "the enterprise flow with an ID-JAG (--idp)"
	case m.offers(grantJWT):
		return "jwt-bearer (--idp may work; the metadata does not promise that an ID-JAG is taken)"
	}
	return ""
}

// describeIdP reports what an identity provider's metadata says of the flow.
func (d *discovery) describeIdP(m *issuerMetadata) {
	says := "does not list token exchange, which the enterprise flow needs"
	if slices.Contains(m.ChainedTypes, typeIDJAG) {
		says = "exchanges an ID token for an ID-JAG"
	} else if m.offers(grantExchange) {
		says = "offers token exchange; the metadata does not promise an ID-JAG"
	}
	d.note(ruleFlows, "the identity provider %s %s", m.Issuer, says)
}
