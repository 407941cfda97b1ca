package fuzz

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// handle is a value in an answer that a later call may send back.
type handle struct {
	value ljson.Value
	// key is the words of its key, and about adds those of the keys above and of its tool.
	key, about []string
	id         bool
	from       *step
	// made says that its call may have made the thing, which is then the run's own.
	made bool
}

// as returns the value in a type that a place takes.
func (h handle) as(p *place) ljson.Value {
	switch text := textOf(h.value); {
	case p.Takes(h.value.Kind()):
		return h.value
	case p.Takes(ljson.String):
		return ljson.NewString(text)
	case p.Takes(ljson.Number) && isDigits(text) && text[0] != '0':
		return ljson.Value(text)
	}
	return nil
}

// handles are those of the run, oldest first.
type handles []handle

// The limits on what is kept of one answer, and of one tool's answers.
const (
	maxHandleSize    = 200
	maxAnswerHandles = 50
	maxToolHandles   = 200
)

// idsInText matches ISS-1042, a UUID, a hash, #42 and "id: 42". The last group that
// matched is the id.
var idsInText = compile(`\b([A-Za-z]+[-_]\w*\d\w*|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{12,64})\b`, `(?i)(?:#|\bid\b[:= ]+)([\w-]*\d[\w-]*)`)

// gather keeps the values of an answer that its call did not hold.
func (hs *handles) gather(st *step) {
	t, own := st.tool, map[string]bool{"": true}
	eachScalar(st.args, func(_ ljson.Path, v ljson.Value) { own[textOf(v)] = true })
	var found []handle
	add := func(path ljson.Path, v ljson.Value, id bool) {
		if text := textOf(v); !own[text] && len(text) <= maxHandleSize && len(found) < maxAnswerHandles {
			own[text] = true
			found = append(found, handle{v, terms(path.Key()), terms(t.Name + " " + schema.Parameter(path)), id, st, !subject.SeemsToRead(t.Name, t.Definition)})
		}
	}
	inJSON := func(path ljson.Path, v ljson.Value) {
		if len(found) < maxAnswerHandles {
			add(path, v, t.roleOf(schema.Place{Path: path}) == idRole)
		}
	}
	result := st.answer.Get("result")
	eachScalar(result.Get("structuredContent"), inJSON)
	for _, block := range result.Get("content").Elements() {
		text := block.Get("text").Str()
		if inner := ljson.Embedded(text); inner.Exists() {
			eachScalar(inner, inJSON)
			continue
		}
		for _, pattern := range idsInText() {
			for _, m := range pattern.FindAllStringSubmatch(text, maxAnswerHandles) {
				if id := strings.TrimRight(m[1], "-"); !strings.Contains(string(st.args), id) || isDigits(id) {
					add(nil, ljson.NewString(id), true)
				}
			}
		}
	}
	if len(found) == 0 {
		return
	}
	slices.Reverse(found) // so that an answer's first counts as its newest
	surplus := len(found) - maxToolHandles
	for _, h := range *hs {
		if h.from.tool == t {
			surplus++
		}
	}
	*hs = append(slices.DeleteFunc(*hs, func(h handle) bool {
		if h.from.tool != t {
			return false
		}
		surplus--
		return surplus >= 0
	}), found...)
}

// fit says how well a handle suits a place; 0 is not at all. A write gets only what the
// run has made itself.
func (h handle) fit(t *tool, p *place) int {
	key := terms(p.Path.Key())
	switch {
	case len(key) == 0 || p.Listed != nil || !h.as(p).Exists() || !t.ReadOnly() && !h.made:
		return 0
	case p.role == idRole && h.id:
		sort := key[:len(key)-1] // as "note" in note_id
		if len(sort) == 0 {
			sort = terms(t.Name)
		}
		if slices.ContainsFunc(sort, func(term string) bool { return slices.Contains(h.about, term) }) {
			return 3
		}
		return 1
	case slices.Equal(key, h.key) && h.value.Kind() == ljson.String:
		return 2
	}
	return 0
}

// fitting returns the handles that suit a place: the best first, and of those the newest.
func (hs handles) fitting(t *tool, p *place) (all []handle) {
	var byFit [4][]handle
	for _, h := range slices.Backward(hs) {
		fit := h.fit(t, p)
		byFit[fit] = append(byFit[fit], h)
	}
	return append(append(byFit[3], byFit[2]...), byFit[1]...)
}

// issuer returns the newest handle that suits a place and has that value, or nil.
func (hs handles) issuer(t *tool, p *place, v ljson.Value) *handle {
	text := textOf(v)
	for i, h := range slices.Backward(hs) {
		if textOf(h.value) == text && h.fit(t, p) > 0 {
			return &hs[i]
		}
	}
	return nil
}

// each visits the handles in a call's arguments.
func (hs handles) each(t *tool, args ljson.Value, visit func(*place, *handle)) {
	eachScalar(args, func(path ljson.Path, v ljson.Value) {
		for _, p := range t.placesAt(path) {
			if h := hs.issuer(t, p, v); h != nil {
				visit(p, h)
			}
		}
	})
}

// issuers returns the calls that gave out the handles in args.
func (hs handles) issuers(t *tool, args ljson.Value) (steps []*step) {
	hs.each(t, args, func(_ *place, h *handle) { steps = append(steps, h.from) })
	return steps
}

// madeIn returns the places at which args hold the id of something that the run has made.
func (hs handles) madeIn(t *tool, args ljson.Value) (places []*place) {
	hs.each(t, args, func(p *place, h *handle) {
		if h.made && h.id {
			places = append(places, p)
		}
	})
	return places
}
