package schema

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

var errFormat = errors.New("wrong form")

// sdkFormats are the formats on which the library and ajv-formats, which the
// TypeScript SDK uses, disagree.
var sdkFormats = sync.OnceValue(func() []*jsonschema.Format {
	const (
		clock     = `(([01]\d|2[0-3]):[0-5]\d:[0-5]\d|23:59:60)(\.\d+)?`
		zone      = `(z|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)`
		label     = `[a-z\d]([a-z\d-]*[a-z\d])?`
		atom      = "[\\w!#$%&'*+/=?^`{|}~-]+"
		reference = `([\w.~!$&'()*+,;=:@/?#\[\]-]|%[\da-f]{2})`
	)
	formats := []*jsonschema.Format{
		textFormat("time", clock+zone, nil),
		textFormat("iso-time", clock+zone+"?", nil),
		textFormat("date-time", `.{10}[t\s]`+clock+zone, startsWithDate),
		textFormat("iso-date-time", `.{10}[t\s]`+clock+zone+"?", startsWithDate),
		textFormat("email", atom+`(\.`+atom+`)*@(`+label+`\.)+`+label, nil),
		textFormat("uri", `[a-z][a-z\d+.-]*:`+reference+"+", nil),
		textFormat("uri-reference", reference+"*", nil),
		textFormat("url", `(https?|ftp)://[^\s/]+\.[^\s/]+(/\S*)?`, nil),
		textFormat("uuid", `(urn:uuid:)?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`, nil),
		textFormat("byte", `([a-z\d+/]{4})*([a-z\d+/]{2}==|[a-z\d+/]{3}=)?`, nil),
		integerFormat("int32", math.MinInt32, math.MaxInt32),
		integerFormat("int64", math.Inf(-1), math.Inf(1)),
	}
	for _, unknown := range []string{"iri", "iri-reference", "period", "semver"} {
		formats = append(formats, &jsonschema.Format{Name: unknown, Validate: func(any) error { return nil }})
	}
	return formats
})

func assertFormats(c *jsonschema.Compiler) {
	c.AssertFormat()
	for _, format := range sdkFormats() {
		c.RegisterFormat(format)
	}
}

func textFormat(name, shape string, also func(string) bool) *jsonschema.Format {
	re := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)^(" + shape + ")$") })
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		if text, ok := v.(string); ok && (!re().MatchString(text) || also != nil && !also(text)) {
			return errFormat
		}
		return nil
	}}
}

func startsWithDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err == nil
}

func integerFormat(name string, least, most float64) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		if number, ok := v.(json.Number); ok {
			if f, _ := number.Float64(); f != math.Trunc(f) || f < least || f > most {
				return errFormat
			}
		}
		return nil
	}}
}

// formatCheckers has a schema for each format that the TypeScript SDK checks and
// that says more than a type does.
var formatCheckers = sync.OnceValue(func() map[string]func() *Schema {
	checkers := map[string]func() *Schema{}
	for name := range strings.FieldsSeq(`date time date-time iso-time iso-date-time duration uri uri-reference uri-template
		url email hostname ipv4 ipv6 regex uuid json-pointer relative-json-pointer byte int32`) {
		checkers[name] = sync.OnceValue(func() *Schema {
			s, _ := Compile(ljson.NewObject(ljson.M("format", ljson.NewString(name))), Options{AssertFormats: true})
			return s
		})
	}
	return checkers
})
