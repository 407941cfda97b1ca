package scaffold

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// maxSeen is how many values of one answer, and of one key, are kept for later calls.
const maxSeen = 200

// seen is a value from an answer, which a later call may take as an argument.
type seen struct {
	value ljson.Value
	// place is the request and the path that gave it, and finds its like in another run.
	place string
	// key is what it stood under, and context the request's title and the keys above, as
	// plainName spells them.
	key, context string
}

// sightings holds the first value of each key and context, by key.
type sightings map[string][]seen

// plainName spells issue_ids and issueId alike.
func plainName(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)), "s")
}

// idEndings end the names of arguments for which no value can be made up.
var idEndings = []string{"uuid", "id", "handle", "ref", "slug", "sha", "hash", "number", "name", "uri"}

// splitID returns "issue" and "id" for issue_id. The ending is "" for any other name.
func splitID(name string) (subject, ending string) {
	name = plainName(name)
	for _, ending := range idEndings {
		if subject, ok := strings.CutSuffix(name, ending); ok {
			return subject, ending
		}
	}
	return name, ""
}

var labelled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)(?:: ?|=| #)([\w-]+)(?:[,;).]?(?:\s|$))`) })

type labelledID struct{ label, value string }

// labelledIDs finds "id: 42" and the like in a text.
func labelledIDs(text string) (ids []labelledID) {
	for _, groups := range labelled().FindAllStringSubmatch(text, maxSeen) {
		if _, ending := splitID(groups[1]); ending != "" {
			ids = append(ids, labelledID{groups[1], groups[2]})
		}
	}
	return ids
}

// note keeps the values of a scrubbed result. It leaves out secrets, and web addresses,
// which a tool might fetch.
func (s sightings) note(title string, result ljson.Value) {
	count := 0
	add := func(key, context, place string, value ljson.Value) {
		key, text := plainName(key), value.Str()
		if value.Kind() == ljson.String && (text == "" || len(text) > 200 || strings.ContainsAny(text, "<\n") || strings.HasPrefix(text, "http")) {
			return
		}
		if len(s[key]) < maxSeen && !slices.ContainsFunc(s[key], func(other seen) bool { return other.context == context }) {
			s[key], count = append(s[key], seen{value, place, key, context}), count+1
		}
	}
	var search func(v ljson.Value, place string)
	search = func(v ljson.Value, place string) {
		ljson.Walk(v, func(path ljson.Path, v ljson.Value) bool {
			if v.Kind() != ljson.String && v.Kind() != ljson.Number {
				return count < maxSeen && path.Key() != "_meta"
			}
			context := title
			for _, step := range path {
				context += " " + step.Key
			}
			context, place := plainName(context), place+path.String()
			if inner := nestedJSON(v); inner.Exists() {
				search(inner, place)
				return false
			}
			add(path.Key(), context, place, v)
			for _, id := range labelledIDs(v.Str()) {
				add(id.label, context, place+id.label, ljson.NewString(id.value))
			}
			return false
		})
	}
	search(result, title)
}

// suiting returns the values for an argument of the request with that title, best first:
// for issue_id, an issue_id, and then an id that came with issues.
func (s sightings) suiting(argument, title string) []seen {
	subject, ending := splitID(argument)
	same := s[plainName(argument)]
	if ending == "" {
		return same
	}
	subjects := []string{subject}
	if subject == "" { // the id of get_issue is an issue's
		const shortest = 4 // which leaves out "get"
		subjects = slices.DeleteFunc(nameWords().FindAllString(title, -1), func(word string) bool { return len(word) < shortest })
	}
	var named, related []seen
	for _, subject := range subjects {
		subject = plainName(subject)
		named = append(named, s[subject+ending]...)
		for _, v := range s[ending] {
			if strings.Contains(v.context, subject) {
				related = append(related, v)
			}
		}
	}
	return slices.Concat(named, related, same)
}

var nameWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+`) })

// again returns what stands in the place of an earlier run's value.
func (s sightings) again(earlier seen) seen {
	if i := slices.IndexFunc(s[earlier.key], func(v seen) bool { return v.place == earlier.place }); i >= 0 {
		return s[earlier.key][i]
	}
	return earlier
}

// as returns the value in the type of a made-up one.
func (v seen) as(madeUp ljson.Value) ljson.Value {
	switch madeUp.Kind() {
	case ljson.Array:
		return ljson.NewArray(v.as(madeUp.Index(0)))
	case ljson.String:
		if v.value.Kind() == ljson.Number {
			return ljson.NewString(v.value.String())
		}
	case ljson.Number:
		if number, _ := ljson.Parse([]byte(v.value.Str())); number.Kind() == ljson.Number {
			return number
		}
	}
	return v.value
}
