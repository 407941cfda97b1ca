package show

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	Errors       int           `json:"errors"`
	Sessions     []pageSession `json:"sessions,omitempty"`
	Lists        []pageList    `json:"lists"`
	Stats        [][]cell      `json:"stats"`
	Remarks      []string      `json:"remarks"`
}

type pageSession struct {
	Number    int            `json:"number"`
	Title     string         `json:"title"`
	About     string         `json:"about"`
	At        float64        `json:"at,omitempty"`
	End       string         `json:"end,omitempty"`
	Stderr    string         `json:"stderr,omitempty"`
	Events    []pageEvent    `json:"events,omitempty"`
	Exchanges []pageExchange `json:"exchanges,omitempty"`
}

type pageExchange struct {
	Number  int    `json:"number"`
	Method  string `json:"method"`
	Subject string `json:"subject,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Answer  string `json:"answer"`
	Failed  bool   `json:"failed,omitempty"`
	// Verdict is set if Answer says something other than the response's content.
	Verdict  bool        `json:"verdict,omitempty"`
	CutOff   bool        `json:"cutOff,omitempty"`
	Call     string      `json:"call,omitempty"`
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
	Name        string   `json:"name"`
	Parameters  string   `json:"parameters"`
	Traits      string   `json:"traits"`
	Description string   `json:"description"`
	Tokens      int      `json:"tokens"`
	Definition  string   `json:"definition"`
	History     []change `json:"history,omitempty"`
}

// Page writes one HTML page that needs no other file and may load none. The
// recording is in it only as JSON, which its script puts into text nodes.
// path is where c was read from.
func Page(w io.Writer, path string, c *cassette.Cassette, filter excerpt.Filter) error {
	// A page gets shared, so it names no folder outside the working one.
	if !filepath.IsLocal(path) {
		path = filepath.Base(path)
	}
	server, stats := catalog.Of(c), NewStats(filter.Over(c))
	data := pageData{Server: program(server.ServerInfo), Instructions: server.Instructions.Str(),
		Lists: pageLists(offers(excerpt.Filter{}.Select(c))), Stats: stats.table(), Remarks: stats.remarks()}
	picked := 0
	for _, s := range filter.Select(c) {
		data.Sessions = append(data.Sessions, newPageSession(s, filepath.ToSlash(path)))
		data.Errors += s.Errors()
		picked += len(s.Picked)
	}
	notice := ""
	if stats.Filter != "" {
		notice = fmt.Sprintf("Made with %s: this page holds %d of %s.", stats.Filter, picked, term.Count(excerpt.Size(c), "exchange"))
	}
	text := func(s string) string { return html.EscapeString(term.SafeLine(s)) }
	script := "'use strict';\n" + payloadScript + timelineScript + pageScript
	fill := strings.NewReplacer("{{name}}", text(filepath.Base(path)), "{{title}}", text(words(filepath.Base(path), stats.Filter)), "{{filter}}", text(notice),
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

func newPageSession(s excerpt.Session, path string) pageSession {
	out := pageSession{Number: s.Number, Title: sessionTitle(s), About: joinSome(" · ", protocol(s.Protocol), sessionKind(s)),
		End: ending(s.End), Stderr: s.Stderr, Events: pageEvents(s.Before)}
	if len(s.Exchanges) > 0 {
		out.At = pageTime(s.Exchanges[0].At)
	}
	for _, e := range s.Picked {
		x := pageExchange{Number: e.Number, Method: e.Method(), Answer: answered(s, e), Failed: e.IsError(),
			Verdict: e.Status != excerpt.OK && e.Status != excerpt.ToolError, CutOff: s.CutOff(e), Call: callLine(e, path),
			At: pageTime(e.At), Duration: milliseconds(e.Waited()), Took: elapsed(e.Waited()),
			Request: e.Request.String(), Response: e.Response.String(), Events: pageEvents(slices.Concat(e.During, e.After))}
		x.Subject, x.Detail = askedOf(s, e)
		for _, part := range said(s.Session, e.Index) {
			x.Events = append(x.Events, pageEvent{words(part.Label(), brief(part.Text)), marshal(part.Text).String()})
		}
		out.Exchanges = append(out.Exchanges, x)
	}
	return out
}

// pageTime is in milliseconds since 1970, and 0 for a time that was not recorded.
func pageTime(at time.Time) float64 {
	if at.IsZero() {
		return 0
	}
	return float64(at.UnixMicro()) / 1000
}

func pageEvents(events []cassette.Event) []pageEvent {
	var out []pageEvent
	for _, e := range events {
		stored, _ := e.MarshalJSON() // it cannot fail
		out = append(out, pageEvent{words(happened(e)), cassette.JSON(stored).String()})
	}
	return out
}

func pageLists(all []*offer) []pageList {
	out := []pageList{}
	for _, list := range all {
		if list.lacking {
			continue
		}
		l := pageList{Noun: list.noun, Known: list.known}
		for _, e := range list.entries {
			description := cmp.Or(e.Definition.Get("description").Str(), e.Definition.Get("title").Str())
			l.Entries = append(l.Entries, pageEntry{e.Name, parameters(e.Definition), traits(e.Entry), description, tokens.OfTool(e.Definition), e.Definition.String(), e.history()})
		}
		out = append(out, l)
	}
	return out
}
