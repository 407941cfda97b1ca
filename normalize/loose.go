package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// The loose form of a request is its essence less what rules name. Two requests match
// loosely if their loose forms match strictly.

// anything stands in a loose form for a value that may be any.
const anything = "\x00"

// loosen returns the loose form of an essence, under the rules for its call.
func loosen(essence JSON, set rules.Set) JSON {
	if set.Empty() {
		return essence
	}
	essence = unfolded(essence, set)
	at := rules.Locate(set.Volatile, essence)
	return withoutIgnored(ljson.Rewrite(essence, func(path ljson.Path, v JSON) JSON {
		var here []rules.Rule
		if len(at) > 0 {
			here = at[path.Pointer()]
		}
		switch {
		case len(path) < 2:
		case slices.ContainsFunc(here, rules.Rule.Whole):
			return ljson.NewString(anything)
		case v.Kind() == ljson.Array && slices.ContainsFunc(here, isUnordered):
			list := v.Canonical().List()
			slices.SortFunc(list, slices.Compare)
			return ljson.NewArray(list...)
		case slices.ContainsFunc(here, isUnordered):
			return ljson.NewString(rules.Sorted(v.Str()))
		case v.Kind() == ljson.String:
			text := v.Str()
			var edits []edit
			for _, s := range looseSpans(text, set, here) {
				edits = append(edits, edit{start: s.start, end: s.end, text: anything})
			}
			if edits != nil {
				return ljson.NewString(string(applyEdits([]byte(text), edits)))
			}
		}
		return nil
	}), set)
}

func isUnordered(r rules.Rule) bool { return r.Unordered }

func unfolded(essence JSON, set rules.Set) JSON {
	return rules.Paths(slices.Concat(set.Volatile, set.Ignore)...).Unfold(essence)
}

// looseSpans returns the parts of a text that patterns name, less any in a mark.
func looseSpans(text string, set rules.Set, here []rules.Rule) []volatileSpan {
	spans := namedSpans(text, set.Patterns, here)
	for m := range marks([]byte(text)) {
		spans = slices.DeleteFunc(spans, func(s volatileSpan) bool { return s.start < m.end && m.start < s.end })
	}
	return apart(spans)
}

func withoutIgnored(essence JSON, set rules.Set) JSON {
	if len(set.Ignore) == 0 {
		return essence
	}
	paths := rules.Paths(set.Ignore...)
	essence = paths.Unfold(essence)
	if ignored := paths.InMessage(essence); len(ignored) > 0 {
		essence = without(essence, ignored)
		return essence.With("params", trimmed(essence.Get("params"))).With("result", trimmed(essence.Get("result")))
	}
	return essence
}

// without returns v less the members and elements at the places.
func without(v JSON, places selector.Places) JSON {
	switch v.Kind() {
	case ljson.Object:
		var members []ljson.Member
		for key, member := range v.Members() {
			if !places.Has(member) {
				members = append(members, ljson.M(key, without(member, places)))
			}
		}
		return ljson.NewObject(members...)
	case ljson.Array:
		var elements []JSON
		for _, element := range v.Elements() {
			if !places.Has(element) {
				elements = append(elements, without(element, places))
			}
		}
		return ljson.NewArray(elements...)
	}
	return v
}

// echo notes in b what the essence live has where rules name a value of stored.
func (b *Bindings) echo(stored, live JSON, set rules.Set) {
	if set.Empty() {
		return
	}
	stored, live = unfolded(stored, set), unfolded(live, set)
	at := rules.Locate(set.Volatile, stored)
	ljson.Walk(stored, func(path ljson.Path, v JSON) bool {
		here := at[path.Pointer()]
		if slices.ContainsFunc(here, rules.Rule.Whole) {
			b.renameAll(v, ljson.At(live, path))
			return false
		}
		if was := v.Str(); was != "" {
			is := ljson.At(live, path).Str()
			olds, news := looseSpans(was, set, here), looseSpans(is, set, here)
			for i := range min(len(olds), len(news)) {
				b.rename(was[olds[i].start:olds[i].end], is[news[i].start:news[i].end])
			}
		}
		return true
	})
}

// holdsAnything reports whether a value comes from a loose form, and is not the client's own.
func holdsAnything(value string) bool { return strings.Contains(value, anything) }
