package call

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// pair is one word: KEY=VALUE, or KEY:=JSON.
type pair struct {
	key, text string
	literal   ljson.Value // set for KEY:=JSON
}

// parsePairs reads the words. It needs no schema, so a mistake in them is known
// before a server is started.
func parsePairs(words []string) ([]pair, error) {
	pairs := make([]pair, len(words))
	for i, word := range words {
		key, text, found := strings.Cut(word, "=")
		key, isJSON := strings.CutSuffix(key, ":")
		if !found || key == "" {
			return nil, fmt.Errorf("%q is not KEY=VALUE", word)
		}
		pairs[i] = pair{key: key, text: text}
		if isJSON {
			var err error
			if pairs[i].literal, err = ljson.Parse([]byte(text)); err != nil {
				return nil, fmt.Errorf("the value of %s:= is not JSON; put a string in double quotes, or write %s=VALUE", key, key)
			}
		}
	}
	return pairs, nil
}

// setPairs sets the pairs in the object base. inputSchema may be missing. warn is
// told of each key that the schema does not declare, which is still sent.
func setPairs(base, inputSchema ljson.Value, pairs []pair, warn func(string)) (ljson.Value, error) {
	counts := map[string]int{}
	for _, p := range pairs {
		counts[p.key]++
	}
	var given [][]string
	for _, p := range pairs {
		path, s, err := locate(shapeOf(inputSchema, inputSchema), p.key, warn)
		if err != nil {
			return nil, err
		}
		var earlier ljson.Value
		for _, other := range given {
			if slices.Equal(other, path) {
				earlier = base.Get(path...)
			} else if len(other) > len(path) && slices.Equal(other[:len(path)], path) {
				return nil, fmt.Errorf("%s would replace %s; put it first", p.key, strings.Join(other, "."))
			}
		}
		value, err := p.value(s, earlier, counts[p.key] > 1)
		if err != nil {
			return nil, err
		}
		base = base.WithAt(path, value)
		if !earlier.Exists() {
			given = append(given, path)
		}
	}
	return base, nil
}

// value types the pair. The values of a repeated key make one array, of which
// earlier is the start.
func (p pair) value(s shape, earlier ljson.Value, repeated bool) (ljson.Value, error) {
	value, elements := p.literal, earlier.List()
	if !value.Exists() {
		var err error
		if value, err = s.read(p.text, len(elements)); err != nil && s.allows("array") {
			return nil, fmt.Errorf("%s must be %w; repeat %s=VALUE for each element, or write %s:=JSON", p.key, err, p.key, p.key)
		} else if err != nil {
			return nil, fmt.Errorf("%s must be %w; to send another type, write %s:=JSON", p.key, err, p.key)
		}
	}
	switch {
	case !repeated:
		return value, nil
	case value.Kind() == ljson.Array:
		return ljson.NewArray(append(elements, value.List()...)...), nil
	case s.allows("array"):
		return ljson.NewArray(append(elements, value)...), nil
	}
	return nil, fmt.Errorf("%s is given twice, and is not an array; give it once", p.key)
}

// locate finds the place that a key names. A dot leads into an object, unless
// the schema declares a property with that very name.
func locate(s shape, key string, warn func(string)) ([]string, shape, error) {
	names := s.properties()
	if head, rest, dotted := strings.Cut(key, "."); dotted && !slices.Contains(names, key) && (slices.Contains(names, head) || names == nil) {
		outer := s.property(head)
		if types := outer.types(); types == nil || outer.allows("object") {
			path, inner, err := locate(outer, rest, warn)
			return append([]string{head}, path...), inner, err
		} else if names != nil {
			return nil, s, fmt.Errorf("%s is of type %s, and a dot leads only into an object; give its whole value", head, strings.Join(types, " or "))
		}
	}
	property := s.property(key)
	if names != nil && !slices.Contains(names, key) && property.types() == nil {
		warn(fmt.Sprintf("the tool declares no parameter %q%s", key, suggest.Hint(key, names)))
	}
	return []string{key}, property, nil
}

// read types a text. Where the schema allows a string and something else, text
// that spells the other thing is taken as that. Where it wants an array, the text
// may be the element at that position.
func (s shape) read(text string, position int) (ljson.Value, error) {
	asString := ljson.NewString(text)
	if s.lists(asString) {
		return asString, nil
	}
	types := s.types()
	if v, err := ljson.Parse([]byte(text)); err == nil && v.Kind() != ljson.String && (types == nil || fits(v, types)) {
		return v, nil
	}
	if types == nil || s.allows("string") {
		return asString, nil
	}
	if s.allows("array") && !strings.HasPrefix(text, "[") && s.depth < maxDepth {
		if element, err := s.item(position).read(text, 0); err == nil {
			return ljson.NewArray(element), nil
		}
	}
	return nil, fmt.Errorf("of type %s, not %q", strings.Join(types, " or "), text)
}

func fits(v ljson.Value, types []string) bool {
	if v.Kind() == ljson.Number && slices.Contains(types, "integer") {
		if _, whole := v.Int(); whole || !strings.ContainsAny(string(v), ".eE") {
			return true
		}
	}
	return slices.Contains(types, v.Kind().String())
}
