package matcher

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// MaxEditWork bounds the product of the lengths, in characters, of two texts
// whose edit distance is measured.
const MaxEditWork = 1 << 28

// verdict is what a predicate makes of a value. The zero verdict is a pass.
type verdict struct {
	// problem completes a sentence whose subject is the value.
	problem string
	// inapplicable is set if the question does not apply to the value, as with a regex
	// on a number. That fails under not as well.
	inapplicable bool
	// undecided is set if the question applies, and could not be answered.
	undecided bool
}

func undecided(format string, args ...any) verdict {
	return verdict{problem: fmt.Sprintf(format, args...), undecided: true}
}

func unless(ok bool, format string, args ...any) verdict {
	if ok {
		return verdict{}
	}
	return verdict{problem: fmt.Sprintf(format, args...)}
}

func wrongKind(got ljson.Value, wanted string) verdict {
	return verdict{problem: fmt.Sprintf("is of type %s, not %s", got.Kind(), wanted), inapplicable: true}
}

type predicate func(got ljson.Value) verdict

// builder checks an operand, and makes the predicate that it stands for.
type builder func(want ljson.Value) (predicate, error)

var predicates = []struct {
	name  string
	build builder
}{
	{"equals", equals},
	{"contains", containing{}.one},
	{"contains-all", containing{}.all},
	{"contains-any", containing{}.any},
	{"icontains", containing{caseBlind: true}.one},
	{"icontains-all", containing{caseBlind: true}.all},
	{"icontains-any", containing{caseBlind: true}.any},
	{"starts-with", affix("start", strings.HasPrefix)},
	{"ends-with", affix("end", strings.HasSuffix)},
	{"regex", matchesRegex},
	{"subset", hasSubset},
	{"schema", satisfiesSchema},
	{"type", hasType},
	{"gt", comparison("greater than", 1)},
	{"gte", comparison("at least", 0, 1)},
	{"lt", comparison("less than", -1)},
	{"lte", comparison("at most", -1, 0)},
	{"is-xml", isXML},
	{"edit-distance", withinEdits},
	{"calls-exactly", ofCalls(true, made(callsExactly))},
	{"calls-in-order", ofCalls(false, made(callsInOrder))},
	{"calls-set", ofCalls(true, made(callsSet))},
	{"never-calls", ofCalls(false, neverCalls)},
	{"no-repeats", noRepeats},
}

func builderOf(name string) builder {
	for _, p := range predicates {
		if p.name == name {
			return p.build
		}
	}
	return nil
}

func equals(want ljson.Value) (predicate, error) {
	return func(got ljson.Value) verdict {
		if got.Kind() != want.Kind() {
			return unless(false, "is of type %s, and the expected value of type %s", got.Kind(), want.Kind())
		}
		return unless(ljson.Equal(got, want), "is not the expected value")
	}, nil
}

// onText makes a predicate that applies to strings only.
func onText(test func(got string) verdict) predicate {
	return func(got ljson.Value) verdict {
		if got.Kind() != ljson.String {
			return wrongKind(got, "string")
		}
		return test(got.Str())
	}
}

// textOperand takes a number or a boolean for the text that spells it, since
// YAML does not ask for quotes.
func textOperand(want ljson.Value) (string, error) {
	if want.Kind() <= ljson.Null || want.Kind() >= ljson.Array {
		return "", errors.New("it takes text; put quotes around text that starts with [ or {")
	}
	return TextOf(want), nil
}

type containing struct{ caseBlind bool }

func (c containing) fold(text string) string {
	if c.caseBlind {
		return strings.ToLower(strings.ToUpper(text))
	}
	return text
}

func (c containing) one(want ljson.Value) (predicate, error) {
	if want.Kind() == ljson.Null {
		return nil, errors.New("it takes a value; put quotes around null and around text that starts with #, and find a null element with subset: [null]")
	}
	return func(got ljson.Value) verdict {
		switch {
		case got.Kind() == ljson.String && want.Kind() >= ljson.Array:
			return wrongKind(got, "array")
		case got.Kind() == ljson.String:
			return unless(strings.Contains(c.fold(got.Str()), c.fold(TextOf(want))), "does not contain the expected text")
		case got.Kind() != ljson.Array:
			return wrongKind(got, "string or array")
		}
		comparable := got.Len() == 0
		for _, element := range got.Elements() {
			if subset(want, element) || c.caseBlind && want.Kind() == element.Kind() && c.fold(TextOf(want)) == c.fold(TextOf(element)) {
				return verdict{}
			}
			comparable = comparable || element.Kind() < ljson.Array || element.Kind() == want.Kind()
		}
		if !comparable {
			return verdict{problem: fmt.Sprintf("holds no %s to compare with; select one with a longer path", want.Kind()), inapplicable: true}
		}
		return unless(false, "does not have the expected element")
	}, nil
}

func (c containing) each(want ljson.Value) (tests []predicate, err error) {
	for _, element := range want.Elements() {
		test, err := c.one(element)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	if tests == nil {
		return nil, errors.New("it takes a list with at least one item")
	}
	return tests, nil
}

func (c containing) all(want ljson.Value) (predicate, error) {
	tests, err := c.each(want)
	items := want.List()
	return func(got ljson.Value) verdict {
		spelled := map[string]bool{} // spares a long list a search for each item
		for _, element := range got.Elements() {
			if element.Kind() == ljson.String {
				spelled[string(element)] = true
			}
		}
		for i, test := range tests {
			if spelled[string(items[i])] {
				continue
			}
			if v := test(got); v.inapplicable {
				return v
			} else if v.problem != "" {
				return unless(false, "does not contain %s", want.Index(i))
			}
		}
		return verdict{}
	}, err
}

func (c containing) any(want ljson.Value) (predicate, error) {
	tests, err := c.each(want)
	return func(got ljson.Value) verdict {
		worst := unless(false, "contains none of the expected items")
		for _, test := range tests {
			if v := test(got); v.problem == "" {
				return v
			} else if v.inapplicable {
				worst = v
			}
		}
		return worst
	}, err
}

func affix(verb string, has func(text, affix string) bool) builder {
	return func(want ljson.Value) (predicate, error) {
		text, err := textOperand(want)
		return onText(func(got string) verdict { return unless(has(got, text), "does not %s with the expected text", verb) }), err
	}
}

func matchesRegex(want ljson.Value) (predicate, error) {
	text, err := textOperand(want)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(text)
	return onText(func(got string) verdict {
		return unless(pattern.MatchString(got), "does not match the regular expression")
	}), err
}

func hasSubset(want ljson.Value) (predicate, error) {
	return func(got ljson.Value) verdict {
		if got.Kind() != want.Kind() {
			return wrongKind(got, want.Kind().String())
		}
		for key, part := range want.Members() {
			if !subset(part, got.Get(key)) {
				return unless(false, "lacks what is expected under %q", key)
			}
		}
		return unless(subset(want, got), "lacks some of what is expected")
	}, nil
}

// subset reports whether got has every key of want, at any depth, and for every
// element of an array in want some element that does.
func subset(want, got ljson.Value) bool {
	if want.Kind() < ljson.Array || want.Kind() != got.Kind() {
		return ljson.Equal(want, got)
	}
	for key, part := range want.Members() {
		if !subset(part, got.Get(key)) {
			return false
		}
	}
	elements := got.List()
	for _, part := range want.Elements() {
		if !slices.ContainsFunc(elements, func(element ljson.Value) bool { return subset(part, element) }) {
			return false
		}
	}
	return true
}

func satisfiesSchema(want ljson.Value) (predicate, error) {
	compiled, err := schema.Compile(want, schema.Options{AssertFormats: true})
	return func(got ljson.Value) verdict {
		err := compiled.Validate(got)
		if _, invalid := errors.AsType[schema.Invalid](err); err != nil && !invalid {
			return undecided("cannot be checked against the schema: %v", err)
		}
		return unless(err == nil, "breaks the schema: %v", err)
	}, err
}

func hasType(want ljson.Value) (predicate, error) {
	name, types := TextOf(want), []string{"string", "number", "integer", "boolean", "array", "object", "null"}
	if !slices.Contains(types, name) {
		return nil, fmt.Errorf("unknown type %q%s", name, suggest.Hint(name, types))
	}
	return func(got ljson.Value) verdict {
		whole := name == "integer" && got.Kind() == ljson.Number && number(got) != nil && number(got).IsInt()
		return unless(whole || got.Kind().String() == name, "is of type %s, not %s", got.Kind(), name)
	}, nil
}

// number reads a number, or text that is one, with room for big integers.
func number(v ljson.Value) *big.Float {
	if v.Kind() == ljson.String {
		v, _ = ljson.Parse([]byte(v.Str()))
	}
	if v.Kind() != ljson.Number {
		return nil
	}
	f, _ := new(big.Float).SetPrec(256).SetString(string(v))
	return f
}

func comparison(relation string, signs ...int) builder {
	return func(want ljson.Value) (predicate, error) {
		bound := number(want)
		if bound == nil {
			return nil, errors.New("it takes a number")
		}
		return func(got ljson.Value) verdict {
			n := number(got)
			if n == nil {
				return verdict{problem: "is not a number", inapplicable: true}
			}
			return unless(slices.Contains(signs, n.Cmp(bound)), "is not %s %s", relation, TextOf(want))
		}, nil
	}
}

func isXML(want ljson.Value) (predicate, error) {
	if want.Kind() != ljson.Bool {
		return nil, errors.New("it takes true or false")
	}
	return onText(func(got string) verdict {
		err := wellFormed(got)
		if want.True() {
			return unless(err == nil, "is not XML: %v", err)
		}
		return unless(err != nil, "is XML")
	}), nil
}

// wellFormed checks that text is one XML document.
func wellFormed(text string) error {
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // JSON has decoded it
	for depth, roots := 0, 0; ; {
		token, err := decoder.Token()
		switch {
		case err == io.EOF && roots != 1:
			return fmt.Errorf("it has %d root elements", roots)
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 1 {
				roots++
			}
			seen := map[xml.Name]bool{}
			for _, attribute := range token.Attr {
				if seen[attribute.Name] {
					return fmt.Errorf("<%s> has the attribute %s twice", token.Name.Local, attribute.Name.Local)
				}
				seen[attribute.Name] = true
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			if depth == 0 && strings.TrimSpace(string(token)) != "" {
				return errors.New("it has text outside any element")
			}
		}
	}
}

func withinEdits(want ljson.Value) (predicate, error) {
	text, err := textOperand(want.Get("to"))
	most, ok := want.Get("max").Int()
	if err != nil || !ok || most < 0 || want.Len() != 2 {
		return nil, errors.New("it takes {to: TEXT, max: NUMBER}")
	}
	return onText(func(got string) verdict {
		a, b := int64(utf8.RuneCountInString(got)), int64(utf8.RuneCountInString(text))
		switch {
		case max(a-b, b-a) > most:
			return unless(false, "is more than %d edits from the expected text", most)
		case a*b > MaxEditWork:
			return undecided("is too long to measure its edit distance")
		}
		distance := int64(suggest.Distance(got, text))
		return unless(distance <= most, "is %d edits from the expected text, and at most %d are allowed", distance, most)
	}), nil
}
