package normalize

import (
	"bytes"
	"strings"
)

// This file finds the secrets in text that follow no ":" or "=": Bearer x,
// --token x, <password>x</password> and https://x@host. Such text is often prose,
// so the value must look generated.

// leastToken is the length of a token that nothing but its place gives away.
const leastToken = 20

func (s *scanner) introduced(text []byte, edits []edit) []edit {
	const scheme = "Bearer "
	for i := range occurrences(text, scheme) {
		start := i + len(scheme)
		if end := valueEnd(text, start, tokenChar); end-start >= leastToken {
			edits = s.ifGenerated("bearer", text, start, end, edits)
		}
	}
	for i := range occurrences(text, "--") {
		if !isAt(text, i+2, letter) || isAt(text, i-1, wordChar) {
			continue
		}
		end := forward(text, i, wordChar)
		if flag := text[i+2 : end]; isAt(text, end, blank) && keySuspicion(flag) != innocent {
			if start, end, _ := valueAfter(text, end); !hasAt(text, start, "-") {
				edits = s.ifGenerated(string(flag), text, start, end, edits)
			}
		}
	}
	for end := range occurrences(text, "</") {
		if tag := text[end+2 : forward(text, end+2, wordChar)]; keySuspicion(tag) != innocent {
			if start := backward(text, end, valueChar); hasAt(text, start-len(tag)-1, string(tag)+">") {
				edits = s.ifGenerated(string(tag), text, start, end, edits)
			}
		}
	}
	return edits
}

// valueEnd returns the end of a run of chars, less a full stop.
func valueEnd(text []byte, start int, chars charset) int {
	return max(start, backward(text, forward(text[:min(len(text), start+maxLabelled)], start, chars), dot))
}

// ifGenerated adds the edit for text[start:end] if it looks generated. One with a
// well-known shape is left to be named after that.
func (s *scanner) ifGenerated(key string, text []byte, start, end int, edits []edit) []edit {
	value := text[start:end]
	if !looksGenerated(value) || isStandIn(value) || looksLikeCode(text, start, end) {
		return edits
	}
	if e, ok := s.shaped(text, start); ok && e.end == end {
		return edits
	}
	return append(edits, s.found(key, value, start, end))
}

// asUser finds a token in the user's place of the authority at start, as git and
// Sentry take it.
func (s *scanner) asUser(text []byte, start int, edits []edit) []edit {
	end := valueEnd(text, start, wordChar)
	if end-start < leastToken || !hasAt(text, start-len("https://"), "https://") ||
		!hasAt(text, end, "@") && !hasAt(text, end, ":@") && !hasAt(text, end, ":x-oauth-basic@") {
		return edits
	}
	return s.ifGenerated("token", text, start, end, edits)
}

// pairedName returns NAME for the label text[start:end] if that is the "value" of
// {"name": "NAME", "value": ...}, in JSON or in YAML.
func pairedName(text []byte, start, end int) []byte {
	if !bytes.EqualFold(text[start:end], []byte("value")) {
		return nil
	}
	name := labelBefore(text, start)
	if keySuspicion(name) == innocent {
		return nil
	}
	if at := bytes.LastIndex(text[:start], name); !oneOf(strings.ToLower(string(labelBefore(text, at))), "name", "key") {
		return nil
	}
	return name
}

// isPwd reports whether a value under that name is a password, as in ODBC, and
// not the shell's folder.
func isPwd(name, value []byte) bool {
	return bytes.EqualFold(name, []byte("pwd")) && !bytes.ContainsAny(value, `/\`)
}
