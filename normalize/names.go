package normalize

import (
	"bytes"
	"slices"
	"strings"
)

// suspicion is how surely a name stands for a credential.
type suspicion int

const (
	innocent suspicion = iota
	// possible: its value is a secret if it looks generated.
	possible
	certain
)

// words splits a name at punctuation and at changes of case, into lower case.
// Digits are left out.
func words(name []byte) []string {
	var list []string
	for i := 0; i < len(name); {
		end := forward(name, i, upperCase)
		if end-i > 1 && isAt(name, end, lowerCase) && !(end+1 == len(name) && name[end] == 's') {
			end-- // "APIKey"
		} else {
			end = forward(name, end, lowerCase)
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
	end := backward(name, len(name), digit|underscore|hyphen)
	if end < 3 {
		return false
	}
	const lower = 0x20
	switch string([]byte{name[end-3] | lower, name[end-2] | lower, name[end-1] | lower}) {
	case "ord", "swd", "pwd", "ase", "ode", "ret", "ken", "key", "ion", "kie", "rer", "jwt", "ass", "uth", "ial", "als", "pat", "rds", "ets", "eys", "ies":
		return true
	case "ash", "est", "lue", "ing":
		return hasWordBefore(name[:end])
	}
	return name[end-2]|lower == 'p' && name[end-1]|lower == 'w'
}

// hasWordBefore is true of "passwordHash" and "secret_value", and not of "hash".
func hasWordBefore(name []byte) bool {
	start := backward(name, len(name), lowerCase)
	return isAt(name, start-1, upperCase|underscore|hyphen) && isAt(name, start-2, letter)
}

// keySuspicion judges the key of an object, a header or a parameter by its last
// word, so that "password" counts and "passwordHint" does not.
func keySuspicion(name []byte) suspicion {
	if len(name) > 2*maxNameSize || !mayBeCredential(name) {
		return innocent
	}
	return wordSuspicion(words(name))
}

func wordSuspicion(list []string) suspicion {
	if len(list) == 0 || oneOf(list[0], "has", "no", "is", "use", "show", "require", "requires", "needs", "include", "enable", "allow") {
		return innocent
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
	case "password", "passwd", "passphrase", "passcode", "secret", "authorization", "cookie", "jwt", "bearer":
		return certain
	case "token":
		if !slices.ContainsFunc(list, isPagingWord) && !isPagingWord(before) && !isLexicalWord(before) {
			return certain
		}
	case "key":
		if isKeyKind(before) {
			return certain
		}
	case "pwd":
		if before != "" && !oneOf(before, "old", "current") {
			return certain
		}
	case "pass", "pw":
		if oneOf(before, "db", "database", "smtp", "mail", "user", "admin", "redis", "mysql", "pg", "postgres", "ftp", "proxy", "auth") {
			return certain
		}
		return possible
	case "hash", "digest":
		if oneOf(before, "password", "passwd") {
			return possible
		}
	case "value", "string": // SecretString, api_key_value
		return min(wordSuspicion(list[:len(list)-1]), possible)
	case "keys":
		if isKeyKind(before) {
			return possible
		}
	case "auth", "credential", "credentials", "pat", "passwords", "secrets", "cookies":
		return possible
	}
	return innocent
}

// variableSuspicion judges an environment variable or a flag, whose names are
// freer: STRIPE_KEY, API_KEY_STAGING, SECRET_KEY_BASE.
func variableSuspicion(name string) suspicion {
	list := words([]byte(name))
	if len(list) == 0 || isDescriptiveWord(list[len(list)-1]) {
		return innocent
	}
	if s := wordSuspicion(list); s != innocent {
		return s
	}
	for end := len(list) - 1; end > 0; end-- {
		if wordSuspicion(list[:end]) == certain {
			return possible
		}
	}
	if oneOf(list[len(list)-1], "key", "sk") && !slices.ContainsFunc(list, func(w string) bool {
		return oneOf(w, "public", "pub", "publishable", "project", "cache", "sort", "partition", "primary", "idempotency", "gpg")
	}) {
		return possible
	}
	return innocent
}

// isCursorName reports whether a key holds a value that the server made for the
// client to send back: a cursor, a page token, a request's state.
func isCursorName(name []byte) bool {
	if len(name) < 5 || len(name) > maxNameSize {
		return false
	}
	switch ending := name[len(name)-5:]; {
	case bytes.EqualFold(ending, []byte("ursor")):
		return true
	case bytes.EqualFold(ending, []byte("token")):
		list := words(name)
		return slices.ContainsFunc(list, isPagingWord) || isPagingWord(strings.TrimSuffix(list[len(list)-1], "token"))
	}
	return string(name) == "requestState"
}

func oneOf(word string, list ...string) bool { return slices.Contains(list, word) }

func isPagingWord(w string) bool {
	return oneOf(w, "progress", "page", "paging", "pagination", "next", "nextpage", "prev", "previous", "continuation", "continue",
		"cursor", "sync", "resume", "resumption", "skip", "delta", "scroll", "idempotency", "cancellation")
}

func isLexicalWord(w string) bool {
	return oneOf(w, "max", "min", "per", "stop", "start", "end", "first", "last", "eos", "bos", "pad", "unk", "sep", "mask", "input",
		"output", "design", "color", "from", "to", "base", "quote", "buy", "sell", "native", "unexpected", "expected")
}

func isKeyKind(w string) bool {
	return oneOf(w, "api", "access", "secret", "private", "signing", "encryption", "auth", "license", "licence", "master",
		"subscription", "account", "admin", "shared", "hmac", "consumer")
}

// isDescriptiveWord is true of a last word that makes a name one about a
// credential: TOKEN_FILE, PASSWORD_MIN_LENGTH.
func isDescriptiveWord(w string) bool {
	return oneOf(w, "file", "path", "dir", "url", "uri", "endpoint", "host", "name", "id", "arn", "type", "env", "var", "header", "sock",
		"limit", "length", "size", "count", "ttl", "expiry", "timeout", "mode", "method", "provider", "command", "cmd", "helper",
		"user", "username", "scope", "scopes", "issuer", "audience", "algorithm", "region", "version", "prefix", "domain", "stdin")
}
