package approval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The rules. A reporter prints the text of their findings whole.
const (
	Added   = "unapproved-addition"
	Changed = "unapproved-change"
	Removed = "unapproved-removal"
)

// changes collects the findings about one item.
type changes struct {
	listed.Item
	found []finding.Finding
}

func (c *changes) add(rule, path, message string, was, is ljson.Value) {
	f := finding.Finding{Rule: rule, Level: finding.Error, Category: finding.Security, Kind: c.Part.Kind(), Name: c.Name, Path: path, Message: message}
	if c.Part == listed.Apps {
		f.Path = "/_meta/ui" + path
	}
	if was.Exists() || is.Exists() {
		f.Change = &finding.Change{Old: spell(was, is), New: spell(is, was)}
	}
	f.Identify(string(is.Canonical()))
	c.found = append(c.found, f)
}

// spell returns a value for people: a text as it is, unless the other version is no text.
func spell(v, other ljson.Value) string {
	const oneLine = 100
	switch {
	case v.Kind() == ljson.String && (other.Kind() == ljson.String || !other.Exists()):
		return v.Str()
	case len(v.Compact()) <= oneLine:
		return v.String()
	}
	return string(v.Indent())
}

// whole reports an item of which no version is approved.
func (c *changes) whole(is ljson.Value) {
	switch {
	case c.Part == listed.Server && is.Len() <= 2 && isLabel(is.Get("name")) && (is.Len() == 1 || isLabel(is.Get("version"))):
		// Every server has a name, and a saved list of tools does not say it.
	case c.Part == listed.Apps:
		c.unchecked("the app's permissions were not checked, since the approved file has no read of it", is)
	default:
		c.add(Added, "", "the "+c.subject(nil)+" is new", nil, is)
	}
}

// unchecked warns of an item that there is nothing to hold to.
func (c *changes) unchecked(message string, is ljson.Value) {
	c.add(Added, "", message, nil, is)
	c.found[0].Level = finding.Warning
}

// compare reports each smallest part that differs, so that the findings together
// show all that is new.
func (c *changes) compare(path ljson.Path, was, is ljson.Value) {
	below := func(step ljson.Step) ljson.Path { return append(slices.Clip(path), step) }
	switch {
	case ljson.Equal(was, is):
	case !was.Exists():
		c.add(Added, path.Pointer(), "the "+c.subject(path)+" is new", nil, is)
	case !is.Exists():
		c.add(Removed, path.Pointer(), "the "+c.subject(path)+" was removed", was, nil)
	case was.Kind() == ljson.Object && is.Kind() == ljson.Object && plainKeys(was) && plainKeys(is):
		olds := map[string]ljson.Value{}
		for key, old := range was.Members() {
			olds[key] = old
		}
		for key, value := range is.Members() {
			c.compare(below(ljson.Step{Key: key, Index: -1}), olds[key], value)
			delete(olds, key)
		}
		for key := range was.Members() {
			c.compare(below(ljson.Step{Key: key, Index: -1}), olds[key], nil)
		}
	case was.Kind() == ljson.Array && is.Kind() == ljson.Array && was.Len() == is.Len() && is.Index(0).Kind() == ljson.Object:
		olds := was.List()
		for i, value := range is.Elements() {
			c.compare(below(ljson.Step{Index: i}), olds[i], value)
		}
	default:
		c.add(Changed, path.Pointer(), "the "+c.subject(path)+" changed", was, is)
	}
}

// plainKeys reports whether an object's keys tell its members apart. All broken
// escapes decode to the same character.
func plainKeys(object ljson.Value) bool {
	for key := range object.Members() {
		if strings.Contains(key, "\uFFFD") {
			return false
		}
	}
	return !repeatsKey(object)
}

// subject names a place in the item, such as `default of parameter "days"`.
func (c *changes) subject(path ljson.Path) string {
	dotted := func(path ljson.Path) string { return term.Clip(strings.TrimPrefix(path.String()[1:], "."), 120) }
	switch {
	case c.Part == listed.Apps:
		return strings.TrimSpace("app's sandbox setting " + dotted(path))
	case c.Part == listed.SkillFiles:
		return "skill's file"
	case c.Part == listed.Skills && len(path) == 0:
		return "skill"
	case c.Part == listed.Server && c.Name == listed.Instructions:
		return "text of the instructions"
	case c.Part == listed.Server && len(path) == 0:
		return "server's description of itself"
	case len(path) == 0:
		return string(c.Part.Kind())
	case len(path) == 2 && path[0].Key == "annotations":
		return "annotation " + dotted(path[1:])
	case len(path) < 3 || path[0].Key != "inputSchema" || path[1].Key != "properties":
		return dotted(path)
	}
	parameter := fmt.Sprintf("parameter %q", term.Clip(path[2].Key, 120))
	if len(path) == 3 {
		return parameter
	}
	return dotted(path[3:]) + " of " + parameter
}
