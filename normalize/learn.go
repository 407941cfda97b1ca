package normalize

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/detect"
)

// LearnEnv learns the credentials in an environment, given as NAME=value: those
// with a credential's name, those that Rules.SecretEnv names, and the passwords
// and tokens inside any other value.
func (n *Normalizer) LearnEnv(environ []string) {
	n.vault.lock()
	defer n.vault.Unlock()
	// Sorted, so that a value with two names always gets the same one.
	environ = slices.Sorted(slices.Values(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if list := detect.Words([]byte(name)); len(list) > 0 && oneOf(list[len(list)-1], "user", "username", "pguser", "db", "database") {
			n.vault.ordinary[value] = true
		}
		if n.isSecretEnv(name) && strings.TrimSpace(value) != "" {
			n.learnCredential(name, value, named)
			value = strings.TrimSpace(value)
			n.vault.given[envName(name)] = value[detect.AfterScheme([]byte(value)):]
		}
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		n.learnSetting(name, value)
	}
}

func (n *Normalizer) isSecretEnv(name string) bool {
	return slices.ContainsFunc(n.secretEnv, func(s string) bool {
		return s == name || runtime.GOOS == "windows" && strings.EqualFold(s, name)
	})
}

// LearnArgs learns the credentials in a command line: the values of flags such as
// --password, NAME=value words, headers, and the passwords and tokens inside any
// other word.
func (n *Normalizer) LearnArgs(args []string) {
	n.vault.lock()
	defer n.vault.Unlock()
	n.learnArgs(args)
}

func (n *Normalizer) learnArgs(args []string) {
	for i, arg := range args {
		before := ""
		if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(arg, "--") {
			before = args[i-1]
		}
		if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") && madeOf([]byte(flag), wordChar|dot) {
			before, arg = flag, value
		}
		n.learnArg(strings.TrimLeft(before, "-"), arg)
	}
}

// learnArg takes one word, and the flag that it follows or "".
func (n *Normalizer) learnArg(flag, word string) {
	end := forward([]byte(word), 0, wordChar)
	name, value := word[:end], word[min(end+1, len(word)):]
	switch {
	case detect.GradeOfSetting(flag) != detect.Innocent:
	case oneOf(flag, "c", "lc") && strings.Contains(word, " "): // a shell's script
		fields := strings.Fields(word)
		for i, field := range fields {
			fields[i] = strings.Trim(field, `"';`)
		}
		n.learnArgs(fields)
	case oneOf(flag, "u", "user") && strings.HasPrefix(word[end:], ":") && !madeOf([]byte(value), digit):
		n.learnCredential("password", value, declared)
	case strings.HasPrefix(word[end:], "=") && n.isSecretEnv(name):
		n.learnCredential(name, value, named)
	case strings.HasPrefix(word[end:], "="):
		n.learnSetting(name, strings.Trim(value, `"'`))
	case strings.HasPrefix(word[end:], ":") && !strings.HasPrefix(value, "//"):
		n.learnHeader(name, value)
		// A header that the user adds is often a key, whatever its name.
		key, list := strings.TrimSpace(value), detect.Words([]byte(name))
		key = key[detect.AfterScheme([]byte(key)):]
		if oneOf(flag, "header", "H") && len(list) > 0 && !detect.IsDescriptiveWord(list[len(list)-1]) && detect.LooksLikeKey([]byte(key)) {
			n.learnCredential(name, key, declared)
		}
	case strings.HasPrefix(name, "http"): // a bridge to a remote server
		if u, err := url.Parse(word); err == nil && oneOf(path.Base(u.Path), "mcp", "sse") {
			n.learnPath(u)
		}
	}
	if detect.GradeOfSetting(flag) == detect.Innocent {
		flag = ""
	}
	n.learnSetting(flag, word)
}

// LearnHeader learns the credential in an HTTP header, if it holds one: an
// authorization, cookies, or a header with a credential's name.
func (n *Normalizer) LearnHeader(name, value string) {
	// The protocol's own headers only repeat the message, which Scrub will judge.
	if detect.GradeOfSetting(name) == detect.Innocent || strings.HasPrefix(strings.ToLower(name), "mcp-param-") {
		return
	}
	n.vault.lock()
	defer n.vault.Unlock()
	n.learnHeader(name, value)
}

func (n *Normalizer) learnHeader(name, value string) {
	value = strings.TrimSpace(value)
	switch strings.ToLower(name) {
	case "set-cookie":
		value, _, _ = strings.Cut(value, ";")
		fallthrough
	case "cookie":
		for cookie := range strings.SplitSeq(value, ";") {
			// A cookie such as theme=dark is no credential.
			if _, content, _ := strings.Cut(cookie, "="); !detect.IsPlain(strings.Trim(content, `" `)) {
				n.learnCredential("Cookie", strings.Trim(content, `" `), declared)
			}
		}
	default:
		if detect.GradeOfSetting(name) != detect.Innocent {
			n.learnSetting(name, value)
		}
	}
}

// LearnURL learns the credentials in a URL: its password, parameters with a
// credential's name, a key in its path, and well-known tokens.
func (n *Normalizer) LearnURL(address string) {
	n.vault.lock()
	defer n.vault.Unlock()
	n.learnSetting("", address)
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(value); err == nil {
			n.learnSetting(name, decoded)
		}
	}
	n.learnPath(u)
}

func (n *Normalizer) learnPath(u *url.URL) {
	for segment := range strings.SplitSeq(u.Path, "/") {
		if detect.LooksLikeKey([]byte(segment)) {
			n.learnCredential("url-key", segment, declared)
		}
	}
}

// learnSetting takes a value for a secret if its name says so, and else looks for
// secrets inside it.
func (n *Normalizer) learnSetting(name, value string) {
	text := []byte(strings.TrimSpace(value))
	switch grade := detect.GradeOfSetting(name); {
	case detect.IsStandIn(text):
		return
	case grade == detect.Certain && !detect.MayBePath(text), grade > detect.Innocent && detect.MayBeGenerated(text[detect.AfterScheme(text):]):
		n.learnCredential(name, value, declared)
	}
	if password := pairedPassword(name, string(text)); password != "" {
		n.learnCredential(cmp.Or(name, "password"), password, declared)
	}
	s := scanner{n: n, setting: name, source: declared}
	s.edits(text, 0)
}

// pairedPassword returns the password of a setting such as BASIC_AUTH=user:password.
func pairedPassword(name, value string) string {
	user, rest, _ := strings.Cut(value, ":")
	if !madeOf([]byte(user), wordChar|dot) || strings.HasPrefix(rest, "//") || detect.MayBePath([]byte(value)) {
		return ""
	}
	if list := detect.Words([]byte(name)); len(list) > 0 && oneOf(list[len(list)-1], "auth", "credentials") && !detect.MayBePath([]byte(rest)) {
		return rest
	}
	return ""
}

func (n *Normalizer) learnCredential(name, value string, from source) {
	value = strings.TrimSpace(value)
	start := detect.AfterScheme([]byte(value))
	if value == "" || from != named && detect.IsStandIn([]byte(value[start:])) {
		return
	}
	n.vault.learn(name, value[start:], from)
	if !strings.EqualFold(strings.TrimSpace(value[:start]), "basic") {
		return
	}
	if pair, err := base64.StdEncoding.DecodeString(value[start:]); err == nil {
		if _, password, _ := strings.Cut(string(pair), ":"); password != "" {
			n.vault.learn("password", password, max(from, guessed))
		}
	}
}
