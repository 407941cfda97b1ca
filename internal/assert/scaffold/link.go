package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/normalize"
)

// issued is an id that the server made up, and a later run will make anew.
type issued struct {
	value string
	by    int         // the call whose answer has it
	place ljson.Value // as an entry of save
	name  string      // of its variable, once a call uses it
}

func (c *call) request() ljson.Value { return jsonrpc.Call(c.method, c.params) }

// newAligner knows the handles that pass between the calls, and the cassette's places
// and learned rules.
func (d *draft) newAligner(c *cassette.Cassette, calls []*call) *normalize.Aligner {
	facts := normalize.Facts{Places: map[string]string{}}
	for _, s := range c.Sessions {
		maps.Copy(facts.Places, s.Facts.Places)
		facts.Learned = append(facts.Learned, s.Facts.Learned...)
	}
	var messages []ljson.Value
	for _, call := range calls {
		messages = append(append(messages, call.request()), call.answers...)
	}
	return d.Normalizer.NewAligner(normalize.Recordings{Stored: slices.Values(messages), StoredFacts: facts})
}

// mask puts a mark in the place of each value of an answer that differs from run to run.
func (d *draft) mask(c *call, answer ljson.Value) ljson.Value {
	return d.values.Mask(c.request(), d.values.ReplaceHandles(c.request(), answer, func(string) string { return "<id>" }))
}

// link finds the calls that use a handle from an earlier answer, and has that
// answer's step save it.
func (d *draft) link(calls []*call) {
	ids := map[string]*issued{}
	count := 0
	for i, c := range calls {
		handles := d.values.Handles(c.request())
		for _, h := range handles {
			id := ids[h.Value]
			if id == nil {
				continue
			}
			if issuer := calls[id.by]; id.name == "" {
				count++
				id.name = fmt.Sprintf("id%d", count)
				issuer.save = issuer.save.With(id.name, id.place)
			}
			c.uses, calls[id.by].neededFor = append(c.uses, *id), i-id.by
		}
		if c.answers == nil {
			continue
		}
		for _, id := range d.idsIn(c) {
			if ids[id.value] == nil {
				id.by, ids[id.value] = i, &id
			}
		}
	}
}

// maxIDs is how many ids of one answer are looked for in later calls.
const maxIDs = 100

// idsIn returns the ids in an answer, those that are plainest to select first.
func (d *draft) idsIn(c *call) (ids []issued) {
	answer := c.answers[0]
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
				ids = append(ids, idsInText(cmp.Or(original.Str(), original.String()), m.Str(), place)...)
			}
			return true
		})
	}
	search(answer.Get("result"), d.mask(c, answer).Get("result"), nil)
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
		pattern := regexp.MustCompile(regexp.QuoteMeta(lead) + `([\w-]+)`)
		if groups := pattern.FindStringSubmatch(text); groups != nil {
			ids = append(ids, issued{value: groups[1], place: place.With("regex", ljson.NewString(pattern.String()))})
		}
	}
	return ids
}
