package scaffold

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// step spells a call as a step of a suite.
func (d *draft) step(c *call) ljson.Value {
	params := rewriteText(d.literal(c.linked), strings.NewReplacer(openName, "${", shutName, "}").Replace)
	step, args := action(c.method, params)
	if args.Len() > 0 {
		step = step.With("args", args)
	}
	if c.asTask {
		step = step.With("task", ljson.NewString("follow"))
	}
	step = step.With("replies", d.literal(replies(c)))
	if c.answers == nil {
		return step
	}
	if code := c.answers[0].Get("error", "code"); code.Kind() == ljson.Number {
		step = step.With("expect-error", code)
	} else if c.answers[0].Get("result", "isError").True() {
		step = step.With("expect-error", ljson.NewString("tool"))
	}
	if checks := d.propose(c); checks != nil {
		step = step.With("expect", ljson.NewArray(checks...))
	}
	return step.With("save", c.save)
}

func action(method string, params ljson.Value) (step, args ljson.Value) {
	switch method {
	case revision.CallTool:
		return ljson.NewObject(ljson.M("call", params.Get("name"))), params.Get("arguments")
	case revision.GetPrompt:
		return ljson.NewObject(ljson.M("prompt", params.Get("name"))), params.Get("arguments")
	case revision.ReadResource:
		return ljson.NewObject(ljson.M("read", params.Get("uri"))), nil
	}
	return ljson.NewObject(ljson.M("complete", ljson.NewObject(
		ljson.M("prompt", params.Get("ref", "name")), ljson.M("template", params.Get("ref", "uri")),
		ljson.M("argument", params.Get("argument", "name")), ljson.M("value", params.Get("argument", "value")),
	))), params.Get("context", "arguments")
}

// replies spells what the client answered, less any field that a suite has no
// key for.
func replies(c *call) (spelled ljson.Value) {
	spell := func(key, method string, fields ...string) {
		var list []ljson.Value
		for _, body := range c.replies[method] {
			reply := ljson.NewObject(ljson.M("error", body.Get("error")))
			for _, field := range fields {
				reply = reply.With(field, body.Get("result", field))
			}
			list = append(list, reply)
		}
		if len(list) == 1 {
			spelled = spelled.With(key, list[0])
		} else if list != nil {
			spelled = spelled.With(key, ljson.NewArray(list...))
		}
	}
	spell("elicitation", revision.Elicit, "action", "content", "_meta")
	spell("sampling", revision.CreateMessage, "role", "content", "model", "stopReason", "_meta")
	return spelled
}

// storedMark matches what a cassette holds for a variable or a secret.
var storedMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(var|redacted):([\w.-]+)>`) })

// literal makes recorded JSON mean itself in a suite, with a variable in the
// place of each mark.
func (d *draft) literal(v ljson.Value) ljson.Value {
	return rewriteText(v, func(text string) string {
		return storedMark().ReplaceAllStringFunc(escape(text), d.variable)
	})
}

func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// variable returns the reference that stands for a mark. Its stand-in value is
// enough for a recording, where the mark matches anything.
func (d *draft) variable(mark string) string {
	groups := storedMark().FindStringSubmatch(mark)
	name, standIn := strings.ReplaceAll(groups[2], ".", "_"), mark
	if groups[1] == "redacted" {
		standIn = "change-me"
	}
	if value, known := d.Vars[name]; known && d.Guessed {
		standIn = escape(value) // the suite runs live, on this machine
	} else if !d.vars.Get(name).Exists() {
		d.notes = append(d.notes, "for a live run, give the variable "+name+" its value: under vars, with --var, or in mcpreel.yaml")
	}
	d.vars = d.vars.With(name, ljson.NewString(standIn))
	return "${" + name + "}"
}

// rewriteText edits every string and key.
func rewriteText(v ljson.Value, edit func(string) string) ljson.Value {
	return ljson.RewriteText(v, edit, func(text string) ljson.Value { return ljson.NewString(edit(text)) })
}
