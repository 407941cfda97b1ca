// Package provider asks a model provider's HTTP API for a turn of a conversation, or for
// embeddings. Its requests are those of the providers' own SDKs, and never streamed.
package provider

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/mcpreel/mcpreel/internal/transport/target"
)

// The APIs.
const (
	OpenAI    = "openai" // Chat Completions, which most other servers speak too
	Responses = "openai-responses"
	Anthropic = "anthropic"
	Gemini    = "gemini"
	Mistral   = "mistral"
)

// APIs lists them.
var APIs = []string{OpenAI, Responses, Anthropic, Gemini, Mistral}

// Provider is a service that runs models.
type Provider struct {
	Name, API, URL string
	// KeyEnv are the variables that may hold its key. With none it needs no key.
	KeyEnv []string
}

// Known returns the providers that need no declaring. The variables are those of their SDKs.
// OpenAI's newer models take tools only in its Responses API.
func Known() []Provider {
	return []Provider{
		{"openai", Responses, cmp.Or(os.Getenv("OPENAI_BASE_URL"), "https://api.openai.com"), []string{"OPENAI_API_KEY"}},
		{"anthropic", Anthropic, cmp.Or(os.Getenv("ANTHROPIC_BASE_URL"), "https://api.anthropic.com"), []string{"ANTHROPIC_API_KEY"}},
		{"gemini", Gemini, cmp.Or(os.Getenv("GOOGLE_GEMINI_BASE_URL"), "https://generativelanguage.googleapis.com"), []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"}},
		{"mistral", Mistral, "https://api.mistral.ai", []string{"MISTRAL_API_KEY"}},
	}
}

// Key returns the provider's key, which is "" only if it needs none.
func (p Provider) Key() (string, error) {
	for _, name := range p.KeyEnv {
		if key := strings.TrimSpace(os.Getenv(name)); key != "" {
			return key, nil
		}
	}
	if p.KeyEnv == nil {
		return "", nil
	}
	return "", fmt.Errorf("the provider %s needs a key; set %s", p.Name, strings.Join(p.KeyEnv, " or "))
}

// version is the start of the API's paths.
func (p Provider) version() string {
	if p.API == Gemini {
		return "/v1beta"
	}
	return "/v1"
}

// address returns where a request goes, given its path after the version. A URL may be
// written with or without that. As in OpenAI's SDKs, any path of one of its APIs stands for it.
func (p Provider) address(path string) (*url.URL, error) {
	u, err := target.ParseURL(p.URL)
	if err != nil {
		return nil, err
	}
	base := strings.TrimRight(u.Path, "/")
	if base == "" || p.API != OpenAI && p.API != Responses && !strings.HasSuffix(base, p.version()) {
		base += p.version()
	}
	u.Path, u.RawPath = base+path, ""
	return u, nil
}

// Model is one of a provider's.
type Model struct {
	Provider Provider
	Name     string
}

func (m Model) String() string { return m.Provider.Name + "/" + m.Name }
