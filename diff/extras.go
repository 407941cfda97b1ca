package diff

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

func extensionRules() []Rule {
	return []Rule{
		contract("app-broken", breaking, "An app that the server still names can no longer be read."),
		contract("app-changed", info, "The page of an app changed."),
		contract("skill-removed", breaking, "A skill is no longer listed."),
		contract("skill-added", info, "There is a new skill."),
		rule(finding.Model, "skill-changed", info, "The header or a file of a skill changed, or it gained or lost a file."),
		rule(finding.Security, "app-domain-added", finding.Error, "An app's `csp` allows an origin that it did not."),
		rule(finding.Security, "app-permission-added", finding.Error, "An app asks for a permission that it did not, such as the camera."),
	}
}

// extras is the comparison of apps and skills.
type extras struct {
	*comparison
	before, after listed.Extras
}

func (c *comparison) compareExtras() {
	if slices.Contains(c.Skip, finding.Resource) {
		return
	}
	x := extras{c, listed.ExtrasOf(c.before.Cassette), listed.ExtrasOf(c.after.Cassette)}
	if x.before.Apps.Known && x.after.Apps.Known {
		x.compareApps()
	}
	switch olds, news := x.before.Skills, x.after.Skills; {
	case olds.Known && news.Known:
		x.compareSkills()
	case len(olds.Entries) > 0:
		c.note("skills were not compared: the new side has no complete list of them")
	case len(news.Entries) > 0:
		c.note("skills were not compared: the old side has no complete list of them")
	}
}

// compareApps holds an app under a new URI to those that are gone, since a URI often
// has the version of its page.
func (x extras) compareApps() {
	gone := slices.DeleteFunc(slices.Clone(x.before.Apps.Entries), func(old catalog.Entry) bool {
		_, stays := x.after.Apps.Find(old.Name)
		return stays
	})
	for _, app := range x.after.Apps.Entries {
		earlier := gone
		if old, found := x.before.Apps.Find(app.Name); found {
			earlier = []catalog.Entry{old}
		}
		was, _ := x.before.Content(app.Name)
		is, read := x.after.Content(app.Name)
		e := entry{target{finding.Resource, app.Name}, was, is}
		switch {
		case !read && was.Exists():
			x.note("apps were not compared in full: the new side has no read of them")
		case was.Exists() && !is.Exists():
			x.add(e, e.finding("app-broken", "", "the app can no longer be read"))
		case was.Exists() && !ljson.Equal(x.masked(was), x.masked(is)):
			x.add(e, e.finding("app-changed", "", "the app's page changed"), string(x.masked(is)))
		}
		x.compareGrants(app, earlier)
	}
}

// masked returns what a content holds, less what the user calls volatile.
func (x extras) masked(content ljson.Value) ljson.Value {
	data, _ := extension.Bytes(content)
	return x.Normalizer.MaskNamed(ljson.NewString(string(data)))
}

func (x extras) compareGrants(app catalog.Entry, earlier []catalog.Entry) {
	content, _ := x.after.Content(app.Name)
	var had []extension.Grant
	for _, old := range earlier {
		// Grants may stand in the content alone, so it counts only if both sides have it.
		if _, read := x.before.Content(old.Name); !read && content.Exists() {
			x.note("apps were not compared in full: the old side has no read of them; take its snapshot again")
			content = nil
		}
		had = append(had, x.before.Grants(old)...)
	}
	for _, g := range extension.Grants(content, app.Definition) {
		e := entry{target{finding.Resource, app.Name}, nil, app.Definition}
		if slices.Contains(extension.Grants(content), g) {
			e.after = content
		}
		switch {
		case slices.Contains(had, g):
		case g.List == "":
			x.add(e, e.finding("app-permission-added", g.Pointer(), "the app now asks for the permission %q", g.Name))
		default:
			x.add(e, e.finding("app-domain-added", g.Pointer(), "the app's %s now has %q", g.List, g.Name), g.Name)
		}
	}
}

func (x extras) compareSkills() {
	for _, old := range x.before.Skills.Entries {
		if _, stays := x.after.Skills.Find(old.Name); !stays {
			e := entry{target{finding.Resource, old.Name}, old.Definition, nil}
			x.add(e, e.finding("skill-removed", "", "the skill was removed"))
		}
	}
	for _, skill := range x.after.Skills.Entries {
		old, found := x.before.Skills.Find(skill.Name)
		e := entry{target{finding.Resource, skill.Name}, old.Definition, skill.Definition}
		if x.scanText(e); found {
			x.compareSkill(e)
		} else {
			x.add(e, e.finding("skill-added", "", "the skill is new"))
		}
		for _, uri := range extension.SkillFiles(e.after) {
			was, _ := x.before.Content(uri)
			is, _ := x.after.Content(uri)
			if !ljson.Equal(was, is) {
				x.reportSigns(entry{target{finding.Resource, uri}, was, is}, "/text", "the file", extension.SkillText(was), extension.SkillText(is))
			}
		}
	}
}

func (x extras) compareSkill(e entry) {
	before, after := e.before.Get("frontmatter"), e.after.Get("frontmatter")
	for _, key := range changedKeys(x.Normalizer.MaskNamed(before), x.Normalizer.MaskNamed(after)) {
		spell := ljson.Value.String
		if key == "description" {
			spell = ljson.Value.Str
		}
		x.compareText(e, "skill-changed", ljson.Below("/frontmatter", key), "the skill's "+key, spell(before.Get(key)), spell(after.Get(key)))
	}
	olds, news := extension.SkillFiles(e.before), extension.SkillFiles(e.after)
	for _, uri := range olds {
		if !slices.Contains(news, uri) {
			x.add(e, e.finding("skill-changed", "/resources", "the skill no longer has the file %s", uri), uri)
		}
	}
	for _, uri := range news {
		was, _ := x.before.Content(uri)
		is, _ := x.after.Content(uri)
		file, read := entry{target{finding.Resource, uri}, was, is}, was.Exists() && is.Exists()
		switch digest := extension.DigestOf(e.after, uri); {
		case !slices.Contains(olds, uri):
			x.add(e, e.finding("skill-changed", "/resources", "the skill has the new file %s", uri), uri, digest)
		case read && ljson.Equal(x.masked(was), x.masked(is)), !read && digest == extension.DigestOf(e.before, uri):
		case read && extension.SkillText(was) != extension.SkillText(is):
			x.compareText(file, "skill-changed", "/text", "the skill's file", extension.SkillText(was), extension.SkillText(is))
		default:
			x.add(e, e.finding("skill-changed", "/resources", "the skill's file %s changed", uri), uri, digest)
		}
	}
}
