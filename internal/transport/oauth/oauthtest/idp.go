package oauthtest

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

// The client that an identity provider knows.
const (
	IdPClientID     = "desk"
	IdPClientSecret = "desk" + "-secret-at-the-provider"
)

// IdP is an identity provider whose ID-JAGs a Server takes. Set its fields with
// the Server's Change.
type IdP struct {
	Issuer string
	// IDTokens are the live ID tokens.
	IDTokens map[string]bool
	// IssuedType is the issued_token_type of an exchange.
	IssuedType string
	// Untrusted makes the Server refuse its ID-JAGs.
	Untrusted bool

	server *Server
	once   map[string]bool // codes and refresh tokens
}

// NewIdP starts an identity provider. Its tokens are among the Server's Issued.
func (s *Server) NewIdP(t testing.TB) *IdP {
	const idJAG = "urn:ietf:params:oauth:token-type:id-jag"
	p := &IdP{IDTokens: map[string]bool{}, IssuedType: idJAG, server: s, once: map[string]bool{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch r.ParseForm(); r.URL.Path {
		case "/.well-known/openid-configuration":
			reply(w, http.StatusOK, Document{
				"issuer": p.Issuer, "authorization_endpoint": p.Issuer + "/authorize", "token_endpoint": p.Issuer + "/token",
				"code_challenge_methods_supported": []string{"S256"}, "scopes_supported": []string{"openid", "offline_access"},
				"identity_chaining_requested_token_types_supported": []string{idJAG},
			})
		case "/authorize":
			back := url.Values{"state": r.Form["state"], "error": {"invalid_request"}}
			if r.Form.Get("scope") == "openid offline_access" && !r.Form.Has("resource") {
				back = url.Values{"state": r.Form["state"], "code": {s.issue(p.once)}}
			}
			http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
		case "/token":
			p.token(w, r)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(web.Close)
	p.Issuer = web.URL
	return p
}

func (p *IdP) token(w http.ResponseWriter, r *http.Request) {
	s, form := p.server, r.PostForm
	id, secret, _ := r.BasicAuth()
	switch spent := form.Get("code") + form.Get("refresh_token"); {
	case id != IdPClientID || secret != IdPClientSecret:
		reply(w, http.StatusUnauthorized, Document{"error": "invalid_client"})
	case p.once[spent] && !form.Has("resource"):
		delete(p.once, spent)
		reply(w, http.StatusOK, Document{"token_type": "Bearer", "access_token": s.issue(map[string]bool{}),
			"id_token": s.issue(p.IDTokens), "refresh_token": s.issue(p.once)})
	case !p.IDTokens[form.Get("subject_token")]:
		reply(w, http.StatusBadRequest, Document{"error": "invalid_grant", "error_description": "expired: " + form.Get("subject_token") + spent})
	case form.Get("audience") != s.Issuer || form.Get("resource") != s.URL || form.Get("scope") != "read":
		reply(w, http.StatusBadRequest, Document{"error": "invalid_target"})
	default:
		grant := s.issue(s.grants)
		s.grants[grant] = !p.Untrusted
		reply(w, http.StatusOK, Document{"token_type": "N_A", "access_token": grant, "issued_token_type": p.IssuedType})
	}
}
