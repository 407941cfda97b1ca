// Package extension holds the facts about the official extensions of MCP: tasks,
// apps and skills.
package extension

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// The ids under which a server or a client declares each.
const (
	Tasks  = revision.MetaPrefix + "tasks"
	Apps   = revision.MetaPrefix + "ui"
	Skills = revision.MetaPrefix + "skills"
)

// Declared reports whether the capabilities of a server or a client have an extension.
func Declared(capabilities ljson.Value, id string) bool {
	return capabilities.Get("extensions", id).Kind() > ljson.Null
}

// ContentIndex returns which of the contents in the result of a read is the resource
// itself, or -1.
func ContentIndex(result ljson.Value, uri string) int {
	return slices.IndexFunc(result.Get("contents").List(), func(content ljson.Value) bool { return content.Get("uri").Is(uri) })
}

// Bytes returns what one of a read's contents holds, and false for bad base64.
func Bytes(content ljson.Value) ([]byte, bool) {
	if text := content.Get("text"); text.Kind() == ljson.String {
		return []byte(text.Str()), true
	}
	blob := content.Get("blob")
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(blob.Str(), "=\r\n"))
	return data, err == nil && blob.Kind() == ljson.String
}
