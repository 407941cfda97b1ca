package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// This file says how two answers of one shape differ, in the answer's own terms.

// The rules for a changed value.
const (
	answerUnfiltered = "answer-unfiltered"
	answerEmptied    = "answer-emptied"
	answerState      = "answer-state-changed"
	answerChanged    = "answer-changed"
)

// valueRules has the most telling first. An answer gets the first that applies.
var valueRules = []string{answerUnfiltered, answerEmptied, answerState, answerChanged}

const (
	// maxChanges is how many changes of one answer a message names.
	maxChanges = 4
	// maxValue is how many characters of each value it shows.
	maxValue = 60
)

// change is what happened at one place, such as "issues[].state". The items of a
// list share their places.
type change struct {
	rule, place, text string
	// more counts the other items that changed there.
	more int
}

// valueChanges collects the changes between two results.
type valueChanges struct {
	*answers
	list  []change
	index map[[2]string]int // by rule and place
}

// changesBetween returns the changes, the most telling first.
func (a *answers) changesBetween(before, after ljson.Value) []change {
	v := &valueChanges{answers: a, index: map[[2]string]int{}}
	// The text beside structured content is there to say the same.
	if was, is := before.Get("structuredContent"), after.Get("structuredContent"); was.Exists() && is.Exists() && !ljson.Equal(was, is) {
		before, after = was, is
	}
	v.compare("", before, after, 0)
	slices.SortStableFunc(v.list, func(a, b change) int { return slices.Index(valueRules, a.rule) - slices.Index(valueRules, b.rule) })
	return v.list
}

func (v *valueChanges) add(rule, place, format string, args ...any) {
	if i, ok := v.index[[2]string{rule, place}]; ok {
		v.list[i].more++
		return
	}
	v.index[[2]string{rule, place}] = len(v.list)
	v.list = append(v.list, change{rule: rule, place: place, text: fmt.Sprintf(format, args...)})
}

func (v *valueChanges) compare(place string, before, after ljson.Value, depth int) {
	if place == "content[].text" || place == "contents[].text" {
		place = "" // the protocol's envelope
	}
	if x, y := embedded(before), embedded(after); x.Exists() && y.Exists() {
		before, after = x, y
	}
	switch kind := before.Kind(); {
	case ljson.Equal(before, after):
	case kind != after.Kind() || kind == ljson.Number || depth > maxShapeDepth:
		v.add(answerChanged, place, "%s → %s", brief(before), brief(after))
	case kind == ljson.Bool:
		v.add(answerState, place, "%s → %s", before, after)
	case kind == ljson.String:
		v.compareTexts(place, before.Str(), after.Str())
	case kind == ljson.Array:
		v.compareLists(place, elements(before), elements(after), depth)
	case after.Len() == 0:
		v.add(answerEmptied, place, "%s → 0", term.Count(before.Len(), "item"))
	default:
		olds, news := maps.Collect(before.Members()), maps.Collect(after.Members())
		for _, key := range changedKeys(before, after) {
			inner := strings.TrimPrefix(place+"."+key, ".")
			if v.isData(key) {
				inner = place + "[]"
			}
			v.compare(inner, olds[key], news[key], depth+1)
		}
	}
}

func (v *valueChanges) compareTexts(place, before, after string) {
	olds, news := listedLines(before), listedLines(after)
	switch {
	case len(olds) > 0 && len(olds) != len(news):
		v.compareCounts(place, olds, news)
	case place == "" && strings.TrimSpace(after) == "":
		v.add(answerEmptied, place, "%s → nothing", brief(ljson.NewString(before)))
	case v.isState(place, before, after):
		v.add(answerState, place, "%q → %q", before, after)
	default:
		before, after = fromFirstChange(before, after, maxValue*2/3, maxValue/3)
		v.add(answerChanged, place, "%s → %s", brief(ljson.NewString(before)), brief(ljson.NewString(after)))
	}
}

// listedLines returns the lines of a text that start as the items of a list do.
func listedLines(text string) (items []ljson.Value) {
	for line := range strings.Lines(text) {
		mark, _, more := strings.Cut(strings.TrimSpace(line), " ")
		numbered := strings.ContainsAny(mark, "0123456789") && slices.Contains([]string{".", ")", "#", "#:"}, strings.Join(strings.FieldsFunc(mark, isDigit), ""))
		if more && (numbered || mark == "-" || mark == "*" || mark == "•") {
			items = append(items, ljson.NewString(line))
		}
	}
	return items
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// stateNames are what a field is called that takes one of a few values.
var stateNames = strings.Fields("status state type kind level priority severity role mode phase stage outcome visibility unit units")

// isState reports whether a text is one of a few values: the catalog lists it in an
// enum, or it is a word in a field with a name such as "status".
func (v *valueChanges) isState(place, before, after string) bool {
	if len(before) > maxValue || len(after) > maxValue {
		return false
	}
	name := strings.ToLower(lastName(place))
	named := slices.Contains(stateNames, name[strings.LastIndexAny(name, "_-")+1:]) || strings.HasSuffix(name, "status")
	return named && !strings.Contains(before+after, " ") || v.enumValues()[before]
}

// enumValues returns each text that an enum of some tool lists.
func enumValues(tools catalog.List) map[string]bool {
	values := map[string]bool{}
	for _, tool := range tools.Entries {
		ljson.Walk(tool.Definition, func(path ljson.Path, v ljson.Value) bool {
			if v.Kind() == ljson.String && (path.Key() == "enum" || path.Key() == "const") {
				values[v.Str()] = true
			}
			return true
		})
	}
	return values
}

func (v *valueChanges) compareLists(place string, before, after []ljson.Value, depth int) {
	pairs, gone := pairItems(before, after)
	switch {
	case len(before) != len(after) || v.unfiltered(place, before, after) != "":
		v.compareCounts(place, before, after)
	case gone > 0:
		v.add(answerChanged, place, "%d of %s replaced", gone, term.Count(len(before), "item"))
	case len(pairs) == 0:
		v.add(answerChanged, place, "the same %s in another order", term.Count(len(before), "item"))
	}
	for _, pair := range pairs {
		v.compare(place+"[]", pair[0], pair[1], depth+1)
	}
}

func (v *valueChanges) compareCounts(place string, before, after []ljson.Value) {
	rule, why := answerChanged, v.unfiltered(place, before, after)
	if len(after) == 0 {
		rule = answerEmptied
	} else if why != "" {
		rule = answerUnfiltered
	}
	v.add(rule, place, "%s → %d%s", term.Count(len(before), "item"), len(after), why)
}

// limitWords are in the name of an argument that bounds the length of a list.
var limitWords = strings.Fields("limit max count size page top first")

// unfiltered looks for an argument that the old list obeyed and the new one does
// not, and returns the end of a sentence about it, or "".
func (v *valueChanges) unfiltered(place string, before, after []ljson.Value) (why string) {
	// The Python SDK gives each item of a list a block of content. One block is no list.
	oneBlock := len(before) == 1 && (place == "content" || place == "contents")
	if len(before) == 0 || oneBlock || strings.Contains(place, "[]") {
		return ""
	}
	ljson.Walk(v.arguments, func(path ljson.Path, argument ljson.Value) bool {
		if why != "" || argument.Kind() >= ljson.Array {
			return why == ""
		}
		name := path.Key()
		isLimit := slices.ContainsFunc(limitWords, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
		if n, ok := argument.Int(); ok && isLimit && n == int64(len(before)) && len(after) > len(before) {
			why = fmt.Sprintf(", though %s is %d", name, n)
		} else if n := misfits(after, name, argument); n > 0 && misfits(before, name, argument) == 0 {
			why = fmt.Sprintf(", of which %d no longer fit %s %s", n, name, brief(argument))
		}
		return true
	})
	return why
}

// misfits counts the items that lack an argument's value: in the field of its name
// or, if there is none, in any of their texts.
func misfits(items []ljson.Value, name string, argument ljson.Value) (n int) {
	wanted := strings.ToLower(argument.Str())
	for _, item := range items {
		field, fits := item.Get(name), false
		if field.Exists() {
			item = field
		}
		ljson.Walk(item, func(_ ljson.Path, v ljson.Value) bool {
			fits = fits || field.Exists() && ljson.Equal(v, argument) || len(wanted) > 1 && strings.Contains(strings.ToLower(v.Str()), wanted)
			return !fits
		})
		if !fits {
			n++
		}
	}
	return n
}

// identityKeys are the fields by which an item may be known, the surest first.
var identityKeys = strings.Fields("id number key uri url path slug name title")

// pairItems returns the items that both lists have in different forms, and how many
// old items the new list lacks.
func pairItems(before, after []ljson.Value) (pairs [][2]ljson.Value, gone int) {
	_, before, after = pairBy(before, after, ljson.Value.Canonical)
	identified := false
	for _, key := range identityKeys {
		identity := func(item ljson.Value) ljson.Value { return item.Get(key).Canonical() }
		if len(before) > 0 && before[0].Get(key).Exists() {
			var found [][2]ljson.Value
			found, before, after = pairBy(before, after, identity)
			pairs, identified = append(pairs, found...), true
		}
	}
	if identified || len(before) != len(after) {
		return pairs, len(before)
	}
	for i := range before {
		pairs = append(pairs, [2]ljson.Value{before[i], after[i]})
	}
	return pairs, 0
}

// pairBy pairs the items that have the same identity, and returns the others too.
func pairBy(before, after []ljson.Value, identity func(ljson.Value) ljson.Value) (pairs [][2]ljson.Value, olds, news []ljson.Value) {
	waiting, taken := map[string][]int{}, make([]bool, len(after))
	for i, item := range after {
		id := string(identity(item))
		waiting[id] = append(waiting[id], i)
	}
	for _, item := range before {
		id := string(identity(item))
		if same := waiting[id]; id != "" && len(same) > 0 {
			pairs, taken[same[0]], waiting[id] = append(pairs, [2]ljson.Value{item, after[same[0]]}), true, same[1:]
		} else {
			olds = append(olds, item)
		}
	}
	for i, item := range after {
		if !taken[i] {
			news = append(news, item)
		}
	}
	return pairs, olds, news
}

func elements(array ljson.Value) (list []ljson.Value) {
	for _, element := range array.Elements() {
		list = append(list, element)
	}
	return list
}

// brief spells a value in a few words.
func brief(v ljson.Value) string {
	switch v.Kind() {
	case ljson.Missing:
		return "absent"
	case ljson.String:
		return fmt.Sprintf("%q", term.Clip(v.Str(), maxValue))
	case ljson.Array:
		return term.Count(v.Len(), "item")
	case ljson.Object:
		return "an object"
	}
	return term.Clip(v.String(), maxValue)
}

// lastName returns the field at the end of a place: "state" of "issues[].state".
func lastName(place string) string { return place[strings.LastIndexByte(place, '.')+1:] }

func wholePlace(place string) string { return place }

// spellChanges lists changes, each under what name makes of its place.
func spellChanges(changes []change, name func(place string) string) string {
	var parts []string
	for _, c := range changes[:min(len(changes), maxChanges)] {
		part := cmp.Or(term.Clip(name(c.place), maxQuoted), "the answer") + ": " + c.text
		if c.more > 0 {
			part += ", and " + term.Count(c.more, "more change") + " there"
		}
		parts = append(parts, part)
	}
	if len(changes) > maxChanges {
		parts = append(parts, term.Count(len(changes)-maxChanges, "other place"))
	}
	return strings.Join(parts, "; ")
}
