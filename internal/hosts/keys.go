package hosts

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

// Hosts act on an entry's keys, and some load no configuration at all if one is
// out of place. So an entry is wrapped only if each of its keys is listed here.
var (
	// editedKeys are the ones that wrapping reads or rewrites.
	editedKeys = slices.Concat(urlKeys, transportKeys,
		[]string{"command", "path", "args", "env", "environment", "headers", codexHeaders, codexEnvHeaders, codexBearer})

	// commandKeys say how to start a command. Beside a URL they do nothing, and
	// would begin to.
	commandKeys = []string{"cwd", "envFile", "dev", "sandboxEnabled", codexPassed}

	// signInKeys are for the host's own sign-in to a URL.
	signInKeys = []string{"auth", "oauth", "oauth_resource", "oauthClientId", "oauthClientSecret",
		"oauthGrantType", "oauthPublicClient", "oauthResource", "oauthScopes"}

	// neutralKeys mean the same for a command as for a URL, or with the values
	// that hindrance lets through, nothing.
	neutralKeys = strings.Fields(`
		name displayName description comment version gallery registry source settings extension
		enabled disabled required alwaysLoad startup_readiness isDefaultServer scopes
		timeout startup_timeout_sec startup_timeout_ms tool_timeout_sec request_timeout_ms slowConnectionThresholdMs
		tools includeTools excludeTools enabled_tools disabled_tools disabledTools omit_tools_from deferTools codemode
		trust autoApprove alwaysAllow default_tools_approval_mode supports_parallel_tool_calls tool_input_schema_max_bytes
		filterMapping disableToolCache disableSecretMasking safeForTelemetry events notifications headersRefreshTtlMs
		authProviderType oidc remote environment_id experimental_environment`)

	commandTransports = []string{"stdio", "local"}
	urlTransports     = []string{"http", "sse", "remote", "streamable-http", "streamable_http", "streamableHttp"}
)

// checkKeys returns an error that names the first key which wrapping would
// break, or does not know and was not told to keep.
func (e *Entry) checkKeys(keep []string) error {
	members := e.node().Children()
	if object, _ := e.process(); object != e.node() {
		members = slices.Concat(members, object.Children())
	}
	known := slices.Concat(editedKeys, commandKeys, signInKeys, neutralKeys, keep)
	for _, n := range members {
		if reason := e.hindrance(n); reason != "" {
			return e.errorf("cannot be wrapped: its %q %s", n.Key, reason)
		}
		if !slices.Contains(known, n.Key) && !isComment(n.Key) {
			return e.errorf("has the key %q, which mcpreel does not know; if %s may see it beside mcpreel's command, add --keep-key %[1]s",
				n.Key, e.host.title)
		}
	}
	return nil
}

// isComment knows the keys in which people write notes.
func isComment(key string) bool { return strings.IndexAny(key, "_$/#") == 0 }

// hindrance says why the server would stop working behind mcpreel because of a
// member of its entry, or returns "".
func (e *Entry) hindrance(n *configfile.Node) string {
	const (
		hostsToken = "asks for a token that only the host can get; put a token in the entry's headers in its place"
		elsewhere  = "starts the server on another machine, which has neither this mcpreel nor the cassette"
		transports = "and mcpreel speaks only stdio, Streamable HTTP and SSE"
	)
	remote, value := e.url() != nil, n.Text()
	on := n.Kind() != configfile.Missing && value != "false"
	switch key := n.Key; {
	case !on:
	case key == "tcp", slices.Contains(transportKeys, key) && value == "ws":
		return "asks for WebSockets, " + transports
	case slices.Contains(transportKeys, key) && remote && !slices.Contains(urlTransports, value):
		return "names no transport that reaches a URL, " + transports
	case slices.Contains(transportKeys, key) && !remote && !slices.Contains(commandTransports, value):
		return "names no transport that starts a command; correct it"
	case slices.Contains(urlKeys, key) && !remote && value != "":
		return `stands beside a "command", and hosts differ in which they use; remove one`
	case n == e.url() && !e.reachable(value):
		return "is no http or https address, and mcpreel cannot reach a socket, a pipe or a WebSocket"
	case key == "headersHelper", strings.HasPrefix(key, "http_headers_helper"):
		return "makes headers with a program that only the host runs; put them in the entry's headers in its place"
	case key == "authProviderType" && value != "dynamic_discovery", key == "targetAudience", key == "targetServiceAccount",
		key == "auth" && remote && text(n) != "" && value != "oauth", key == "oidc" && remote,
		key == "oauth" && (n.Get("xaa").Text() == "true" || n.Get("enterpriseManaged").Text() == "true"):
		return hostsToken
	case key == "bearer_token":
		return "is refused by Codex itself; use " + codexBearer
	case key == "remote", (key == "environment_id" || key == "experimental_environment") && value != "local":
		return elsewhere
	case key == "sandboxEnabled" && !remote:
		return "would keep mcpreel from writing the cassette; turn it off while you record"
	case key == "dev" && !remote && n.Get("debug") != nil:
		return `has "debug", which needs the server's own program as the command; remove it while you record`
	}
	return ""
}

// reachable gives an address that starts with a variable that only the host
// knows the benefit of the doubt.
func (e *Entry) reachable(address string) bool {
	if filled, err := e.expand(address); err == nil && filled != "" {
		address = filled
	}
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(address)), "://")
	return scheme == "http" || scheme == "https" || strings.ContainsAny(scheme, "${")
}

// inTheWay returns the members of a remote entry that must not stand beside a
// command.
func (e *Entry) inTheWay() []*configfile.Node {
	keys := slices.Concat(commandKeys, []string{codexBearer, codexEnvHeaders})
	if !e.host.warnsOfUnknownKeys { // and takes the sign-in's keys anywhere
		keys = append(keys, signInKeys...)
	}
	return e.members(keys...)
}

// checkWrapped returns an error if the host would object to the entry as it is
// once wrapped.
func (e *Entry) checkWrapped() error {
	for _, n := range e.node().Children() {
		if key, aside := strings.CutPrefix(n.Key, asidePrefix); aside && e.host.warnsOfUnknownKeys {
			return e.errorf("has a %q that does nothing now and would be in the way; remove it", key)
		}
	}
	return nil
}

// checkLayers refuses a remote server that another of Codex's files describes
// too. Codex merges the two key by key, and a command beside a URL is fatal.
func (e *Entry) checkLayers() error {
	if e.host.name != "codex" {
		return nil
	}
	found, _ := e.machine.Scan(Where{Host: e.host.name})
	for _, other := range found.Entries {
		if other.Name == e.Name && other.path != e.path && len(other.fatalToCodex()) > 0 {
			return e.errorf("is also in %s, and Codex would merge that entry's URL settings with this one's command; keep the server in one file", other.Place())
		}
	}
	return nil
}

// fatalToCodex returns the members that make Codex refuse its whole file if the
// entry has a command.
func (e *Entry) fatalToCodex() []*configfile.Node {
	if !e.isCodex() {
		return nil
	}
	return e.members("url", "auth", "oauth", "oauth_resource", codexHeaders, codexEnvHeaders, codexBearer,
		"http_headers_helper", "http_headers_helper_env_vars")
}

// members returns those of the keys that the entry has.
func (e *Entry) members(keys ...string) []*configfile.Node {
	var members []*configfile.Node
	for _, key := range keys {
		if n := e.node().Get(key); n != nil {
			members = append(members, n)
		}
	}
	return members
}
