package call

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/suggest"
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
	given := map[string]bool{}
	for _, p := range pairs {
		path, s := locate(shapeOf(inputSchema, inputSchema), p.key, warn)
		value := p.literal
		if !value.Exists() {
			var err error
			if value, err = s.read(p.text); err != nil {
				return nil, fmt.Errorf("%s must be %w; to send another type, write %s:=JSON", p.key, err, p.key)
			}
		}
		if earlier := base.Get(path...); given[p.key] {
			if earlier.Kind() != ljson.Array || value.Kind() != ljson.Array {
				return nil, fmt.Errorf("%s is given twice, and is not an array; give it once", p.key)
			}
			value = ljson.NewArray(append(earlier.List(), value.List()...)...)
		}
		base, given[p.key] = base.WithAt(path, value), true
	}
	return base, nil
}

// locate finds the place that a key names. A dot leads into an object, unless
// the schema declares a property with that very name.
func locate(s shape, key string, warn func(string)) ([]string, shape) {
	names := s.properties()
	if head, rest, dotted := strings.Cut(key, "."); dotted && !slices.Contains(names, key) && (slices.Contains(names, head) || names == nil) {
		path, inner := locate(s.property(head), rest, warn)
		return append([]string{head}, path...), inner
	}
	property := s.property(key)
	if names != nil && !slices.Contains(names, key) && property.types() == nil {
		warn(fmt.Sprintf("the tool declares no parameter %q%s", key, suggest.Hint(key, names)))
	}
	return []string{key}, property
}

// read types a text. Where the schema allows a string and something else, text
// that spells the other thing is taken as that.
func (s shape) read(text string) (ljson.Value, error) {
	asString := ljson.NewString(text)
	if s.lists(asString) {
		return asString, nil
	}
	types := s.types()
	if v, err := ljson.Parse([]byte(text)); err == nil && v.Kind() != ljson.String && (types == nil || fits(v, types)) {
		return v, nil
	}
	if types == nil || slices.Contains(types, "string") {
		return asString, nil
	}
	if slices.Contains(types, "array") && !strings.HasPrefix(text, "[") && s.depth < maxDepth {
		if element, err := s.items().read(text); err == nil {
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
