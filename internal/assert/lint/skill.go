package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// checkSkillMethod checks an answer to one of the extension's three methods.
func (s *sessionLinter) checkSkillMethod(e *cassette.Exchange, o outcome) {
	if !extension.Declared(s.first.Capabilities, extension.Skills) && (s.first.Capabilities.Exists() || !s.modern(e)) {
		return // a server may have methods of its own under these names
	}
	uri := e.Params().Get("uri").Str()
	switch method := e.Method(); {
	case method == revision.ReadDirectory:
		s.checkDirectory(e, o)
	case strings.Contains(uri, probeName):
		s.expectUnknown(skillMethod, "an unknown skill", o)
	case o.is(jsonrpc.CodeMethodNotFound), o.failed() && method == revision.ListSkills && !e.Params().Get("cursor").Exists():
		s.add(skillMethod, o.site, "the server declares skills, and the request gets %s", o)
	case o.failed():
		if s.skills.Around(uri).Get("uri").Is(uri) {
			s.add(skillMethod, o.site, "a listed skill gets %s", o)
		}
	case method == revision.ListSkills:
		s.shape(skillMethod, o.site, "the result", must("skills", ljson.Array), may("nextCursor", ljson.String))
		for _, entry := range o.get("skills").elements() {
			s.checkSkill(entry)
		}
	case !o.value.Get("skill", "uri").Is(uri):
		s.add(skillMethod, o.get("skill"), "the result must have the skill that was asked for")
	default:
		s.checkSkill(o.get("skill"))
	}
}

func (s *sessionLinter) expectUnknown(rule, what string, o outcome) {
	if !o.is(jsonrpc.CodeInvalidParams) {
		s.add(rule, o.apart(what), "%s gets %s, in place of -32602", what, o)
	}
}

// checkSkillRead holds a file to the entry of its skill, and scans it.
func (s *sessionLinter) checkSkillRead(o outcome) {
	skill, file := s.skills.Around(o.name), s.skills.files[o.name]
	isMain, listsAll := skill.Get("uri").Is(o.name), skill.Get("resources").Kind() == ljson.Array
	switch {
	case !skill.Exists():
		return
	case strings.HasSuffix(o.name, probeName):
		if o.modern() {
			s.expectUnknown(skillMethod, "an unknown file", o)
		}
		return
	case !file.Exists() && !isMain && (o.failed() || o.name == extension.SkillFolder(skill)):
		return
	case !file.Exists() && !isMain && listsAll:
		s.add(skillEntry, o.site, "the file is served, and its skill does not list it")
	}
	content, ok := s.contentOf(skillUnreadable, "the skill's file", o)
	if !ok {
		return
	}
	content.path = ""
	text := extension.SkillText(content.value)
	s.scanText(content.get("text"), "the file", text)
	if kind := content.get("mimeType"); isMain && !strings.HasPrefix(kind.value.Str(), "text/markdown") {
		s.add(skillAdvice, kind, "SKILL.md should be text/markdown, and its type is %s", describe(kind.value))
	}
	s.checkDigest(content, file)
	if isMain {
		s.checkFrontmatter(content, text, skill.Get("frontmatter"))
	}
}

// checkDigest compares a content with its file's entry, which may be missing.
func (s *sessionLinter) checkDigest(content site, file ljson.Value) {
	data, _ := extension.Bytes(content.value)
	digest, listed := extension.Digest(data), file.Get("digest").Str()
	size, sized := file.Get("size").Int()
	switch {
	case digest != listed && file.Exists() && (standsIn(string(data)) || standsIn(content.value.Get("blob").Str()) || standsIn(listed)):
		s.add(contentUnchecked, content, "a part of the file is redacted, so its digest was not checked")
	case isDigest(listed) && digest != listed:
		s.add(skillDigest, content, "the file has the digest %s, and its skill lists %s", digest, listed)
	case sized && size != int64(len(data)):
		s.add(skillDigest, content, "the file has %d bytes, and its skill lists %d", len(data), size)
	}
}

func (s *sessionLinter) checkFrontmatter(content site, text string, listed ljson.Value) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], isFence)
	if !isFence(lines[0]) || end < 0 {
		s.add(skillFrontmatter, content, "SKILL.md must begin with a YAML header between two lines of ---")
		return
	}
	header := "\n" + strings.Join(lines[1:end+1], "\n") + "\n" // an error counts lines as the file does
	root, err := yamlfile.Parse("SKILL.md", []byte(header))
	if err != nil {
		s.add(skillFrontmatter, content, "the header cannot be read: %v", err)
		return
	}
	written := root.JSON()
	fields := maps.Collect(written.Members())
	maps.Insert(fields, listed.Members())
	for key := range fields {
		inFile, inEntry := written.Get(key), listed.Get(key)
		// A YAML library may drop the last line break of a block of text.
		sameText := inFile.Kind() == ljson.String && inEntry.Kind() == ljson.String && strings.TrimRight(inFile.Str(), "\n") == strings.TrimRight(inEntry.Str(), "\n")
		if !ljson.Equal(inFile, inEntry) && !sameText && !standsIn(inFile.String()+inEntry.String()) {
			s.add(skillFrontmatter, content.apart(key), "%s is %s in SKILL.md, and differs in the skill's entry, where it is %s", describe(ljson.NewString(key)), describe(inFile), describe(inEntry))
		}
	}
}

// folderType is the type of a folder among a directory's children.
const folderType = "inode/directory"

func (s *sessionLinter) checkDirectory(e *cassette.Exchange, o outcome) {
	folder := e.Params().Get("uri").Str()
	owed := map[string]bool{} // children, and whether each is a folder
	for uri := range s.skills.files {
		if path, inside := strings.CutPrefix(uri, folder+"/"); inside {
			name, _, deeper := strings.Cut(path, "/")
			owed[folder+"/"+name] = deeper
		}
	}
	o.distinct = folder
	switch {
	case !s.first.Capabilities.Get("extensions", extension.Skills, "directoryRead").True():
	case s.skills.files[folder].Exists():
		s.expectUnknown(skillDirectory, "a file", o)
	case o.failed() && len(owed) > 0:
		s.add(skillDirectory, o.site, "the folder %s gets %s", folder, o)
	case !o.failed() && s.shape(skillDirectory, o.site, "the result", must("resources", ljson.Array)):
		for _, child := range o.get("resources").elements() {
			uri := child.value.Get("uri").Str()
			if name, inside := strings.CutPrefix(uri, folder+"/"); !inside || name == "" || strings.Contains(name, "/") {
				s.add(skillDirectory, child, "%s is no direct child of %s, or ends in a slash", describe(child.value.Get("uri")), folder)
			} else if owed[uri] && !child.value.Get("mimeType").Is(folderType) {
				s.add(skillDirectory, child, "the folder %s must have the type %s", uri, folderType)
			}
			delete(owed, strings.TrimSuffix(uri, "/"))
		}
		if len(owed) > 0 && !ljson.HasAny(o.value, "nextCursor") && !ljson.HasAny(e.Params(), "cursor") {
			s.add(skillDirectory, o.get("resources"), "the folder's children lack %s", slices.Min(slices.Collect(maps.Keys(owed))))
		}
	}
}
