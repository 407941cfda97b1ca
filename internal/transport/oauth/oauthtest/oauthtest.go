// Package oauthtest runs a protected MCP server and a strict authorization server
// for it, both on loopback. Only tests import it.
package oauthtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The clients that the authorization server knows from the start.
const (
	ClientID     = "known-client"
	ClientSecret = "known" + "-secret/with+signs"
	// DocumentID stands for a client metadata document. Nothing fetches it.
	DocumentID = "https://client.example/metadata.json"
)

// Document is a JSON object of metadata.
type Document map[string]any

// Server is the pair of servers. Set its fields before the first request.
type Server struct {
	// URL is the MCP endpoint, and Issuer the authorization server.
	URL, Issuer string
	// Challenge is the WWW-Authenticate header of a 401.
	Challenge string
	// Resource and Metadata are the two documents, and ResourcePath and
	// MetadataPath the only places where they are served.
	Resource, Metadata         Document
	ResourcePath, MetadataPath string
	// Lifetime is each token's expires_in. NoRefresh withholds refresh tokens.
	Lifetime  int
	NoRefresh bool
	// Redirect, if set, edits the query with which the browser is sent back.
	Redirect func(query url.Values)

	mu       sync.Mutex
	clients  map[string]client
	codes    map[string]url.Values // the request that each code answers
	access   map[string]bool
	refresh  map[string]bool
	grants   map[string]bool // the ID-JAGs that are not yet spent
	issued   []string
	requests []url.Values
}

type client struct {
	secret    string
	redirects []string // nil allows any
}

// New protects mcp, which then gets only requests with a live token.
func New(t testing.TB, mcp http.Handler) *Server {
	s := &Server{
		Lifetime: 3600, ResourcePath: "/.well-known/oauth-protected-resource/mcp",
		MetadataPath: "/.well-known/oauth-authorization-server/tenant",
		clients:      map[string]client{ClientID: {secret: ClientSecret}, DocumentID: {}},
		codes:        map[string]url.Values{}, access: map[string]bool{}, refresh: map[string]bool{}, grants: map[string]bool{},
	}
	s.mu.Lock() // the servers run before the fields that name them are set
	defer s.mu.Unlock()
	resource, issuer := httptest.NewServer(s.protect(mcp)), httptest.NewServer(http.HandlerFunc(s.serveIssuer))
	t.Cleanup(resource.Close)
	t.Cleanup(issuer.Close)
	s.URL, s.Issuer = resource.URL+"/mcp", issuer.URL+"/tenant"
	s.Challenge = `Bearer resource_metadata="` + resource.URL + s.ResourcePath + `"`
	s.Resource = Document{"resource": s.URL, "authorization_servers": []string{s.Issuer}, "scopes_supported": []string{"read"}}
	s.Metadata = Document{
		"issuer": s.Issuer, "authorization_endpoint": issuer.URL + "/authorize",
		"token_endpoint": issuer.URL + "/token", "registration_endpoint": issuer.URL + "/register",
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"grant_types_supported":                          []string{"authorization_code", "refresh_token", "client_credentials"},
		"token_endpoint_auth_methods_supported":          []string{"none", "client_secret_basic"},
		"authorization_response_iss_parameter_supported": true, "client_id_metadata_document_supported": true,
	}
	return s
}

// Change sets fields for a client in another process, whose requests the race
// detector cannot tell come later.
func (s *Server) Change(set func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set()
}

// Revoke ends every access token, and with refreshTokens those too.
func (s *Server) Revoke(refreshTokens bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
	if refreshTokens {
		clear(s.refresh)
	}
}

// Issued returns every token that was given out.
func (s *Server) Issued() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.issued)
}

// Requests returns the parameters of each authorization and token request.
func (s *Server) Requests() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func reply(w http.ResponseWriter, status int, body Document) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(body)
}

func (s *Server) protect(mcp http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		live := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		s.mu.Unlock()
		switch {
		case r.URL.Path == s.ResourcePath:
			reply(w, http.StatusOK, s.Resource)
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			s.serveIssuer(w, r)
		case live:
			mcp.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", s.Challenge)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
}

func (s *Server) serveIssuer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.URL.Path {
	case s.MetadataPath:
		reply(w, http.StatusOK, s.Metadata)
	case "/register":
		s.register(w, r)
	case "/authorize":
		s.authorize(w, r)
	case "/token":
		s.token(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Redirects []string `json:"redirect_uris"`
		Type      string   `json:"application_type"`
		Method    string   `json:"token_endpoint_auth_method"`
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.Type != "native" || asked.Redirects == nil {
		reply(w, http.StatusBadRequest, Document{"error": "invalid_client_metadata"})
		return
	}
	id, c := rand.Text(), client{redirects: asked.Redirects}
	if asked.Method != "none" {
		c.secret = rand.Text()
	}
	s.clients[id] = c
	reply(w, http.StatusCreated, Document{"client_id": id, "client_secret": c.secret, "token_endpoint_auth_method": asked.Method})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	s.requests = append(s.requests, q)
	c, known := s.clients[q.Get("client_id")]
	if !known || c.redirects != nil && !slices.Contains(c.redirects, q.Get("redirect_uri")) ||
		q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" || q.Get("resource") != s.Resource["resource"] {
		http.Error(w, "bad authorization request", http.StatusBadRequest)
		return
	}
	back := url.Values{"code": {rand.Text()}, "state": {q.Get("state")}, "iss": {s.Issuer}}
	s.codes[back.Get("code")] = q
	if s.Redirect != nil {
		s.Redirect(back)
	}
	http.Redirect(w, r, q.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	r.ParseForm()
	s.requests = append(s.requests, r.PostForm)
	id, ok := s.authenticate(r)
	switch form := r.PostForm; {
	case !ok:
		reply(w, http.StatusUnauthorized, Document{"error": "invalid_client"})
	case form.Get("resource") != s.Resource["resource"]:
		reply(w, http.StatusBadRequest, Document{"error": "invalid_target"})
	case !s.redeem(id, form):
		reply(w, http.StatusBadRequest, Document{"error": "invalid_grant", "error_description": "spent: " + form.Get("refresh_token") + form.Get("assertion")})
	default:
		answer := Document{"access_token": s.issue(s.access), "token_type": "bearer", "expires_in": s.Lifetime}
		if !s.NoRefresh && form.Get("grant_type") != "client_credentials" {
			answer["refresh_token"] = s.issue(s.refresh)
		}
		reply(w, http.StatusOK, answer)
	}
}

// authenticate takes a secret only in a way that the metadata lists.
func (s *Server) authenticate(r *http.Request) (id string, ok bool) {
	id, secret, method := r.PostForm.Get("client_id"), r.PostForm.Get("client_secret"), "client_secret_post"
	if user, password, basic := r.BasicAuth(); basic {
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
		method = "client_secret_basic"
	} else if secret == "" {
		method = "none"
	}
	c, known := s.clients[id]
	methods, _ := s.Metadata["token_endpoint_auth_methods_supported"].([]string)
	return id, known && c.secret == secret && slices.Contains(methods, method)
}

// redeem spends a code or a refresh token: each works once.
func (s *Server) redeem(clientID string, form url.Values) bool {
	switch form.Get("grant_type") {
	case "authorization_code":
		asked := s.codes[form.Get("code")]
		delete(s.codes, form.Get("code"))
		sum := sha256.Sum256([]byte(form.Get("code_verifier")))
		return asked.Get("client_id") == clientID && asked.Get("redirect_uri") == form.Get("redirect_uri") &&
			asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(sum[:])
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		defer delete(s.grants, form.Get("assertion"))
		return s.grants[form.Get("assertion")] && clientID == ClientID
	case "refresh_token":
		defer delete(s.refresh, form.Get("refresh_token"))
		return s.refresh[form.Get("refresh_token")]
	}
	return form.Get("grant_type") == "client_credentials" && s.clients[clientID].secret != ""
}

func (s *Server) issue(live map[string]bool) string {
	token := rand.Text()
	live[token], s.issued = true, append(s.issued, token)
	return token
}
