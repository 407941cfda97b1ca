package predicate

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/expr-lang/expr"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

const sample = `{"total":3,"type":"Page","in":1,"next":null,"big":9007199254740993,"text":"{\"n\":\"2.5\"}",
	"items":[{"id":"b","score":2,"tags":["x"]},{"id":"a","score":1.5,"tags":[]},{"id":"b","score":-4,"tags":["x","y"]}]}`

func holds(text string) (bool, error) {
	p, err := Parse(text, "value")
	if err != nil {
		return false, err
	}
	return p.Holds(map[string]ljson.Value{"value": ljson.Value(sample)})
}

func TestAgreesWithTheLibrary(t *testing.T) {
	var value any
	if err := json.Unmarshal([]byte(sample), &value); err != nil {
		t.Fatal(err)
	}
	for text := range strings.Lines(`len(value.items) == value.total
		1 + 2 * 3 - 4 / 2 == 5 and 10 - 3 - 2 == 5 && -7 % 4 == -3
		1 < value.total <= 3
		1 < value.total < 3
		3 >= 3 && !(3 > 3) && "a" < "b"
		true or false and false
		not true or true
		value.type startsWith "P" && value.type endsWith 'e' && value.type contains "ag"
		value.type not matches "^p"
		lower(value.type) + upper(trim(" x ")) == "pageX"
		"total" in value && "c" not in map(value.items, .id)
		value.in in [1, 2]
		value.items[-1].score == -4 && value["items"][0].id == "b"
		all(value.items, .score > 0)
		any(value.items, {any(.tags, # == "y") && .score < 0})
		none(value.items, len(#.tags) > 2)
		count(value.items, .id == "b") == len(filter(value.items, "x" in .tags))
		sum(map(value.items, abs(.score))) == 7.5
		min(map(value.items, .score)) == -4 && max([1, 3, 2]) == 3
		sort(uniq(map(value.items, .id))) == ["a", "b"]
		sort(map(value.items, .id)) == map(value.items, .id)
		len(keys(value)) == 7 && len("é") == 1
		float(fromJSON(value.text).n) == 2.5
		value.next == nil && value.next?.page == nil && (value.none ?? 4) == 4
		value.total > 5 ? true : value.total != 3`) {
		want, err := expr.Eval(text, map[string]any{"value": value})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := holds(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v; the library has %v", text, got, err, want)
		}
	}
}

func TestNumbersAreNotRounded(t *testing.T) {
	if got, err := holds("0.1 + 0.2 == 0.3 && value.big - 1 == 9007199254740992 && value.big != 9007199254740992"); !got {
		t.Errorf("got false, %v", err)
	}
}

func TestNeitherTrueNorFalse(t *testing.T) {
	for text, want := range map[string]string{
		"value.totl != 5":                    `there is no member "totl"`,
		"not (value.items[3] == 1)":          "there is no member 3",
		"value.total":                        "the predicate needs a value of type boolean",
		"value.type > 1":                     "> needs a value of type string",
		"(len(1) ?? 0) == 0":                 "len needs",
		"1 / 0 == 1":                         "it divides by zero",
		"1e999999 + 1 > 0":                   "out of range",
		"min([]) == 0":                       "min has an empty list",
		`"a" matches "("`:                    "valid RE2",
		"total == 3":                         `unknown name "total"; it may use value`,
		".id == 3":                           `unknown name "#"`,
		"lenn(value) == 3":                   `did you mean "len"?`,
		"value.total = 3":                    `unexpected "=" at character 13`,
		"value.total ==":                     "it ends too early",
		"[1, 2":                              "it ends too early",
		"":                                   "it ends too early",
		`"open`:                              "not terminated",
		strings.Repeat("(", maxTokens) + "1": "longer than the limit",
	} {
		if got, err := holds(text); got || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, %v; want %s", text, got, err, want)
		}
	}
}
