package normalize

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// This file finds the secrets in text that their surroundings give away:
// "password": "x", PASSWORD=x, Authorization: Bearer x, and user:x@host.

// maxLabelled is the longest value that is found by its label.
const maxLabelled = 8 << 10

func (s *scanner) labelled(text []byte, edits []edit) []edit {
	if s.caution > described {
		return edits
	}
	for _, separator := range [...]byte{':', '='} {
		long := 0 // the end of the last long value
		for i := range positions(text, separator) {
			if hasAt(text, i, "://") {
				if edits = s.inURL(text, i+len("://"), edits); s.caution == free {
					edits = s.asUser(text, i+len("://"), edits)
				}
			} else if s.caution == free && i >= long {
				var end int
				if edits, end = s.assigned(text, i, edits); end-i > longValue {
					long = end
				}
			}
		}
	}
	if s.caution == free {
		edits = s.introduced(text, edits)
	}
	return edits
}

// inURL finds the password in the authority that starts at start.
func (s *scanner) inURL(text []byte, start int, edits []edit) []edit {
	colon, at := userInfo(text[:min(len(text), start+maxLabelled)], start)
	if colon < 0 || at <= colon+1 || hasAt(text, at, "@sha256:") {
		return edits
	}
	password := percents.decode(text[colon+1 : at])
	example := s.caution == described && s.n.vault.byValue[string(password)] == nil && !looksGenerated(password)
	port := forward(password, 0, digit) > 0 && bytes.ContainsAny(password, ",;'()") // host:80,me@example.com
	if isStandIn(password) || example || port {
		return edits
	}
	if string(text[start:colon]) == string(password) && len(s.n.vault.ordinary) < maxSecrets {
		s.n.vault.ordinary[string(password)] = true
	}
	return append(edits, s.found("password", password, colon+1, at))
}

// userInfo returns the offsets of the ":" and the "@" around a URL's password, or
// -1. People leave a / ? or # in a password unescaped, so those end the authority
// only where what came before could be a host and port.
func userInfo(text []byte, start int) (colon, at int) {
	colon, at = -1, -1
	for i := start; i < len(text) && text[i] > ' ' && strings.IndexByte("\"`<>\\[", text[i]) < 0; i++ {
		switch text[i] {
		case ':':
			if colon < 0 && at < 0 {
				colon = i
			}
		case '@':
			at = i
		case '/', '?', '#':
			if colon < 0 || at >= 0 || madeOf(text[colon+1:i], digit|upperCase|underscore) || bytes.ContainsAny(text[colon:i], "{,") || text[i-1] == ':' {
				return colon, at
			}
		}
	}
	return colon, at
}

// label is the name before a ":" or "=".
type label struct {
	span
	name      []byte
	suspicion suspicion
	quoted    bool
	variable  bool // it is in capitals
}

// labelAt returns the label of the separator at i, if it may be a credential's.
func (s *scanner) labelAt(text []byte, i int) (l label, ok bool) {
	l.end = backward(text, i, blank)
	if l.quoted = isAt(text, l.end-1, quoteMark); l.quoted {
		l.end--
	}
	if !mayBeCredential(text[:l.end]) && len(s.n.vault.ownKeys) == 0 && !isAt(text, l.end-1, upperCase) &&
		s.source != declared && !hasAt(text, l.end-len("alue"), "alue") && (text[i] != '=' || !endsIn(text[:l.end], "sig", "ignature")) {
		return l, false
	}
	l.start = backward(text, l.end, wordChar)
	l.name = bytes.TrimLeft(text[l.start:l.end], "-")
	if name := pairedName(text, l.start, l.end); name != nil {
		l.name = name
	}
	if l.variable = len(l.name) > 2 && madeOf(l.name, upperCase|digit|underscore); l.variable {
		l.suspicion = variableSuspicion(string(l.name))
	} else {
		l.suspicion = keySuspicion(l.name)
	}
	switch {
	case l.suspicion != innocent:
	case isPwd(l.name, nil):
		if start, end, _ := valueAfter(text, i+1); isPwd(l.name, text[start:end]) {
			if l.suspicion = possible; hasAt(text, l.start-1, ";") {
				l.suspicion = certain
			}
		}
	case text[i] == '=' && endsIn(text[:l.start], "?", "&", "&amp;"):
		if s.grantsAccess(text, l) {
			l.suspicion = possible
		}
	}
	return l, l.suspicion != innocent || s.n.vault.ownKeys[string(l.name)]
}

// grantsAccess reports whether l is the parameter that lets anyone use an address.
// A signature with no expiry near it is more often a public one, as of a payment.
func (s *scanner) grantsAccess(text []byte, l label) bool {
	const reach = 1 << 10
	switch name := strings.ToLower(string(l.name)); name {
	case "key":
		return s.source == declared
	case "sig", "signature":
		near := text[max(0, l.start-reach):min(len(text), l.end+reach)]
		return s.source == declared || slices.ContainsFunc([]string{"?se=", "&se=", ";se=", "xpires="}, func(expiry string) bool {
			return bytes.Contains(near, []byte(expiry))
		})
	default:
		return strings.HasPrefix(name, "x-") && strings.HasSuffix(name, "-signature")
	}
}

// assigned finds the value that the ":" or "=" at i gives to a credential's name.
// It also returns the end of the value that it looked at.
func (s *scanner) assigned(text []byte, i int, edits []edit) ([]edit, int) {
	l, ok := s.labelAt(text, i)
	if !ok {
		return edits, i
	}
	const space = " \t\r\n"
	next := forward(text, i+1, blank)
	if !l.quoted || !hasAt(text, next, "[") {
		return s.given(l, text, i, i+1, edits)
	}
	for { // a list of strings in JSON, as headers often are
		next = len(text) - len(bytes.TrimLeft(text[next+1:], space))
		if !hasAt(text, next, `"`) {
			return edits, i
		}
		var end int
		if edits, end = s.given(l, text, i, next, edits); end == next || !hasAt(text, end, `",`) {
			return edits, end
		}
		next = end + 1
	}
}

// given judges the value after offset from, which the separator at i gives to l.
func (s *scanner) given(l label, text []byte, i, from int, edits []edit) ([]edit, int) {
	start, end, quoted := valueAfter(text, from)
	start += credentialIn(text[start:end])
	// In prose and in code, "token: " and "password = " are followed by all sorts.
	tight := text[i] == '=' && l.end == i && !isAt(text, i+1, blank)
	parameter := tight && l.start > 0 && strings.IndexByte("?&;", text[l.start-1]) >= 0
	data := l.quoted && quoted && text[i] == ':' || parameter || tight && (l.variable || hasAt(text, l.start, "--"))
	value := text[start:end]
	if quoted {
		value = backslashes.decode(value)
	} else if parameter {
		value = percents.decode(value)
	}
	switch known := s.n.vault.byValue[string(value)]; {
	case isStandIn(value) || hasMark(value) || known == nil && isAsset(l.name, value):
	case known != nil && (data || !known.isLabel()):
		edits = append(edits, quoteIfNumber(text, redaction(start, end, known)))
	case l.suspicion == certain && data && !(l.variable && looksLikePath(value)),
		l.suspicion != innocent && looksGenerated(value) && (quoted || data || !looksLikeCode(text, start, end)):
		edits = append(edits, s.found(string(l.name), value, start, end))
	}
	return edits, end
}

// valueAfter returns the value that follows a separator, less its quotes. It is
// empty if there is none.
func valueAfter(text []byte, i int) (start, end int, quoted bool) {
	start = forward(text, i, blank)
	text = text[:min(len(text), start+maxLabelled)]
	if !isAt(text, start, quoteMark) {
		if hasAt(text, start, "=") || hasAt(text, start, ":") { // == and ::
			return start, start, false
		}
		end = forward(text, start+credentialIn(text[start:]), valueChar)
		if hasAt(text, end, "{") || hasAt(text, end, "<") { // ${NAME}, or a mark
			return start, start, false
		}
		return start, max(start, backward(text, end, dot)), false
	}
	for end = start + 1; end < len(text) && text[end] != '\n'; end++ {
		if text[end] == '\\' {
			end++
		} else if text[end] == text[start] {
			return start + 1, end, true
		}
	}
	return start, start, false
}

// looksLikeCode is true of a call, an index or a field: sha256(x), oauth2.token.
func looksLikeCode(text []byte, start, end int) bool {
	value := text[start:end]
	return hasAt(text, end, "(") || hasAt(text, end, "[") || madeOf(value, alnum|underscore|dot) && bytes.IndexByte(value, '.') >= 0 && len(value) < 40
}

// isIntroduced reports whether the word text[start:end] is given as the value of
// key or of another credential, as in `password is "test"` and `--password test`,
// and not as in "the password test passed".
func isIntroduced(text []byte, start, end int, key string) bool {
	word := labelBefore(text, start)
	if !standsAlone(text, start, end) || isAt(text, end, hyphen|plusOrSlash) || hasAt(text, end, ":/") ||
		keySuspicion(word) != certain && string(word) != key {
		return false
	}
	labelStart, _ := ljson.Offset(text, word)
	gap := string(text[labelStart+len(word) : start])
	if hasAt(text, labelStart-2, "--") || strings.ContainsAny(gap, "=:") && !strings.ContainsAny(gap, ",\n") {
		return true
	}
	next := forward(text, end, blank)
	following := string(text[next:forward(text, next, letter)])
	return !strings.ContainsAny(gap, ",\n") && oneOf(following, "", "for", "is", "was", "at", "on", "to", "and")
}

// labelBefore returns the word before the value at start, past any punctuation.
func labelBefore(text []byte, start int) []byte {
	const reach = 2 * maxNameSize
	text = text[max(0, start-reach):start]
	for end := len(text); ; {
		for end > 0 && (is(text[end-1], blank|quoteMark|equalsSign) || strings.IndexByte(":,\\(\n", text[end-1]) >= 0) {
			end--
		}
		from := backward(text, end, wordChar)
		if word := string(text[from:end]); word != "is" && word != "was" {
			return bytes.TrimLeft(text[from:end], "-")
		}
		end = from
	}
}
