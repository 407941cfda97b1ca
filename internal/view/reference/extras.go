package reference

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// apps adds what each app asks its host to allow.
func (p *page) apps(x listed.Extras) {
	var rows [][]string
	for _, app := range x.Apps.Entries {
		var permissions, origins []string
		for _, g := range x.Grants(app) {
			if g.List == "" {
				permissions = append(permissions, code(g.Name))
			} else {
				origins = append(origins, code(g.Name)+" ("+strings.TrimSuffix(g.List, "Domains")+")")
			}
		}
		content, _ := x.Content(app.Name)
		spell := func(items []string) string {
			if !content.Exists() {
				items = append(items, "not read")
			} else if items == nil {
				return "none"
			}
			return strings.Join(items, "<br>")
		}
		rows = append(rows, []string{code(app.Name), spell(permissions), spell(origins)})
	}
	if rows != nil {
		p.heading(2, "Apps")
		p.block(table([]string{"URI", "Permissions", "Origins"}, rows))
	}
}

func (p *page) skills(x listed.Extras) {
	var rows [][]string
	for _, skill := range x.Skills.Entries {
		var files []string
		for _, uri := range extension.SkillFiles(skill.Definition) {
			files = append(files, code(strings.TrimPrefix(uri, extension.SkillFolder(skill.Definition)+"/")))
		}
		header := skill.Definition.Get("frontmatter")
		rows = append(rows, []string{cell(header.Get("name").Str()), code(skill.Name), cell(header.Get("description").Str()), strings.Join(files, "<br>")})
	}
	if rows != nil {
		p.heading(2, "Skills")
		p.block(table([]string{"Skill", "URI", "Description", "Files"}, rows))
	}
}
