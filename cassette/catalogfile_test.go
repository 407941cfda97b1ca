package cassette

import (
	"errors"
	"testing"
)

func TestAnArrayOfToolsOrOneToolIsACatalog(t *testing.T) {
	const tool = "{\"name\": \"a\",\n\"inputSchema\": {}}"
	for text, want := range map[string]struct{ tools, line int }{
		"\n" + tool:                          {1, 3},
		"[\n\n" + tool + `,{"name": "bad"}]`: {2, 4},
	} {
		c, err := Parse("tools.json", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		tools := c.Sessions[0].Exchanges[0].Result().Get("tools")
		if line := c.Line(tools.Index(0).Get("inputSchema")); tools.Len() != want.tools || line != want.line {
			t.Errorf("%d tools, with the first schema on line %d, from %s", tools.Len(), line, text)
		}
	}
	for _, text := range []string{`[]`, `[1]`, `[{"name":"a prompt","arguments":[]}]`, `{"name":"a package","version":"1"}`} {
		if _, err := Parse("other.json", []byte(text)); !errors.Is(err, ErrNotCassette) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
