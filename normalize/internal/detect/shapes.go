package detect

import (
	"bytes"
	"encoding/base64"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// shape is a kind of secret that shows itself by its spelling.
type shape struct {
	name     string
	prefixes []string
	// After the prefix come at least this many of set.
	least int
	set   chars.Set
	// end, if set, takes their place. It returns the end of the secret that starts
	// at start, or 0.
	end func(text []byte, start int) int
}

func shapes() []shape {
	return []shape{
		{name: "github-token", prefixes: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, least: 30, set: chars.Alnum},
		{name: "github-token", prefixes: []string{"github_pat_"}, least: 22, set: chars.Alnum | chars.Underscore},
		{name: "gitlab-token", prefixes: []string{"glpat-", "gldt-", "glrt-", "glptt-"}, least: 20, set: chars.Word},
		{name: "slack-token", prefixes: []string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"}, least: 16, set: chars.Word},
		{name: "aws-access-key", prefixes: []string{"AKIA", "ASIA"}, end: awsKeyEnd},
		{name: "google-api-key", prefixes: []string{"AIza"}, least: 35, set: chars.Word},
		{name: "google-token", prefixes: []string{"ya29.", "GOCSPX-"}, least: 24, set: chars.Word | chars.Dot},
		{name: "anthropic-key", prefixes: []string{"sk-ant-"}, least: 24, set: chars.Word},
		{name: "openai-key", prefixes: []string{"sk-proj-", "sk-svcacct-", "sk-admin-"}, least: 24, set: chars.Word},
		{name: "openrouter-key", prefixes: []string{"sk-or-v1-"}, least: 32, set: chars.Alnum},
		{name: "api-key", prefixes: []string{"sk-"}, least: 32, set: chars.Alnum},
		{name: "stripe-key", prefixes: []string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, least: 16, set: chars.Alnum},
		{name: "npm-token", prefixes: []string{"npm_"}, least: 36, set: chars.Alnum},
		{name: "pypi-token", prefixes: []string{"pypi-AgE"}, least: 50, set: chars.Word},
		{name: "huggingface-token", prefixes: []string{"hf_"}, least: 34, set: chars.Alnum},
		{name: "groq-key", prefixes: []string{"gsk_"}, least: 48, set: chars.Alnum},
		{name: "sendgrid-key", prefixes: []string{"SG."}, end: sendGridKeyEnd},
		{name: "notion-token", prefixes: []string{"ntn_"}, least: 40, set: chars.Alnum},
		{name: "linear-key", prefixes: []string{"lin_api_"}, least: 32, set: chars.Alnum},
		{name: "atlassian-token", prefixes: []string{"ATATT3"}, least: 60, set: chars.Word | chars.Equals},
		{name: "shopify-token", prefixes: []string{"shpat_", "shpss_", "shpca_"}, least: 32, set: chars.Alnum},
		{name: "digitalocean-token", prefixes: []string{"dop_v1_", "doo_v1_"}, least: 64, set: chars.Alnum},
		{name: "docker-token", prefixes: []string{"dckr_pat_"}, least: 24, set: chars.Word},
		{name: "supabase-key", prefixes: []string{"sbp_", "sb_secret_"}, least: 30, set: chars.Word},
		{name: "sentry-token", prefixes: []string{"sntrys_", "sntryu_"}, least: 40, set: chars.Base64 | chars.Equals},
		{name: "vault-token", prefixes: []string{"hvs."}, least: 24, set: chars.Word},
		{name: "age-key", prefixes: []string{"AGE-SECRET-KEY-1"}, least: 58, set: chars.Alnum},
		{name: "webhook", prefixes: []string{"hooks.slack.com/", "discord.com/api/webhooks/"}, end: webhookEnd},
		{name: "jwt", prefixes: []string{"eyJ"}, end: jwtEnd},
		{name: "private-key", prefixes: []string{pemBegin, ssh2Begin}, end: armouredKeyEnd},
		{name: "private-key", prefixes: []string{"Private-Lines: "}, end: puttyKeyEnd},
		{name: "private-key", prefixes: []string{"<RSAKeyValue>"}, end: xmlKeyEnd},
		{name: "private-key", prefixes: []string{"MII", "MIG", "MIH", "MHc", "MHQ", "MC4C", "MEEC", openSSHStart}, end: bareKeyEnd},
	}
}

// LeastToken is the length of a token that nothing but its place gives away.
const LeastToken = 20

// shapeAt returns the name and the end of the secret whose shape starts at start.
// The end is 0 if there is none.
func shapeAt(text []byte, start int) (name string, end int) {
	if start+AnchorSize <= len(text) {
		for _, r := range rules()[stem(text[start:])] {
			if r.shape == nil {
				continue
			}
			if end := r.shape.match(text, start, r.start); end > 0 {
				return r.shape.name, end
			}
		}
	}
	return "", 0
}

// match returns the end of the secret of this shape that starts at start with
// prefix, or 0.
func (s *shape) match(text []byte, start int, prefix string) int {
	if !chars.HasAt(text, start, prefix) || chars.IsAt(text, start, chars.Alnum) && chars.IsAt(text, start-1, chars.Alnum) {
		return 0
	}
	if s.end != nil {
		return s.end(text, start)
	}
	body := start + len(prefix)
	end := chars.Backward(text, chars.Forward(text, body, s.set), chars.Dot)
	if end-body < s.least || IsStandIn(text[body:end]) {
		return 0
	}
	return end
}

func awsKeyEnd(text []byte, start int) int {
	const size = 20
	if end := chars.Forward(text, start, chars.Upper|chars.Digit); end == start+size && !chars.IsAt(text, end, chars.Lower) {
		return end
	}
	return 0
}

// dotted returns the end of a part that follows a dot at i and has at least that
// many characters, or 0.
func dotted(text []byte, i, least int) int {
	if i == 0 || !chars.HasAt(text, i, ".") {
		return 0
	}
	if end := chars.Forward(text, i+1, chars.Word); end-i > least {
		return end
	}
	return 0
}

func sendGridKeyEnd(text []byte, start int) int {
	return dotted(text, dotted(text, start+len("SG"), 20), 40)
}

// webhookEnd takes in an address whose path ends in a token.
func webhookEnd(text []byte, start int) int {
	end := runEnd(text, start, chars.Base64|chars.Dot)
	if token := text[chars.Backward(text, end, chars.Word):end]; len(token) >= LeastToken && MayBeGenerated(token) {
		return end
	}
	return 0
}

// jwtEnd knows a JWT by the "alg" in its header (RFC 7515, section 4.1.1).
func jwtEnd(text []byte, start int) int {
	const maxHeader, longestPrefix = 8 << 10, 40
	if start >= longestPrefix && chars.MadeOf(text[start-longestPrefix:start], chars.Word) {
		return 0 // it is in the middle of some other blob
	}
	headerEnd := chars.Forward(text[:min(len(text), start+maxHeader)], start, chars.Word)
	end := dotted(text, dotted(text, headerEnd, 0), 0)
	if end == 0 {
		return 0
	}
	header, _ := base64.RawURLEncoding.AppendDecode(nil, text[start:headerEnd])
	if !bytes.Contains(header, []byte(`"alg"`)) {
		return 0
	}
	if bytes.Contains(header, []byte(`"enc"`)) { // an encrypted one has five parts
		end = max(end, dotted(text, dotted(text, end, 1), 1))
	}
	return end
}

// runEnd returns the end of a run of set, less a full stop.
func runEnd(text []byte, start int, set chars.Set) int {
	return max(start, chars.Backward(text, chars.Forward(text, start, set), chars.Dot))
}
