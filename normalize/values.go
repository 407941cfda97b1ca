package normalize

import (
	"bytes"
	"slices"
	"strings"
)

// This file judges a value by its looks.

// looksGenerated reports whether a value is more likely a key or a password than
// a word, a name or a piece of code.
func looksGenerated(value []byte) bool {
	found, only := charsIn(value)
	if !only || found&(blank|quoteMark) != 0 || found&letter == 0 || len(value) < 8 || looksLikePath(value) {
		return false
	}
	capitals := 0
	for _, c := range value {
		if is(c, upperCase) {
			capitals++
		}
	}
	// With no digit, it must have more capitals than a name in camel case.
	return found&digit != 0 || len(value) >= 16 && found&lowerCase != 0 && capitals*3 >= len(value)
}

// looksLikeKey is the test for a value that has no credential's name: some long
// stretch of it was drawn at random, as none of a slug or a UUID is.
func looksLikeKey(value string) bool {
	const leastKey, leastStretch = 16, 13
	stretches := strings.FieldsFunc(value, func(r rune) bool { return !is(byte(r), alnum) })
	return len(value) >= leastKey && madeOf([]byte(value), tokenChar) && slices.ContainsFunc(stretches, func(stretch string) bool {
		return len(stretch) >= leastStretch && looksGenerated([]byte(stretch)) && looksRandom(stretch)
	})
}

// looksLikeVersion is true of what a manifest says of a package named "cookie".
func looksLikeVersion(value []byte) bool {
	value = bytes.TrimLeft(value, "^~>=")
	return len(value) <= 12 && madeOf(value, digit|dot) && bytes.Count(value, []byte(".")) == 2
}

func looksLikePath(value []byte) bool {
	found, _ := charsIn(value)
	switch {
	case hasAt(value, 0, "/"): // or base64
		return found&dot != 0 || found&upperCase == 0 || hasAt(value, 0, "/Users/") || hasAt(value, 0, "/home/") || hasAt(value, 0, "/tmp/")
	case hasAt(value, 0, "./"), hasAt(value, 0, "../"), hasAt(value, 0, "~/"), hasAt(value, 1, `:\`):
		return true
	}
	return hasAt(value, 0, "http://") || hasAt(value, 0, "https://")
}

// isStandIn reports whether a value only says where a secret would go, or that
// there is none: ${TOKEN}, <your key>, ****.
func isStandIn(value []byte) bool {
	value = bytes.TrimSpace(value)
	if len(bytes.Trim(value, "*xX.•…")) == 0 && (len(value) == 0 || len(value) >= 3) {
		return true
	}
	switch string([]byte{value[0], value[len(value)-1]}) {
	case "<>", "{}", "$}", "$)", "%%":
		return len(value) > 2 && !bytes.Contains(value, []byte(`"`))
	}
	if value[0] == '$' && len(value) > 3 && madeOf(value[1:], upperCase|underscore) || looksLikeVersion(value) {
		return true
	}
	return len(value) <= 10 && oneOf(strings.ToLower(string(value)), "true", "false", "null", "none", "undefined", "string", "[redacted]", "redacted")
}

// isAsset reports whether a "token" is a traded one, given by its ticker or by its
// contract's address.
func isAsset(name, value []byte) bool {
	const addressSize = 42
	return string(name) == "token" && (len(value) >= 2 && len(value) <= 5 && madeOf(value, upperCase) ||
		len(value) == addressSize && hasAt(value, 0, "0x") && len(bytes.Trim(value[2:], "0123456789abcdefABCDEF")) == 0)
}

// isCommon reports whether a password is one that ordinary text is full of.
func isCommon(value string) bool {
	return len(value) < anchorSize || len(value) <= 16 && oneOf(strings.ToLower(value),
		"postgres", "postgresql", "mysql", "mariadb", "mongo", "mongodb", "redis", "rabbitmq", "neo4j", "elastic", "elasticsearch",
		"clickhouse", "cassandra", "minioadmin", "oracle", "docker", "test", "testing", "demo", "example", "sample", "dummy",
		"default", "local", "localhost", "development", "production", "staging", "admin", "administrator", "root", "user",
		"guest", "anonymous", "password", "pass", "secret", "token", "changeme", "database", "placeholder", "x-oauth-basic",
		"enabled", "disabled", "required", "optional", "unused", "invalid", "expired", "missing", "hidden", "not-needed",
		"1234", "12345", "123456", "0000")
}

// isPlain reports whether a value could well turn up as something else: it is a
// short word or number, or a common password.
func isPlain(value string) bool {
	text := []byte(value)
	word := madeOf(text[min(1, len(text)):], lowerCase) && isAt(text, 0, letter) || madeOf(text, upperCase)
	return isCommon(value) || len(value) < 6 || len(value) <= 8 && word || len(value) < 8 && madeOf(text, digit|dot)
}

// credentialIn returns where the credential starts in a value such as "Bearer
// abc", and 0 if the value names no scheme.
func credentialIn(value []byte) int {
	end := forward(value, 0, letter)
	if start := forward(value, end, blank); start > end && start < len(value) && end <= 6 &&
		oneOf(strings.ToLower(string(value[:end])), "bearer", "basic", "token", "apikey", "bot", "dpop") {
		return start
	}
	return 0
}
