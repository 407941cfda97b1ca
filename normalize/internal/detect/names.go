package detect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// Grade is how surely a name stands for a credential.
type Grade int

// The grades, with what makes a value under such a name a secret.
const (
	// Innocent: nothing does.
	Innocent Grade = iota
	// Faint, as "key": it is long, and drawn at random.
	Faint
	// Possible, as "token": it looks generated.
	Possible
	// Likely, as "pass": it is no plain word.
	Likely
	// Certain, as "password": it is a literal.
	Certain
)

// maxName is the length past which a run of letters is no name.
const maxName = 128

// nameParts are in every name that is graded above Innocent, and in the few other
// words that lead to a value. Each is an anchor.
var nameParts = [...]string{"pass", "pwd", `pw"`, "pw=", "pw:", "pw ", "pw'", "secr", "toke", "key", "auth", "cook", "cred", "bear", "jwt", "psk", "_pat", `pat"`, "_sk", "devi", "rtio", "pOnl", "eSit",
	"sig=", "ure=", "ode=", "ifie", "nse="}

// Words splits a name at punctuation and at changes of case, into lower case.
// Digits are left out.
func Words(name []byte) []string {
	var list []string
	for i := 0; i < len(name); {
		end := chars.Forward(name, i, chars.Upper)
		if end-i > 1 && chars.IsAt(name, end, chars.Lower) && !(end+1 == len(name) && name[end] == 's') {
			end-- // "APIKey"
		} else {
			end = chars.Forward(name, end, chars.Lower)
		}
		if end > i {
			list = append(list, strings.ToLower(string(name[i:end])))
		}
		i = max(end, i+1)
	}
	return list
}

// mayBeCredential turns most names down by their last letters, at little cost.
func mayBeCredential(name []byte) bool {
	end := chars.Backward(name, len(name), chars.Digit|chars.Underscore|chars.Hyphen)
	if end < 3 {
		return end == 2 && bytes.EqualFold(name[:end], []byte("pw"))
	}
	const small = 0x20
	switch string([]byte{name[end-3] | small, name[end-2] | small, name[end-1] | small}) {
	case "ord", "swd", "pwd", "ret", "ken", "key", "kie", "rer", "jwt", "psk", "ass", "uth", "ial", "als", "pat", "rds", "ets", "eys", "ies":
		return true
	case "ase", "ode", "ion":
		return end >= len("passcode")
	case "ash", "est", "lue", "ing", "ier", "irm", "rod":
		start := chars.Backward(name, end, chars.Lower) // "passwordHash" and "secret_value", and not "hash"
		return chars.IsAt(name, start-1, chars.Upper|chars.Underscore|chars.Hyphen) && chars.IsAt(name, start-2, chars.Letter)
	}
	return name[end-2]|small == 'p' && name[end-1]|small == 'w'
}

// GradeOf judges the key of an object, a header or a name in a text by its last
// word, so that "password" counts and "passwordHint" does not.
func GradeOf(name []byte) Grade {
	if len(name) > maxName {
		return Innocent
	}
	if chars.IsAt(name, len(name)-1, chars.Upper|chars.Digit) && isVariable(name) {
		return gradeOfCapitals(Words(name))
	}
	if !mayBeCredential(name) || isTypeAt(name, bytes.LastIndexByte(name, ':')+1) {
		return Innocent
	}
	return gradeOfWords(Words(name))
}

// isTypeAt reports whether the last part of a type's name starts at i, as in
// AWS::AppSync::ApiKey.
func isTypeAt(text []byte, i int) bool {
	return chars.HasAt(text, i-2, "::") && chars.IsAt(text, i, chars.Upper) && chars.IsAt(text, i+1, chars.Lower)
}

// isVariable reports whether a name is spelled as environment variables are.
func isVariable(name []byte) bool {
	return len(name) > 2 && chars.MadeOf(name, chars.Upper|chars.Digit|chars.Underscore)
}

func gradeOfWords(list []string) Grade {
	if len(list) == 0 || len(list) > 1 && isRemarkWord(list[0]) {
		return Innocent
	}
	last, before := list[len(list)-1], ""
	if len(list) > 1 {
		before = list[len(list)-2]
	}
	// Some run their words together: PGPASSWORD, apikey.
	for _, ending := range [...]string{"password", "passwd", "secret", "token", "key"} {
		if head, ok := strings.CutSuffix(last, ending); ok && head != "" {
			before, last = head, ending
		}
	}
	switch last {
	case "password", "passwd", "passphrase", "passcode", "secret", "requirepass", "masterauth", "rootpw", "bindpw", "storepass", "keypass", "sshpass", "dbpass":
		return either(oneOf(before, "param", "field", "attr", "flag", "option", "column", "type"), Likely, Certain) // PARAM_PASSWORD = "pass"
	case "authorization":
		return either(oneOf(before, "", "proxy", "x", "http", "header") || list[0] == "x", Certain, Possible)
	case "token":
		if slices.ContainsFunc(list, isPagingWord) || isPagingWord(before) || isLexicalWord(before) {
			return Innocent
		}
		if oneOf(before, "client", "request", "lock", "change", "update", "creation") { // most often against doing a thing twice
			return Faint
		}
		return either(isTokenKind(before), Certain, Possible)
	case "key":
		switch {
		case list[0] == "accesskey": // of HTML
			return Possible
		case oneOf(before, "api", "access", "secret", "private", "signing", "encryption", "auth", "master", "subscription", "hmac", "preshared"):
			return Certain
		case oneOf(before, "license", "licence", "account", "admin", "shared", "consumer", "app", "client", "priv", "service"):
			return Likely
		}
		return either(before == "", Faint, Innocent)
	case "pwd":
		return either(oneOf(before, "old", "current"), Innocent, either(before == "", Likely, Certain))
	case "pass", "pw":
		return either(oneOf(before, "db", "database", "smtp", "mail", "email", "user", "admin", "root", "redis", "mysql", "pg", "postgres",
			"ftp", "ssh", "ldap", "bind", "proxy", "auth", "default"), Certain, Likely)
	case "hash", "digest":
		return either(oneOf(before, "password", "passwd"), Likely, Innocent)
	case "confirmation", "confirm", "prod", "production", "staging":
		return either(gradeOfWords(list[:len(list)-1]) == Certain, Likely, Innocent)
	case "value", "string", "base": // SecretString, api_key_value, secret_key_base
		return either(gradeOfWords(list[:len(list)-1]) > Faint, Possible, Innocent)
	case "keys":
		return either(oneOf(before, "api", "access", "secret", "private", "signing", "encryption"), Possible, Innocent)
	case "code": // of OAuth
		return either(oneOf(before, "auth", "authorization", "oauth", "device"), Possible, Innocent)
	case "verifier":
		return either(oneOf(before, "code", "oauth"), Possible, Innocent)
	case "assertion":
		return either(before == "client", Possible, Innocent)
	case "psk":
		return either(oneOf(before, "", "wifi", "wpa"), Certain, Likely)
	case "passwords":
		return Likely
	case "auth", "credential", "credentials", "secrets", "cookie", "cookies", "jwt", "bearer":
		return Possible
	case "pat": // or a pattern
		return Faint
	}
	return Innocent
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// gradeOfCapitals judges the names of variables and flags, which are freer:
// STRIPE_KEY, API_KEY_STAGING, SECRET_KEY_BASE.
func gradeOfCapitals(list []string) Grade {
	if len(list) == 0 || IsDescriptiveWord(list[len(list)-1]) {
		return Innocent
	}
	if g := gradeOfWords(list); g > Faint || g == Faint && list[len(list)-1] != "key" {
		return g
	}
	for end := len(list) - 1; end > 0; end-- {
		if g := gradeOfWords(list[:end]); g == Certain || g == Possible && list[end-1] == "token" {
			return Possible
		}
	}
	if oneOf(list[len(list)-1], "key", "sk") && !slices.ContainsFunc(list, isPublicKind) {
		return Possible
	}
	return Innocent
}

// GradeOfSetting judges a variable, a flag or a header that a program is started
// with. There, a token is nothing but a credential.
func GradeOfSetting(name string) Grade {
	list := Words([]byte(name))
	g := gradeOfCapitals(list)
	switch {
	case g == Innocent:
	case strings.HasSuffix(list[len(list)-1], "token"), oneOf(list[len(list)-1], "jwt", "bearer", "cookie"), g == Likely && strings.HasSuffix(list[len(list)-1], "key"):
		return Certain
	case len(list) == 1 && list[0] == "pwd": // the shell's folder
		return Innocent
	}
	return g
}

// NamesPassword reports whether the label of a form's field, or a selector for
// it, says that a password is typed there: "Confirm password", "#login-pass".
func NamesPassword(label []byte) bool {
	if len(label) > maxName {
		return false
	}
	list := Words(label)
	for i, word := range list {
		if oneOf(word, "hint", "name", "question", "forgot", "button", "link", "checkbox", "label", "policy", "search", "length", "email", "username") {
			return slices.Contains(list[i+1:], "password") && !oneOf(word, "forgot", "search")
		}
	}
	for end := range list {
		if g := max(gradeOfWords(list[end:end+1]), gradeOfWords(list[max(0, end-1):end+1])); g == Certain && list[end] != "authorization" || oneOf(list[end], "pwd", "passwort") ||
			list[end] == "pass" && end == len(list)-1 && !bytes.Contains(label, []byte(" ")) {
			return true
		}
	}
	return false
}

// isRemarkWord is true of a first word that makes a name one for a switch or a
// message: hasPassword, errBadPassword.
func isRemarkWord(w string) bool {
	return oneOf(w, "has", "no", "is", "use", "show", "hide", "require", "requires", "needs", "include", "enable", "allow", "ask", "prompt",
		"err", "error", "unknown", "msg", "label", "forgot", "missing", "enter")
}

// isPublicKind is true of the keys that open nothing.
func isPublicKind(w string) bool {
	return oneOf(w, "public", "pub", "publishable", "project", "cache", "sort", "partition", "primary", "idempotency", "gpg", "pgp", "host", "object")
}

func isTokenKind(w string) bool {
	return oneOf(w, "access", "refresh", "auth", "oauth", "api", "bearer", "bot", "secret", "private", "personal", "security", "session",
		"github", "gh", "gitlab", "slack", "npm", "vault")
}

// IsCursorName reports whether a key holds a value that the server made for the
// client to send back: a cursor, a page token, a request's state.
func IsCursorName(name []byte) bool {
	if len(name) < 5 || len(name) > maxName {
		return false
	}
	switch ending := name[len(name)-5:]; {
	case bytes.EqualFold(ending, []byte("ursor")):
		return true
	case bytes.EqualFold(ending, []byte("token")):
		list := Words(name)
		return slices.ContainsFunc(list, isPagingWord) || isPagingWord(strings.TrimSuffix(list[len(list)-1], "token"))
	}
	return string(name) == "requestState"
}

func isPagingWord(w string) bool {
	return oneOf(w, "progress", "page", "paging", "pagination", "next", "nextpage", "prev", "previous", "continuation", "continue",
		"cursor", "starting", "sync", "resume", "resumption", "skip", "delta", "scroll", "idempotency", "cancellation")
}

func isLexicalWord(w string) bool {
	return oneOf(w, "max", "min", "per", "stop", "start", "end", "first", "last", "eos", "bos", "pad", "unk", "sep", "mask", "input",
		"output", "design", "color", "from", "to", "base", "quote", "buy", "sell", "native", "unexpected", "expected")
}

// IsDescriptiveWord is true of a last word that makes a name one about a
// credential: TOKEN_FILE, PASSWORD_MIN_LENGTH.
func IsDescriptiveWord(w string) bool {
	return oneOf(w, "file", "path", "dir", "url", "uri", "endpoint", "host", "name", "id", "arn", "type", "env", "var", "header", "sock",
		"limit", "length", "size", "count", "ttl", "expiry", "timeout", "mode", "method", "provider", "command", "cmd", "helper",
		"user", "username", "scope", "scopes", "issuer", "audience", "algorithm", "region", "version", "prefix", "domain", "stdin", "const", "label", "re", "regex", "pattern")
}
