package scaffold

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// issued is an id that the server made up, and a later run will make anew.
type issued struct {
	value string
	by    int         // the call whose answer has it
	place ljson.Value // as an entry of save
	name  string      // of its variable, once a call uses it
}

// link finds the calls that use an id from an earlier answer, and has that
// answer's step save it.
func (d *draft) link(calls []*call) {
	var ids []*issued
	var seen []byte // every request so far: an id in one was the client's choice
	count := 0
	for i, c := range calls {
		for _, id := range ids {
			if !bytes.Contains(c.params, []byte(id.value)) {
				continue
			}
			if issuer := calls[id.by]; id.name == "" {
				count++
				id.name = fmt.Sprintf("id%d", count)
				issuer.save = issuer.save.With(id.name, id.place)
			}
			c.uses, calls[id.by].neededFor = append(c.uses, *id), i-id.by
		}
		seen = append(seen, c.params...)
		if c.answers == nil {
			continue
		}
		for _, id := range d.idsIn(c.answers[0]) {
			if !bytes.Contains(seen, []byte(id.value)) {
				id.by, ids, seen = i, append(ids, &id), append(seen, id.value...)
			}
		}
	}
}

// maxIDs is how many ids of one answer are looked for in later calls.
const maxIDs = 100

// idsIn returns the ids in an answer, those that are plainest to select first.
func (d *draft) idsIn(answer ljson.Value) (ids []issued) {
	var search func(v, masked, outer ljson.Value)
	search = func(v, masked, outer ljson.Value) {
		ljson.Walk(masked, func(path ljson.Path, m ljson.Value) bool {
			if len(ids) >= maxIDs || !bytes.Contains(m, []byte("<id>")) {
				return false
			}
			original, place := ljson.At(v, path), ljson.NewObject(ljson.M("path", ljson.NewString(escape(path.String()))))
			if outer.Exists() {
				place = outer.With("json", place.Get("path"))
			}
			if inner := nestedJSON(m); inner.Exists() && !outer.Exists() {
				search(nestedJSON(original), inner, place)
			} else if m.Kind() == ljson.String {
				ids = append(ids, idsInText(original.Str(), m.Str(), place)...)
			}
			return true
		})
	}
	search(answer.Get("result"), d.Normalizer.Mask(answer).Get("result"), nil)
	slices.SortStableFunc(ids, func(a, b issued) int { return a.place.Len() - b.place.Len() })
	return ids
}

// idsInText finds each id by the words that lead up to it.
func idsInText(text, masked string, place ljson.Value) (ids []issued) {
	if masked == "<id>" {
		if place.Len() == 1 {
			place = place.Get("path")
		}
		return []issued{{value: text, place: place}}
	}
	const leadSize = 24
	leads := strings.Split(masked, "<id>")
	for _, lead := range leads[:min(len(leads)-1, maxIDs)] {
		parts := unsteadyMark().Split(lead, -1)
		lead = parts[len(parts)-1]
		lead = strings.ToValidUTF8(lead[max(0, len(lead)-leadSize):], "")
		pattern := regexp.MustCompile(regexp.QuoteMeta(lead) + `([\w-]{16,})`)
		if groups := pattern.FindStringSubmatch(text); groups != nil {
			ids = append(ids, issued{value: groups[1], place: place.With("regex", ljson.NewString(pattern.String()))})
		}
	}
	return ids
}
