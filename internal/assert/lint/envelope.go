package lint

import (
	"slices"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

const encodingSection = "basic/transports"

// quirkFaults words each quirk that a recorder notes.
var quirkFaults = map[jsonrpc.Quirk]struct{ section, text string }{
	jsonrpc.LineBOM:   {encodingSection, "a message starts with a byte order mark, which is no part of JSON"},
	jsonrpc.BodyBOM:   {encodingSection, "an HTTP body starts with a byte order mark, which is no part of JSON"},
	jsonrpc.RetypedID: {"basic#responses", `a response must have the id of its request, and has a string for a number or the reverse, as "1" for 1`},
	jsonrpc.NullID:    {messagesSection, `a message has "id": null; a response must have the id of its request, and a notification none`},
	jsonrpc.MissingID: {"basic#responses", "a response must have the id of its request, and has none"},
	jsonrpc.WrongID:   {"basic#responses", "a response must have the id of its request, and has another"},
}

// knownMembers are those that a stored message may have.
var knownMembers = []string{"jsonrpc", "method", "params", "result", "error", jsonrpc.QuirksKey}

// checkEnvelope checks what every JSON-RPC message has. A cassette stores
// "jsonrpc" only where it is not "2.0".
func (s *sessionLinter) checkEnvelope(at site) {
	at = at.citing(messagesSection)
	if version := at.get("jsonrpc"); version.value.Kind() == ljson.Null {
		s.add(messageMalformed, version, `a message lacks "jsonrpc": "2.0"`)
	} else if version.value.Exists() && !version.value.Is("2.0") {
		s.add(messageMalformed, version, `"jsonrpc" must be "2.0", and is %s`, describe(version.value))
	}
	s.shape(messageMalformed, at, "a message", may("params", ljson.Object))
	for key, value := range at.value.Members() {
		if !slices.Contains(knownMembers, key) {
			s.add(messageExtra, at.member(key, value), "a message has the member %s, which JSON-RPC does not define, so the TypeScript SDK drops it whole", describe(ljson.NewString(key)))
		}
	}
	for _, quirk := range jsonrpc.Quirks(at.value) {
		if fault, ok := quirkFaults[quirk]; ok {
			s.add(messageMalformed, at.citing(fault.section).apart(string(quirk)), "%s", fault.text)
		}
	}
	if !utf8.Valid(at.value) {
		at = firstNotUTF8(at).citing(encodingSection).apart("encoding")
		s.add(messageMalformed, at, "a message must be in UTF-8, and this text is in another encoding, or is cut in the middle of a character")
	}
}

// firstNotUTF8 narrows a site that is not UTF-8 to the first value in it that isn't.
func firstNotUTF8(at site) site {
	parts := at.elements()
	for key, value := range at.value.Members() {
		parts = append(parts, at.member(key, value))
	}
	if i := slices.IndexFunc(parts, func(part site) bool { return !utf8.Valid(part.value) }); i >= 0 {
		return firstNotUTF8(parts[i])
	}
	return at
}
