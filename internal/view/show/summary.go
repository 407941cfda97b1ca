package show

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The summaries in this file are the server's own text, not yet safe to print.

// The most characters that a payload takes in a summary. An error gets more,
// since it is what the reader came for.
const (
	summaryWidth = 72
	errorWidth   = 240
)

// brief puts the start of text on one line.
func brief(text string) string { return oneLine(text, summaryWidth) }

func oneLine(text string, width int) string {
	return term.Clip(strings.Join(strings.Fields(term.Clip(text, 8*width)), " "), width)
}

// briefJSON is brief for a value, and "" for an empty object.
func briefJSON(v ljson.Value) string {
	if text := v.String(); text != "{}" {
		return term.Clip(text, summaryWidth)
	}
	return ""
}

// words joins the parts that are not empty.
func words(parts ...string) string { return joinSome(" ", parts...) }

func joinSome(separator string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(separator)
		}
		b.WriteString(part)
	}
	return b.String()
}

// program names a client or a server by its clientInfo or serverInfo.
func program(info ljson.Value) string {
	return brief(words(info.Get("name").Str(), info.Get("version").Str()))
}

// asked returns what a request is about, and the rest of what it says.
func asked(method string, params ljson.Value) (subject, detail string) {
	switch method {
	case revision.Initialize:
		return "", program(params.Get("clientInfo"))
	case revision.Discover:
		return "", program(params.Get("_meta", revision.MetaClientInfo))
	case revision.CallTool, revision.GetPrompt:
		if params.Get("inputResponses").Exists() {
			detail = "(with input)"
		}
		return brief(params.Get("name").Str()), words(briefJSON(params.Get("arguments")), detail)
	case revision.ReadResource, revision.Subscribe, revision.Unsubscribe:
		return brief(params.Get("uri").Str()), ""
	}
	return "", briefJSON(params.Without("_meta"))
}

// answered says what came of an exchange of s.
func answered(s excerpt.Session, e excerpt.Exchange) string {
	if s.Model {
		return modelAnswered(s, e)
	}
	answer, status, probe := response(e.Method(), e.Response), "", ""
	if e.HTTP != nil {
		status = fmt.Sprintf("HTTP %d", e.HTTP.Status)
	}
	if e.Probe {
		probe = "probe declined"
	}
	return joinSome(": ", probe, outcome(s, e), status, answer)
}

// outcome says why an exchange was not simply answered, or "".
func outcome(s excerpt.Session, e excerpt.Exchange) string {
	switch {
	case e.Status == excerpt.OK, e.Status == excerpt.Error, e.Status == excerpt.ToolError:
		return ""
	case e.Outcome == cassette.Omitted:
		return "too large to record"
	case e.Probe && e.Status != excerpt.Status(cassette.Refused):
		return "no answer"
	case e.TimedOut():
		return joinSome(": ", "timed out, and the client cancelled", brief(e.CancelReason()))
	case s.CutOff(e):
		return "unanswered: " + ending(s.End)
	case e.Status == excerpt.Status(cassette.Unanswered):
		return "unanswered: the session ended first"
	}
	return string(e.Status)
}

func response(method string, message ljson.Value) string {
	if !message.Exists() {
		return ""
	}
	if failure := jsonrpc.Split(message).Error; failure.Exists() {
		return joinSome(": ", words("error", briefJSON(failure.Get("code"))), oneLine(failure.Get("message").Str(), errorWidth))
	}
	result := message.Get("result")
	if result.Get("isError").True() {
		return "tool error: " + cmp.Or(contentSummary(result, errorWidth), briefJSON(result))
	}
	if summary := knownResult(method, result); summary != "" {
		return summary
	}
	return cmp.Or(briefJSON(revision.Payload(result)), "ok")
}

func knownResult(method string, result ljson.Value) string {
	if revision.NeedsInput(result) {
		var methods []string
		for _, request := range result.Get("inputRequests").Members() {
			methods = append(methods, request.Get("method").Str())
		}
		return joinSome(": ", "input required", brief(strings.Join(methods, ", ")))
	}
	if revision.IsHandshake(method) {
		return cmp.Or(program(result.Get("serverInfo")), program(result.Get("_meta", revision.MetaServerInfo)))
	}
	cursor := result.Get("nextCursor") // an empty one promises more only in the era that has a resultType
	more := cursor.Str() != "" || cursor.Is("") && result.Get("resultType").Exists()
	for i, l := range revision.Listings {
		if l.Method == method && more {
			return term.Count(result.Get(l.Field).Len(), listNouns[i]) + " and more"
		} else if l.Method == method {
			return term.Count(result.Get(l.Field).Len(), listNouns[i])
		}
	}
	return contentSummary(result, summaryWidth)
}

func contentSummary(result ljson.Value, width int) string {
	var parts []string
	for _, block := range blocks(result) {
		parts = append(parts, blockSummary(block, width))
	}
	return oneLine(words(parts...), width)
}

// listNouns is in the order of revision.Listings.
var listNouns = [...]string{"tool", "prompt", "resource", "template"}

// blocks returns the content of a tool's result, a resource, a prompt or a
// sampled message.
func blocks(result ljson.Value) []ljson.Value {
	var list []ljson.Value
	for key, v := range result.Members() {
		switch {
		case key == "messages":
			for _, message := range v.Elements() {
				list = append(list, blocks(message)...)
			}
		case key == "content" && v.Get("type").Exists():
			list = append(list, v)
		case key == "content", key == "contents":
			list = append(list, v.List()...)
		}
	}
	return list
}

// markdownMarks matches the marks of headings and code fences, which say nothing on one line.
var markdownMarks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^(##+ |```\\w*$)") })

func blockSummary(block ljson.Value, width int) string {
	if resource := block.Get("resource"); resource.Exists() {
		block = resource
	}
	if text := block.Get("text"); text.Exists() {
		return oneLine(markdownMarks().ReplaceAllString(term.Clip(text.Str(), 8*width), ""), width)
	}
	about := block.Get("uri").Str()
	if encoded := len(block.Get("data")) + len(block.Get("blob")); encoded > 0 {
		about = term.Size((encoded - 2) * 3 / 4)
	}
	return "[" + words(cmp.Or(block.Get("mimeType").Str(), block.Get("type").Str()), about) + "]"
}

// happened sums up an event: an arrow that points to who received it, as the
// client is on the left, what it is, and what it says.
func happened(e cassette.Event) (arrow, name, detail string) {
	switch {
	case e.Notify.Exists():
		return "←", e.Notify.Get("method").Str(), notified(e.Notify)
	case e.Client.Exists():
		return "→", e.Client.Get("method").Str(), notified(e.Client)
	case e.Ask.Exists():
		method, params := e.Ask.Get("method").Str(), e.Ask.Get("params")
		question := cmp.Or(brief(params.Get("message").Str()), knownResult("", params), briefJSON(params.Without("_meta")))
		return "←", method, words(question, "→", cmp.Or(response(method, e.Reply), "no reply"))
	case e.Stray.Exists():
		return "←", "stray response", response("", e.Stray)
	}
	return "←", "noise on stdout", brief(e.Noise)
}

func notified(message ljson.Value) string {
	params := message.Get("params")
	switch message.Get("method").Str() {
	case revision.Progress:
		return words(joinSome("/", briefJSON(params.Get("progress")), briefJSON(params.Get("total"))), brief(params.Get("message").Str()))
	case revision.LogMessage:
		data := params.Get("data")
		return joinSome(": ", brief(params.Get("level").Str()), cmp.Or(brief(data.Str()), briefJSON(data)))
	case revision.Cancelled:
		return brief(params.Get("reason").Str())
	}
	return briefJSON(params.Without("_meta"))
}

func sessionTitle(s excerpt.Session) string { return words("session", strconv.Itoa(s.Number), s.Name) }

// protocol spells a revision so that it is not taken for a date.
func protocol(name string) string {
	if name == "" {
		return ""
	}
	return "MCP " + name
}

func sessionKind(s excerpt.Session) string {
	switch {
	case s.Model && s.Recording():
		return "model, recording"
	case s.Model:
		return "model"
	case s.Recording():
		return "recording"
	case s.Snapshot:
		return "snapshot"
	}
	return ""
}

// ending says how a session's server ended abnormally, or "".
func ending(end *cassette.End) string {
	switch {
	case end == nil:
		return ""
	case end.Error != "":
		return "the connection was lost: " + end.Error
	case end.Signal != "":
		return "the server was ended by signal: " + end.Signal
	}
	return fmt.Sprintf("the server exited with status %d", end.Exit)
}

// elapsed spells a duration, and gives "" for one that was not recorded.
func elapsed(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", milliseconds(d))
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", milliseconds(d))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
