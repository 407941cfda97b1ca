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

// Options say how to log in. With none, the client registers itself and the user
// is sent to the server's own page.
type Options struct {
	// ClientID is a pre-registered client's id, or the address of a client's
	// metadata document. ClientSecret is set for a confidential client.
	ClientID, ClientSecret string
	// ClientCredentials logs in as the client itself, with no user.
	ClientCredentials bool
	// IdP, if it has an issuer, selects the enterprise flow.
	IdP IdP
	// Scopes take the place of those that the server suggests.
	Scopes []string
	// Issuer is the authorization server to insist on.
	Issuer string
	// RedirectURI is where the browser returns to; "" means any free port.
	RedirectURI string
	// AssumePKCE goes on with an issuer whose metadata says nothing of PKCE.
	AssumePKCE bool
	// Flags are stored, for a message that asks to log in again. They hold no
	// secret and no scope.
	Flags []string
	// Show gets the address that the user must visit.
	Show func(address string)
}

// Result describes a login that was stored.
type Result struct {
	Resource, Store string
	// Lapses is set if the token expires and cannot be renewed without the user.
	Lapses bool
}

// Login gets tokens for the server and stores them.
func Login(ctx context.Context, transport http.RoundTripper, serverURL string, o Options) (Result, error) {
	s, err := userStore()
	if err != nil {
		return Result{}, err
	}
	if _, err := s.read(); err != nil {
		return Result{}, err
	}
	d, err := discover(ctx, transport, serverURL)
	if err != nil {
		return Result{}, err
	}
	d.assumePKCE = o.AssumePKCE
	m, err := d.chooseIssuer(ctx, o.Issuer)
	if err != nil {
		return Result{}, err
	}
	l := login{
		Resource: d.resource.Resource, Issuer: m.Issuer, TokenEndpoint: m.TokenEndpoint,
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, AuthMethod: m.authMethod(o.ClientSecret),
		Scopes: strings.Fields(strings.Join(o.Scopes, " ")), Flags: o.Flags,
	}
	if len(l.Scopes) == 0 {
		l.Scopes = d.defaultScopes()
	}
	// Find out that the tokens cannot be kept before troubling the user.
	if err := s.update(ctx, func(all logins) error { return l.checkClient(all[d.server.String()], o) }); err != nil {
		return Result{}, err
	}
	check := "the client's id, secret and scopes"
	switch {
	case o.IdP.Issuer != "":
		l.Grant, check = grantJWT, "both clients' ids and secrets, the scopes, and that the ID token is fresh and for --idp-client-id"
		err = d.signOn(ctx, &l, o)
	case o.ClientCredentials:
		l.Grant = grantCredentials
		err = l.obtain(ctx, d.client, grantCredentials, url.Values{})
	default:
		l.Grant = grantCode
		err = d.authorize(ctx, m, &l, o)
	}
	if _, denied := errors.AsType[*deniedError](err); denied {
		return Result{}, fmt.Errorf("%w; check %s, and see `%s`", err, check, loginCommand("--check", d.server.String()))
	} else if err != nil {
		return Result{}, err
	}
	result := Result{Resource: l.Resource, Store: string(s),
		Lapses: l.Grant == grantCode && l.RefreshToken == "" && !l.Expiry.IsZero()}
	return result, s.update(context.WithoutCancel(ctx), func(all logins) error {
		all[d.server.String()] = l
		return nil
	})
}

// checkClient keeps a secret from going to another issuer than it went to last
// time, on the word of the server alone ("Authorization Server Binding").
func (l *login) checkClient(earlier login, o Options) error {
	if l.ClientSecret != "" && earlier.ClientID == l.ClientID && earlier.Issuer != l.Issuer && o.Issuer == "" {
		return fmt.Errorf("client %q belongs to %s, but the server now names %s; if that is right, add --issuer",
			l.ClientID, earlier.Issuer, l.Issuer)
	}
	return nil
}

func (d *discovery) chooseIssuer(ctx context.Context, wanted string) (*issuerMetadata, error) {
	if err := d.failure(); err != nil {
		return nil, err
	}
	issuers := d.resource.Issuers
	if len(issuers) == 0 {
		return nil, fmt.Errorf("%s asks for no login and has no OAuth metadata; check the address, or use it as it is with --url", d.server)
	}
	i := slices.IndexFunc(issuers, func(issuer string) bool { return wanted == "" || sameIssuer(issuer, wanted) })
	if i < 0 {
		return nil, fmt.Errorf("--issuer: the server does not name %s, only %s", wanted, strings.Join(issuers, ", "))
	}
	m, err := d.findIssuer(ctx, issuers[i])
	if err != nil {
		return nil, err
	}
	return m, d.failure()
}
