package lint

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
)

// What every host must take of one skill.
const (
	maxSkillFiles = 512
	maxSkillSize  = 16 << 20
)

// skills is what a session was last told of them.
type skills struct {
	extension.Folders
	byName map[string]string      // URIs
	files  map[string]ljson.Value // entries of files, by URI
}

// checkSkill checks an entry of skills/list or skills/get, and remembers it.
func (s *sessionLinter) checkSkill(entry site) {
	at := site{value: entry.value, near: entry.near, kind: finding.Resource, name: entry.value.Get("uri").Str(), revision: entry.revision}
	if !s.shape(skillEntry, at, "a skill", must("uri", ljson.String), must("frontmatter", ljson.Object)) || at.name == "" {
		return
	}
	if header := at.get("frontmatter"); header.value.Kind() == ljson.Object {
		s.checkSkillHeader(header)
		s.scan(header)
	}
	name := at.value.Get("frontmatter", "name").Str()
	if name != "" && !strings.HasSuffix(at.name, "/"+name+extension.SkillFile) {
		s.add(skillEntry, at.get("uri"), "the URI must end in the skill's name and %s", extension.SkillFile)
	}
	if other, taken := s.skills.byName[name]; taken && other != at.name {
		s.add(skillAdvice, at.get("frontmatter", "name"), "%s has the same name", other)
	} else {
		s.skills.byName[name] = at.name
	}
	s.skills.Add(at.value)
	switch files := at.get("resources"); {
	case files.value.Kind() == ljson.Array:
		s.checkSkillFiles(files, extension.SkillFolder(at.value))
	case !files.value.Is("dynamic"):
		s.add(skillEntry, files, `resources must be an array or "dynamic", and is %s`, describe(files.value))
	}
}

func (s *sessionLinter) checkSkillHeader(at site) {
	s.shape(skillEntry, at, "the frontmatter", must("name", ljson.String), must("description", ljson.String), may("compatibility", ljson.String), may("metadata", ljson.Object))
	for key, most := range map[string]int{"name": 64, "description": 1024, "compatibility": 500} {
		if text := at.get(key); text.value.Is("") || utf8.RuneCountInString(text.value.Str()) > most {
			s.add(skillEntry, text, "the %s must have 1 to %d characters", key, most)
		}
	}
	name := at.get("name")
	foreign := func(r rune) bool {
		return r != '-' && !unicode.IsDigit(r) && (!unicode.IsLetter(r) || unicode.IsUpper(r))
	}
	if text := name.value.Str(); text != "" && (strings.ContainsFunc(text, foreign) || slices.Contains(strings.Split(text, "-"), "")) {
		s.add(skillEntry, name, "a name may have only lowercase letters, digits and single inner hyphens, and is %s", describe(name.value))
	}
	metadata := at.get("metadata")
	for key, value := range metadata.value.Members() {
		if value.Kind() != ljson.String {
			s.add(skillEntry, metadata.member(key, value), "a value of metadata must be a string, and is %s", describe(value))
		}
	}
}

func (s *sessionLinter) checkSkillFiles(files site, folder string) {
	seen, total := map[string]bool{}, 0.0
	for _, file := range files.elements() {
		if !s.shape(skillEntry, file, "a file", must("uri", ljson.String), must("digest", ljson.String), must("size", ljson.Number)) {
			continue
		}
		uri, digest := file.value.Get("uri").Str(), file.get("digest")
		if path, inside := strings.CutPrefix(uri, folder+"/"); !inside || slices.Contains(strings.Split(path, "/"), "..") {
			s.add(skillEntry, file.get("uri"), "the file %s is outside the skill's folder", describe(file.value.Get("uri")))
		} else if seen[uri] {
			s.add(skillEntry, file.get("uri"), "the file %s is listed twice", describe(file.value.Get("uri")))
		}
		if text := digest.value.Str(); !isDigest(text) && !standsIn(text) {
			s.add(skillEntry, digest, "a digest must be sha256: and 64 lowercase hex digits, and is %s", describe(digest.value))
		}
		size, _ := file.value.Get("size").Float()
		seen[uri], s.skills.files[uri], total = true, file.value, total+size
	}
	if !seen[files.name] {
		s.add(skillEntry, files, "the files must include the skill's own SKILL.md")
	}
	if len(seen) > maxSkillFiles || total > maxSkillSize {
		s.add(skillAdvice, files, "the skill has %d files and %.0f bytes, and hosts need take only %d and %d", len(seen), total, maxSkillFiles, maxSkillSize)
	}
}

func isDigest(text string) bool {
	digits, ok := strings.CutPrefix(text, "sha256:")
	return ok && len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
}
