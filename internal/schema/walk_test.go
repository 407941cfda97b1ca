package schema

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestSubschemasAreOnlyWhereAKeywordHoldsThem(t *testing.T) {
	var got []string
	for keyword, v := range ljson.Value(`{"properties":{"a/b":1,"items":2},"items":[3],"anyOf":4,"not":5,"default":{"x":6},"enum":[7]}`).Members() {
		for path, sub := range Subschemas(keyword, v) {
			got = append(got, keyword+path.Pointer()+"="+sub.String())
		}
	}
	if got, want := strings.Join(got, " "), "properties/a~1b=1 properties/items=2 items/0=3 anyOf=4 not=5"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPartsFollowEachReferenceOnce(t *testing.T) {
	root := ljson.Value(`{"$defs":{"a b":{"title":"loop","$ref":"#/$defs/a%20b"}}}`)
	sub := ljson.Value(`{"title":"own","$ref":"#/$defs/a%20b","anyOf":[{"title":"not asked for"}],
		"allOf":[{"title":"up","$ref":"#"},{"title":"out","$ref":"other.json"}]}`)
	var got []string
	for ref, part := range Parts(root, sub, []string{"#"}, "allOf") {
		got = append(got, ref+"="+part.Get("title").Str())
	}
	if got, want := strings.Join(got, " "), "=own =up =out #/$defs/a%20b=loop #= other.json="; got != want {
		t.Errorf("got %s", got)
	}
}
