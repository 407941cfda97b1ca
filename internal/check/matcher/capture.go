package matcher

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Place is a path, and perhaps another into the JSON that the text there spells. The
// zero Place is the value at hand.
type Place struct {
	path   path
	inJSON *path
	// Lists makes a list of what a path such as $.rows[*] selects, even if that is one value.
	Lists bool
}

// Place reads the keys "path" and "json".
func (l *Loader) Place(fields map[string]*yamlfile.Node) Place {
	p := Place{path: l.path(fields["path"])}
	if fields["json"] != nil {
		p.inJSON = new(l.path(fields["json"]))
	}
	return p
}

// Find returns the one value at a place, or the list of the several. If there is none,
// the error says so, and the subject is the one that was searched.
func (e *Evaluator) Find(place Place, s Subject) (Subject, error) {
	for _, p := range []*path{&place.path, place.inJSON} {
		if p == nil || *p == (path{}) {
			continue
		}
		within := s
		if p == place.inJSON {
			within = s.decoded()
		}
		each, list, err := e.choose(*p, within)
		if err != nil {
			return s, err
		}
		chosen, _ := e.selectorOf(*p)
		switch last := place.inJSON == nil || p == place.inJSON; {
		case len(each) == 0:
			return s, errors.New(list.Name + " selects nothing")
		case len(each) > 1 || place.Lists && last && !chosen.Singular():
			s = list
		default:
			s = each[0]
		}
	}
	return s, nil
}

// Capture is one entry of save.
type Capture struct {
	line    int
	Name    string
	place   Place
	pattern *regexp.Regexp
	convert string // "number", "string" or ""
}

// Capture reads one entry of save.
func (l *Loader) Capture(e yamlfile.Entry) Capture {
	CheckName(e)
	c := Capture{line: e.Line, Name: e.Key}
	if e.Value.Kind() != ljson.Object {
		c.place.path = l.path(e.Value)
		return c
	}
	fields := e.Value.Fields("path", "json", "regex", "type")
	c.convert = fields["type"].OneOf("type to save as", "number", "string")
	if c.place = l.Place(fields); fields["path"] == nil {
		e.Value.Fail(`a saved value needs a "path"`)
	}
	if n := fields["regex"]; n != nil {
		var err error
		if c.pattern, err = regexp.Compile(n.Text()); err != nil {
			n.Fail("regex: %v", err)
		}
	}
	return c
}

// Capture saves a value for later steps.
func (e *Evaluator) Capture(c Capture, s Subject) []Failure {
	fail := func(problem string) []Failure {
		return []Failure{{Rule: Rule, Line: c.line, Message: fmt.Sprintf("cannot save %s: %s", c.Name, problem), Key: "save " + c.Name, Wanted: "a value to save", Actual: s}}
	}
	s, err := e.Find(c.place, s)
	if err != nil {
		return fail(err.Error())
	}
	value := s.Value
	if c.pattern != nil {
		groups := c.pattern.FindStringSubmatch(TextOf(value))
		if groups == nil {
			return fail(s.Name + " does not match the regular expression")
		}
		value = ljson.NewString(groups[min(1, len(groups)-1)])
	}
	switch c.convert {
	case "string":
		value = ljson.NewString(TextOf(value))
	case "number":
		if value, _ = ljson.Parse([]byte(TextOf(value))); value.Kind() != ljson.Number {
			return fail(s.Name + " gives no number")
		}
	}
	e.Vars[c.Name] = value
	return nil
}
