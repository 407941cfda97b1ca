package lint

import (
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/threat"
)

// Rule is one thing that lint checks. A released id keeps its meaning.
type Rule struct {
	ID       string
	Level    finding.Level
	Category finding.Category
	Summary  string

	section string // of the specification: a page and an anchor
	advice  string
	group   *group
}

// The ids of the rules that this package defines.
const (
	catalogShape         = "catalog-shape"
	inputSchemaType      = "input-schema-type"
	outputSchemaType     = "output-schema-type"
	schemaInvalid        = "schema-malformed"
	schemaUnchecked      = "schema-unchecked"
	headerMarkInvalid    = "x-mcp-header-invalid"
	headerMarkAdvice     = "x-mcp-header-legacy"
	capabilityUndeclared = "capability-undeclared"
	capabilityAssumed    = "capability-assumed"
	listingFailed        = "listing-failed"
	cacheFields          = "cache-fields"
	resultType           = "result-type"
	messageMalformed     = "message-malformed"
	messageExtra         = "message-extra-member"
	resultShape          = "result-shape"
	stdoutNoise          = "stdout-noise"
	errorCode            = "error-code"
	errorCodeAdvice      = "error-code-unusual"
	outputMismatch       = "output-schema-mismatch"
	progressOrder        = "progress-order"
	serverRequest        = "server-request"
	iconShape            = "icon-shape"
	revisionOld          = "revision-old"
	featureRetired       = "feature-retired"

	httpOrigin         = "http-origin"
	httpContentType    = "http-content-type"
	httpHeaderRequired = "http-header-required"
	httpHeaderMismatch = "http-header-mismatch"
	httpHeaderBase64   = "http-header-base64"
	httpParam          = "http-header-param"
	httpVersion        = "http-version"
	httpUnknownMethod  = "http-unknown-method"
	httpMetaRequired   = "http-meta-required"
	httpNotification   = "http-notification"
	httpGet            = "http-get"
	httpSession        = "http-session"
	httpSessionAdvice  = "http-session-status"
	httpLeftovers      = "http-legacy-leftovers"
	httpBuffering      = "http-buffering"
	httpUnchecked      = "http-unchecked"

	descriptionMissing    = "description-missing"
	titleMissing          = "title-missing"
	parameterUndocumented = "parameter-undocumented"
	annotationsMissing    = "annotations-missing"
	outputSchemaMissing   = "output-schema-missing"
	nameIrregular         = "name-irregular"
	nameDuplicate         = "name-duplicate"
	tokenCost             = "token-cost"
	catalogUnknown        = "catalog-unknown"

	secretElicited   = "secret-elicited"
	iconUnsafe       = "icon-unsafe"
	cachePublic      = "cache-scope-public"
	nameDisguised    = "name-disguised"
	nameLookalike    = "name-lookalike"
	nameShadowed     = "name-shadowed"
	foreignReference = "foreign-tool-reference"
	catalogChanged   = "catalog-changed"
)

// Rules returns every rule, by category.
func Rules() []Rule {
	return slices.Concat(protocolRules(), transportRules(), qualityRules(), hostRules(), securityRules(), extensionRules())
}

var ruleByID = sync.OnceValue(func() map[string]Rule {
	byID := map[string]Rule{}
	for _, r := range Rules() {
		byID[r.ID] = r
	}
	return byID
})

// cited returns a maker of rules that rest on the specification.
func cited(category finding.Category) func(id string, level finding.Level, section, summary string) Rule {
	return func(id string, level finding.Level, section, summary string) Rule {
		return Rule{ID: id, Level: level, Category: category, Summary: summary, section: section}
	}
}

func protocolRules() []Rule {
	rule := cited(finding.Protocol)
	return []Rule{
		rule(catalogShape, finding.Error, "server/tools#tool", "The handshake, a list or an entry lacks a required field, or has one of the wrong type."),
		rule(inputSchemaType, finding.Error, "server/tools#tool", "An `inputSchema` is missing, or is not of `type: object`."),
		rule(outputSchemaType, finding.Error, "server/tools#tool", "An `outputSchema` is no schema object or, in a legacy revision, is not of `type: object`."),
		rule(schemaInvalid, finding.Error, "basic#schema-validation", "A schema is not valid in its dialect, or has a `$ref` that leads nowhere."),
		rule(schemaUnchecked, finding.Warning, "basic#json-schema-usage", "A schema is past a limit, or refers to another document, which is never fetched."),
		rule(headerMarkInvalid, finding.Error, "server/tools#x-mcp-header", "An `x-mcp-header` has a bad or repeated name, or marks what it may not."),
		rule(headerMarkAdvice, finding.Warning, "server/tools#x-mcp-header", "The same in a legacy revision, which does not know the mark."),
		rule(capabilityUndeclared, finding.Error, "server/tools#capabilities", "The server has tools, prompts, resources or log messages, and does not declare the capability."),
		rule(capabilityAssumed, finding.Error, "basic/lifecycle#operation", "The server asks for sampling, elicitation or roots of a client that did not declare it."),
		rule(listingFailed, finding.Error, "server/tools#capabilities", "The list of a declared capability is answered with an error."),
		rule(cacheFields, finding.Error, "server/utilities/caching#cacheable-results", "A cacheable result lacks a valid `ttlMs` or `cacheScope`, or its pages differ in scope."),
		rule(resultType, finding.Error, "basic#resulttype", "A result lacks its `resultType`, has an unknown one, or misuses `input_required`."),
		rule(messageMalformed, finding.Error, "basic#responses", "A message is not well-formed JSON-RPC in UTF-8, or a response lacks the id of its request."),
		rule(messageExtra, finding.Warning, messagesSection, "A message has a member that JSON-RPC does not define. The TypeScript SDK drops such a message."),
		rule(resultShape, finding.Error, "server/tools#tool-result", "The result of a call, prompt, read or completion lacks a required field, or has bad content."),
		rule(stdoutNoise, finding.Error, stdioSection, "The server wrote something other than an MCP message to stdout."),
		rule(errorCode, finding.Error, errorCodesSection, "An error has a reserved code, or not the one that the specification demands."),
		rule(errorCodeAdvice, finding.Warning, "server/tools#error-handling", "An unknown tool, prompt or resource gets another code than the specification gives for it."),
		rule(outputMismatch, finding.Error, "server/tools#output-schema", "A result lacks `structuredContent`, or breaks the tool's `outputSchema`."),
		rule(progressOrder, finding.Error, progressSection, "Progress does not increase with each notification."),
		rule(serverRequest, finding.Error, "basic/patterns/mrtr#multi-round-trip-requests", "A modern server sends a request of its own."),
		rule(iconShape, finding.Error, "basic#icons", "An icon lacks its `src`, or has a field of the wrong type."),
		rule(revisionOld, finding.Info, "changelog", "The server was not seen to speak the current revision."),
		rule(featureRetired, finding.Info, "changelog", "The server uses a feature that the current revision removes or deprecates."),
	}
}

func transportRules() []Rule {
	rule := cited(finding.Transport)
	const page = "basic/transports/streamable-http#"
	return []Rule{
		rule(httpOrigin, finding.Error, originSection, "A request from a foreign `Origin` is not refused, from 2025-11-25 with 403."),
		rule(httpContentType, finding.Error, sendingSection, "An answer is neither `application/json` nor `text/event-stream`."),
		rule(httpHeaderRequired, finding.Error, page+"server-validation", "A request without a required header does not get 400 and -32020."),
		rule(httpHeaderMismatch, finding.Error, page+"server-validation", "A header that disagrees with the body does not get 400 and -32020."),
		rule(httpHeaderBase64, finding.Error, page+"value-encoding", "A base64 value in `Mcp-Name` is not decoded before it is compared."),
		rule(httpParam, finding.Error, page+"server-validation", "With `--param-tool`: a call with a missing or wrong `Mcp-Param-*` header does not get 400 and -32020."),
		rule(httpVersion, finding.Error, versionSection, "An unknown revision does not get 400, in the modern era with -32022 and the supported ones."),
		rule(httpUnknownMethod, finding.Error, versionSection, "An unknown method does not get 404 and -32601."),
		rule(httpMetaRequired, finding.Error, "basic#meta", "A request without the client's capabilities in `_meta` does not get 400 and -32602."),
		rule(httpNotification, finding.Error, sendingSection, "An accepted notification does not get 202 with no body."),
		rule(httpGet, finding.Error, "basic/transports#listening-for-messages-from-the-server", "A legacy GET gets neither an event stream nor 405."),
		rule(httpSession, finding.Error, "basic/transports#session-management", "A session id is not visible ASCII, or a deleted session does not get 404."),
		rule(httpSessionAdvice, finding.Warning, "basic/transports#session-management", "A request without its session id is refused with another status than 400, or DELETE with another than 405."),
		rule(httpLeftovers, finding.Warning, page+"earlier-streamable-http-revisions", "A server with no legacy revision does not answer GET and DELETE with 405, or heeds session ids."),
		rule(httpBuffering, finding.Warning, page+"receiving-messages", "A modern event stream lacks `X-Accel-Buffering: no`."),
		rule(httpUnchecked, finding.Warning, "", "A probe got no usable answer, so a rule was not checked."),
	}
}

func qualityRules() []Rule {
	rule := func(id string, level finding.Level, g *group, summary, advice string) Rule {
		return Rule{ID: id, Level: level, Category: finding.Quality, Summary: summary, advice: advice, group: g}
	}
	return []Rule{
		rule(descriptionMissing, finding.Warning, descriptions, "A tool, prompt, resource or template has no description.", ""),
		rule(parameterUndocumented, finding.Warning, parameters, "A tool's top-level parameter or a prompt's argument has no description.", ""),
		rule(annotationsMissing, finding.Warning, annotations, "A tool has neither `readOnlyHint` nor `destructiveHint`.", ""),
		rule(outputSchemaMissing, finding.Info, outputs, "A tool has no `outputSchema`.", "if it only returns text, name it in --text-only"),
		rule(titleMissing, finding.Info, titles, "A tool or prompt has no title.", ""),
		rule(nameIrregular, finding.Warning, names, "A tool's name is not 1 to 128 letters, digits, `_`, `-` and `.`.", ""),
		rule(nameDuplicate, finding.Warning, names, "Two entries of one list have the same name.", ""),
		rule(tokenCost, finding.Warning, tokenCosts, "A tool costs over 1,000 tokens, or all tools over 10,000, at four bytes a token.", ""),
		rule(catalogUnknown, finding.Warning, unseen, "The recording has no whole list of the tools.", "add it with `mcpreel snapshot`"),
	}
}

func securityRules() []Rule {
	var rules []Rule
	for _, r := range threat.Rules {
		rules = append(rules, Rule{ID: r.ID, Level: r.Level, Category: finding.Security, Summary: r.Summary})
	}
	rule := cited(finding.Security)
	return append(rules,
		rule(secretElicited, finding.Error, "client/elicitation#security-considerations", "An elicitation form asks for a password, a key or a card number."),
		rule(iconUnsafe, finding.Warning, "basic#icons", "An icon is neither at `https:` nor in `data:`, or is an SVG with a script."),
		rule(cachePublic, finding.Warning, cacheSection, "A resource whose `cacheScope` is `public` holds a secret, or differs for a second identity."),
		rule(nameDisguised, finding.Error, "", "A name mixes Latin letters with others that imitate them."),
		rule(nameLookalike, finding.Warning, "", "Two names differ only in case, separators or letters that look alike."),
		rule(nameShadowed, finding.Warning, "", "Two servers that are linted together have a tool or prompt of the same name."),
		rule(foreignReference, finding.Warning, "", "Text names a tool of another server that is linted with it."),
		rule(catalogChanged, finding.Warning, "", "Tools, prompts or instructions change within a recording, under one version of the server."))
}
