package detect

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file judges a value whose start and end are known.

// IsSecret reports whether a literal is a secret, under a name of that grade. A
// literal is a string of JSON, or what stands in quotes.
func IsSecret(grade Grade, name, value []byte) bool {
	switch {
	case grade == Innocent:
		return false
	case grade == Faint:
		return LooksLikeKey(value) && !isPath(value) && !hasExtension(value)
	case grade == Possible && (!Generated(value) || containsAny(value, "(?:", `\s*`, `\d+`, `\w+`, `\w*`)), grade == Likely && !isUnwordy(value), IsStandIn(value):
		return false
	case grade < Certain && (isAsset(name, value) || bytes.EqualFold(name, []byte("pwd")) && MayBePath(value)):
		return false
	}
	return !isType(value) && !isPath(value) && !isSentence(name, value) && !isTemplate(value) && !isNameOf(name, value) && !isPattern(value)
}

// isPattern is true of a regular expression, a terminal's colour and an emoji.
func isPattern(value []byte) bool {
	return containsAny(value, "[a-z", "[A-Z", "[0-9", "[a-f0", "(?P<", "(?=[", `\x1b[`, `\033[`, `\U000`) || utf8.RuneCount(value) == 1 && len(value) > 1
}

// IsSentSecret is IsSecret for a value that a client gives to a credential's name
// in a call. A sentence there is a passphrase.
func IsSentSecret(grade Grade, name, value []byte) bool {
	return IsSecret(grade, name, value) || grade == Certain && !IsStandIn(value) && !isType(value) && !isPath(value)
}

// isUnwordy reports whether a value is spelled as passwords are and words are not:
// hunter22, s3cr@t, velvet-maple-orbit.
func isUnwordy(value []byte) bool {
	found, _ := chars.In(value)
	return Generated(value) || isPassphrase(value) || len(value) >= 6 && found&chars.Letter != 0 && found&chars.Blank == 0 &&
		(found&chars.Digit != 0 || bytes.ContainsAny(value[1:len(value)-1], "!@#$%^"))
}

// isPassphrase is true of three or more words that are joined by hyphens.
func isPassphrase(value []byte) bool {
	return bytes.Count(value, []byte("-")) >= 2 && chars.MadeOf(value, chars.Alnum|chars.Hyphen) && chars.IsAt(value, 0, chars.Letter) && !hasWord(value, isCredentialWord) && !hasWord(value, isProseWord)
}

func hasWord(value []byte, test func(string) bool) bool {
	return slices.ContainsFunc(Words(value), test)
}

func isCredentialWord(w string) bool {
	return oneOf(w, "password", "passwords", "passwd", "passphrase", "secret", "secrets", "token", "key", "cookie", "cookies", "authorization", "credentials")
}

// isProseWord is true of the words that hardly a sentence does without.
func isProseWord(w string) bool {
	return oneOf(w, "the", "a", "an", "of", "to", "for", "is", "are", "was", "if", "or", "and", "not", "be", "in", "on", "with", "your", "this", "that",
		"it", "as", "by", "from", "when", "must", "should", "will", "can", "cannot", "used", "use", "no", "see", "too", "try", "please",
		"optional", "required", "invalid", "incorrect", "missing", "failed", "error", "expected", "default", "string", "str", "bytes", "none")
}

// isSentence reports whether a literal speaks of a credential, as a message or a
// label does: "Enter your password".
func isSentence(name, value []byte) bool {
	value = bytes.TrimSpace(value)
	first, _ := utf8.DecodeRune(value)
	if prompt, ok := bytes.CutSuffix(value, []byte(":")); ok && unicode.IsUpper(first) && chars.MadeOf(prompt[1:], chars.Lower|chars.Blank) {
		return true
	}
	if !bytes.Contains(value, []byte(" ")) || !unicode.IsLetter(first) || slices.ContainsFunc(bytes.Fields(value), Generated) {
		return false
	}
	about, prose := hasWord(value, isCredentialWord), hasWord(value, isProseWord)
	if unicode.IsLower(first) {
		return prose && (about || bytes.Count(value, []byte(" ")) > 2 && !strings.Contains(lower(name), "pass") && hasWord(value, isVerb)) || isVerb(string(value[:chars.Forward(value, 0, chars.Letter)]))
	}
	return about || prose && chars.EndsIn(value, ".", ":", "?")
}

func isVerb(w string) bool { return oneOf(w, "is", "must", "can", "cannot", "should", "does", "doesn") }

// isNameOf reports whether a value names the credential, and is not one itself:
// ClientSecret = "client_secret", password: "Password", api_key = "OPENAI_API_KEY".
func isNameOf(name, value []byte) bool {
	if suffix, ok := bytes.CutPrefix(value, name); ok && len(Words(name)) > 1 && chars.MadeOf(suffix, chars.Digit) {
		return true
	}
	if len(value) > maxName || !chars.MadeOf(value, chars.Letter|chars.Underscore|chars.Hyphen|chars.Dot) {
		return false
	}
	said, own := Words(value), Words(name)
	if len(said) == 0 || len(own) == 0 {
		return false
	}
	if isVariable(value) && len(said) > 1 {
		return hasWord(value, isCredentialWord)
	}
	if oneOf(string(value), "password", "secret") && !bytes.Equal(name, value) { // the weakest that people use
		return len(own) == 1
	}
	joined, ownJoined := strings.Join(said, ""), strings.Join(own, "")
	return string(value) != "password" && string(value) != "secret" && strings.HasSuffix(ownJoined, joined) && len(joined) >= len(own[len(own)-1]) ||
		len(own) > 1 && strings.HasSuffix(joined, strings.Join(own[len(own)-2:], "")) && !oneOf(said[0], "my", "test", "super", "fake", "dummy")
}

// isType reports whether a value is the name of a type, as a schema or a table's
// definition gives it to a field: string, varchar(255), TEXT NOT NULL.
func isType(value []byte) bool {
	end := chars.Forward(value, 0, chars.Alnum)
	if end > len("uint8array") || end < len(value) && !anyAt(value, end, " (?[|!") ||
		!oneOf(lower(value[:end]), "string", "str", "text", "varchar", "nvarchar", "varchar2", "char", "character", "bytea", "bytes", "blob", "binary",
			"varbinary", "bool", "boolean", "int", "integer", "number", "object", "any", "unknown", "buffer", "uint8array", "secretstr", "optional", "required") {
		return false
	}
	return end == len(value) || !slices.ContainsFunc(Words(value[end:]), func(w string) bool {
		return !oneOf(w, "not", "null", "varying", "unique", "default", "max", "min", "none", "undefined", "str", "string", "confirmed")
	}) && !chars.IsAt(value, end+1, chars.Digit) || anyAt(value, end, "(") && anyAt(value, chars.Forward(value, end+1, chars.Digit), ")") && !Generated(value[chars.Forward(value, end+1, chars.Digit):])
}

// isPath reports whether a value is surely a file's name or an address.
func isPath(value []byte) bool {
	if prefixAt(value, 0, "http://", "https://", "file:", "classpath:", "arn:", "op://", "vault:") > 0 || chars.HasAt(value, 1, `:\`) && chars.IsAt(value, 0, chars.Letter) && !Generated(value[3:]) {
		return true
	}
	if !chars.MadeOf(bytes.TrimPrefix(value, []byte("~")), chars.Base64|chars.Dot) || bytes.IndexByte(value, '+') >= 0 {
		return false
	}
	return chars.EndsIn(value, ".pem", ".key", ".json", ".txt", ".p12", ".crt", ".js", ".html") ||
		prefixAt(value, 0, "/", "./", "../", "~/") > 0 && !Generated(value) || prefixAt(value, 0, "/tmp/", "/home/", "/Users/", "/var/", "/run/", "/etc/") > 0
}

func hasExtension(value []byte) bool {
	stem := chars.Backward(value, len(value), chars.Lower|chars.Digit)
	return chars.HasAt(value, stem-1, ".") && len(value)-stem <= 4
}

// MayBePath is a wider test than isPath, for the value of a variable.
func MayBePath(value []byte) bool {
	found, _ := chars.In(value)
	if chars.HasAt(value, 0, "/") { // or base64
		return chars.MadeOf(value, chars.Base64|chars.Dot|chars.Blank) && (found&chars.Dot != 0 || found&chars.Upper == 0) || isPath(value)
	}
	return prefixAt(value, 0, "./", "../", "~/", "http://", "https://") > 0 || chars.HasAt(value, 1, `:\`)
}

// IsStandIn reports whether a value only says where a secret would go, or that
// there is none: ${TOKEN}, <your key>, ****.
func IsStandIn(value []byte) bool {
	value = bytes.TrimSpace(value)
	if len(bytes.Trim(value, "*xX.•●…")) == 0 && (len(value) == 0 || len(value) >= 3) {
		return true
	}
	switch string([]byte{value[0], value[len(value)-1]}) {
	case "<>", "{}", "%%", "@@":
		return len(value) > 2 && isReference(value[1:len(value)-1])
	case "[]":
		return len(value) > 2 && chars.MadeOf(value[1:len(value)-1], chars.Letter|chars.Underscore|chars.Hyphen|chars.Blank) && !Generated(value[1:len(value)-1])
	case "$}", "#}", "$)", "%}":
		return anyAt(value, 1, "{(") && isReference(value[1:])
	}
	if name := value[1:]; value[0] == '$' && len(name) > 2 && !Generated(name) &&
		(chars.MadeOf(name, chars.Upper|chars.Underscore|chars.Digit) && chars.IsAt(name, 0, chars.Upper) || chars.MadeOf(name, chars.Letter|chars.Underscore)) {
		return true
	}
	return isVersion(value) || prefixAt(value, 0, "your-", "your_", "YOUR_", "YOUR-") > 0 && !Generated(value) ||
		len(value) <= 10 && oneOf(lower(value), "true", "false", "null", "nil", "none", "undefined", "string", "redacted", "n/a", "todo", "tbd", "fixme")
}

// isReference reports whether what stands between brackets is words, and not the
// middle of a password that starts and ends with brackets by chance.
func isReference(inner []byte) bool {
	if bytes.Contains(inner, []byte(`":`)) { // JSON
		return false
	}
	words := 0
	for start, end := range runs(inner, chars.Alnum, 1) {
		if oddness(inner[start:end]) < 0 || end-start > 1 && chars.MadeOf(inner[start:end], chars.Upper) {
			words += end - start
		} else if Generated(inner[start:end]) {
			return false
		}
	}
	return len(inner) < 8 || words*2 >= len(inner) || bytes.Contains(inner, []byte(" "))
}

// isTemplate reports whether a program fills a literal in: "%s", "${user}:${key}".
func isTemplate(value []byte) bool {
	if verb := bytes.TrimSuffix(value, []byte(`\n`)); chars.HasAt(verb, 0, "%") && (len(verb) <= 4 || chars.HasAt(verb, 1, "(") && chars.EndsIn(verb, ")s") || anyAt(verb, 2, " :,;&\n")) && !Generated(value) {
		return true
	}
	for _, brackets := range [...][2]string{{"${", "}"}, {"{{", "}}"}, {"#{", "}"}, {"$(", ")"}, {"<%", "%>"}} {
		if _, rest, ok := bytes.Cut(value, []byte(brackets[0])); ok {
			if inner, _, closed := bytes.Cut(rest, []byte(brackets[1])); closed && len(inner) > 2 && isReference(inner) && (len(inner) >= 8 || oddness(inner) < 0) {
				return true
			}
		}
	}
	if inner := bytes.Trim(value, ` "'`); chars.HasAt(inner, 0, "+") && chars.EndsIn(inner, "+") && len(inner) < len(value) || // "' + x + '"
		bytes.Contains(value, []byte(`="%s"`)) ||
		chars.HasAt(value, 0, "${") && (chars.HasAt(value, chars.Forward(value, 2, chars.Letter|chars.Dot), "(") && chars.IsAt(value, 4, chars.Lower) || chars.HasAt(value, chars.Forward(value, 2, chars.Word|chars.Dot), ":") && chars.EndsIn(value, "}")) {
		return true
	}
	return len(bytes.Trim(value, " ?:=,;.-_*/\\\n\t{}[]$@")) == 0 || oneOf(lower(bytes.TrimSpace(value)), "bearer", "basic", "digest", "aws4-hmac-sha256")
}

// isVersion is true of what a manifest says of a package named "cookie".
func isVersion(value []byte) bool {
	value = bytes.TrimLeft(value, "^~>=")
	return len(value) <= 12 && chars.MadeOf(value, chars.Digit|chars.Dot) && bytes.Count(value, []byte(".")) == 2
}

// isAsset reports whether a "token" is a traded one, given by its contract's
// address.
func isAsset(name, value []byte) bool {
	const addressSize = 42
	return string(name) == "token" && len(value) == addressSize && chars.HasAt(value, 0, "0x") && isHex(value)
}

// isExpression reports whether a bare value computes or refers to a secret: a
// call, an index, a field, or a YAML alias or tag.
func isExpression(value []byte) bool {
	rest := bytes.TrimLeft(value, "*&!$@:")
	head := 0
	for next := 1; next > 0; head += next {
		head = chars.Forward(rest, head, chars.Alnum|chars.Underscore|chars.Dot)
		next = prefixAt(rest, head, "::", "->", "?.")
	}
	if head == 0 || chars.IsAt(rest, 0, chars.Digit) || oddness(rest[:head]) > head/3 {
		return false
	}
	if head == len(rest) {
		return containsAny(rest, "::", "->") || bytes.Contains(rest, []byte(".")) && hasWord(rest, func(w string) bool {
			return isCredentialWord(w) || oneOf(w, "env", "environ", "var", "config", "settings", "self", "this", "args", "options")
		}) || len(value) == len(rest)+1 && chars.MadeOf(rest, chars.Letter|chars.Underscore)
	}
	if dotted := bytes.IndexByte(rest[:head], '.'); dotted > 0 && head-dotted > 3 && oddness(rest[:head]) < 0 && anyAt(rest, head, "([") {
		return true
	}
	call := anyAt(rest, head, "([<{") && chars.EndsIn(bytes.TrimRight(rest, ",;?"), ")", "]", ">", "}", "(", "[", "{")
	return call && (anyAt(rest, head+1, `"')`) || head+1 == len(rest) || !Generated(rest[head+1:]) && !chars.IsAt(rest, head+1, chars.Digit) || isType(rest)) ||
		len(rest) < len(value) && anyAt(rest, head, " ")
}

// IsCommon reports whether a password is one that ordinary text is full of.
func IsCommon(value string) bool {
	return len(value) < AnchorSize || len(value) <= 16 && oneOf(strings.ToLower(value),
		"postgres", "postgresql", "mysql", "mariadb", "mongo", "mongodb", "redis", "rabbitmq", "neo4j", "elastic", "elasticsearch",
		"clickhouse", "cassandra", "minioadmin", "oracle", "docker", "test", "testing", "demo", "example", "sample", "dummy",
		"default", "local", "localhost", "development", "production", "staging", "admin", "administrator", "root", "user",
		"guest", "anonymous", "password", "pass", "secret", "token", "changeme", "database", "placeholder", "x-oauth-basic",
		"enabled", "disabled", "required", "optional", "unused", "invalid", "expired", "missing", "hidden", "not-needed",
		"1234", "12345", "123456", "0000")
}

// IsPlain reports whether a value could well turn up as something else: it is a
// short word or number, or a common password.
func IsPlain(value string) bool {
	text := []byte(value)
	word := chars.MadeOf(text[min(1, len(text)):], chars.Lower) && chars.IsAt(text, 0, chars.Letter) || chars.MadeOf(text, chars.Upper)
	return IsCommon(value) || len(value) < 6 || len(value) <= 8 && word || len(value) < 8 && chars.MadeOf(text, chars.Digit|chars.Dot)
}

// AfterScheme returns where the credential starts in a value such as "Bearer
// abc", and 0 if the value names no scheme.
func AfterScheme(value []byte) int {
	end := chars.Forward(value[:min(len(value), len("negotiate"))], 0, chars.Letter)
	start := chars.Forward(value, end, chars.Blank)
	if start == end || start == len(value) {
		return 0
	}
	for _, scheme := range [...]string{"bearer", "basic", "token", "apikey", "bot", "dpop", "negotiate", "ntlm"} {
		if len(scheme) == end && bytes.EqualFold(value[:end], []byte(scheme)) {
			return start
		}
	}
	return 0
}
