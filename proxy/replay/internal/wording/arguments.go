package wording

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// Tool is what is known of the tool whose arguments are compared.
type Tool struct {
	// Inputs are the input schemas that it was listed with.
	Inputs []ljson.Value
	// Reads is set if it changes nothing, so that a null cannot mean "clear this".
	Reads bool
}

// Rewording is a live call's arguments in the words of a recorded call.
type Rewording struct {
	// Arguments has the recorded text in the place of each live one that is like it.
	// All else is the live call's, and may still differ.
	Arguments ljson.Value
	// Likeness is the product of those texts' likenesses.
	Likeness float64
	// Refusal says of the first text that is not alike why that is.
	Refusal error
}

// Reword puts live arguments into the words of stored ones, as far as they are alike.
func (t Tool) Reword(stored, live ljson.Value) Rewording {
	r := Rewording{Likeness: 1}
	r.Arguments = t.reword(&r, nil, stored, live)
	return r
}

func (t Tool) reword(r *Rewording, path ljson.Path, stored, live ljson.Value) ljson.Value {
	switch {
	case t.Reads && stored.Kind() <= ljson.Null && live.Kind() <= ljson.Null:
		return stored // some providers make a model send null for what it leaves out
	case stored.Kind() != live.Kind() || ljson.Equal(stored, live):
		return live
	case live.Kind() == ljson.Array:
		was, elements := stored.List(), live.List()
		for i := range min(len(was), len(elements)) {
			if v := t.reword(r, append(path, ljson.Step{Index: i}), was[i], elements[i]); v.Exists() {
				elements[i] = v
			}
		}
		return ljson.NewArray(elements...)
	case live.Kind() == ljson.Object:
		var members []ljson.Member
		for key, v := range live.Members() {
			members = append(members, ljson.M(key, t.reword(r, append(path, ljson.Step{Key: key, Index: -1}), stored.Get(key), v)))
		}
		for key, v := range stored.Members() {
			if t.Reads && v.Kind() == ljson.Null && !live.Get(key).Exists() {
				members = append(members, ljson.M(key, v))
			}
		}
		return ljson.NewObject(members...)
	case live.Kind() != ljson.String:
		return live
	}
	likeness, err := t.likeness(path, stored.Str(), live.Str())
	if err != nil {
		if r.Refusal == nil {
			r.Refusal = fmt.Errorf("at $.arguments%s, %w", strings.TrimPrefix(path.String(), "$"), err)
		}
		return live
	}
	r.Likeness *= likeness
	return stored
}

func (t Tool) likeness(path ljson.Path, stored, live string) (float64, error) {
	if slices.ContainsFunc(t.Inputs, func(input ljson.Value) bool { return constrains(input, input, path) }) {
		return 0, errors.New("the schema gives it an enum, a format or a pattern")
	}
	key := ""
	for _, step := range path {
		if step.Index < 0 {
			key = step.Key
		}
	}
	words := keyWord().FindAllString(key, -1)
	isName := len(words) > 0 && strings.EqualFold(strings.TrimSuffix(words[len(words)-1], "s"), "name")
	if isName {
		words = words[:len(words)-1] // fileName says as much as file
	}
	if len(words) > 0 {
		switch last := strings.ToLower(words[len(words)-1]); {
		case identifying(last) || identifying(strings.TrimSuffix(last, "s")):
			return 0, errors.New("its name says that it is an id, a path or a pattern")
		case executed(last) && !slices.Equal(codeTokens(stored), codeTokens(live)):
			return 0, errCode
		}
	}
	likeness, err := Likeness(stored, live)
	if err == nil && isName && likeness < sameWords {
		return 0, errors.New("it is a name, and has other words")
	}
	return likeness, err
}

var (
	keyWord = pattern(`[A-Z]?[a-z]+|[A-Z]+s?`)
	// These hold the last words of arguments' names.
	identifying = oneOf(`id uuid guid key token cursor handle ref sha hash slug revision branch tag target
		path file filename filepath dir directory folder cwd source destination url uri pattern regex glob selector password secret`)
	executed = oneOf(`sql code script command cmd expression function`)
)

// constrains reports whether sub, a part of the schema root, takes only certain texts at path.
func constrains(root, sub ljson.Value, path ljson.Path) bool {
	for _, part := range schema.Parts(root, sub, nil, "allOf", "anyOf", "oneOf") {
		var below ljson.Value
		switch {
		case len(path) == 0 && ljson.HasAny(part, "enum", "const", "format", "pattern"):
			return true
		case len(path) == 0:
		case path[0].Index >= 0:
			below = part.Get("items")
		default:
			below = part.Get("properties", path[0].Key)
		}
		if below.Exists() && constrains(root, below, path[1:]) {
			return true
		}
	}
	return false
}
