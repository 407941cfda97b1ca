package selector

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Set is several selectors. The empty Set selects nothing, at no cost.
type Set []*Selector

// ParseAll reads each of texts.
func ParseAll(texts []string) (Set, error) {
	var set Set
	for _, text := range texts {
		s, err := Parse(text)
		if err != nil {
			return nil, err
		}
		set = append(set, s)
	}
	return set, nil
}

// Places are values within one JSON text, known by where they start. The nil
// Places is empty.
type Places map[*byte]bool

// Has reports whether v, a slice of the same text, is one of the places.
func (p Places) Has(v ljson.Value) bool { return len(p) > 0 && v.Exists() && p[&v[0]] }

// In returns the places that the selectors pick in any of roots.
func (set Set) In(roots ...ljson.Value) Places {
	var places Places
	for _, s := range set {
		for _, root := range roots {
			s.visit(root, func(_ ljson.Path, v ljson.Value) {
				if places == nil {
					places = Places{}
				}
				places[&v[0]] = true
			})
		}
	}
	return places
}

// InMessage returns the places that the selectors pick in a JSON-RPC message or
// body, whether they were written against the whole message or against its
// params, result or error. The envelope's own fields are never among them.
func (set Set) InMessage(message ljson.Value) Places {
	if len(set) == 0 {
		return nil
	}
	places := set.In(messageRoots(message)...)
	for _, key := range [...]string{"jsonrpc", "id", "method"} {
		if v := message.Get(key); v.Exists() {
			delete(places, &v[0])
		}
	}
	return places
}

func messageRoots(message ljson.Value) []ljson.Value {
	return []ljson.Value{message, message.Get("params"), message.Get("result"), message.Get("error")}
}

// InText returns the places that the selectors pick in the JSON of a text block,
// whether they were written against that JSON or against the structuredContent
// that such a block repeats.
func (set Set) InText(root ljson.Value) Places {
	if len(set) == 0 || !root.Exists() {
		return nil
	}
	const head = `{"result":{"structuredContent":`
	places, twin := set.In(root), ljson.Value(head+string(root)+"}}")
	for _, s := range set {
		if !strings.Contains(s.text, "structuredContent") {
			continue
		}
		for _, v := range append(s.Values(twin), s.Values(twin.Get("result"))...) {
			if at, _ := ljson.Offset(twin, v); at >= len(head) {
				if places == nil {
					places = Places{}
				}
				places[&root[at-len(head)]] = true
			}
		}
	}
	return places
}
