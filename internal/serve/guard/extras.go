package guard

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// approvedSkills returns a result less the skills that are not approved, or a refusal if
// it is one such skill.
func (g *Guard) approvedSkills(result ljson.Value) (ljson.Value, error) {
	if !g.options.Approved.Covers(listed.Skills) {
		return result, nil
	}
	refused := func(skill ljson.Value) bool {
		findings := g.options.Approved.Judge(listed.Skill(skill), "")
		g.report(findings...)
		return approval.Refuses(findings)
	}
	values, err := pick(result, "skill", "skills")
	switch one, page := values[0], values[1]; {
	case err != nil:
		return nil, err
	case one.Kind() > ljson.Null && refused(one):
		return nil, g.unapproved("this skill is new, or has changed since it was approved")
	case page.Kind() > ljson.Null && page.Kind() != ljson.Array:
		return nil, errors.New(`its "skills" is no array`)
	}
	if shown := slices.DeleteFunc(values[1].List(), refused); len(shown) < values[1].Len() {
		result = result.With("skills", ljson.NewArray(shown...))
	}
	return result, nil
}

// checkContents returns a refusal if what was read asks for a wider sandbox than is
// approved, or is a skill's file and not the approved one. asked may be nil.
func (c *channel) checkContents(result ljson.Value, asked *request) error {
	approved := c.options.Approved
	if !approved.Covers(listed.Resources) {
		return nil
	}
	contents, err := pick(result, "contents")
	if err != nil {
		return err
	}
	known := asked != nil && asked.method == revision.ReadResource
	refused := func(item listed.Item) bool {
		findings := approved.Judge(item, "")
		c.report(findings...)
		return approval.Refuses(findings) || !known && len(findings) > 0
	}
	for _, content := range contents[0].Elements() {
		meta := content.Get("_meta")
		if err := cmp.Or(plain(content, "_meta", "text", "blob"), plain(meta, "ui"), plain(meta.Get("ui"), listed.GrantKeys...)); err != nil {
			return err
		}
		uri := content.Get("uri").Str()
		if known {
			uri = asked.uri
		}
		if refused(listed.App(uri, content)) {
			return c.unapproved("this app asks for other permissions than were approved")
		}
		if !known && approved.HasSkills() { // a client may take it for a skill's file, whatever its URI
			return errors.New("it has a resource's content, and answers no open read")
		}
		if approved.InSkill(uri) && refused(listed.SkillFile(uri, content)) {
			return c.unapproved("this file of a skill is new, or has changed since it was approved")
		}
	}
	return nil
}
