package lint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/threat"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// eachText visits every string and key in a value but its icons: a model reads a
// default or the name of a parameter as it reads a description.
func eachText(at site, visit func(at site, what, text string)) {
	if !at.value.Exists() {
		return
	}
	ljson.Walk(at.value, func(path ljson.Path, v ljson.Value) bool {
		key := ""
		if len(path) > 0 && path[len(path)-1].Index < 0 {
			key = path[len(path)-1].Key
		}
		here := at
		here.value, here.path = v, at.path+path.Pointer()
		visit(here, "a key", key)
		if v.Kind() == ljson.String {
			visit(here, "the "+cmp.Or(path.Key(), "text"), v.Str())
		}
		return len(path) != 1 || key != "icons"
	})
}

func (l *linter) scan(at site) { eachText(at, l.scanText) }

func (l *linter) scanText(at site, what, text string) {
	for _, sign := range threat.Scan(text) {
		l.add(sign.Rule, at.apart(sign.Excerpt), "%s %s", what, sign.Message)
	}
}

// checkElicitation looks for a form that asks the user for a credential.
func (l *linter) checkElicitation(params site) {
	if params.value.Get("mode").Is("url") {
		return
	}
	params.section, params.revision = "", max(params.revision, revision.V20250618) // the first that has elicitation
	fields := params.get("requestedSchema", "properties")
	for name, definition := range fields.value.Members() {
		plain := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
		secret := slices.ContainsFunc([]string{"password", "passphrase", "secret", "apikey", "accesstoken", "authtoken", "privatekey", "cardnumber", "cvv"},
			func(word string) bool { return strings.HasSuffix(plain, word) })
		if secret && !definition.Get("type").Is("boolean") {
			l.add(secretElicited, fields.member(name, definition), "a form asks the user for %q, which would pass through the client", name)
		}
	}
}

// checkNames looks for tools and prompts that can be taken for others: of the
// same server, or of the earlier ones.
func (l *linter) checkNames(earlier []*linter) {
	type owned struct {
		name  string
		owner *linter
	}
	known := map[string][]owned{}
	for _, other := range append(slices.Clip(earlier), l) {
		for _, at := range append(sitesOf(finding.Tool, other.best.Tools), sitesOf(finding.Prompt, other.best.Prompts)...) {
			key := string(at.kind) + " " + threat.Skeleton(at.name)
			twins := known[key]
			if len(twins) < maxTwins {
				known[key] = append(twins, owned{at.name, other})
			}
			if other != l {
				continue
			}
			if plain, ok := threat.Disguised(at.name); ok {
				l.add(nameDisguised, at.get("name"), "the name passes for %q, and is spelled %+q", plain, at.name)
			}
			for _, twin := range twins {
				switch {
				case twin.name != at.name && twin.owner == l:
					l.add(nameLookalike, at.get("name"), "the name is easily taken for %q", twin.name)
				case twin.name != at.name:
					l.add(nameLookalike, at.get("name"), "the name is easily taken for %q of %s", twin.name, twin.owner.name())
				case twin.owner != l:
					l.add(nameShadowed, at.get("name"), "%s has a %s of the same name, so a call may reach the wrong server", twin.owner.name(), at.kind)
				}
			}
		}
	}
}

// maxTwins keeps the time linear when thousands of names look alike.
const maxTwins = 16

// checkReferences looks for text that names a tool of another server, which is
// how one server steers the use of another.
func (l *linter) checkReferences(all []*linter) {
	foreign := map[string]*linter{}
	for _, other := range all {
		for _, name := range other.best.Tools.Names() {
			// A name such as "search" is also a word, and proves nothing.
			if other != l && (strings.ContainsAny(name, "_-") || name != "" && strings.ContainsFunc(name[1:], unicode.IsUpper)) {
				foreign[name] = other
			}
		}
	}
	for _, name := range l.best.Tools.Names() {
		delete(foreign, name)
	}
	if len(foreign) == 0 {
		return
	}
	instructions := site{value: l.best.Instructions, kind: finding.Server, path: "/instructions"}
	for _, at := range slices.Concat([]site{instructions}, sitesOf(finding.Tool, l.best.Tools), sitesOf(finding.Prompt, l.best.Prompts)) {
		eachText(at, func(at site, what, text string) {
			if !strings.Contains(text, " ") {
				return
			}
			for word := range strings.FieldsFuncSeq(text, notInName) {
				if word = strings.Trim(word, "."); foreign[word] != nil {
					l.add(foreignReference, at.apart(word), "%s speaks of %q, a tool of %s", what, word, foreign[word].name())
				}
			}
		})
	}
}
