package replaytest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

func TestAnSDKRecoversFromFaultsOfItsLogin(t *testing.T) {
	for fault, want := range map[string]string{"401,nth=2": `[""]`, "403=sky:read sea:read": `["sea:read" "sky:read"]`} {
		if got := callTwice(t, replaytest.New(t, "testdata/weather.json", replaytest.Fault(fault))); got != want {
			t.Errorf("%s: logged in for the scopes %s, want %s", fault, got, want)
		}
	}
}

// callTwice returns the scopes that the client logged in for on its way.
func callTwice(t *testing.T, server *replaytest.Server) string {
	var logins []string
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	const back = "http://127.0.0.1/back" // never fetched
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{back}}},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			response, err := browser.Get(args.URL)
			if err != nil {
				return nil, err
			}
			response.Body.Close()
			logins = append(logins, strings.Split(response.Request.URL.Query().Get("scope"), " ")...)
			to, err := url.Parse(response.Header.Get("Location"))
			return &auth.AuthorizationResult{Code: to.Query().Get("code"), State: to.Query().Get("state")}, err
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL(), OAuthHandler: handler}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	call := &mcp.CallToolParams{Name: "forecast", Arguments: map[string]string{"city": "Paris"}}
	for range 2 {
		if _, err := session.CallTool(t.Context(), call); err != nil {
			t.Fatalf("after the logins %q: %v", logins, err)
		}
	}
	if calls := server.Calls(); len(calls) != 2 {
		t.Errorf("a refused request counts as a call: %v", calls)
	}
	slices.Sort(logins)
	return fmt.Sprintf("%q", logins)
}

func TestAnExpiredTokenStaysExpired(t *testing.T) {
	address := replaytest.New(t, "testdata/weather.json", replaytest.Fault("401,method=initialize,nth=1")).URL()
	challenge := `Bearer error="invalid_token", error_description="The access token expired", resource_metadata="` +
		strings.TrimSuffix(address, "/mcp") + `/.well-known/oauth-protected-resource/mcp"`
	for _, step := range [][2]string{{"old", "401 " + challenge}, {"old", "401 " + challenge}, {"new", "200 "}} {
		request, _ := http.NewRequest(http.MethodPost, address, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`))
		request.Header = http.Header{"Authorization": {"Bearer " + step[0]}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if got := fmt.Sprint(response.StatusCode, " ", response.Header.Get("WWW-Authenticate")); got != step[1] {
			t.Errorf("the %s token got %s, want %s", step[0], got, step[1])
		}
	}
}
