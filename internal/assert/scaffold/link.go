package scaffold

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/normalize"
)

// issued is an id that the server made up, and a later run will make anew.
type issued struct {
	value  string
	issuer *call       // whose answer has it
	by     int         // the index of that
	place  ljson.Value // as an entry of save
	kind   ljson.Kind  // of what that saves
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
	return d.values.Mask(c.request(), d.values.ReplaceHandles(c.request(), answer, func(value string) string {
		if c.isChance(value, answer) {
			return ""
		}
		return "<id>"
	}))
}

// isChance reports whether a handle in an answer is just a small number in a sentence, as
// in "the sum is 3". Before any write, nothing has made it anew.
func (c *call) isChance(value string, answer ljson.Value) bool {
	const small = 6 // digits
	if c.afterWrite || len(value) >= small || strings.Trim(value, "0123456789") != "" || slices.ContainsFunc(c.uses, func(id issued) bool { return id.value == value }) {
		return false
	}
	return !standsAlone(value, answer)
}

// standsAlone reports whether v has value as a whole string or number, or after a label
// such as "id:".
func standsAlone(value string, v ljson.Value) (found bool) {
	ljson.Walk(v, func(_ ljson.Path, v ljson.Value) bool {
		if inner := nestedJSON(v); inner.Exists() {
			found = found || standsAlone(value, inner)
		} else if v.Kind() < ljson.Array {
			found = found || matcher.TextOf(v) == value || slices.ContainsFunc(labelledIDs(v.Str()), func(id labelledID) bool { return id.value == value })
		}
		return !found
	})
	return found
}

// The marks around a variable's name in linked params. They are no reference yet, since
// literal would escape that.
const openName, shutName = "\x00(", "\x00)"

// link finds the calls that use a handle from an earlier answer, and has that
// answer's step save it.
func (d *draft) link(calls []*call) {
	ids, names := map[string]*issued{}, map[string]string{}
	// variable saves an id with the type that a call needs.
	variable := func(id issued, kind ljson.Kind) string {
		key := fmt.Sprint(kind, id.value)
		if names[key] == "" {
			place := id.place
			if kind != id.kind {
				place = place.With("type", ljson.NewString(kind.String()))
			} else if place.Len() == 1 {
				place = place.Get("path")
			}
			names[key] = fmt.Sprint("id", len(names)+1)
			calls[id.by].save = calls[id.by].save.With(names[key], place)
		}
		return names[key]
	}
	for i, c := range calls {
		for _, h := range d.values.Handles(c.request()) {
			if id := ids[h.Value]; id != nil {
				c.uses, calls[id.by].neededFor = append(c.uses, *id), i-id.by
			}
		}
		c.linked = d.withVariables(c, variable)
		if c.answers == nil {
			continue
		}
		for _, id := range d.idsIn(c) {
			if ids[id.value] == nil {
				id.by, id.issuer, ids[id.value] = i, c, &id
			}
		}
	}
}

// withVariables returns a call's params with a variable's name for each id that it uses.
func (d *draft) withVariables(c *call, variable func(issued, ljson.Kind) string) ljson.Value {
	numbered := func(i int) string { return fmt.Sprint("\ue000", i, "\ue000") } // needs no escape in JSON within text
	request := d.values.ReplaceHandles(c.request(), c.request(), func(value string) string {
		if i := slices.IndexFunc(c.uses, func(id issued) bool { return id.value == value }); i >= 0 {
			return numbered(i)
		}
		return ""
	})
	return ljson.Rewrite(request.Get("params"), func(path ljson.Path, v ljson.Value) ljson.Value {
		text := v.Str()
		for i, id := range c.uses {
			kind := id.kind
			if text == numbered(i) {
				kind = ljson.At(c.params, path).Kind()
			}
			if strings.Contains(text, numbered(i)) {
				text = strings.ReplaceAll(text, numbered(i), openName+variable(id, kind)+shutName)
			}
		}
		if text == v.Str() {
			return nil
		}
		return ljson.NewString(text)
	})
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
				ids = append(ids, idsInText(original, m.Str(), place)...)
			}
			return true
		})
	}
	search(answer.Get("result"), d.mask(c, answer).Get("result"), nil)
	slices.SortStableFunc(ids, func(a, b issued) int { return a.place.Len() - b.place.Len() })
	return ids
}

// idsInText finds each id by the words that lead up to it.
func idsInText(original ljson.Value, masked string, place ljson.Value) (ids []issued) {
	text := matcher.TextOf(original)
	if masked == "<id>" {
		return []issued{{value: text, place: place, kind: original.Kind()}}
	}
	const leadSize = 24
	leads := strings.Split(masked, "<id>")
	for _, lead := range leads[:min(len(leads)-1, maxIDs)] {
		parts := unsteadyMark().Split(lead, -1)
		lead = parts[len(parts)-1]
		lead = strings.ToValidUTF8(lead[max(0, len(lead)-leadSize):], "")
		pattern := regexp.MustCompile(regexp.QuoteMeta(lead) + `([\w-]+)`)
		if groups := pattern.FindStringSubmatch(text); groups != nil {
			ids = append(ids, issued{value: groups[1], place: place.With("regex", ljson.NewString(pattern.String())), kind: ljson.String})
		}
	}
	return ids
}
