// Package testlogin is the server's side of a login, for the faults 401 and 403 and for the
// sample server: the challenges, and an authorization server that grants whatever it is
// asked for. It protects nothing.
// https://modelcontextprotocol.io/specification/2025-11-25/basic/authorization
package testlogin

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	// grantPrefix begins each code and token, and the scopes follow it.
	grantPrefix = "mcpreel."
)

// Server knows which tokens have expired. The zero value is ready for use.
type Server struct{ expired sync.Map }

// Token returns a request's bearer token, or "".
func Token(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// Expire makes the request's token invalid for good.
func (s *Server) Expire(r *http.Request) {
	if token := Token(r); token != "" {
		s.expired.Store(token, true)
	}
}

// Expired reports whether the request has a token that has expired.
func (s *Server) Expired(r *http.Request) bool {
	_, expired := s.expired.Load(Token(r))
	return expired
}

// Unauthorized returns the WWW-Authenticate header of a 401. With no token it names no
// error, as RFC 6750 asks in section 3.1.
func Unauthorized(r *http.Request) string {
	if Token(r) == "" {
		return "Bearer " + metadata(r)
	}
	return `Bearer error="invalid_token", error_description="The access token expired", ` + metadata(r)
}

// Forbidden returns the WWW-Authenticate header of a 403, or "" if the request's token
// has all of scope. It also names the scopes that the token has, which a client would
// otherwise lose.
func Forbidden(r *http.Request, scope string) string {
	has := strings.Fields(scopeOf(Token(r)))
	lacks := slices.DeleteFunc(strings.Fields(scope), func(s string) bool { return slices.Contains(has, s) })
	if len(lacks) == 0 {
		return ""
	}
	return fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q, %s`, strings.Join(append(has, lacks...), " "), metadata(r))
}

func metadata(r *http.Request) string {
	return fmt.Sprintf("resource_metadata=%q", origin(r)+resourcePath+r.URL.EscapedPath())
}

func origin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// grant returns a new code or token, which carries its scope.
func grant(scope string) string {
	return grantPrefix + base64.RawURLEncoding.EncodeToString([]byte(scope)) + "." + rand.Text()
}

// Granted reports whether a token has the form of an Issuer's, of this run or another.
func Granted(token string) bool { return strings.HasPrefix(token, grantPrefix) }

func scopeOf(grant string) string {
	rest, ours := strings.CutPrefix(grant, grantPrefix)
	encoded, _, _ := strings.Cut(rest, ".")
	scope, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || err != nil {
		return ""
	}
	return string(scope)
}

// Issuer is the authorization server.
type Issuer struct {
	// NamesItself promises iss in each redirect (RFC 9207), which a client must then pass on.
	NamesItself bool
}

// Around adds the authorization server's endpoints to an MCP server's.
func (i Issuer) Around(mcp http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, resourcePath):
			reply(w, http.StatusOK, map[string]any{"resource": origin(r) + strings.TrimPrefix(r.URL.EscapedPath(), resourcePath), "authorization_servers": []string{origin(r)}})
		case path == "/.well-known/oauth-authorization-server":
			i.describe(w, origin(r))
		case path == "/register":
			register(w, r)
		case path == "/authorize":
			i.authorize(w, r)
		case path == "/token":
			issue(w, r)
		default:
			mcp.ServeHTTP(w, r)
		}
	})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(body)
}

func (i Issuer) describe(w http.ResponseWriter, issuer string) {
	metadata := map[string]any{
		"issuer": issuer, "authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token", "registration_endpoint": issuer + "/register",
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"grant_types_supported":                 []string{"authorization_code", "refresh_token", "client_credentials"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic", "client_secret_post"},
	}
	if i.NamesItself {
		metadata["authorization_response_iss_parameter_supported"] = true
	}
	reply(w, http.StatusOK, metadata)
}

func register(w http.ResponseWriter, r *http.Request) {
	const limit = 1 << 20
	body, _ := io.ReadAll(io.LimitReader(r.Body, limit)) // what is cut short does not parse
	client, _ := ljson.Parse(body)
	if client.Kind() != ljson.Object {
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_client_metadata"})
		return
	}
	reply(w, http.StatusCreated, json.RawMessage(client.With("client_id", ljson.NewString("mcpreel-client"))))
}

// authorize consents at once.
func (i Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	back, err := url.Parse(r.FormValue("redirect_uri"))
	if err != nil || !back.IsAbs() {
		http.Error(w, "redirect_uri is missing, or is no URL", http.StatusBadRequest)
		return
	}
	query := back.Query()
	query.Set("code", grant(r.FormValue("scope")))
	if state := r.FormValue("state"); state != "" {
		query.Set("state", state)
	}
	if i.NamesItself {
		query.Set("iss", origin(r))
	}
	back.RawQuery = query.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

// issue gives out a token. As at a real server, a refresh adds no scope (RFC 6749, section 6).
func issue(w http.ResponseWriter, r *http.Request) {
	var scope string
	switch r.PostFormValue("grant_type") {
	case "authorization_code":
		scope = scopeOf(r.PostFormValue("code"))
	case "refresh_token":
		scope = scopeOf(r.PostFormValue("refresh_token"))
	case "client_credentials":
		scope = r.PostFormValue("scope")
	default:
		reply(w, http.StatusBadRequest, map[string]string{"error": "unsupported_grant_type"})
		return
	}
	reply(w, http.StatusOK, struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
		Type    string `json:"token_type"`
		Seconds int    `json:"expires_in"`
		Scope   string `json:"scope,omitempty"`
	}{grant(scope), grant(scope), "Bearer", 3600, scope})
}
