package extension

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// SkillListing is the list of a server's skills.
var SkillListing = revision.Listing{Method: revision.ListSkills, Field: "skills", Key: "uri", Capability: "resources"}

// SkillFile ends the URI of every skill.
const SkillFile = "/SKILL.md"

// SkillFolder returns the URI of the folder that a skill's entry describes.
func SkillFolder(skill ljson.Value) string {
	return strings.TrimSuffix(skill.Get("uri").Str(), SkillFile)
}

// SkillFiles returns the URIs of a skill's files, its SKILL.md first.
func SkillFiles(skill ljson.Value) []string {
	uris := []string{skill.Get("uri").Str()}
	for _, file := range skill.Get("resources").Elements() {
		if uri := file.Get("uri").Str(); uri != uris[0] && uri != "" {
			uris = append(uris, uri)
		}
	}
	return uris
}

// Digest spells the digest of a skill's file.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// SkillText returns what a model would read of a file's content, or "" if it is binary.
func SkillText(content ljson.Value) string {
	data, _ := Bytes(content)
	if !content.Get("text").Exists() && (!utf8.Valid(data) || strings.Contains(string(data), "\x00")) {
		return ""
	}
	return strings.TrimPrefix(string(data), "\uFEFF")
}

// DigestOf returns the digest that a skill lists for a file, or "".
func DigestOf(skill ljson.Value, uri string) string {
	for _, file := range skill.Get("resources").Elements() {
		if file.Get("uri").Is(uri) {
			return file.Get("digest").Str()
		}
	}
	return ""
}

// Folders holds skills' entries by the URIs of their folders.
type Folders map[string]ljson.Value

// Add takes the place of an earlier entry of the skill.
func (f Folders) Add(skill ljson.Value) { f[SkillFolder(skill)] = skill }

// Around returns the innermost skill whose folder is a URI or holds it, if any does.
func (f Folders) Around(uri string) ljson.Value {
	for end := len(uri); end > 0 && len(f) > 0; end = strings.LastIndex(uri[:end], "/") {
		if skill := f[uri[:end]]; skill.Exists() {
			return skill
		}
	}
	return nil
}
