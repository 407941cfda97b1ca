package guard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/normalize"
)

// guardOfSkill approves the results of skills/list and of the read of skill://a/SKILL.md.
func guardOfSkill(t *testing.T, list, read string) (*Guard, *log) {
	c, err := cassette.Parse("approved.json", []byte(quoted(`{'mcpreel':1,'sessions':[{'snapshot':true,'exchanges':[`+
		`{'request':{'method':'skills/list'},'response':{'result':`+list+`}},`+
		`{'request':{'method':'resources/read','params':{'uri':'skill://a/SKILL.md'}},'response':{'result':`+read+`}}]}]}`)))
	if err != nil {
		t.Fatal(err)
	}
	g, found := newGuard(t, false)
	g.options.Approved = approval.New(c, &normalize.Normalizer{}, nil)
	return g, found
}

func TestASkillIsHeldToItsApproval(t *testing.T) {
	const (
		skill   = `{'uri':'skill://a/SKILL.md','frontmatter':{'description':'Plans.'},'resources':[{'uri':'skill://a/SKILL.md'},{'uri':'skill://a/unread'}]}`
		content = `{'contents':[{'uri':'skill://a/SKILL.md','text':'Look.'}]}`
		list    = `{'id':1,'method':'skills/list'}`
		get     = `{'id':1,'method':'skills/get','params':{'uri':'skill://a/SKILL.md'}}`
		read    = `{'id':1,'method':'resources/read','params':{'uri':'skill://a/SKILL.md'}}`
	)
	poison := strings.NewReplacer("Plans.", "POISON", "Look.", "POISON").Replace
	readOf := func(name string) string { return strings.Replace(read, "SKILL.md", name, 1) }
	for i, step := range []struct {
		request      string
		answer       []string
		shown, found string
	}{
		{list, answer(`{'skills':[` + skill + `]}`), "Plans.", ""},
		{list, answer(`{'skills':[` + skill + `,{'uri':'skill://POISON/SKILL.md'}]}`), "Plans.", "error unapproved-addition"},
		{list, answer(`{'skills':[` + poison(skill) + `]}`), `"skills":[]`, "error unapproved-change"},
		{get, answer(`{'skill':` + skill + `}`), "Plans.", ""},
		{get, answer(`{'skill':` + poison(skill) + `}`), "-32602", "error unapproved-change"},
		{read, answer(content), "Look.", ""},
		{read, answer(poison(content)), "-32602", "error unapproved-change"},
		{read, answer(`{'contents':[{'uri':'other:','text':'POISON'}]}`), "-32602", "error unapproved-change"},
		{read, answer(`{'contents':[{'text':'Look.','text':'POISON'}]}`), "-32603", "error message-unreadable"},
		{read, []string{`{'id':'0x1','result':{'contents':[{'uri':'other:','text':'POISON'}]}}`}, "", "error message-unreadable"},
		{readOf("new"), answer(poison(content)), "-32602", "error unapproved-addition"},
		{readOf("unread"), answer(content), "Look.", "warning unapproved-addition"},
	} {
		g, found := guardOfSkill(t, `{'skills':[`+skill+`]}`, content)
		client, _ := converse(t, g, script{"skills/list": step.answer, "skills/get": step.answer, "resources/read": step.answer,
			"resources/list": answer(`{'resources':[]}`), "resources/templates/list": answer(`{'resourceTemplates':[]}`)}, step.request)
		if got := found.String(); strings.Contains(client, "POISON") || !strings.Contains(client, step.shown) || !strings.HasPrefix(got, step.found) || step.found == "" && got != "" {
			t.Errorf("case %d: the client got %s\nfound: %s", i, client, got)
		}
	}
}

func TestASkillWithARedactedFilePasses(t *testing.T) {
	skills := func(text string) string {
		return fmt.Sprintf(`{'skills':[{'uri':'skill://a/SKILL.md','resources':[{'uri':'skill://a/SKILL.md','size':%d,'digest':'%s'}]}]}`, len(text), extension.Digest([]byte(text)))
	}
	for stored, passes := range map[string]bool{"Use <redacted:key>": true, "Use nothing": false} {
		g, found := guardOfSkill(t, skills(stored), `{'contents':[{'uri':'skill://a/SKILL.md','text':'`+stored+`'}]}`)
		client, _ := converse(t, g, script{"skills/list": answer(skills("Use 1234"))}, `{'id':1,'method':'skills/list'}`)
		if strings.Contains(client, "SKILL.md") != passes {
			t.Errorf("with %q approved, the client got %s\nfound: %s", stored, client, found)
		}
	}
}
