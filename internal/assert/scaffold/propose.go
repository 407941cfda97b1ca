package scaffold

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Bounds that keep a suite readable.
const (
	maxQuoted   = 4000 // bytes of one expected value
	maxElements = 10   // that get checks of their own, in one array
	maxChecks   = 60   // of one step
	affixSize   = 60   // characters that pin each end of a long text
)

// observed is one place in an answer.
type observed struct {
	path  ljson.Path
	value ljson.Value
	// masked is the place in each answer to the request, with marks for the
	// values that differ from run to run.
	masked []ljson.Value
	runs   []ljson.Value // the same with no marks
	call   *call
}

func (o observed) through(path ljson.Path, step func(ljson.Value) ljson.Value) observed {
	inner := observed{path: path, value: step(o.value), call: o.call}
	for i, v := range o.masked {
		inner.masked, inner.runs = append(inner.masked, step(v)), append(inner.runs, step(o.runs[i]))
	}
	return inner
}

func (o observed) at(step ljson.Step) observed {
	return o.through(append(slices.Clip(o.path), step), func(v ljson.Value) ljson.Value { return ljson.At(v, ljson.Path{step}) })
}

func (o observed) always(test func(ljson.Value) bool) bool {
	return !slices.ContainsFunc(o.masked, func(v ljson.Value) bool { return !test(v) })
}

// steady reports whether the next run will give this very value.
func (o observed) steady() bool {
	return o.always(func(v ljson.Value) bool { return ljson.Equal(v, o.value) }) &&
		!unsteadyMark().Match(o.value) && !environment().Match(o.value)
}

var (
	// unsteadyMark matches the marks that no variable can stand for.
	unsteadyMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<(?:id|time|volatile|redacted:[\w.-]+|var:[\w.-]+:\w+)>`)
	})
	// environment matches a listing of environment variables, which belongs to
	// the machine and the shell.
	environment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"PATH\\*" ?:|(?:\b|\\n)PATH=`) })
)

// propose returns checks that hold for every answer, and are as strict as the
// values that differ from run to run allow.
func (d *draft) propose(c *call) []ljson.Value {
	part := func(body ljson.Value) ljson.Value {
		if failure := body.Get("error"); failure.Exists() {
			return ljson.NewObject(ljson.M("message", failure.Get("message")))
		}
		return revision.Payload(body.Get("result")).Without("isError")
	}
	root := observed{value: part(c.answers[0]), call: c}
	for _, answer := range c.answers {
		root.masked, root.runs = append(root.masked, part(d.mask(c, answer))), append(root.runs, part(answer))
	}
	checks := d.inside(root)
	if c.live = c.live || c.followsLive(); c.live && !slices.Contains(d.shaped, c.title()) {
		d.shaped = append(d.shaped, c.title())
	}
	return checks[:min(len(checks), maxChecks)]
}

// followsLive reports whether the call asks for an item of live data, which may be
// another one tomorrow.
func (c *call) followsLive() bool {
	return slices.ContainsFunc(c.uses, func(id issued) bool { return id.issuer.live })
}

// shapeChecks returns the check of live data, or nil if o is none. Some servers give a
// page as one text block for each item.
func (d *draft) shapeChecks(o observed) []ljson.Value {
	schemaOf := func(samples []ljson.Value, outer bool) ljson.Member {
		o.call.live = true
		return ljson.M("schema", d.literal(shapeOf(samples, 0, outer)))
	}
	if !o.isBlocks() {
		if holdsPage(o.runs) || o.call.followsLive() {
			return o.check(schemaOf(o.runs, true))
		}
		return nil
	}
	var items []ljson.Value
	for _, block := range o.value.Elements() {
		items = append(items, nestedJSON(block.Get("text")))
	}
	if len(items) < 2 || slices.ContainsFunc(items, func(v ljson.Value) bool { return !v.Exists() }) || !isPage([]ljson.Value{ljson.NewArray(items...)}) {
		return nil
	}
	return []ljson.Value{checkOf(o.path.String()+"[*].text", ljson.M("is-json", ljson.NewObject(schemaOf(items, false))))}
}

func checkOf(path string, matchers ...ljson.Member) ljson.Value {
	if path == "$" {
		path = ""
	}
	return ljson.NewObject(append([]ljson.Member{ljson.M("path", ljson.Optional(escape(path)))}, matchers...)...)
}

func (o observed) check(matchers ...ljson.Member) []ljson.Value {
	return []ljson.Value{checkOf(o.path.String(), matchers...)}
}

func (o observed) checkType() []ljson.Value {
	return o.check(ljson.M("type", ljson.NewString(o.value.Kind().String())))
}

// isBlocks reports whether o is the content of a result, or one block of it,
// which reads best with a check for each text.
func (o observed) isBlocks() bool {
	return len(o.path) > 0 && len(o.path) <= 2 && slices.Contains([]string{"content", "contents", "messages"}, o.path[0].Key) && o.value.Len() > 0
}

func (d *draft) checks(o observed) []ljson.Value {
	kind := o.value.Kind()
	switch {
	case !o.always(ljson.Value.Exists):
		return nil
	case kind == ljson.String:
		return d.textChecks(o)
	case o.value.Get("PATH").Exists():
		return o.checkType()
	case !o.always(func(v ljson.Value) bool { return v.Kind() == kind }):
		return o.check(ljson.M("exists", ljson.NewBool(true)))
	}
	if checks := d.shapeChecks(o); checks != nil {
		return checks
	}
	switch {
	case o.steady() && len(o.value.Compact()) <= maxQuoted && !o.isBlocks():
		return o.check(ljson.M("equals", d.literal(o.value)))
	case kind == ljson.Array && o.always(func(v ljson.Value) bool { return v.Len() == o.value.Len() }):
		return append(o.check(ljson.M("length", ljson.NewInt(int64(o.value.Len())))), d.inside(o)...)
	case kind == ljson.Object:
		return d.inside(o)
	}
	return o.checkType()
}

func (d *draft) inside(o observed) (checks []ljson.Value) {
	for key, value := range o.value.Members() {
		if len(checks) < maxChecks && !(o.isBlocks() && key == "type" && value.Is("text")) {
			checks = append(checks, d.checks(o.at(ljson.Step{Key: key, Index: -1}))...)
		}
	}
	for i := range o.value.Elements() {
		if i < maxElements && len(checks) < maxChecks {
			checks = append(checks, d.checks(o.at(ljson.Step{Index: i}))...)
		}
	}
	return checks
}

// nestedJSON returns the object or array that a text spells, if it does.
func nestedJSON(v ljson.Value) ljson.Value { return ljson.Embedded(v.Str()) }

func (d *draft) textChecks(o observed) []ljson.Value {
	text, masked := o.value.Str(), o.masked[0].Str()
	if inner := o.through(nil, nestedJSON); inner.value.Exists() && inner.always(ljson.Value.Exists) {
		if checks := d.checks(inner); checks != nil {
			return o.check(ljson.M("is-json", ljson.NewArray(checks...)))
		}
	}
	switch {
	case environment().Match(o.value), o.call.followsLive():
		return o.checkType()
	case o.steady() && len(text) <= maxQuoted:
		return o.check(ljson.M("equals", d.literal(o.value)))
	case o.steady() && !bytes.Contains(o.value, []byte("<var:")):
		runes := []rune(text)
		return o.check(ljson.M("length", ljson.NewInt(int64(len(runes)))),
			ljson.M("starts-with", d.literal(ljson.NewString(string(runes[:affixSize])))),
			ljson.M("ends-with", d.literal(ljson.NewString(string(runes[len(runes)-affixSize:])))))
	case masked != text && !unsteadyMark().MatchString(masked): // the marks are within base64
		return o.checkType()
	}
	end := "$"
	if shared := sharedStart(o.masked); shared != masked || len(masked) > maxQuoted {
		// The last word may be the start of what differs, such as a number.
		masked, end = term.Clip(shared, 4*affixSize), ""
		masked = strings.TrimRightFunc(masked, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	if strings.TrimSpace(unsteadyMark().ReplaceAllString(masked, "")) == "" {
		return o.checkType()
	}
	return o.check(ljson.M("regex", ljson.NewString("(?s)^"+d.pattern(masked)+end)))
}

func sharedStart(texts []ljson.Value) string {
	shared := texts[0].Str()
	for _, v := range texts[1:] {
		for text := v.Str(); !strings.HasPrefix(text, shared); {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:min(len(shared)-size, len(text))]
		}
	}
	return shared
}

// pattern turns masked text into a regular expression.
func (d *draft) pattern(masked string) string {
	parts := unsteadyMark().Split(masked, -1)
	for i, part := range parts {
		parts[i] = storedMark().ReplaceAllStringFunc(regexp.QuoteMeta(part), d.variable)
	}
	return strings.Join(parts, ".+")
}
