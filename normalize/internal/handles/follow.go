package handles

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// To see what a handle has become, we cut both answers into records: the items of a
// list, the lines of a text, and all the rest as one. The handle's record is then
// looked for among the other answer's, by what else it says. Its position alone is
// evidence only where a write has just made the thing.

// record holds the texts of one item, by their paths in it.
type record map[string]string

// recordsOf returns the records of an answer, by the path of their list.
func recordsOf(answer ljson.Value, blank func(string) string) map[string][]record {
	lists, byPath := map[string][]record{}, map[string]record{}
	scalars(answer, nil, func(path ljson.Path, text string) {
		text, path = blank(text), slices.Clone(path)
		item, list := 0, ""
		for i, step := range path {
			path[i].Key = strings.Join(strings.Fields(blank(step.Key)), " ") // a key may be a file's path
			if step.Index >= 0 && path[:i].Key() != "content" {
				item = i + 1
			}
		}
		for _, step := range path[:item] {
			list += "/" + step.Key
		}
		field := path[item:].Pointer()
		// Python prints a list of rows on one line.
		if lines := strings.Split(strings.NewReplacer("}, {", "}\n{", "), (", ")\n(").Replace(text), "\n"); len(lines) > 1 || strings.HasPrefix(text, "[") {
			for _, line := range lines {
				lists[list+field+"\n"] = append(lists[list+field+"\n"], record{"": line})
			}
			return
		}
		at := path[:item].Pointer()
		if byPath[at] == nil {
			byPath[at] = record{}
			lists[list] = append(lists[list], byPath[at])
		}
		byPath[at][field] = text
	})
	return lists
}

// Follow looks for the handles that stored issued in fresh, the other run's answer
// to the same request, and returns those that it finds. blank is as for Read, for that
// run. A handle that accept refuses stays unknown.
func (r *Run) Follow(request, stored, fresh ljson.Value, blank func(string) string, accept func(*Handle) bool) (found []*Handle) {
	if r.Empty() {
		return nil
	}
	var issued []*Handle
	for _, h := range r.byAnswer[answerOf(request, stored)] {
		if !h.Followed && (issued == nil || issued[0].at == h.at) {
			issued = append(issued, h)
		}
	}
	if issued == nil {
		return nil
	}
	failed := func(m ljson.Value) bool { return m.Get("error").Exists() || m.Get("result", "isError").True() }
	same := ljson.Equal(stored, fresh)
	var olds, news map[string][]record
	if !same && failed(stored) == failed(fresh) {
		olds, news = recordsOf(stored, r.blank), recordsOf(fresh, blank)
	}
	for _, h := range issued {
		if h.Followed = true; same {
			h.Other, h.Sure = h.Value, true
		} else {
			r.locate(h, olds, news)
		}
		if h.Other != "" && accept(h) {
			found = append(found, h)
		} else {
			h.Other, h.Sure = "", false
		}
	}
	return found
}

// locate sets h.Other, unless the records disagree on it.
func (r *Run) locate(h *Handle, olds, news map[string][]record) {
	for list, records := range olds {
		for i, old := range records {
			other, sure := r.counterpart(h, old, i, records, news[list], list == "")
			switch {
			case other == "":
			case h.Other != "" && h.Other != other:
				h.Other, h.Sure = "", false
				return
			default:
				h.Other, h.Sure = other, h.Sure || sure
			}
		}
	}
}

// likeness is how another record compares with one that holds a handle.
type likeness struct {
	// other is what it has in the handle's spot, or "" if it has no such spot.
	other string
	// conflict: a word differs. named: they share a word that the client used too.
	conflict, named bool
	// agreed counts the numbers and ids that they share.
	agreed int
}

// counterpart returns what h has become, going by the record at i of olds. whole is
// set for the record that is in no list.
func (r *Run) counterpart(h *Handle, old record, i int, olds, news []record, whole bool) (other string, sure bool) {
	if r.compare(h, old, old).other == "" {
		return "", false
	}
	var fitting []likeness
	for _, fresh := range news {
		if l := r.compare(h, old, fresh); l.other != "" && (!l.conflict || whole && r.made(h) || len(olds)+len(news) == 2 && l.other == h.Value) {
			fitting = append(fitting, l)
		}
	}
	if fitting == nil {
		return "", false
	}
	if !r.made(h) && slices.ContainsFunc(fitting, func(l likeness) bool { return l.other == h.Value }) {
		return h.Value, true
	}
	// Records that look the same pair in their order, if there are as many.
	twins, position := 0, 0
	for j, twin := range olds {
		if l := r.compare(h, old, twin); l.other != "" && !l.conflict {
			if twins++; j < i {
				position++
			}
		}
	}
	best := slices.MaxFunc(fitting, func(a, b likeness) int { return a.agreed - b.agreed })
	switch alone := len(slices.DeleteFunc(slices.Clone(fitting), func(l likeness) bool { return l.agreed < best.agreed })) == 1; {
	case twins == len(fitting):
		best = fitting[position]
		return best.other, r.made(h) || best.named && twins == 1
	case alone && len(fitting) > 1:
		return best.other, best.named && r.made(h)
	}
	return "", false
}

func (r *Run) compare(h *Handle, old, fresh record) (l likeness) {
	for field, text := range old {
		other, shared := fresh[field]
		key := field[strings.LastIndexByte(field, '/')+1:]
		if !shared {
			continue
		}
		if text == h.Value && (key == h.key || !isSmallNumber(text) || h.inText) && areKin(text, other) {
			l.other = other
			continue
		}
		was, is := wordsOf(text, key), wordsOf(other, key)
		if len(was) != len(is) {
			l.conflict = true
			continue
		}
		found, fits := "", true
		for i, w := range was {
			switch value := h.within(w, is[i].text); {
			case value != "":
				found = value
			case w.text == is[i].text && hasDigit(w.text):
				l.agreed++
			case w.text == is[i].text:
				l.named = l.named || len(w.text) > 2 && key != "type" && r.said[strings.ToLower(w.text)]
			case !r.Has(w.text) && !(hasDigit(w.text) && hasDigit(is[i].text)):
				fits = false
			}
		}
		// A line is a record of its own, and one with other words is another line.
		if l.conflict = l.conflict || !fits; found != "" && fits {
			l.other = found
		}
	}
	return l
}

// within returns what other has where w has the handle, or "".
func (h *Handle) within(w word, other string) string {
	if w.text == h.Value {
		if isSmallNumber(h.Value) && w.key != strings.TrimSuffix(h.key, " id") || !areKin(w.text, other) {
			return ""
		}
		return other
	}
	if h.Short() || !strings.Contains(w.text, h.Value) {
		return ""
	}
	was, is := strings.FieldsFunc(w.text, isJoiner), strings.FieldsFunc(other, isJoiner)
	if i := slices.Index(was, h.Value); i >= 0 && len(was) == len(is) && areKin(was[i], is[i]) {
		return is[i]
	}
	return ""
}

// areKin reports whether two values can come from one source of handles.
func areKin(a, b string) bool {
	return b != "" && (len(a) == len(b) && len(a) >= shortest || hasDigit(a) == hasDigit(b) && isNumber(a) == isNumber(b))
}
