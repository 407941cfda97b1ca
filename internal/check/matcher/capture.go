package matcher

import (
	"fmt"
	"regexp"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Capture is one entry of save.
type Capture struct {
	line    int
	Name    string
	path    path
	inJSON  *path
	pattern *regexp.Regexp
}

// Capture reads one entry of save.
func (l *Loader) Capture(e yamlfile.Entry) Capture {
	checkName(e)
	c := Capture{line: e.Line, Name: e.Key}
	if e.Value.Kind() != ljson.Object {
		c.path = l.path(e.Value)
		return c
	}
	fields := e.Value.Fields("path", "json", "regex")
	c.path = l.path(fields["path"])
	if fields["path"] == nil {
		e.Value.Fail(`a saved value needs a "path"`)
	}
	if fields["json"] != nil {
		c.inJSON = new(l.path(fields["json"]))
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
	for _, p := range []*path{&c.path, c.inJSON} {
		if p == nil {
			break
		}
		within := s
		if p == c.inJSON {
			within = s.decoded()
		}
		each, list, err := e.choose(*p, within)
		switch {
		case err != nil:
			return fail(err.Error())
		case len(each) == 0:
			return fail(list.Name + " selects nothing")
		case len(each) == 1:
			s = each[0]
		default:
			s = list
		}
	}
	value := s.Value
	if c.pattern != nil {
		groups := c.pattern.FindStringSubmatch(TextOf(value))
		if groups == nil {
			return fail(s.Name + " does not match the regular expression")
		}
		value = ljson.NewString(groups[min(1, len(groups)-1)])
	}
	e.Vars[c.Name] = value
	return nil
}
