package show

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/check/tokens"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

var (
	//go:embed page/page.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/payload.js
	payloadScript string
	//go:embed page/timeline.js
	timelineScript string
	//go:embed page/page.js
	pageScript string
)

// The types below are the page's data; page/page.js declares them again. A
// message travels as a string, since JSON.parse would round its big integers.

type pageData struct {
	Server       string        `json:"server"`
	Instructions string        `json:"instructions"`
	Sessions     []pageSession `json:"sessions,omitempty"`
	Lists        []pageList    `json:"lists"`
	Stats        [][]string    `json:"stats"`
	Remarks      []string      `json:"remarks"`
}

type pageSession struct {
	Number    int            `json:"number"`
	Title     string         `json:"title"`
	About     string         `json:"about"`
	End       string         `json:"end,omitempty"`
	Stderr    string         `json:"stderr,omitempty"`
	Events    []pageEvent    `json:"events,omitempty"`
	Exchanges []pageExchange `json:"exchanges,omitempty"`
}

type pageExchange struct {
	Number   int         `json:"number"`
	Method   string      `json:"method"`
	Subject  string      `json:"subject,omitempty"`
	Detail   string      `json:"detail,omitempty"`
	Answer   string      `json:"answer"`
	Failed   bool        `json:"failed,omitempty"`
	At       float64     `json:"at,omitempty"`
	Duration float64     `json:"ms,omitempty"`
	Took     string      `json:"took,omitempty"`
	Request  string      `json:"request"`
	Response string      `json:"response,omitempty"`
	Events   []pageEvent `json:"events,omitempty"`
}

type pageEvent struct {
	Summary string `json:"summary"`
	Message string `json:"message"`
}

type pageList struct {
	Noun    string      `json:"noun"`
	Known   bool        `json:"known"`
	Entries []pageEntry `json:"entries,omitempty"`
}

type pageEntry struct {
	Name        string `json:"name"`
	Parameters  string `json:"parameters"`
	Traits      string `json:"traits"`
	Description string `json:"description"`
	Tokens      int    `json:"tokens"`
	Definition  string `json:"definition"`
}

// Page writes one HTML page that needs no other file and may load none. The
// recording is in it only as JSON, which its script puts into text nodes.
func Page(w io.Writer, title string, c *cassette.Cassette, picked []excerpt.Session) error {
	offered, stats := catalog.Of(c), NewStats(c, picked)
	data := pageData{Server: program(offered.ServerInfo), Instructions: offered.Instructions.Str(),
		Lists: pageLists(offered), Stats: stats.table(), Remarks: stats.remarks()}
	for _, s := range picked {
		data.Sessions = append(data.Sessions, newPageSession(s))
	}
	script := "'use strict';\n" + payloadScript + timelineScript + pageScript
	fill := strings.NewReplacer("{{title}}", html.EscapeString(term.SafeLine(title)),
		"{{style}}", pageStyle, "{{styleHash}}", policyHash(pageStyle), "{{script}}", script, "{{scriptHash}}", policyHash(script))
	head, tail, _ := strings.Cut(pageMarkup, "{{data}}")
	if _, err := fill.WriteString(w, head); err != nil {
		return err
	}
	// The encoder escapes "<", so no text can close the element that holds it.
	if err := json.NewEncoder(w).Encode(data); err != nil {
		return err
	}
	_, err := fill.WriteString(w, tail)
	return err
}

// policyHash names an inline script or style in a Content-Security-Policy. A
// browser hashes it with its line ends made LF.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func newPageSession(s excerpt.Session) pageSession {
	out := pageSession{Number: s.Number, Title: sessionTitle(s), About: joinSome(" · ", protocol(s.Protocol), sessionKind(s)),
		End: ending(s.End), Stderr: s.Stderr, Events: pageEvents(s.Before)}
	for _, e := range s.Picked {
		x := pageExchange{Number: e.Number, Method: e.Method(), Answer: answered(e), Failed: e.Status.Failed(),
			Duration: milliseconds(e.Duration), Took: elapsed(e.Duration),
			Request: e.Request.String(), Response: e.Response.String(), Events: pageEvents(slices.Concat(e.During, e.After))}
		if x.Subject, x.Detail = asked(x.Method, e.Params()); !e.At.IsZero() {
			x.At = float64(e.At.UnixMicro()) / 1000
		}
		out.Exchanges = append(out.Exchanges, x)
	}
	return out
}

func pageEvents(events []cassette.Event) []pageEvent {
	var out []pageEvent
	for _, e := range events {
		stored, _ := e.MarshalJSON() // it cannot fail
		out = append(out, pageEvent{words(happened(e)), cassette.JSON(stored).String()})
	}
	return out
}

func pageLists(c *catalog.Catalog) []pageList {
	var out []pageList
	for i, list := range lists(c) {
		l := pageList{Noun: listNouns[i], Known: list.Known}
		for _, e := range list.Entries {
			description := cmp.Or(e.Definition.Get("description").Str(), e.Definition.Get("title").Str())
			l.Entries = append(l.Entries, pageEntry{e.Name, parameters(e.Definition), traits(e), description, tokens.OfTool(e.Definition), e.Definition.String()})
		}
		out = append(out, l)
	}
	return out
}
