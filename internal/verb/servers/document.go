package servers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

const key = "servers"

// document is a settings file that is edited by whole lines.
type document struct {
	path    string
	lines   []string // each with its line end, but for the last
	newline string
	root    *yamlfile.Node
	servers *yamlfile.Entry
	// meant is what the lines should say.
	meant ljson.Value
}

func parse(path, text string) (*document, error) {
	root, err := yamlfile.Parse(path, []byte(text))
	if err != nil {
		return nil, err
	}
	d := &document{path: path, lines: slices.Collect(strings.Lines(text)), newline: "\n", root: root, meant: root.JSON()}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	d.servers = member(root, key)
	d.names() // for the fault, if it is no mapping
	return d, root.Err()
}

func member(mapping *yamlfile.Node, name string) *yamlfile.Entry {
	entries := mapping.Entries()
	if i := slices.IndexFunc(entries, func(e yamlfile.Entry) bool { return e.Key == name }); i >= 0 {
		return &entries[i]
	}
	return nil
}

func (d *document) profiles() *yamlfile.Node {
	if d.servers == nil {
		return nil
	}
	return d.servers.Value
}

func (d *document) profile(name string) *yamlfile.Entry { return member(d.profiles(), name) }

func (d *document) names() (names []string) {
	for _, e := range d.profiles().Entries() {
		names = append(names, e.Key)
	}
	return names
}

// indentation returns that of a line, which is counted from 1.
func (d *document) indentation(line int) string {
	text := d.lines[line-1]
	return text[:len(text)-len(strings.TrimLeft(text, " "))]
}

// end returns the last line of the member that starts on a line: the last that is
// indented further, with only comments and blank lines between.
func (d *document) end(start int) int {
	end := start
	for line := start + 1; line <= len(d.lines); line++ {
		switch text := strings.TrimSpace(d.lines[line-1]); {
		case text == "":
		case len(d.indentation(line)) > len(d.indentation(start)):
			end = line
		case text[0] != '#':
			return end
		}
	}
	return end
}

// add adds a profile, which text spells, behind the others.
func (d *document) add(name string, profile ljson.Value, text string) {
	after, indent, step := len(d.lines), "", "  "
	var added []string
	if d.servers == nil {
		if entries := d.root.Entries(); len(entries) > 0 {
			indent = d.indentation(entries[0].Line)
		}
		added = []string{indent + key + ":" + d.newline}
	} else {
		line := d.servers.Line
		after, indent = d.end(line), d.indentation(line)
		if others := d.profiles().Entries(); len(others) == 0 {
			d.lines[line-1] = regexp.MustCompile(`:[ \t]+(\{\s*\}|null|~)`).ReplaceAllString(d.lines[line-1], ":")
		} else {
			step = strings.TrimPrefix(d.indentation(others[0].Line), indent)
		}
	}
	for line := range strings.Lines(text) {
		added = append(added, indent+step+strings.TrimSuffix(line, "\n")+d.newline)
	}
	if after > 0 && !strings.HasSuffix(d.lines[after-1], "\n") {
		d.lines[after-1] += d.newline
	}
	d.lines = slices.Insert(d.lines, after, added...)
	d.meant = d.meant.WithAt([]string{key, name}, profile)
}

func (d *document) remove(name string) {
	start := d.profile(name).Line
	d.lines = slices.Delete(d.lines, start-1, d.end(start))
	rest := d.meant.Get(key).With(name, nil)
	if rest.Len() == 0 {
		rest = ljson.Value("null")
	}
	d.meant = d.meant.With(key, rest)
}

// result returns the edited text, if it says just what was meant.
func (d *document) result() (string, *yamlfile.Node, error) {
	text := strings.Join(d.lines, "")
	root, err := yamlfile.Parse(d.path, []byte(text))
	if err != nil || !ljson.Equal(root.JSON(), d.meant) {
		return "", nil, fmt.Errorf("%s is left as it was, since the edit would change something else in it; look for braces and anchors around %q, or edit it by hand", d.path, key)
	}
	return text, root, nil
}
