// Package rules holds what is said to differ between runs: by a user, with --ignore,
// --volatile and --volatile-pattern, or by a second run, with --learn.
package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Rule names some values of some calls.
type Rule struct {
	// Call, if set, limits it to one tool, or to one method that calls no tool.
	// Arguments, if set, limits it further to the calls that have just these.
	Call      string
	Arguments ljson.Value
	Path      *selector.Selector
	// Pattern, if set, limits it to what the groups match in a string.
	Pattern *regexp.Regexp
	// Unordered limits it to the order of a list, or of a text's lines and words.
	Unordered bool
	// KeepsKind is set if a value of another type is still a change.
	KeepsKind bool
}

// Parse reads rules that are spelled JSONPATH or TOOL:JSONPATH.
func Parse(texts []string) (parsed []Rule, err error) {
	for _, text := range texts {
		var r Rule
		if at := strings.Index(text, ":$"); at > 0 && text[0] != '$' {
			r.Call, text = text[:at], text[at+1:]
		}
		if r.Path, err = selector.Parse(text); err != nil {
			return nil, fmt.Errorf("%w (to limit it to one tool, write TOOL:$.path)", err)
		}
		parsed = append(parsed, r)
	}
	return parsed, nil
}

// CallOf returns the name under which rules know a request.
func CallOf(request ljson.Value) string {
	if method := request.Get("method"); !method.Is(revision.CallTool) {
		return method.Str()
	}
	return request.Get("params", "name").Str()
}

// ArgumentsOf returns what tells a request from others of its call.
func ArgumentsOf(request ljson.Value) ljson.Value {
	params := request.Get("params")
	if !request.Get("method").Is(revision.CallTool) {
		return params.Without("_meta")
	}
	return ljson.Value(cmp.Or(string(params.Get("arguments")), "{}"))
}

// Set is all the rules that hold somewhere. The zero Set has none.
type Set struct {
	Volatile, Ignore []Rule
	// Patterns match volatile text wherever it stands.
	Patterns []*regexp.Regexp
}

// Empty reports whether the Set has no rule.
func (s Set) Empty() bool { return len(s.Volatile)+len(s.Ignore)+len(s.Patterns) == 0 }

// For returns the rules that hold for a request and its answers. With no request,
// they are those that name no call.
func (s Set) For(request ljson.Value) Set {
	if len(s.Volatile)+len(s.Ignore) == 0 {
		return s
	}
	call := CallOf(request)
	keep := func(all []Rule) (kept []Rule) {
		for _, r := range all {
			if (r.Call == "" || r.Call == call) && (!r.Arguments.Exists() || ljson.Equal(r.Arguments, ArgumentsOf(request))) {
				kept = append(kept, r)
			}
		}
		return kept
	}
	return Set{keep(s.Volatile), keep(s.Ignore), s.Patterns}
}

// Paths returns the selectors of rules.
func Paths(rules ...Rule) selector.Set {
	paths := make(selector.Set, len(rules))
	for i, r := range rules {
		paths[i] = r.Path
	}
	return paths
}

// Whole reports whether the rule covers all of a value.
func (r Rule) Whole() bool { return r.Pattern == nil && !r.Unordered }

// Locate returns the rules that hold at each value of a message, by its JSON
// Pointer. A pointer goes on into the JSON that a string holds.
func Locate(rules []Rule, message ljson.Value) map[string][]Rule {
	var at map[string][]Rule
	for _, r := range rules {
		paths := Paths(r)
		unfolded := paths.Unfold(message)
		if found := paths.InMessage(unfolded); len(found) > 0 {
			ljson.Walk(unfolded, func(path ljson.Path, v ljson.Value) bool {
				if found.Has(v) {
					if at == nil {
						at = map[string][]Rule{}
					}
					at[path.Pointer()] = append(at[path.Pointer()], r)
				}
				return true
			})
		}
	}
	return at
}

// Groups returns the spans of text that a pattern's groups match, in order.
func Groups(pattern *regexp.Regexp, text string) (spans [][]int) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] >= 0 && (len(spans) == 0 || spans[len(spans)-1][1] <= group[0]) {
				spans = append(spans, group)
			}
		}
	}
	return spans
}

// Sorted returns what a text has in common with any other that differs only in the
// order of its lines, and of the words in each.
func Sorted(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		words := pieces(line)
		slices.Sort(words)
		lines[i] = strings.Join(words, "\x00")
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
