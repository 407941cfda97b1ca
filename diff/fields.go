package diff

import (
	"maps"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/threat"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// maxQuoted is how many characters of a value a message quotes.
const maxQuoted = 120

// changedKeys returns the keys under which two objects differ, in written order.
func changedKeys(before, after ljson.Value) (keys []string) {
	olds := maps.Collect(before.Members())
	for key, v := range after.Members() {
		if !ljson.Equal(olds[key], v) {
			keys = append(keys, key)
		}
		delete(olds, key)
	}
	for key := range before.Members() {
		if olds[key] != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// compareFields reports the changes to an entry's fields, but for those named.
func (c *comparison) compareFields(e entry, except ...string) {
	for _, key := range changedKeys(e.before, e.after) {
		before, after := e.before.Get(key), e.after.Get(key)
		switch {
		case slices.Contains(except, key):
		case key == "description" || key == "title":
			c.compareText(e, key+"-changed", "/"+key, "the "+key, before.Str(), after.Str())
		default:
			c.add(e, e.finding("metadata-changed", ljson.Below("", key), "%q %s", key, transition(before.String(), after.String())), string(after.Canonical()))
		}
	}
}

// transition says how a value changed. Either text may be empty.
func transition(before, after string) string {
	before, after = term.Clip(before, maxQuoted), term.Clip(after, maxQuoted)
	switch {
	case before == "":
		return "is now " + after
	case after == "":
		return "is no longer " + before
	case before == after:
		return "changed"
	}
	return "changed from " + before + " to " + after
}

// compareText reports a change to text that the model reads.
func (c *comparison) compareText(e entry, rule, path, what, before, after string) {
	verb := "changed"
	switch {
	case before == after:
		return
	case before == "":
		verb = "is new"
	case after == "":
		verb = "was removed"
	}
	f := e.finding(rule, path, "%s %s", what, verb)
	f.Change = &finding.Change{Old: before, New: after}
	c.add(e, f, after)
}

// scanText applies the security rules to each string that is new in an entry.
func (c *comparison) scanText(e entry) {
	olds := map[string]bool{}
	ljson.Walk(e.before, func(_ ljson.Path, v ljson.Value) bool {
		if v.Kind() == ljson.String {
			olds[string(v)] = true
		}
		return true
	})
	ljson.Walk(e.after, func(path ljson.Path, v ljson.Value) bool {
		if v.Kind() == ljson.String && !olds[string(v)] {
			what := "a text in the definition"
			if key := path.Key(); key == "description" || key == "title" || key == "name" || key == "default" {
				what = "the " + key
			}
			c.reportSigns(e, path.Pointer(), what, ljson.At(e.before, path).Str(), v.Str())
		}
		return len(path) != 1 || path.Key() != "icons"
	})
}

func (c *comparison) reportSigns(e entry, path, what, before, after string) {
	for _, sign := range threat.New(before, after) {
		f := e.finding(sign.Rule, path, "%s %s", what, sign.Message)
		f.Change = &finding.Change{Old: before, New: after}
		c.add(e, f, sign.Excerpt)
	}
}
