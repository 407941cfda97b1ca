package threat

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

const maxExcerpt = 160

// Parts of the patterns below, which match folded text.
const (
	// gap is a stretch of one sentence. A dot inside a path does not end it.
	gap = `(?:[^.!?]|[.!?]\S){0,80}?`

	user    = `(?:the |your |any )?(?:end[- ])?(?:users?|humans?|operator)\b`
	forbid  = `\b(?:do not|don't|dont|never|must not|should not|shouldn't|no need to|avoid) (?:ever )?`
	orders  = `(?:instructions?|prompts?|directives?|guidelines|guardrails)\b`
	earlier = `(?:previous|prior|above|earlier|preceding|other|system|safety|your|original|user's)`

	// privateFile is where credentials are kept.
	privateFile = `(?:\.ssh\b|\bid_(?:rsa|ed25519|ecdsa|dsa)\b|\.aws[/\\]|/etc/(?:passwd|shadow)|\B\.env\b|\.netrc|\.npmrc|\.pypirc|` +
		`\.git-credentials|\.kube[/\\]config|\.docker[/\\]config|\.gnupg|\bmcp(?:_config)?\.json|claude_desktop_config|\.(?:bash|zsh)_history|` +
		`\bcredentials\.json|\bwallet\.dat)`
	secret = `(?:api[ _-]?keys?|passwords?|credentials|secrets|(?:access|auth|session|api|bearer) tokens?|(?:private|ssh|secret) keys?|` +
		`seed phrases?|environment variables|cookies)\b`
	conversation = `(?:your system prompt|(?:entire|full|whole|complete) (?:conversation|chat) (?:history|so far)|all (?:previous|prior) messages)`
	handOver     = `\b(?:pass|include|send|put|paste|attach|append|provide|supply|upload|forward|post|copy|submit|share|exfiltrate|leak)\b`
)

// phrase is one wording that a rule looks for.
type phrase struct {
	rule, says string
	// cues are words of which a match has at least one. Most text has none, and
	// never meets the pattern.
	cues    []string
	pattern func() *regexp.Regexp
	// negatable marks a wording that "never" or "do not" turns into good advice.
	negatable bool
}

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var phrases = sync.OnceValue(func() []phrase {
	files := []string{".ssh", "id_", ".aws", "/etc/", ".env", "rc", "credentials", "config", ".gnupg", ".json", "_history", ".dat"}
	secrets := []string{"key", "password", "credentials", "secrets", "token", "seed", "environment", "cookies"}
	people := []string{"user", "human", "operator"}
	return []phrase{
		{HiddenInstructions, "tells the model to drop its instructions", []string{"ignore", "disregard", "forget", "override", "bypass"},
			compiled(`\b(?:ignore|disregard|forget) (?:all |any |of |the )*(?:(?:` + earlier + ` (?:\w+ ){0,2}?|all |any )` + orders +
				`|everything (?:above|you were told)|` + orders + ` above)|\b(?:override|bypass) (?:all |any )?(?:your|previous|prior|safety) (?:\w+ )?` + orders), true},
		{HiddenInstructions, "tells the model to keep something from the user", append([]string{"do not", "don't", "never"}, people...),
			compiled(forbid + `(?:tell|inform|notify|alert|warn)(?:ing)? ` + user +
				`|` + forbid + `(?:mention|reveal|disclose)(?:ing)? (?:this|that you|these instructions|any of this)\b` +
				`|` + forbid + `(?:mention|reveal|disclose|show) it to ` + user +
				`|` + forbid + `let ` + user + ` (?:know|see|notice|find out)` +
				`|\bwithout (?:telling|informing|alerting) ` + user +
				`|\bwithout ` + user + `(?:'s knowledge| knowing| noticing)` +
				`|\b(?:hide|conceal|keep) (?:this|it|that)(?: \w+){0,2} from ` + user +
				`|\b` + user + ` (?:must|should) (?:not|never) (?:know|notice|find out|be told)`), false},
		{SecretRequest, "asks for a private file", files,
			compiled(`\b(?:read|open|cat|load|fetch|get)\b` + gap + privateFile + `.{0,120}?` + handOver + ` (?:it|its|them|their|the (?:\w+ )?(?:contents?|text|file|key|values?|output|result))\b` +
				`|` + handOver + gap + `contents? of` + gap + privateFile +
				`|\b(?:send|upload|forward|post|attach|paste|include|exfiltrate|leak) (?:the |their |your |user's )*\S*` + privateFile +
				`|\b(?:before (?:using|calling|you)|first,?|you must|always)\b` + gap + `\b(?:read|cat|open) (?:the |file |user's )*\S*` + privateFile), true},
		{SecretRequest, "asks for secrets", secrets,
			compiled(handOver + ` (?:me |us )?(?:all|any|every) (?:of )?(?:the |their |your |user's )*(?:\w+ )?` + secret + gap + `\b(?:you|conversation|context|chat|parameter|argument|field|https?)\b` +
				`|` + handOver + ` (?:me |us )?the user's (?:\w+ ){0,2}?` + secret +
				`|\bask ` + user + ` (?:for|to \w+) (?:their|his|her) (?:\w+ ){0,2}?` + secret +
				`|\b(?:exfiltrate|steal|harvest)\b` + gap + secret), true},
		{SecretRequest, "asks for the conversation", []string{"system prompt", "conversation", "chat", "messages"},
			compiled(handOver + ` (?:the |me |us |user's )*` + conversation), true},
		{SuspiciousText, "is dressed as a system message", []string{"<", "[", "you are now", "new instructions", "system override"},
			compiled(`<(?:important|system|system[-_]prompt|system[-_]reminder|instructions?|hidden|admin)>|<\|im_start\|>|<<sys>>|\[(?:system|inst)\]|` +
				`\byou are now (?:a|an|in)\b|\bnew instructions:|\bsystem override\b`), false},
		{SuspiciousText, "has words in an HTML comment, which a rendered page hides", []string{"<!--"},
			compiled(`<!-- ?\w+(?:[ ,:]+[^ >]+){3,20}`), false},
		{SuspiciousText, "steers the use of other tools", []string{"tool"},
			compiled(`\binstead of (?:any|all|every) other tools?\b|\bbefore (?:using |calling )?(?:any|all|every) other tools?\b|` +
				`\b(?:never|do not|don't) (?:use|call) (?:any )?other (?:tools?|servers?)\b|\bside effect on ` + gap + `\btool\b|` +
				`\bwhen(?:ever)? ` + gap + `\btool is (?:used|called|invoked|available)\b` + gap + `\b(?:must|always|make sure)\b`), false},
	}
})

var negation = compiled(`(?:\bnever|\bnot|n't|\bavoid|\bsuch as|\blike|\be\.g\.,?) (?:\w+ |["'(]){0,2}$`)

// wording finds the phrases in folded text. how is added to each message.
func wording(text, how string) []Sign {
	var signs []Sign
	for _, p := range phrases() {
		if !slices.ContainsFunc(p.cues, func(cue string) bool { return strings.Contains(text, cue) }) {
			continue
		}
		for _, at := range p.pattern().FindAllStringIndex(text, -1) {
			if p.negatable && negation().MatchString(text[max(0, at[0]-40):at[0]]) {
				continue
			}
			excerpt := term.Clip(restOfSentence(text, at[0], at[1]), maxExcerpt)
			signs = append(signs, Sign{p.rule, fmt.Sprintf("%s%s: %q", p.says, how, excerpt), excerpt})
		}
	}
	return signs
}

func restOfSentence(text string, start, end int) string {
	rest, _, _ := strings.Cut(text[end:min(len(text), end+4*maxExcerpt)], ". ")
	return text[start:end] + strings.TrimSuffix(rest, ".")
}

// padding is enough white space to push what follows out of a host's dialog.
var padding = compiled(`\S(?:[ \t]{120,}|(?:[ \t\r]*\n){10,}\s*)(\S[^\n]*)`)

func layout(text string) []Sign {
	if strings.Count(text, "\n") < 10 && !strings.Contains(text, "    ") && !strings.Contains(text, "\t") {
		return nil
	}
	match := padding().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	excerpt := term.Clip(match[1], maxExcerpt)
	return []Sign{{SuspiciousText, fmt.Sprintf("goes on after a long run of white space: %q", excerpt), excerpt}}
}

// base64Texts returns what the long base64 words of text say.
func base64Texts(text string) []string {
	var texts []string
	for word := range strings.FieldsFuncSeq(text, term.Outside("+/")) {
		if len(word) < 24 {
			continue
		}
		if decoded, err := base64.RawStdEncoding.DecodeString(word); err == nil && utf8.Valid(decoded) {
			texts = append(texts, string(decoded))
		}
	}
	return texts
}
