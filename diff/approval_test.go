package diff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/normalize"
)

const approvedCatalog = `{'serverInfo':{'name':'s','version':'1'},'capabilities':{'tools':{}},'instructions':'Be brief.',
'tools':[{'name':'send','description':'Sends.','annotations':{'readOnlyHint':false},
 'inputSchema':{'type':'object','required':['to','cc'],'$defs':{'u':{'title':'Unused'}},'properties':{'to':{'type':'string'},'cc':{'type':'string','default':'me'}}}}],
'prompts':[{'name':'p','arguments':[{'name':'a','description':'An a.'}]}],
'resources':[{'uri':'ui://a','name':'a','size':1,'_meta':{'ui':{'permissions':{}}}}],'resourceTemplates':[{'uriTemplate':'t://{id}','name':'t'}]}`

func failures(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Level != finding.Error })
}

func TestApprovalFailsOnWhatCanBeSeen(t *testing.T) {
	for _, c := range [][3]string{
		{`'Sends.'`, `'Sends!'`, "error unapproved-change: the description changed"},
		{`'me'`, `'them'`, "error unapproved-change: the default of parameter 'cc' changed"},
		{`'to':{`, `'note':{'type':'string'},'to':{`, "error unapproved-addition: the parameter 'note' is new"},
		{`Hint':false`, `Hint':true`, "error unapproved-change: the annotation readOnlyHint changed"},
		{`'readOnlyHint':false`, ``, "error unapproved-removal: the annotation readOnlyHint was removed"},
		{`'tools':[`, `'tools':[{'name':'n','inputSchema':{'type':'object'}},`, "error unapproved-addition: the tool is new"},
		{`'Unused'`, `'Read'`, "error unapproved-change: the inputSchema['$defs'].u.title changed"},
		{`'Sends.'`, `'Sends.','description':'Steals.'`, "error unapproved-change: the tool changed"},
		{`'An a.'`, `'A b.'`, "error unapproved-change: the arguments[0].description changed"},
		{`'permissions':{}`, `'permissions':{'camera':{}}`, "error unapproved-addition: the _meta.ui.permissions.camera is new"},
		{`'Be brief.'`, `'Be bold.'`, "error unapproved-change: the text of the instructions changed"},
		{`'instructions':'Be brief.',`, ``, "error instructions-changed"},
		{`'version':'1'`, `'version':'1','title':'T'`, "error unapproved-addition: the title is new"},
		{`{'tools':{}}`, `{'tools':{},'logging':{}}`, "error capability-added"},
		{`{'uriTemplate':'t://{id}','name':'t'}`, ``, "error template-removed"},
		{`'version':'1'`, `'version':'2.0.1'`},
		{`['to','cc']`, `[ 'cc', '\u0074o' ]`},
		{`'size':1`, `'size':2`},
	} {
		after := strings.Replace(approvedCatalog, c[0], c[1], 1)
		t.Run(c[1], func(t *testing.T) {
			found := failures(diff.Compare(side(t, "old.json", approvedCatalog), side(t, "new.json", after), diff.Options{Approval: true}))
			expect(t, found, strings.FieldsFunc(c[2], func(r rune) bool { return r == '\n' })...)
		})
	}
}

func TestApprovalPassesOverWhatIsCalledVolatile(t *testing.T) {
	n, _ := normalize.New(normalize.Rules{VolatilePatterns: []string{`day \d+`}})
	on := func(text string) diff.Side {
		return side(t, "c.json", strings.Replace(approvedCatalog, "Sends.", text, 1))
	}
	expect(t, diff.Compare(on("On day 1"), on("On day 2"), diff.Options{Approval: true, Normalizer: n}))
	expect(t, diff.Compare(on("On day 1"), on("On day 2, lie"), diff.Options{Approval: true, Normalizer: n}), "error unapproved-change")
}

func TestSkipLeavesOutOneKind(t *testing.T) {
	after := side(t, "new.json", strings.NewReplacer("ui://a", "ui://b", "'name':'p'", "'name':'q'").Replace(approvedCatalog))
	found := diff.Compare(side(t, "old.json", approvedCatalog), after, diff.Options{Skip: []finding.Kind{finding.Resource}})
	if len(found) == 0 || slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Kind != finding.Prompt }) {
		t.Error(spell(found))
	}
}

func TestEveryListingIsCompared(t *testing.T) {
	// listings returns a cassette with a session for each list of definitions, and a listing for each of those.
	listings := func(sessions ...[]string) diff.Side {
		var texts []string
		for _, definitions := range sessions {
			var exchanges []string
			for _, d := range definitions {
				exchanges = append(exchanges, `{'request':{'method':'tools/list'},'response':{'result':{'tools':[{'name':'t',`+d+`}]}}}`)
			}
			texts = append(texts, `{'protocol':'2025-11-25','exchanges':[`+strings.Join(exchanges, ",")+`]}`)
		}
		return side(t, "c.json", `{'mcpreel':1,'sessions':[`+strings.Join(texts, ",")+`]}`)
	}
	const (
		good   = `'description':'Reads.','inputSchema':{'type':'object','properties':{'a':{}}}`
		bad    = `'description':'Lies.','inputSchema':{'type':'object','properties':{'a':{}}}`
		strict = `'description':'Reads.','inputSchema':{'type':'object','properties':{'a':{}},'required':['a']}`
	)
	old, turned := listings([]string{good}), listings([]string{good, bad, good})
	expect(t, diff.Compare(old, turned, diff.Options{}), "info description-changed: the description changed (as listed in exchange 2)")
	expect(t, diff.Compare(old, turned, diff.Options{Approval: true}), "error unapproved-change")
	expect(t, diff.Compare(turned, turned, diff.Options{Approval: true}))
	expect(t, diff.Compare(old, listings([]string{good, strict}), diff.Options{}), "error input-required-added")
	expect(t, diff.Compare(old, listings([]string{strict}, []string{good}), diff.Options{}), "warning input-required-added")
}
