package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// hostPrefixes start the keys of _meta in which a host names the conversation or
// the model's call that a request belongs to.
var hostPrefixes = []string{"claudecode/", "vscode.", "x-codex-", "codex/", "antigravity.google/", "ai.opencode/", "openai/session"}

// isBookkeeping reports whether a key of a request's _meta only says where the
// request came from. Such a value is new with each call, and asks for nothing.
func isBookkeeping(key string, meta JSON) bool {
	return oneOf(key, "traceparent", "tracestate", "baggage") ||
		slices.ContainsFunc(hostPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) ||
		strings.HasSuffix(key, "Id") && meta.Get("x-codex-turn-metadata").Exists() // Codex CLI's callId and threadId have no prefix
}

// withBookkeepingOf returns a fresh request with a stored one's values under the
// bookkeeping keys that both have.
func withBookkeepingOf(stored, fresh JSON) JSON {
	old, meta := stored.Get("params", "_meta"), fresh.Get("params", "_meta")
	for key, v := range meta.Members() {
		if was := old.Get(key); was.Exists() && isBookkeeping(key, meta) && !ljson.Equal(was, v) {
			fresh = fresh.WithAt([]string{"params", "_meta", key}, was)
		}
	}
	return fresh
}
