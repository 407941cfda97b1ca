package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// template is text that may hold ${VAR}, ${VAR:-default} and $${, which is a
// plain "${". It is expanded when it is used, so that a variable which only one
// server needs does not stop every command.
type template struct{ text, where string }

// dirVariable is the folder of the file, whatever the environment says.
const dirVariable = "MCPREEL_CONFIG_DIR"

func readTemplate(n *yamlfile.Node) template {
	if n.Kind() <= ljson.Null {
		return template{}
	}
	t := template{n.Text(), n.Where()}
	if _, err := substitute(t.text, func(string) (string, bool) { return "", true }); err != nil {
		n.Fail("%v", err)
	}
	return t
}

func templates(mapping *yamlfile.Node) map[string]template {
	all := map[string]template{}
	for _, e := range mapping.Entries() {
		all[e.Key] = readTemplate(e.Value)
	}
	return all
}

// expander fills templates from the environment, and keeps the first fault.
type expander struct {
	dir string
	err error
}

func (c *Config) expander() *expander { return &expander{dir: c.dir()} }

func (x *expander) expand(t template) string {
	text, err := substitute(t.text, func(name string) (string, bool) {
		if name == dirVariable {
			return x.dir, true
		}
		return os.LookupEnv(name)
	})
	if err != nil && x.err == nil {
		x.err = fmt.Errorf("%s: %w", t.where, err)
	}
	return text
}

func substitute(text string, lookup func(string) (string, bool)) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = after
			continue
		}
		reference, rest, closed := strings.Cut(after, "}")
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		if !closed || name == "" || strings.ContainsAny(name, " :${") {
			return "", fmt.Errorf("a variable is written ${NAME} or ${NAME:-default}; for a plain ${, write $${")
		}
		value, set := lookup(name)
		if value == "" && hasFallback {
			value = fallback
		} else if !set {
			return "", fmt.Errorf("the environment variable %s is not set; set it, or write ${%[1]s:-default}", name)
		}
		out.WriteString(value)
		text = rest
	}
}
