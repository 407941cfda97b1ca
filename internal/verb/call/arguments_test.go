package call

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

const testSchema = `{"type":"object","properties":{
	"s":{"type":"string"}, "n":{"type":"number"}, "i":{"type":"integer"}, "b":{"type":"boolean"},
	"maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]}, "either":{"type":["string","integer"]},
	"level":{"enum":[1,2]}, "code":{"enum":["1",2]}, "any":{},
	"tags":{"type":"array","items":{"type":"string"}}, "ids":{"type":"array","items":{"type":"integer"}},
	"at":{"$ref":"#/$defs/a~1b"}, "a.b":{"type":"string"}, "loop":{"$ref":"#/$defs/loop"},
	"nest":{"type":"array","items":{"$ref":"#/properties/nest"}},
	"pair":{"type":"array","prefixItems":[{"type":"string"}],"items":{"type":"integer"}}, "old":{"type":"array","items":[{"type":"integer"},{"type":"string"}]},
	"some":{"anyOf":[{"type":"string"},{"$ref":"#/properties/tags"}]}, "vars":{"type":"object","patternProperties":{"^[A-Z]+$":{"type":"string"}}},
	"labels":{"type":"object","additionalProperties":{"type":"string"}}},
	"$defs":{"a/b":{"type":"object","properties":{"zip":{"type":"string"},"floor":{"type":"integer"}}},
		"loop":{"anyOf":[{"$ref":"#/$defs/loop"},{"$ref":"#/$defs/loop"}]}}}`

func build(base, words string) (args ljson.Value, warnings string, err error) {
	pairs, err := parsePairs(strings.Fields(words))
	if err != nil {
		return nil, "", err
	}
	args, err = setPairs(ljson.Value(base), ljson.Value(testSchema), pairs, func(w string) { warnings += w })
	return args, warnings, err
}

func TestTypesFollowTheSchema(t *testing.T) {
	for words, want := range map[string]string{
		`s=007 n=1.50 b=true`:       `{"s":"007","n":1.50,"b":true}`,
		`s=true`:                    `{"s":"true"}`,
		`s="x"`:                     `{"s":"\"x\""}`,
		`s=`:                        `{"s":""}`,
		`s=a=b`:                     `{"s":"a=b"}`,
		`i=99007199254740993111`:    `{"i":99007199254740993111}`,
		`maybe=null either=5`:       `{"maybe":null,"either":5}`,
		`maybe=3 either=5.5`:        `{"maybe":3,"either":"5.5"}`,
		`level=2 code=1`:            `{"level":2,"code":"1"}`,
		`any=[1] loop=x`:            `{"any":[1],"loop":"x"}`,
		`tags=1 tags=b ids=[1,2]`:   `{"tags":["1","b"],"ids":[1,2]}`,
		`ids=1 ids=[2,3]`:           `{"ids":[1,2,3]}`,
		`at.zip=123 at.floor=2`:     `{"at":{"zip":"123","floor":2}}`,
		`at={"zip":"1"} a.b=1`:      `{"at":{"zip":"1"},"a.b":"1"}`,
		`labels.k8s.io=1`:           `{"labels":{"k8s.io":"1"}}`,
		`pair=1 pair=2 old=1 old=2`: `{"pair":["1",2],"old":[1,"2"]}`,
		`some=a vars.PORT=80`:       `{"some":"a","vars":{"PORT":"80"}}`,
		`some=a some=1`:             `{"some":["a","1"]}`,
		`labels.team=42`:            `{"labels":{"team":"42"}}`,
		`s:=5 either:="5" i:=null`:  `{"s":5,"either":"5","i":null}`,
	} {
		if got, warnings, err := build(`{}`, words); err != nil || got.String() != want || warnings != "" {
			t.Errorf("%s: got %s, %q, %v; want %s", words, got, warnings, err, want)
		}
	}
}

func TestPairsWinOverTheBase(t *testing.T) {
	got, _, err := build(`{"s":"old","tags":["x"],"n":1e2}`, "s=new tags=y")
	if want := `{"s":"new","tags":["y"],"n":1e2}`; err != nil || got.String() != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestUndeclaredKeyIsSentWithAWarning(t *testing.T) {
	got, warnings, err := build(`{}`, "tag=1")
	if err != nil || got.String() != `{"tag":1}` || !strings.Contains(warnings, `did you mean "tags"?`) {
		t.Errorf("got %s, %q, %v", got, warnings, err)
	}
}

func TestMistakes(t *testing.T) {
	for words, want := range map[string]string{
		`i=1.5`:          `i must be of type integer, not "1.5"`,
		`b=yes`:          `b must be of type boolean`,
		`ids=x`:          `ids must be of type array`,
		`tags=[a`:        `tags must be of type array`,
		`nest=x`:         `nest must be of type array`,
		`s=a s=b`:        `s is given twice`,
		`ids=1,2`:        `repeat ids=VALUE`,
		`tags.name=a`:    `a dot leads only into an object`,
		`at.zip=1 at={}`: `at would replace at.zip`,
		`s:=a`:           `is not JSON`,
		`node`:           `"node" is not KEY=VALUE`,
		`=1`:             `is not KEY=VALUE`,
	} {
		if _, _, err := build(`{}`, words); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", words, err, want)
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(`at.zip=1 tags=a tags:=[2] any={"a":1}`)
	f.Add("..=\xff a.b.c=1e999")
	f.Fuzz(func(t *testing.T, words string) {
		if args, _, err := build(`{}`, words); err == nil && strings.Count(words, ".") < 100 {
			if _, err := ljson.Parse(args); err != nil {
				t.Errorf("%s: %v", args, err)
			}
		}
	})
}
