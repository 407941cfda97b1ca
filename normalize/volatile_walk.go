package normalize

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// alignment walks one pair of messages.
type alignment struct {
	*Aligner
	client bool
}

// take notes that a fresh value was replaced for its position alone.
func (w *alignment) take(stored, fresh string, named bool) {
	const shortest = 4
	if stored == fresh || len(fresh) < shortest || len(stored) < shortest {
		return
	}
	if named && (w.client || looksRandom(fresh)) && w.bind(stored, fresh) {
		return
	}
	// A number that a server measured is not the same one when a client sends it.
	if w.client || !named || strings.Trim(stored, "0123456789.") != "" || len(stored) >= 10 {
		w.echoes.add(fresh, stored)
		w.freshEchoes.add(stored, fresh)
	}
}

// value aligns two values that stand under key. It keeps fresh's white space.
func (w *alignment) value(stored, fresh JSON, key string, r ruled) JSON {
	switch {
	case r.covers(stored, fresh):
		w.take(scalarText(stored), scalarText(fresh), true)
		return stored
	case holdsSchema(key) && len(r.at) == 0:
		return renameIn(fresh, w.storedPlaces)
	case stored.Kind() != fresh.Kind() && w.client:
		return w.RenameRequest(fresh)
	case stored.Kind() != fresh.Kind():
		return w.Rename(fresh)
	case holdsSchema(key):
		r.onlyRules = true
	}
	switch fresh.Kind() {
	case ljson.Object:
		return w.object(stored, fresh, r)
	case ljson.Array:
		return w.array(stored, fresh, key, r)
	case ljson.String, ljson.Number:
		if bytes.Equal(stored, fresh) || r.onlyRules && r.here() == nil {
			return fresh
		}
		was, is := scalarText(stored), scalarText(fresh)
		text := w.text(was, is, key, r)
		if text == was {
			return stored
		}
		return withText(fresh, is, text)
	}
	return fresh
}

// scalarText returns the text of a string or number, and "" for other kinds.
func scalarText(v JSON) string { return string(leafText(v)) }

// replacing adds the edit that puts aligned in the place of part, a slice of whole.
func replacing(edits []edit, whole, part, aligned JSON) []edit {
	if bytes.Equal(part, aligned) {
		return edits
	}
	start, _ := ljson.Offset(whole, part)
	return append(edits, edit{start: start, end: start + len(part), text: string(aligned)})
}

func (w *alignment) array(stored, fresh JSON, key string, r ruled) JSON {
	old, list := stored.List(), fresh.List()
	old = append(old, make([]JSON, max(0, len(list)-len(old)))...)
	ordered := list
	if slices.ContainsFunc(r.here(), isUnordered) {
		ordered = w.inOrderOf(old, list)
	}
	var edits []edit
	for i, element := range ordered {
		edits = replacing(edits, fresh, list[i], w.value(old[i], element, key, r.below(ljson.Step{Index: i})))
	}
	return applyEdits(fresh, edits)
}

// inOrderOf returns the fresh elements, each where a stored one looks the same.
func (a *Aligner) inOrderOf(stored, fresh []JSON) []JSON {
	spots := map[string][]int{}
	for i, v := range stored[:len(fresh)] {
		looks := keyOf(a.n.Mask(v))
		spots[looks] = append(spots[looks], i)
	}
	ordered, rest := make([]JSON, len(fresh)), []JSON(nil)
	for _, v := range fresh {
		if looks := keyOf(a.n.Mask(a.Rename(v))); len(spots[looks]) > 0 {
			ordered[spots[looks][0]], spots[looks] = v, spots[looks][1:]
		} else {
			rest = append(rest, v)
		}
	}
	for i := range ordered {
		if ordered[i] == nil {
			ordered[i], rest = rest[0], rest[1:]
		}
	}
	return ordered
}

func (w *alignment) object(stored, fresh JSON, r ruled) JSON {
	old := maps.Collect(stored.Members())
	var spare *spareKeys
	var edits []edit
	for quoted, v := range ljson.RawMembers(fresh) {
		key := quoted.Str()
		name := key
		if !old[key].Exists() { // the key may itself be an id or a time
			if name = w.renameText(key); name == key {
				if spare == nil {
					spare = w.spareKeys(stored, fresh)
				}
				if was, ok := spare.take(key, v); ok {
					name = w.text(was, key, "", ruled{})
				}
			}
		}
		edits = replacing(edits, fresh, quoted, withText(quoted, key, name))
		edits = replacing(edits, fresh, v, w.value(old[name], v, key, r.below(ljson.Step{Key: key, Index: -1})))
	}
	return applyEdits(fresh, edits)
}

// text aligns two strings that stand under key.
func (w *alignment) text(stored, fresh, key string, r ruled) string {
	if stored == fresh {
		return fresh
	}
	if was, is := ljson.Embedded(stored), ljson.Embedded(fresh); was.Exists() && is.Exists() {
		if !w.client { // in a request, a path starts at its top, as a replay has it
			r = r.into(is)
		}
		aligned := w.value(was, is, "", r)
		if ljson.Equal(aligned, was) && (len(r.inText)+len(r.at) > 0 || strings.Count(stored, "\n") == strings.Count(fresh, "\n")) {
			return stored
		}
		return strings.Replace(fresh, string(is), string(aligned), 1)
	}
	if was, ok := innerText(stored); ok && r.here() == nil {
		if is, ok := innerText(fresh); ok {
			return encodeText(w.text(was, is, "", ruled{}))
		}
	}
	w.tiePlaces(stored, fresh)
	renamed := w.renameText(fresh)
	if w.handles != nil {
		renamed = w.handles.stored.Restore(stored, renamed, key)
	}
	if w.client {
		renamed = w.echoes.text(renamed)
	}
	switch {
	case renamed == stored:
	case !w.client && isHandleKey(key) && areHandles(stored, fresh) && w.bindOrNote(stored, fresh, renamed):
	default:
		aligned := w.spans(stored, renamed, r.here())
		if !slices.ContainsFunc(r.here(), isUnordered) || rules.Sorted(aligned) != rules.Sorted(stored) {
			return aligned
		}
	}
	return stored
}

// areHandles reports whether two values can be draws of one generator. One draw
// in many looks like a word, so the other may vouch for it.
func areHandles(a, b string) bool {
	alike := min(len(a), len(b)) >= shortestHandle && max(len(a)-len(b), len(b)-len(a)) <= 2 && !strings.ContainsAny(a+b, " \n<")
	return looksRandom(a) && looksRandom(b) || alike && (looksRandom(a) || looksRandom(b))
}

// spans pairs the volatile parts of two texts by their order.
func (w *alignment) spans(stored, fresh string, here []rules.Rule) string {
	olds, news := w.n.volatileSpans(stored, here), w.n.volatileSpans(fresh, here)
	if len(olds) == 1 && news == nil && fresh == "0" {
		w.noteChange(stored) // or its mask would hide it
	}
	if len(olds) != len(news) {
		return fresh
	}
	var b strings.Builder
	end := 0
	for i, span := range news {
		was, is := stored[olds[i].start:olds[i].end], fresh[span.start:span.end]
		if was != is && span.kind == olds[i].kind && w.replaces(was, is, span.kind) {
			b.WriteString(fresh[end:span.start])
			b.WriteString(was)
			end = span.end
		}
	}
	return b.String() + fresh[end:]
}

func (w *alignment) replaces(stored, fresh string, kind volatility) bool {
	switch {
	case kind == volatileNamed:
	case w.client:
		return false
	case kind == volatileID:
		return w.bindOrNote(stored, fresh, fresh)
	case kind == volatileHandle:
		return areHandles(stored, fresh) && w.bindOrNote(stored, fresh, fresh)
	case kind == volatileSerial:
		if !w.renumbers(stored, fresh) {
			return false
		}
	case !w.byClock(stored, fresh):
		w.noteChange(stored, fresh)
		return false
	}
	w.take(stored, fresh, kind == volatileNamed)
	return true
}
