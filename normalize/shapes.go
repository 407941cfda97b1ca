package normalize

import (
	"bytes"
	"encoding/base64"
	"sync"
)

// shape is a kind of secret that shows itself by its spelling.
type shape struct {
	name     string
	prefixes []string
	// After the prefix come at least this many of chars.
	least int
	chars charset
	// end, if set, takes their place. It returns the end of the secret that starts
	// at start, or 0.
	end func(text []byte, start int) int
}

func shapes() []shape {
	return []shape{
		{name: "github-token", prefixes: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, least: 30, chars: alnum},
		{name: "github-token", prefixes: []string{"github_pat_"}, least: 22, chars: alnum | underscore},
		{name: "gitlab-token", prefixes: []string{"glpat-", "gldt-", "glrt-", "glptt-"}, least: 20, chars: wordChar},
		{name: "slack-token", prefixes: []string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"}, least: 16, chars: wordChar},
		{name: "aws-access-key", prefixes: []string{"AKIA", "ASIA"}, end: awsKeyEnd},
		{name: "google-api-key", prefixes: []string{"AIza"}, least: 35, chars: wordChar},
		{name: "google-token", prefixes: []string{"ya29.", "GOCSPX-"}, least: 24, chars: wordChar | dot},
		{name: "anthropic-key", prefixes: []string{"sk-ant-"}, least: 24, chars: wordChar},
		{name: "openai-key", prefixes: []string{"sk-proj-", "sk-svcacct-", "sk-admin-"}, least: 24, chars: wordChar},
		{name: "openrouter-key", prefixes: []string{"sk-or-v1-"}, least: 32, chars: alnum},
		{name: "api-key", prefixes: []string{"sk-"}, least: 32, chars: alnum},
		{name: "stripe-key", prefixes: []string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, least: 16, chars: alnum},
		{name: "npm-token", prefixes: []string{"npm_"}, least: 36, chars: alnum},
		{name: "pypi-token", prefixes: []string{"pypi-AgE"}, least: 50, chars: wordChar},
		{name: "huggingface-token", prefixes: []string{"hf_"}, least: 34, chars: alnum},
		{name: "groq-key", prefixes: []string{"gsk_"}, least: 48, chars: alnum},
		{name: "sendgrid-key", prefixes: []string{"SG."}, end: sendGridKeyEnd},
		{name: "notion-token", prefixes: []string{"ntn_"}, least: 40, chars: alnum},
		{name: "linear-key", prefixes: []string{"lin_api_"}, least: 32, chars: alnum},
		{name: "atlassian-token", prefixes: []string{"ATATT3"}, least: 60, chars: wordChar | equalsSign},
		{name: "shopify-token", prefixes: []string{"shpat_", "shpss_", "shpca_"}, least: 32, chars: alnum},
		{name: "digitalocean-token", prefixes: []string{"dop_v1_", "doo_v1_"}, least: 64, chars: alnum},
		{name: "docker-token", prefixes: []string{"dckr_pat_"}, least: 24, chars: wordChar},
		{name: "supabase-key", prefixes: []string{"sbp_", "sb_secret_"}, least: 30, chars: wordChar},
		{name: "sentry-token", prefixes: []string{"sntrys_", "sntryu_"}, least: 40, chars: base64Char | equalsSign},
		{name: "vault-token", prefixes: []string{"hvs."}, least: 24, chars: wordChar},
		{name: "age-key", prefixes: []string{"AGE-SECRET-KEY-1"}, least: 58, chars: alnum},
		{name: "webhook", prefixes: []string{"hooks.slack.com/", "discord.com/api/webhooks/"}, end: webhookEnd},
		{name: "jwt", prefixes: []string{"eyJ"}, end: jwtEnd},
		{name: "private-key", prefixes: []string{pemBegin}, end: privateKeyEnd},
	}
}

// shapesByAnchor has one entry, with one prefix, for each way that a shape may
// start.
var shapesByAnchor = sync.OnceValue(func() map[uint32][]shape {
	table := map[uint32][]shape{}
	for _, s := range shapes() {
		for i, prefix := range s.prefixes {
			one := s
			one.prefixes = s.prefixes[i : i+1]
			for c := range byte(0x80) {
				if len(prefix) < anchorSize && is(c, wordChar) || len(prefix) >= anchorSize && c == 0 {
					anchor := anchorOf(append([]byte(prefix), c))
					table[anchor] = append(table[anchor], one)
				}
			}
		}
	}
	return table
})

// match returns the end of the secret of this shape that starts at start, or 0.
func (s shape) match(text []byte, start int) int {
	prefix := s.prefixes[0]
	if !hasAt(text, start, prefix) || prefix != pemBegin && isAt(text, start-1, alnum) {
		return 0
	}
	if s.end != nil {
		return s.end(text, start)
	}
	body := start + len(prefix)
	end := backward(text, forward(text, body, s.chars), dot)
	if end-body < s.least || isStandIn(text[body:end]) {
		return 0
	}
	return end
}

func awsKeyEnd(text []byte, start int) int {
	const size = 20
	if end := forward(text, start, upperCase|digit); end == start+size && !isAt(text, end, lowerCase) {
		return end
	}
	return 0
}

// dotted returns the end of a part that follows a dot at i and has at least that
// many characters, or 0.
func dotted(text []byte, i, least int) int {
	if i == 0 || !hasAt(text, i, ".") {
		return 0
	}
	if end := forward(text, i+1, wordChar); end-i > least {
		return end
	}
	return 0
}

func sendGridKeyEnd(text []byte, start int) int {
	return dotted(text, dotted(text, start+len("SG"), 20), 40)
}

// webhookEnd takes in an address whose path ends in a token.
func webhookEnd(text []byte, start int) int {
	end := valueEnd(text, start, base64Char|dot)
	if token := text[backward(text, end, wordChar):end]; len(token) >= leastToken && looksGenerated(token) {
		return end
	}
	return 0
}

// jwtEnd knows a JWT by the "alg" in its header (RFC 7515, section 4.1.1).
func jwtEnd(text []byte, start int) int {
	const maxHeader, longestPrefix = 8 << 10, 40
	if start >= longestPrefix && madeOf(text[start-longestPrefix:start], wordChar) {
		return 0 // it is in the middle of some other blob
	}
	headerEnd := forward(text[:min(len(text), start+maxHeader)], start, wordChar)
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

const pemBegin = "-----BEGIN "

// privateKeyEnd takes in the whole block or, of one that was cut short, as much
// as there is. A heading with no key below it is only text.
func privateKeyEnd(text []byte, start int) int {
	const leastKey = 16
	heading := forward(text, start+len(pemBegin), upperCase|digit|blank)
	if !bytes.Contains(text[start:heading], []byte("PRIVATE KEY")) || !hasAt(text, heading, "-----") {
		return 0
	}
	end := 0
	for i, gap := heading+len("-----"), 0; i < len(text) && gap < 200 && !hasAt(text, i, pemBegin); {
		if hasAt(text, i, "-----END ") && end > 0 {
			return forward(text, forward(text, i+len("-----END "), upperCase|digit|blank), hyphen)
		}
		run := max(forward(text, i, alnum|plusOrSlash|equalsSign), i+1)
		if gap += run - i; run-i >= leastKey {
			end, gap = run, 0
		}
		i = run
	}
	return end
}
