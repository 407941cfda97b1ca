package catalog_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
)

func ExampleOf() {
	c, err := cassette.Parse("saved.json", []byte(`{"tools": [{"name": "search"}, {"name": "fetch"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	offered := catalog.Of(c)
	fmt.Println(offered.Tools.Names(), offered.Prompts.Known)
	// Output: [search fetch] false
}

func page(cursor, tool, next string) string {
	return fmt.Sprintf(`{"request":{"method":"tools/list","params":{"cursor":%s}},"response":{"result":{"tools":[{"name":%q}],"nextCursor":%s}}}`, cursor, tool, next)
}

func session(protocol, capabilities string, exchanges ...string) string {
	handshake := `{"request":{"method":"initialize","params":{"capabilities":` + capabilities + `}},"response":{"result":{"capabilities":{"tools":{}}}}}`
	return `{"protocol":"` + protocol + `","exchanges":[` + strings.Join(append([]string{handshake}, exchanges...), ",") + `]}`
}

func TestCatalogs(t *testing.T) {
	const legacy, prompts = "2025-11-25", `{"request":{"method":"prompts/list"},"response":{"result":{"prompts":[{"name":"p"}]}}}`
	old := session(legacy, "{}", page("null", "old", "null"), prompts)
	for want, sessions := range map[string][]string{
		"[stops] unknown":             {session(legacy, "{}", page("null", "stops", `""`), page("null", "later", "null"))},
		"[refused] unknown":           {session(legacy, "{}", page("null", "refused", `""`), `{"request":{"method":"tools/list","params":{"cursor":""}},"response":{"error":{"code":-32602}}}`)},
		"[a b] unknown":               {session(legacy, "{}", page("null", "a", `""`), page(`""`, "b", "null"), page("null", "later", "null"))},
		"[a] unknown":                 {session(legacy, "{}", page("null", "a", `""`), page(`""`, "a", `""`))},
		"[old] [p]":                   {old, session(legacy, "{}", page("null", "half", `"2"`))},
		"[new] [p]":                   {old, session(legacy, "{}", page("null", "new", "null")), session(legacy, `{"roots":{}}`)},
		"[other] unknown":             {old, session(legacy, `{"roots":{}}`, page("null", "other", "null"))},
		"[old] [p]; [modern] unknown": {session("2026-07-28", "{}", page("null", "modern", "null")), old},
		"[snap] []":                   {`{"snapshot":true,` + session(legacy, "{}", page("null", "snap", "null"))[1:]},
	} {
		c, err := cassette.Parse("c", []byte(`{"mcpreel":1,"sessions":[`+strings.Join(sessions, ",")+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, offered := range catalog.All(c) {
			prompts := "unknown"
			if offered.Prompts.Known {
				prompts = fmt.Sprint(offered.Prompts.Names())
			}
			got = append(got, fmt.Sprint(offered.Tools.Names(), " ", prompts))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
