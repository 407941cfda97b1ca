package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The ways for a client to authenticate at the token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// authMethod picks how a client with the given secret, or none, authenticates.
func (m *issuerMetadata) authMethod(secret string) string {
	if secret == "" {
		return authNone
	}
	return m.secretMethod()
}

// secretMethod picks how to send a secret. RFC 8414 makes Basic the default.
func (m *issuerMetadata) secretMethod() string {
	if slices.Contains(m.AuthMethods, authPost) && !slices.Contains(m.AuthMethods, authBasic) {
		return authPost
	}
	return authBasic
}

// deniedError is a token endpoint's final no, as against a failure to ask it.
type deniedError struct{ reason string }

func (e *deniedError) Error() string { return e.reason }

// obtain asks the token endpoint under any grant, and keeps the tokens in l. Of
// the library's flows only this one lets every grant carry the resource parameter.
func (l *login) obtain(ctx context.Context, client *http.Client, grant string, params url.Values) error {
	config := clientcredentials.Config{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, TokenURL: l.TokenEndpoint,
		EndpointParams: params, AuthStyle: oauth2.AuthStyleInParams,
	}
	params.Set("grant_type", grant)
	if l.Resource != "" {
		params.Set("resource", l.Resource)
	}
	if l.AuthMethod == authBasic {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	if grant == grantCredentials {
		config.Scopes = l.Scopes
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return l.explain(refused, params)
	} else if err != nil {
		return fmt.Errorf("no token from %s: %w", l.Issuer, err)
	}
	switch {
	case grant == grantExchange && token.Extra("issued_token_type") != typeIDJAG:
		// Any other token is not meant for the server's issuer, and must not go there.
		return &deniedError{l.Issuer + " answered the token exchange with something other than an ID-JAG"}
	case grant != grantExchange && token.Type() != "Bearer":
		return fmt.Errorf("%s issued a token of type %q; mcpreel can use only Bearer tokens", l.Issuer, token.TokenType)
	}
	l.AccessToken, l.Expiry = token.AccessToken, token.Expiry.UTC()
	l.RefreshToken = cmp.Or(token.RefreshToken, l.RefreshToken)
	if id, _ := token.Extra("id_token").(string); id != "" && l.Grant == grantExchange {
		l.IDToken = id
	}
	return nil
}

// explain words a refusal without the credentials, which a server may quote.
func (l *login) explain(refused *oauth2.RetrieveError, params url.Values) error {
	status := refused.Response.StatusCode
	reason := describeError(cmp.Or(refused.ErrorCode, fmt.Sprintf("HTTP %d", status)), refused.ErrorDescription,
		append(l.secrets(), params.Get("code"), params.Get("code_verifier"))...)
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return fmt.Errorf("no token from %s: %s; try again later", l.Issuer, reason)
	}
	return &deniedError{l.Issuer + " refused: " + reason}
}

func describeError(code, description string, secrets ...string) string {
	text := code
	if description != "" {
		text += " (" + description + ")"
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	return term.SafeLine(term.Clip(text, 300))
}

// renew replaces the access token without the user.
func (l *login) renew(ctx context.Context, client *http.Client) error {
	switch {
	case l.Grant == grantCredentials:
		return l.obtain(ctx, client, grantCredentials, url.Values{})
	case l.IdP != nil:
		return l.exchange(ctx, client)
	case l.RefreshToken == "":
		return &deniedError{"it has no refresh token"}
	}
	return l.obtain(ctx, client, grantRefresh, url.Values{"refresh_token": {l.RefreshToken}})
}
