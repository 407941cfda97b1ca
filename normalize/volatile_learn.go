package normalize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// Pair is one message in two runs of an unchanged server.
type Pair struct {
	// Request is the stored request that the message is, or belongs to. For a
	// notification that belongs to none, it is the notification.
	Request JSON
	// Fresh has been aligned with Stored.
	Stored, Fresh JSON
}

// Learn returns the narrowest rules that cover what differs in the pairs. Give it the
// equal pairs too, which show what a rule must not cover. Each refusal says what
// differs in a way that is never learned: a lost or new field, another type, a list of
// objects that has another length, or an error in the place of a result.
func (a *Aligner) Learn(pairs []Pair) (learned []Learned, refusals []string) {
	var lessons []lesson
	for _, p := range pairs {
		l := learner{a: a, request: p.Request, stored: p.Stored}
		if failed(p.Stored) != failed(p.Fresh) {
			l.refusals = []string{"one run has an error where the other has a result"}
		} else {
			l.value(nil, p.Stored, p.Fresh)
		}
		for _, refusal := range l.refusals {
			refusals = append(refusals, rules.CallOf(p.Request)+": "+refusal)
		}
		lessons = append(lessons, widen(l.lessons)...)
	}
	for _, l := range lessons {
		rule := l.rule()
		if !strings.HasPrefix(rule.Path, "$.params") && !measures().MatchString(rule.Path+rule.Pattern) && holdsElsewhere(rule, pairs) {
			rule.Arguments = rules.ArgumentsOf(l.request).Compact()
		}
		if !slices.ContainsFunc(learned, func(known Learned) bool { return known.String() == rule.String() }) {
			learned = append(learned, rule)
		}
	}
	return learned, refusals
}

func failed(message JSON) bool {
	return message.Get("error").Exists() || message.Get("result", "isError").True()
}

// measures matches the words for a duration, which is often the same twice by chance.
var measures = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:elapsed|duration|latency|took|seconds|millis)|[^a-z][mnµ]s\b|[a-z]Ms\b`)
})

// holdsElsewhere reports whether another call of the same tool has a value that the
// rule would cover, and that was the same in both runs.
func holdsElsewhere(l Learned, pairs []Pair) bool {
	rule, _ := l.compile()
	paths := rules.Paths(rule)
	covered := func(message JSON) (parts []string) {
		for _, v := range rule.Path.Values(paths.Unfold(message)) {
			if rule.Pattern == nil {
				parts = append(parts, keyOf(v))
				continue
			}
			text := v.Str()
			for _, group := range rules.Groups(rule.Pattern, text) {
				parts = append(parts, text[group[0]:group[1]])
			}
		}
		return parts
	}
	return !rule.Unordered && slices.ContainsFunc(pairs, func(p Pair) bool {
		if rules.CallOf(p.Request) != l.Call {
			return false
		}
		was := covered(p.Stored)
		return was != nil && slices.Equal(was, covered(p.Fresh))
	})
}

// lesson is one value that differed.
type lesson struct {
	request JSON
	path    ljson.Path
	// anyItem is set if the indexes of the path don't count.
	anyItem bool
	// entry, in a listing, is the name of the one that it is about.
	entry     JSON
	pattern   string
	unordered bool
}

func (l lesson) rule() Learned {
	return Learned{Call: rules.CallOf(l.request), Path: l.spell(), Pattern: l.pattern, Unordered: l.unordered}
}

func (l lesson) spell() string {
	text := "$"
	for i, step := range l.path {
		if i == 2 && l.entry.Exists() {
			text += "[?@.name==" + string(l.entry) + "]"
		} else if step.Index >= 0 && l.anyItem {
			text += "[*]"
		} else {
			text += ljson.Path{step}.String()[1:]
		}
	}
	return text
}

// widen makes one lesson of those that differ only in which item of a list they are
// about, if that is a list of records. The columns of a row stay apart.
func widen(lessons []lesson) []lesson {
	wide := func(l lesson) Learned { l.anyItem = l.path[len(l.path)-1].Index < 0; return l.rule() }
	counts := map[string]int{}
	for _, l := range lessons {
		counts[wide(l).String()]++
	}
	for i, l := range lessons {
		lessons[i].anyItem = l.path[len(l.path)-1].Index < 0 && counts[wide(l).String()] > 1
	}
	return lessons
}

// learner walks one pair of messages.
type learner struct {
	a               *Aligner
	request, stored JSON
	lessons         []lesson
	refusals        []string
}

func (l *learner) learn(path ljson.Path, pattern string, unordered bool) {
	next := lesson{request: l.request, path: slices.Clone(path), pattern: pattern, unordered: unordered}
	if len(path) > 3 && revision.IsListing(rules.CallOf(l.request)) && path.Key() != "name" {
		next.entry = ljson.At(l.stored, path[:3]).Get("name")
	}
	l.lessons = append(l.lessons, next)
}

func (l *learner) refuse(path ljson.Path, format string, args ...any) {
	l.refusals = append(l.refusals, path.String()+" "+fmt.Sprintf(format, args...))
}

func (l *learner) value(path ljson.Path, stored, fresh JSON) {
	switch {
	case ljson.Equal(stored, fresh):
	case !fresh.Exists():
		l.refuse(path, "is lost")
	case !stored.Exists():
		l.refuse(path, "is new")
	case stored.Kind() != fresh.Kind():
		l.refuse(path, "was %s, and is %s", stored.Kind(), fresh.Kind())
	case len(path) > 0 && (len(path) < 2 || path.Key() == "code" && path[0].Key == "error") && stored.Kind() < ljson.Array:
		l.refuse(path, "is another")
	case stored.Kind() == ljson.Object:
		for key, v := range stored.Members() {
			l.value(append(path, ljson.Step{Key: key, Index: -1}), v, fresh.Get(key))
		}
		for key, v := range fresh.Members() {
			if !stored.Get(key).Exists() {
				l.value(append(path, ljson.Step{Key: key, Index: -1}), nil, v)
			}
		}
	case stored.Kind() == ljson.Array:
		l.array(path, stored.List(), fresh.List())
	case stored.Kind() == ljson.String:
		l.text(path, stored.Str(), fresh.Str())
	default:
		l.learn(path, "", false)
	}
}

func (l *learner) array(path ljson.Path, stored, fresh []JSON) {
	if len(stored) != len(fresh) {
		if len(stored) == 0 || len(fresh) == 0 || stored[0].Kind() >= ljson.Array || path.Key() == "required" || path.Key() == "enum" {
			l.refuse(path, "had %d items, and has %d", len(stored), len(fresh))
		} else {
			l.learn(path, "", false)
		}
		return
	}
	alike := func(a, b JSON) bool { return ljson.Equal(l.a.n.Mask(a), l.a.n.Mask(b)) }
	if !slices.EqualFunc(stored, fresh, alike) && slices.EqualFunc(stored, l.a.inOrderOf(stored, fresh), alike) {
		l.learn(path, "", true)
		return
	}
	for i := range stored {
		l.value(append(path, ljson.Step{Index: i}), stored[i], fresh[i])
	}
}

func (l *learner) text(path ljson.Path, stored, fresh string) {
	was, is := ljson.Embedded(stored), ljson.Embedded(fresh)
	switch {
	case was.Exists() != is.Exists():
		l.refuse(path, "holds JSON in only one run")
	case was.Exists() && !ljson.Equal(was, is):
		l.value(path, was, is)
	case was.Exists():
		l.learn(path, "", true)
	case rules.Sorted(stored) == rules.Sorted(fresh):
		l.learn(path, "", true)
	case (path.Key() == "data" || path.Key() == "blob") && madeOf([]byte(stored), base64Char|equalsSign): // an image or the like
		l.learn(path, "", false)
	default:
		for _, pattern := range rules.Narrowest(stored, fresh) {
			l.learn(path, pattern, false)
		}
	}
}
