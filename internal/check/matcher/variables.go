package matcher

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// envPrefix starts the name of a variable that comes from the environment.
const envPrefix = "env."

// Variables are the values that ${NAME} stands for.
type Variables map[string]ljson.Value

func (vars Variables) lookup(name string) ljson.Value {
	if name, ok := strings.CutPrefix(name, envPrefix); ok {
		if value, set := os.LookupEnv(name); set {
			return ljson.NewString(value)
		}
		return nil
	}
	if value, defined := vars[name]; defined {
		return value
	}
	steps := strings.Split(name, ".") // item.id is a member of item
	return vars[steps[0]].Get(steps[1:]...)
}

// Has reports whether ${name} has a value.
func (vars Variables) Has(name string) bool { return vars.lookup(name).Exists() }

// Template is JSON whose strings and keys may refer to variables.
type Template struct {
	JSON ljson.Value
	// late is set if it uses a saved value, which only a run knows.
	late bool
}

// Fill replaces the references. A string that is just one takes the variable's
// type.
func (t Template) Fill(vars Variables) ljson.Value {
	if !bytes.Contains(t.JSON, []byte("${")) {
		return t.JSON
	}
	return ljson.RewriteText(t.JSON, func(key string) string { return vars.fillText(key, plain) }, vars.fillString)
}

func (vars Variables) fillString(text string) ljson.Value {
	if strings.HasPrefix(text, "${") && strings.IndexByte(text, '}') == len(text)-1 {
		if value := vars.lookup(text[2 : len(text)-1]); value.Exists() {
			return value
		}
	}
	return ljson.NewString(vars.fillText(text, plain))
}

// Text replaces the references in text by their values.
func (vars Variables) Text(text string) string { return vars.fillText(text, plain) }

func plain(text string) string { return text }

// fillText replaces the references in text by their values, passed through quote.
func (vars Variables) fillText(text string, quote func(string) string) string {
	return substitute(text, func(name string) string { return quote(TextOf(vars.lookup(name))) })
}

// substitute replaces each ${NAME} by value(NAME), and each $${ by ${.
func substitute(text string, value func(name string) string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if literal, escaped := strings.CutSuffix(before, "$"); found && escaped {
			out.WriteString(literal + "${")
			text = after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			return out.String() + text
		}
		out.WriteString(before + value(name))
		text = rest
	}
}

// TextOf returns the text of a string, and any other value as JSON.
func TextOf(v ljson.Value) string {
	if v.Kind() == ljson.String {
		return v.Str()
	}
	return v.String()
}

// Define reads the suite's variables. Each may use those above it.
func (l *Loader) Define(n *yamlfile.Node, given map[string]string) {
	l.Vars = Variables{}
	for name, value := range given {
		l.Vars[name] = ljson.NewString(value)
	}
	for _, e := range n.Entries() {
		if _, overridden := given[e.Key]; !overridden {
			CheckName(e)
			l.Vars[e.Key] = l.Template(e.Value).Fill(l.Vars)
		}
	}
}

// CheckName fails if an entry's key cannot be a variable's name.
func CheckName(e yamlfile.Entry) {
	if e.Key == "" || strings.HasPrefix(e.Key, envPrefix) || strings.ContainsAny(e.Key, "${} ") {
		e.Value.Fail("%q cannot be a variable's name; use letters, digits, _ and -", e.Key)
	}
}

// Template reads any value, and checks that its variables are defined.
func (l *Loader) Template(n *yamlfile.Node) Template {
	RefuseLeadingZeros(n)
	return l.templateOf(n, n.JSON())
}

// templateOf is template for a value of n that is already read.
func (l *Loader) templateOf(n *yamlfile.Node, json ljson.Value) Template {
	t := Template{JSON: json}
	if bytes.Contains(t.JSON, []byte("${")) {
		l.checkReferences(n, &t)
	}
	return t
}

// Mapping is Template for a value that must be a mapping, or missing.
func (l *Loader) Mapping(n *yamlfile.Node) Template {
	if n.Kind() <= ljson.Null {
		return Template{}
	}
	if text := n.JSON().Str(); !strings.HasPrefix(text, "${") || !strings.HasSuffix(text, "}") {
		n.Entries()
	}
	return l.Template(n)
}

func (l *Loader) checkReferences(n *yamlfile.Node, t *Template) {
	check := func(name string) string {
		if head, _, _ := strings.Cut(name, "."); slices.Contains(l.Saved, name) || slices.Contains(l.Saved, head) && head+"." != envPrefix {
			t.late, l.Needed = true, append(l.Needed, name)
		} else if !l.Vars.lookup(name).Exists() {
			l.undefined(n, name)
		}
		return ""
	}
	switch n.Kind() {
	case ljson.String:
		substitute(n.Text(), check)
	case ljson.Array:
		for _, item := range n.Items() {
			l.checkReferences(item, t)
		}
	case ljson.Object:
		for _, e := range n.Entries() {
			substitute(e.Key, check)
			l.checkReferences(e.Value, t)
		}
	}
}

func (l *Loader) undefined(n *yamlfile.Node, name string) {
	known := append(slices.Sorted(maps.Keys(l.Vars)), l.Saved...)
	switch _, inEnvironment := os.LookupEnv(name); {
	case strings.HasPrefix(name, envPrefix):
		n.Fail("undefined variable %q; set %s in the environment", name, name[len(envPrefix):])
	case slices.Contains(l.elsewhere, name):
		n.Fail(`undefined variable %q; a saved value lasts for one test, so make both requests "steps" of one`, name)
	case inEnvironment:
		n.Fail("undefined variable %q; did you mean %q?", name, envPrefix+name)
	case len(known) > 0:
		n.Fail("undefined variable %q%s", name, suggest.Hint(name, known))
	default:
		n.Fail(`undefined variable %q; define it under "vars", with --var or with "save" in an earlier step, or write $${ for a literal ${`, name)
	}
}
