package diff_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// x is a schema whose one property has the given schema.
func x(sub string) string { return `{'type':'object','properties':{'x':` + sub + `}}` }

func object(members string) string { return `{'type':'object',` + members + `}` }

const (
	circle = `{'type':'object','properties':{'kind':{'const':'circle'},'r':{'type':'number'}},'required':['kind','r']}`
	square = `{'type':'object','properties':{'kind':{'const':'square'},'side':{'type':'number'}},'required':['kind']}`
	tree   = `'properties':{'x':{'$ref':'#/$defs/n'}},'$defs':{'n':{'type':'object','properties':{'kids':{'type':'array','items':{'$ref':'#/$defs/n'}},'id':%s}}}`
	old7   = `'$schema':'http://json-schema.org/draft-07/schema#',`
	// zodEmail is the pattern that zod 4 adds to the format.
	zodEmail = `^(?!\\.)(?!.*\\.\\.)([A-Za-z0-9_+\\-\\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\\-]*\\.)+[A-Za-z]{2,}$`
)

// narrowings are pairs of schemas of which the second accepts less, with the one
// error or warning that they give as inputs.
var narrowings = []struct{ wide, narrow, want string }{
	{x(`{'type':'number'}`), x(`{'type':'integer'}`), `error input-type-narrowed: parameter 'x' changed from number to integer {'x':1.5}`},
	{x(`{'anyOf':[{'type':'string'},{'type':'null'}]}`), x(`{'type':'string'}`), `error input-type-narrowed: parameter 'x' changed from string or null to string {'x':null}`},
	{x(`{'type':'string','nullable':true}`), x(`{'type':'string'}`), `error input-type-narrowed`},
	{x(`true`), x(`false`), `error input-type-narrowed: parameter 'x' is no longer allowed`},
	{x(`{'enum':['a','b','c']}`), x(`{'oneOf':[{'const':'b'}]}`), `error input-enum-narrowed: parameter 'x' no longer accepts 'a', 'c' {'x':'a'}`},
	{x(`{'type':'string'}`), x(`{'enum':['example']}`), `error input-enum-narrowed: parameter 'x' is now limited to ['example']`},
	{x(`{'type':'integer','minimum':1,'maximum':3}`), x(`{'enum':[1,2]}`), `error input-enum-narrowed: parameter 'x' is now limited to [1,2] {'x':3}`},
	{x(`{'enum':[{'a':1},[2]]}`), x(`{'enum':[{'a':1},[3]]}`), `error input-enum-narrowed: parameter 'x' no longer accepts [2] {'x':[2]}`},
	{x(`{'anyOf':[{'enum':['a','b']},{'type':'string','pattern':'^x-'}]}`), x(`{'anyOf':[{'enum':['a']},{'type':'string','pattern':'^x-'}]}`), `error input-enum-narrowed: parameter 'x' no longer accepts 'b' {'x':'b'}`},
	{x(`{'oneOf':[` + circle + `,` + square + `]}`), x(circle), `error input-variant-removed: parameter 'x' can no longer be an object where kind is 'square' {'x':{'kind':'square'}}`},
	{x(`{'anyOf':[` + circle + `,` + square + `]}`), x(`{'anyOf':[` + strings.Replace(square, "number", "integer", 1) + `,` + circle + `]}`),
		`error input-type-narrowed: parameter 'x.side' (where kind is 'square') changed from number to integer {'x':{'kind':'square','side':1.5}}`},
	{x(`{'anyOf':[` + object(`'required':['url']`) + `,` + object(`'required':['path']`) + `]}`), x(object(`'required':['url']`)), `error input-variant-removed: parameter 'x' can no longer be an object with ['path']`},
	{x(`{'anyOf':[{'type':'array','items':{'type':'string'}},{'type':'array','items':{'type':'number'}}]}`), x(`{'type':'array','items':{'type':'string'}}`), `error input-type-narrowed: parameter 'x[]' changed from number to string {'x':[1]}`},
	{x(`{}`), object(`'properties':{'x':{}},'required':['x']`), `error input-required-added: parameter 'x' is now required {}`},
	{x(`{'type':'string'}`), object(`'properties':{'x':{'type':'string'},'n':{'type':'integer'}},'required':['n']`), `error input-required-added: parameter 'n' is new and required {}`},
	{object(`'properties':{'x':{'type':'boolean'}},'additionalProperties':false`), object(`'properties':{},'additionalProperties':false`), `error input-property-removed: parameter 'x' was removed, and is now rejected {'x':true}`},
	{object(`'properties':{'user_id':{'type':'integer'}},'required':['user_id']`), object(`'properties':{'userId':{'type':'integer'}},'required':['userId']`), `error input-property-renamed: parameter 'user_id' was renamed to 'userId' {'user_id':1}`},
	{x(`{}`), object(`'properties':{'x':{}},'additionalProperties':false`), `warning input-closed: the input no longer allows undeclared properties {'extra':'example'}`},
	{x(`{}`), object(`'allOf':[` + x(`{}`) + `],'unevaluatedProperties':false`), `warning input-closed`},
	{x(object(`'additionalProperties':{'type':'string'}`)), x(object(`'additionalProperties':false`)), `error input-entries-removed`},
	{x(object(`'additionalProperties':{'type':'number'}`)), x(object(`'additionalProperties':{'type':'integer'}`)), `error input-type-narrowed: parameter 'x.*' changed from number to integer {'x':{'extra':1.5}}`},
	{x(object(`'patternProperties':{'^v\\d$':{'type':'number'}}`)), x(object(`'patternProperties':{'^v\\d$':{'type':'integer'}}`)), `error input-type-narrowed: parameter 'x./^v\\d$/' changed from number to integer {'x':{'v1':1.5}}`},
	{x(`{'type':'number','minimum':0}`), x(`{'type':'number','exclusiveMinimum':0}`), `error input-range-narrowed: parameter 'x' now has exclusiveMinimum 0 in place of minimum 0 {'x':0}`},
	{x(`{'type':'integer','maximum':100}`), x(`{'type':'integer','maximum':50}`), `error input-range-narrowed: parameter 'x' now has maximum 50 in place of maximum 100 {'x':51}`},
	{x(`{'type':'integer'}`), x(`{'type':'integer','minimum':-9007199254740991,'maximum':9007199254740991}`), `warning input-safe-integer-added`},
	{x(`{'type':'number','multipleOf':0.1}`), x(`{'type':'number','multipleOf':0.5}`), `error input-multiple-narrowed`},
	{x(`{'type':'string'}`), x(`{'type':'string','minLength':1}`), `error input-length-narrowed: parameter 'x' now has minLength 1 {'x':''}`},
	{x(`{'type':'string','pattern':'^[a-f0-9]+$'}`), x(`{'type':'string','pattern':'^[a-f0-9]+$','maxLength':5000}`), `error input-length-narrowed`},
	{x(`{'type':'string','format':'email'}`), x(`{'type':'string','format':'email','maxLength':20}`), `error input-length-narrowed: parameter 'x' now has maxLength 20 {'x':'userrrrrr@example.com'}`},
	{x(`{'type':'string','pattern':'^[A-Z]{2,4}-\\d+$'}`), x(`{'type':'string','pattern':'^[A-Z]{2,3}-\\d+$'}`), `error input-pattern-narrowed: parameter 'x' now has pattern /^[A-Z]{2,3}-\d+$/ in place of pattern /^[A-Z]{2,4}-\d+$/ {'x':'AAAA-1'}`},
	{x(`{'type':'string','pattern':'` + zodEmail + `'}`), x(`{'type':'string','pattern':'` + strings.Replace(zodEmail, "{2,}", "{2,3}", 1) + `'}`), `error input-pattern-narrowed`},
	{x(`{'type':'string'}`), x(`{'type':'string','format':'uuid'}`), `warning input-format-narrowed: parameter 'x' now has format uuid; a server that checks formats rejects 'example'`},
	{x(`{'type':'array'}`), x(`{'type':'array','minItems':1}`), `error input-array-narrowed: parameter 'x' now has minItems 1 {'x':[]}`},
	{x(`{'type':'array','items':{'type':'string'},'uniqueItems':true}`), x(`{'type':'array','items':{'type':'string'},'uniqueItems':true,'maxItems':100}`), `error input-array-narrowed`},
	{x(`{'type':'array','items':{'type':'integer'}}`), x(`{'type':'array','items':{'type':'integer'},'uniqueItems':true}`), `error input-array-narrowed: parameter 'x' now has uniqueItems {'x':[1,1]}`},
	{x(`{'type':'array','minItems':1}`), x(`{'type':'array','minItems':1,'contains':{'type':'string'}}`), `error input-array-narrowed`},
	{object(old7 + `'properties':{'x':{'type':'array','items':[{'type':'null'},{'type':'number'}]}}`), x(`{'type':'array','prefixItems':[{'type':'null'},{'type':'integer'}]}`), `error input-type-narrowed: parameter 'x[1]' changed from number to integer {'x':[null,1.5]}`},
	{x(`{}`), object(`'properties':{'x':{}},'minProperties':1`), `error input-object-narrowed: the input now has minProperties 1 {}`},
	{x(object(`'additionalProperties':{'type':'null'}`)), x(object(`'additionalProperties':{'type':'null'},'propertyNames':{'pattern':'^[A-Z]'}`)), `error input-object-narrowed`},
	{object(`'properties':{'a':{},'b':{}}`), object(`'properties':{'a':{},'b':{}},'dependentRequired':{'a':['b']}`), `error input-dependency-added: the input now needs ['b'] when it has 'a' {'a':'example'}`},
	{object(old7 + `'properties':{'a':{},'b':{}}`), object(old7 + `'properties':{'a':{},'b':{}},'dependencies':{'a':{'required':['b']}}`), `error input-dependency-added`},
	{x(`{'type':'string'}`), x(`{'type':'string','not':{'const':'root'}}`), `error input-condition-narrowed: parameter 'x' allows less under 'not'`},
	{object(`'properties':{'a':{'enum':[1,2]},'b':{}}`), object(`'properties':{'a':{'enum':[1,2]},'b':{}},'if':{'properties':{'a':{'const':2}},'required':['a']},'then':{'required':['b']}`), `error input-condition-narrowed: the input allows less under 'if': missing property`},
	{x(`{'anyOf':[{'type':'integer'},{'type':'number'}]}`), x(`{'oneOf':[{'type':'integer'},{'type':'number'}]}`), `error input-condition-narrowed: parameter 'x' allows less`},
	{object(fmt.Sprintf(tree, `{'type':'number'}`)), object(fmt.Sprintf(tree, `{'type':'integer'}`)), `error input-type-narrowed: parameter 'x.id' changed from number to integer {'x':{'id':1.5}}`},
	{x(`{}`), object(`'properties':{'x':{}},'maxProperties':1`), `warning input-undeclared-narrowed`},
	{x(`{'type':'string','pattern':'^(ab+)-\\1$'}`), x(`{'type':'string','pattern':'^(a+b+)-\\1$'}`), `warning input-undecided: parameter 'x' now has pattern`},
}

func TestNarrowings(t *testing.T) {
	for _, c := range narrowings {
		wide, narrow := mustCompile(t, c.wide), mustCompile(t, c.narrow)
		input := contractFindings(t, finding.Input, c.wide, c.narrow)
		expect(t, grave(input), c.want)
		checkWitnesses(t, input, wide, narrow)

		// The same pair, the other way round, breaks the readers of an output.
		output := contractFindings(t, finding.Output, c.narrow, c.wide)
		checkWitnesses(t, output, wide, narrow)
		rule := strings.TrimSuffix(strings.Fields(c.want)[1], ":")
		if got := grave(output); len(got) != 1 || got[0].Rule != mirrors[rule] {
			t.Errorf("the mirror of %s:\n%s", c.want, spell(got))
		}
	}
}

func TestWideningAnInputIsInformation(t *testing.T) {
	for _, c := range narrowings {
		if strings.Contains(c.want, "renamed") || strings.Contains(c.want, "is new and") || strings.Contains(c.want, "[2]") || strings.Contains(c.want, "undecided") {
			continue // these narrow both ways
		}
		for _, findings := range [][]finding.Finding{
			contractFindings(t, finding.Input, c.narrow, c.wide), contractFindings(t, finding.Output, c.wide, c.narrow),
		} {
			if len(findings) == 0 || len(grave(findings)) > 0 || strings.Contains(spell(findings), "spelled differently") {
				t.Errorf("the reverse of %s:\n%s", c.want, spell(findings))
			}
		}
	}
}

func TestRespellings(t *testing.T) {
	for _, pair := range [][2]string{
		{x(`{'type':['string','null']}`), x(`{'anyOf':[{'type':'null'},{'type':'string'}]}`)},
		{x(`{'enum':['a']}`), x(`{'type':'string','const':'a'}`)},
		{x(`{'type':'boolean'}`), x(`{'enum':[false,true]}`)},
		{object(`'patternProperties':{'^v':` + circle + `},'allOf':[{'patternProperties':{'^v':{}}}]`), object(`'patternProperties':{'^v':` + circle + `}`)},
		{x(`{'contains':{'type':'boolean'},'maxContains':1}`), x(`{'contains':{'enum':[false,true]},'maxContains':1}`)},
		{x(`{'type':'integer','exclusiveMinimum':0}`), x(`{'type':'integer','minimum':1.0}`)},
		{x(`{'type':'string','pattern':'^[0-9]+$'}`), x(`{'type':'string','pattern':'^\\d{1,}$','minLength':1}`)},
		{x(`{'type':'string','pattern':'^(a|b)$'}`), x(`{'enum':['a','b']}`)},
		{x(`{'oneOf':[` + circle + `,` + square + `]}`), object(`'properties':{'x':{'anyOf':[{'$ref':'#/$defs/s'},` + circle + `]}},'$defs':{'s':` + square + `}`)},
		{x(object(`'additionalProperties':{}`)), x(object(`'propertyNames':{'type':'string'}`))},
		{object(fmt.Sprintf(tree, `{}`)), strings.ReplaceAll(object(fmt.Sprintf(tree, `true`)), "$defs", "definitions")},
		{object(`'$defs':{'unused':{'type':'string'}}`), object(`'$defs':{'unused':{'type':7,'$ref':'#/gone'}}`)},
		{object(old7 + `'dependencies':{'a':['b']}`), object(`'dependentRequired':{'a':['b']}`)},
		{x(`{'description':'d','allOf':[{'type':'string'}]}`), x(`{'anyOf':[{'type':'string','description':'d'}]}`)},
	} {
		for _, direction := range []finding.Direction{finding.Input, finding.Output} {
			want := "info " + string(direction) + "-schema-changed: " + string(direction) + "Schema is spelled differently"
			expect(t, contractFindings(t, direction, pair[0], pair[1]), want)
			expect(t, contractFindings(t, direction, pair[1], pair[0]), want)
		}
	}
}

func TestOneSidedChanges(t *testing.T) {
	const in, out = finding.Input, finding.Output
	untagged := strings.Replace(circle, `'kind','r'`, `'r'`, 1)
	two := object(`'properties':{'x':{'type':'string'},'n':{'type':'integer'}}`)
	for _, c := range []struct {
		direction     finding.Direction
		before, after string
		want          []string
	}{
		{in, x(`{'type':'string'}`), two, []string{`info input-property-added: parameter 'n' is new`}},
		{out, x(`{'type':'string'}`), two, []string{`info output-property-added: field 'n' is new`}},
		{in, two, x(`{'type':'string'}`), []string{`warning input-property-dropped: parameter 'n' was removed`}},
		{out, two, x(`{'type':'string'}`), []string{`error output-property-removed: field 'n' was removed from an open schema, so it may hold anything {'n':'example'}`}},
		{out, x(`{}`), object(`'properties':{}`), []string{`warning output-property-dropped: field 'x' was removed`}},
		{out, x(two), x(object(`'properties':{'x':{'type':'string'}},'additionalProperties':false`)), []string{`info output-narrowed`, `info output-narrowed`}},
		{out, object(`'properties':{'at':{'format':'date'},'max_rows':{'type':'integer'}},'required':['at']`), object(`'properties':{'at':{'format':'date'},'maxRows':{'type':'integer'}},'required':['at']`),
			[]string{`error output-property-renamed: field 'max_rows' was renamed to 'maxRows' {'at':'2026-01-15','max_rows':'example'}`}},
		{in, x(two), x(two[:len(two)-1] + `,'anyOf':[{'required':['x']},{'required':['n']}]}`), []string{`error input-required-added: parameter 'x.x' is now required, unless another alternative`}},
		{in, x(`{'default':1}`), object(`'properties':{'x':{'default':1}},'required':['x']`), []string{`warning input-required-defaulted`}},
		{in, x(`{'default':1}`), x(`{'default':2}`), []string{`info input-default-changed: parameter 'x' now has default 2 in place of default 1`}},
		{out, x(`{'default':1}`), x(`{}`), []string{`info output-default-changed: field 'x' no longer has default 1`}},
		{in, x(`{}`), x(`{'deprecated':true}`), []string{`info input-schema-changed: parameter 'x' now has deprecated true`}},
		{in, object(`'properties':{'max_rows':{}}`), object(`'properties':{'maxRows':{}}`), []string{`warning input-property-renamed`}},
		{in, x(`{'type':'string','format':'uri'}`), x(`{'type':'string','format':'uri-reference'}`), []string{`info input-widened`}},
		{in, x(`{'type':'string','pattern':'^[a-z]+$'}`), x(`{'type':'string','pattern':'^[\\w-]+$'}`), []string{`info input-widened`}},
		{in, x(`{'type':'array','uniqueItems':true,'items':{'type':'boolean'}}`), x(`{'type':'array','maxItems':2,'items':{'type':'boolean'}}`), []string{`info input-widened`}},
		{in, `{'type':'object'}`, x(`{'type':'string'}`), []string{`info input-property-added`}},
		{in, x(`{'type':'object'}`), x(object(`'additionalProperties':{'type':'string'}`)), []string{`error input-type-narrowed: parameter 'x.*' changed from any type to string`}},
		{in, x(`{'enum':[1,1.5]}`), x(`{'enum':[1]}`), []string{`error input-enum-narrowed: parameter 'x' no longer accepts 1.5`}},
		{in, two, `{'type':'object'}`, []string{`warning input-schema-collapsed`}},
		{out, two, `{'type':'object'}`, []string{`error output-property-removed`, `error output-property-removed`, `warning output-schema-collapsed`}},
		{in, two, x(`{'type':'text'}`), []string{`warning input-schema-invalid: the new inputSchema is invalid`}},
		{out, x(`{'$ref':'other.json'}`), two, []string{`warning output-schema-invalid: the old outputSchema cannot be resolved`}},
		// A new parameter in one alternative may have a name that another one has.
		{in, x(`{'anyOf':[` + circle + `,` + square + `]}`), x(`{'anyOf':[` + strings.Replace(circle, `'r':`, `'side':{'type':'string'},'r':`, 1) + `,` + square + `]}`),
			[]string{`info input-property-added: parameter 'x.side' (where kind is 'circle') is new`}},
		// So too where the tag has a default, as pydantic writes it, and the branches overlap.
		{out, x(`{'oneOf':[` + untagged + `,` + object(`'properties':{'kind':{'const':'dot'}}`) + `]}`), x(`{'oneOf':[` + untagged + `,` + object(`'properties':{'kind':{'const':'dot'},'n':{'type':'null'}}`) + `]}`),
			[]string{`info output-property-added`}},
		// An object with an enum may be split into a union.
		{in, x(object(`'properties':{'kind':{'enum':['circle','square']},'r':{'type':'number'},'side':{'type':'number'}},'required':['kind']`)), x(`{'oneOf':[` + circle + `,` + square + `]}`),
			[]string{`error input-required-added: parameter 'x.r' (where kind is 'circle') is now required {'x':{'kind':'circle'}}`,
				`warning input-property-dropped: parameter 'x.side' (where kind is 'circle')`, `warning input-property-dropped: parameter 'x.r' (where kind is 'square')`}},
	} {
		expect(t, contractFindings(t, c.direction, c.before, c.after), c.want...)
	}
}

func TestLongUnions(t *testing.T) {
	union := func(length int, branch, last string) string {
		var branches []string
		for i := range length {
			branches = append(branches, strings.ReplaceAll(branch, "#", fmt.Sprint(i)))
		}
		return x(`{'oneOf':[` + strings.Join(append(branches, last), ",") + `]}`)
	}
	titled, shaped := `{'const':'v#','title':'#'}`, strings.Replace(square, "square", "v#", 1)
	expect(t, grave(contractFindings(t, finding.Input, union(600, titled, `{'const':'a'}`), union(600, titled, `{'const':'b'}`))), "error input-enum-narrowed")
	for length, branch := range map[int]string{120: shaped, 30: strings.Replace(shaped, `['kind']`, `['side']`, 1)} {
		expect(t, grave(contractFindings(t, finding.Input, union(length, branch, circle), union(length, branch, strings.Replace(circle, "number", "integer", 1)))),
			"error input-type-narrowed")
	}
}

// hardPairs are schemas that would take too long to compare in full.
func hardPairs() map[string][2]string {
	chain := func(length int, link, last string) string {
		defs := fmt.Sprintf(`'d%d':%s`, length, last)
		for i := range length {
			defs += fmt.Sprintf(`,'d%d':`, i) + strings.ReplaceAll(link, "NEXT", fmt.Sprintf(`{'$ref':'#/$defs/d%d'}`, i+1))
		}
		return object(`'properties':{'x':{'$ref':'#/$defs/d0'}},'$defs':{` + defs + `}`)
	}
	both := func(make func(leaf string) string) [2]string {
		return [2]string{make(`{'type':'number'}`), make(`{'type':'integer'}`)}
	}
	pigeons := func(holes int) string {
		var rules []string
		for p := range holes + 1 {
			var somewhere []string
			for h := range holes {
				somewhere = append(somewhere, fmt.Sprintf(`{'required':['%d-%d']}`, p, h))
				for q := range p {
					rules = append(rules, fmt.Sprintf(`{'not':{'required':['%d-%d','%d-%[2]d']}}`, p, h, q))
				}
			}
			rules = append(rules, `{'anyOf':[`+strings.Join(somewhere, ",")+`]}`)
		}
		return x(object(`'allOf':[` + strings.Join(rules, ",") + `]`))
	}
	return map[string][2]string{
		"nested": both(func(leaf string) string {
			return strings.Repeat(`{'type':'object','properties':{'x':`, 100) + leaf + strings.Repeat(`}}`, 100)
		}),
		"long": both(func(leaf string) string { return chain(1000, object(`'properties':{'a':NEXT},'required':['a']`), leaf) }),
		"doubling": both(func(leaf string) string {
			return chain(40, object(`'properties':{'a':NEXT,'b':NEXT},'required':['a','b']`), leaf)
		}),
		"unions":       both(func(leaf string) string { return chain(40, `{'anyOf':[NEXT,{'allOf':[NEXT,{'minimum':0}]}]}`, leaf) }),
		"pigeonholes":  {pigeons(10), x(`false`)},
		"backtracking": {x(`{'const':'` + strings.Repeat("a", 60) + `!'}`), x(`{'pattern':'^(a|aa|a?)+\\1$'}`)},
		"patterns":     {x(`{'type':'string','pattern':'a[ab]{30}$'}`), x(`{'type':'string','pattern':'a[ab]{29}[ba]$'}`)},
		"huge":         {x(`{'type':'array'}`), x(`{'type':'array','maxItems':1000000000}`)},
	}
}

func TestHardPairsAreWarnings(t *testing.T) {
	testkit.Slow(t)
	for name, pair := range hardPairs() {
		t.Run(name, func(t *testing.T) {
			expect(t, grave(contractFindings(t, finding.Input, pair[0], pair[1])), "warning input-undecided")
		})
	}
}

func BenchmarkHardPairs(b *testing.B) {
	for name, pair := range hardPairs() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				contractFindings(b, finding.Input, pair[0], pair[1])
			}
		})
	}
}

func FuzzSchemas(f *testing.F) {
	for _, c := range narrowings {
		f.Add(quoted(c.wide), quoted(c.narrow))
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if !json.Valid([]byte(before)) || !json.Valid([]byte(after)) || strings.Contains(before+after, "'") || len(before+after) > 4000 {
			t.Skip()
		}
		for _, found := range contractFindings(t, finding.Input, before, after) {
			if found.Level == finding.Error && strings.TrimSpace(before) != "null" {
				checkWitnesses(t, []finding.Finding{found}, mustCompile(t, strings.TrimSpace(before)), mustCompile(t, strings.TrimSpace(after)))
			}
		}
	})
}
