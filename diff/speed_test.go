package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// thousandTools returns a catalog. In version 2 every tool has a new description,
// a tighter bound, one value less, a new required parameter and a wider output.
func thousandTools(version int) string {
	tools := make([]string, 1000)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{'name':'tool_%d','description':'Searches the records of kind %[1]d, version %d.',
		'inputSchema':{'type':'object','additionalProperties':false,'required':['query'%s],'properties':{
			'query':{'type':'string','minLength':1,'description':'What to look for'},
			'limit':{'type':'integer','minimum':1,'maximum':%d,'default':10},
			'sort':{'enum':['name','date'%s]},
			'cursor':{'anyOf':[{'type':'string'},{'type':'null'}]},
			'filter':{'type':'object','properties':{'tags':{'type':'array','items':{'type':'string'}},'id':{'type':'string','pattern':'^[a-z0-9]+$'}}}}},
		'outputSchema':{'type':'object','required':['total'],'properties':{'total':{'type':'%s'},'names':{'type':'array','items':{'type':'string'}}}}}`,
			i, version, pickIf(version == 2, `,'sort'`, ""), 2000+i-1000*version, pickIf(version == 1, `,'size'`, ""), pickIf(version == 1, "integer", "number"))
	}
	return quoted(`{"tools":[` + strings.Join(tools, ",") + `]}`)
}

// BenchmarkThousandTools has its baseline beside it: "changed" is to take under
// ten times as long as "compile".
func BenchmarkThousandTools(b *testing.B) {
	v1, v2 := thousandTools(1), thousandTools(2)
	b.Run("compile", func(b *testing.B) {
		for b.Loop() {
			for _, text := range []string{v1, v2} {
				for _, tool := range catalog.Of(side(b, "", text).Cassette).Tools.Entries {
					for _, field := range []string{"inputSchema", "outputSchema"} {
						if _, err := schema.Compile(tool.Definition.Get(field), schema.Options{}); err != nil {
							b.Fatal(err)
						}
					}
				}
			}
		}
	})
	for name, c := range map[string]struct {
		after    string
		findings int
	}{"changed": {v2, 5000}, "identical": {v1, 0}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got := len(compare(b, v1, c.after)); got != c.findings {
					b.Fatalf("%d findings, want %d", got, c.findings)
				}
			}
		})
	}
}

func BenchmarkExchanges(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			recorded := func(field, inputSchema string) diff.Side {
				exchanges := []string{listing(`{'name':'t','inputSchema':` + inputSchema + `}`)}
				for i := range n {
					exchanges = append(exchanges, call(fmt.Sprintf(`{'x':%d}`, i), fmt.Sprintf(`{'structuredContent':{'%s':%d}}`, field, i)))
				}
				return side(b, "c.json", recording(exchanges...))
			}
			before, after := recorded("a", x(`{'type':'integer'}`)), recorded("b", x(`{'type':'integer','maximum':5000}`))
			for b.Loop() {
				if got := diff.Compare(before, after, diff.Options{}); len(got) != 2 {
					b.Fatal(spell(got))
				}
			}
		})
	}
}
