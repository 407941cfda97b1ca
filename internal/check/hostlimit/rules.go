// Package hostlimit knows the constructs in a catalog that some host refuses,
// though the protocol may allow them. Its facts come from public reports, and
// vary with a host's version.
package hostlimit

// Rule is one construct that is refused.
type Rule struct {
	ID string
	// Construct names it, and Who says which host does what about it.
	Construct, Who string
	// Source is the address of the report.
	Source string
	// Whole says that the refusal hits every tool of the server, not just this one.
	Whole bool
	// Fatal marks the rules that are errors: Whole, and in the most used hosts.
	Fatal bool
}

// The rules.
const (
	RootType        = "host-root-type"
	Unlisted        = "host-sdk-cannot-list"
	RootUnion       = "host-root-union"
	RootCondition   = "host-root-condition"
	OutputRootType  = "host-output-root-type"
	BooleanSchema   = "host-boolean-schema"
	NoProperties    = "host-no-properties"
	NoItems         = "host-no-items"
	NameCharacters  = "host-name-characters"
	NameLength      = "host-name-length"
	PrefixedName    = "host-prefixed-name"
	PropertyKey     = "host-property-key"
	Reference       = "host-reference"
	RefParameter    = "host-ref-parameter"
	OutputDialect   = "host-output-dialect"
	Dialect         = "host-dialect"
	TypeList        = "host-type-list"
	Keyword         = "host-keyword"
	ToolCount       = "host-tool-count"
	ResultOffSchema = "host-result-off-schema"
)

const github = "https://github.com/"

// Rules lists the rules.
var Rules = []Rule{
	{RootType, "The root of `inputSchema` is not `type: object`", "Claude Code loses all of the server's tools", github + "anthropics/claude-code/issues/88049", true, true},
	{Unlisted, "A tool or a page of tools has a field of the wrong type, `null` included, or an `outputSchema` that ajv cannot compile", "an official SDK's client throws when it lists the tools, and all of them are lost", github + "modelcontextprotocol/typescript-sdk", true, true},
	{RootUnion, "The root of `inputSchema` has `anyOf`, `oneOf` or `allOf`", "the Anthropic and OpenAI APIs refuse the whole request", github + "makenotion/notion-mcp-server/issues/340", true, true},
	{RootCondition, "The root of `inputSchema` has `allOf` with `if`", "Claude Code hides the tool", github + "anthropics/claude-code/issues/95504", false, false},
	{OutputRootType, "The root of `outputSchema` is not `type: object`", "TypeScript SDK clients fail to list any tool", github + "kenn-io/msgvault/issues/626", true, false},
	{BooleanSchema, "A property's schema is `true` or `false`", "the Claude Agent SDK loses all of the server's tools", github + "anthropics/claude-code/issues/92900", true, false},
	{NoProperties, "An object has no `properties`", "the OpenAI API refuses the whole request", github + "openai/openai-agents-python/issues/449", true, false},
	{NoItems, "An array has no `items`", "VS Code Copilot refuses it", github + "microsoft/vscode/issues/246119", false, false},
	{NameCharacters, "A tool's name has a character outside `A-Z a-z 0-9 _ -`", "Claude Desktop, Copilot CLI and, through Codex, the OpenAI API refuse it", github + "barryw/ImmichMCP/issues/4", false, false},
	{NameLength, "A tool's name is over 64 characters", "Claude Desktop and VS Code refuse it, as does Copilot CLI over 128", github + "microsoft/vscode/issues/243602", false, false},
	{PrefixedName, "The server's and the tool's name together reach 60 characters", "Cursor hides the tool, and VS Code's model API refuses a prefixed name over 64", github + "ComposioHQ/composio/issues/2788", false, false},
	{PropertyKey, "A property's name is outside `[A-Za-z0-9_.-]{1,64}`", "the Anthropic API refuses the whole request", github + "ComposioHQ/composio/issues/3500", true, false},
	{Reference, "`inputSchema` has `$ref` or `$defs`", "the Gemini API refuses the whole request", github + "google-gemini/gemini-cli/issues/13326", true, false},
	{RefParameter, "A parameter is given by `$ref`", "Claude Code sends an object there as a string", github + "anthropics/claude-code/issues/18260", false, false},
	{OutputDialect, "`outputSchema` names draft-07 as its `$schema`", "Claude Desktop lists the tool and refuses to call it", github + "anthropics/claude-code/issues/86142", false, false},
	{Dialect, "A schema names another `$schema` than before", "a host whose validator lacks the dialect refuses the tool, as VS Code and Gemini CLI have done with 2020-12; MCP obliges hosts to know no other", github + "firecrawl/firecrawl-mcp-server/issues/112", false, false},
	{TypeList, "`type` is a list", "the Gemini API refuses the whole request", github + "aoci-spec/aoci-code/issues/61", true, false},
	{Keyword, "`inputSchema` has `const`, `exclusiveMinimum` or an `enum` of other than strings", "the Gemini API refuses the whole request", github + "weave-os/router/pull/65", true, false},
	{ToolCount, "There are over 40, 100 or 128 tools", "Cursor (in 2025) ignores those past 40, Windsurf takes 100 and VS Code Copilot 128, of all servers together", github + "microsoft/vscode-copilot-release/issues/11653", true, false},
	{ResultOffSchema, "A recorded result is invalid under the tool's `outputSchema`", "validating clients, such as the TypeScript SDK's, fail the call", github + "QuantConnect/mcp-server/issues/58", false, false},
}

// Refusal is one place that trips a rule.
type Refusal struct {
	Rule
	// Path is a JSON Pointer into the tool.
	Path string
	// Message says what is there and who refuses it.
	Message string
}

// Refuse returns the refusal of what is at path, under the rule with that id.
func Refuse(id, path, what string) Refusal {
	for _, rule := range Rules {
		if rule.ID == id {
			return Refusal{rule, path, what + "; " + rule.Who}
		}
	}
	panic("hostlimit: no rule " + id)
}
