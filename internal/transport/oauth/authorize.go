package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// authorize runs the authorization code flow with PKCE.
func (d *discovery) authorize(ctx context.Context, m *issuerMetadata, l *login, o Options) error {
	if !m.offers(grantCode) {
		return fmt.Errorf("%s offers no login in a browser, only %s; see `%s`",
			m.Issuer, strings.Join(m.GrantTypes, ", "), loginCommand("--check", d.server.String()))
	}
	if !d.checkCodeFlow(m) {
		return d.failure()
	}
	back, err := listenForRedirect(o.RedirectURI)
	if err != nil {
		return err
	}
	defer back.listener.Close()
	if slices.Contains(m.Scopes, "offline_access") && !slices.Contains(l.Scopes, "offline_access") && len(l.Scopes) > 0 {
		l.Scopes = append(slices.Clip(l.Scopes), "offline_access")
	}
	if l.ClientID == "" {
		if err := d.register(ctx, m, l, back.uri); err != nil {
			return err
		}
	}
	config := oauth2.Config{ClientID: l.ClientID, RedirectURL: back.uri, Scopes: l.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: m.AuthorizationEndpoint}}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if l.Resource != "" {
		params = append(params, oauth2.SetAuthURLParam("resource", l.Resource))
	}
	if slices.Contains(l.Scopes, "offline_access") {
		// Without it an issuer ignores that scope (OpenID Connect Core, 11).
		params = append(params, oauth2.SetAuthURLParam("prompt", "consent"))
	}
	o.Show(config.AuthCodeURL(state, params...))

	return back.await(ctx, state, func(query url.Values) error {
		if err := checkRedirect(m, query); err != nil {
			return err
		}
		return l.obtain(ctx, d.client, grantCode,
			url.Values{"code": {query.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.uri}})
	})
}

// checkRedirect applies "Authorization Response Validation". The issuer comes
// first: nothing else in another issuer's response may be used or shown.
func checkRedirect(m *issuerMetadata, query url.Values) error {
	switch {
	case query.Has("iss") && !slices.Equal(query["iss"], []string{m.Issuer}):
		return fmt.Errorf("the redirect names the issuer %q, not %q, so its code was not used; tell the server's operator", query.Get("iss"), m.Issuer)
	case !query.Has("iss") && m.SendsIssuer:
		return fmt.Errorf("the redirect lacks the iss parameter that the issuer %s promises, so its code was not used; tell the server's operator", m.Issuer)
	case query.Has("error"):
		return fmt.Errorf("%s did not grant access: %s", m.Issuer, describeError(query.Get("error"), query.Get("error_description")))
	case query.Get("code") == "":
		return errors.New("the redirect has no code; tell the server's operator")
	}
	return nil
}

// registration is the request of RFC 7591.
type registration struct {
	Name            string   `json:"client_name"`
	ApplicationType string   `json:"application_type"`
	RedirectURIs    []string `json:"redirect_uris"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	AuthMethod      string   `json:"token_endpoint_auth_method"`
	Scope           string   `json:"scope,omitempty"`
}

// registered is the answer to a registration.
type registered struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	AuthMethod   string `json:"token_endpoint_auth_method"`
	Error        string `json:"error"`
	Description  string `json:"error_description"`
}

func (d *discovery) register(ctx context.Context, m *issuerMetadata, l *login, redirectURI string) error {
	next := "register a client there and give its --client-id"
	if m.MetadataDocuments {
		next += ", or the address of a client metadata document as --client-id"
	}
	if m.RegistrationEndpoint == "" {
		return fmt.Errorf("%s has no dynamic client registration; %s", m.Issuer, next)
	}
	request := registration{Name: "mcpreel", ApplicationType: "native", RedirectURIs: []string{redirectURI},
		GrantTypes: []string{grantCode}, ResponseTypes: []string{"code"}, AuthMethod: authNone, Scope: strings.Join(l.Scopes, " ")}
	if m.GrantTypes == nil || m.offers(grantRefresh) {
		request.GrantTypes = append(request.GrantTypes, grantRefresh)
	}
	if m.AuthMethods != nil && !slices.Contains(m.AuthMethods, authNone) {
		request.AuthMethod = m.secretMethod()
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	response, err := send(ctx, d.client, http.MethodPost, m.RegistrationEndpoint, "application/json", body)
	if err != nil {
		return err
	}
	client, err := readDocument[registered](response)
	if err != nil {
		client = &registered{Description: err.Error()}
	}
	if response.StatusCode >= http.StatusMultipleChoices || client.ClientID == "" {
		reason := describeError(cmp.Or(client.Error, fmt.Sprintf("HTTP %d", response.StatusCode)), client.Description)
		return fmt.Errorf("%s did not register mcpreel as a client: %s; %s", m.Issuer, reason, next)
	}
	l.ClientID, l.ClientSecret = client.ClientID, client.ClientSecret
	if l.AuthMethod = cmp.Or(client.AuthMethod, m.authMethod(l.ClientSecret)); l.AuthMethod == authNone {
		l.ClientSecret = ""
	}
	return nil
}
