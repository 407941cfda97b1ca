package diff

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/rename"
)

// argument is one argument of a prompt.
type argument struct {
	rename.Item
	required   bool
	path       string
	definition ljson.Value
}

func argumentsOf(prompt ljson.Value) (list []argument, named map[string]argument) {
	named = map[string]argument{}
	for i, v := range prompt.Get("arguments").Elements() {
		a := argument{rename.Item{Name: v.Get("name").Str(), Description: v.Get("description").Str()},
			v.Get("required").True(), "/arguments/" + strconv.Itoa(i), v}
		list, named[a.Name] = append(list, a), a
	}
	return list, named
}

func (c catalogs) comparePrompt(e entry) {
	c.compareFields(e, "arguments")
	gone, olds := argumentsOf(e.before)
	added, news := argumentsOf(e.after)
	for _, a := range added {
		if was, ok := olds[a.Name]; ok {
			c.compareArgument(e, was, a)
		}
	}
	gone = slices.DeleteFunc(gone, func(a argument) bool { return news[a.Name].path != "" })
	added = slices.DeleteFunc(added, func(a argument) bool { return olds[a.Name].path != "" })
	items := func(arguments []argument) (list []rename.Item) {
		for _, a := range arguments {
			list = append(list, a.Item)
		}
		return list
	}
	renames := rename.Match(items(gone), items(added), func(i, j int) float64 {
		if gone[i].required && added[j].required {
			return 2
		}
		return 1
	})
	renamed := map[int]bool{}
	for i, was := range gone {
		j, ok := renames[i]
		if !ok {
			c.add(e, e.finding("argument-removed", "/arguments", "argument %q was removed, so the server may ignore it", was.Name), was.Name)
			continue
		}
		renamed[j] = true
		f := e.finding("argument-renamed", added[j].path, "argument %q was renamed to %q", was.Name, added[j].Name)
		if !added[j].required {
			f.Level = finding.Warning
		}
		c.addArgument(e, f, added[j])
	}
	for j, a := range added {
		switch {
		case renamed[j]:
		case a.required:
			c.addArgument(e, e.finding("argument-required", a.path, "the new argument %q is required", a.Name), a)
		default:
			c.addArgument(e, e.finding("argument-optional", a.path, "the optional argument %q is new", a.Name), a)
		}
	}
}

func (c catalogs) compareArgument(e entry, was, a argument) {
	switch {
	case a.required && !was.required:
		c.addArgument(e, e.finding("argument-required", a.path, "argument %q is now required", a.Name), a)
	case was.required && !a.required:
		c.addArgument(e, e.finding("argument-optional", a.path, "argument %q is no longer required", a.Name), a)
	}
	for _, key := range changedKeys(was.definition, a.definition) {
		what, before, after := fmt.Sprintf("the %s of argument %q", key, a.Name), was.definition.Get(key), a.definition.Get(key)
		switch key {
		case "required":
		case "description", "title":
			c.compareText(e, key+"-changed", ljson.Below(a.path, key), what, before.Str(), after.Str())
		default:
			c.add(e, e.finding("metadata-changed", ljson.Below(a.path, key), "%s %s", what, transition(before.String(), after.String())))
		}
	}
}

// addArgument counts the recorded requests that lack a required argument. The
// argument's name stands for its position, which may move.
func (c catalogs) addArgument(e entry, f finding.Finding, a argument) {
	if a.required {
		f.Impact = impactOf(c.traffic[e.target], func(call *cassette.Exchange) bool {
			return succeeded(call) && !argumentsIn(call).Get(a.Name).Exists()
		})
	}
	f.Path = "/arguments"
	f.Digest = c.digestAt(entry{e.target, nil, e.after}, a.path)
	c.add(e, f, a.Name)
}
