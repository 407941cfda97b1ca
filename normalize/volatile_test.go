package normalize_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

const (
	uuidA = "0b8e6f0e-52a1-4a52-9d1c-3f6d0c1e7a11"
	uuidB = "7c1d2e3f-4a5b-4c6d-8e7f-9a0b1c2d3e4f"
	uuidC = "c0ffee00-1111-4222-8333-444455556666"
)

var (
	storedAt = time.Date(2026, 3, 4, 7, 57, 15, 120e6, time.UTC)
	freshAt  = time.Date(2026, 11, 25, 22, 8, 41, 0, time.UTC)
)

func alignerFor(t *testing.T, rules normalize.Rules, stored, fresh string) *normalize.Aligner {
	t.Helper()
	n, err := normalize.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return n.NewAligner(normalize.Recordings{From: freshAt.Add(-time.Second), Till: freshAt.Add(time.Second),
		Stored: slices.Values([]ljson.Value{ljson.Value(stored)}), Fresh: slices.Values([]ljson.Value{ljson.Value(fresh)})})
}

func aligns(t *testing.T, rules normalize.Rules, stored, fresh string) bool {
	t.Helper()
	return ljson.Equal(alignerFor(t, rules, stored, fresh).Align(ljson.Value(stored), ljson.Value(fresh)), ljson.Value(stored))
}

func TestTimesAreVolatileInEverySpellingAndPlace(t *testing.T) {
	india, hawaii := time.FixedZone("IST", 5*3600+1800), time.FixedZone("HST", -10*3600)
	layout := func(layout string, zone *time.Location, ahead time.Duration) func(time.Time) string {
		return func(at time.Time) string { return at.Add(ahead).In(zone).Format(layout) }
	}
	spellings := []func(time.Time) string{
		layout(time.RFC3339Nano, time.UTC, 0), layout(time.RFC3339, india, 0), layout(time.DateTime, hawaii, 0), layout(time.DateOnly, india, 0),
		layout(time.RFC3339, time.UTC, 5*time.Minute), layout(time.RFC3339, time.UTC, 30*24*time.Hour),
		layout("Mon, 02 Jan 2006 15:04:05 GMT", time.UTC, 0), layout("Mon Jan 02 2006 15:04:05 GMT-0700 (Zone)", hawaii, 0), layout(time.UnixDate, time.UTC, 0),
		layout("3:04:05 PM", time.UTC, 0), layout("3:04:05\u202fPM", india, 0), layout("1/2/2006, 3:04:05 PM", time.UTC, 0), layout("2006/01/02 15:04:05", time.UTC, 0),
		layout("2006-01-02 15:04:05.999 -0700 MST m=+0.05", time.UTC, 0), layout("15:04:05.000", time.UTC, 0),
		layout("20060102T150405Z", time.UTC, 0), layout("20060102_150405", time.UTC, 0), layout("2006-01-02T15-04-05-999Z.png", time.UTC, 0),
		func(at time.Time) string { return url.QueryEscape(at.In(india).Format(time.RFC3339)) },
		func(at time.Time) string { return strconv.FormatInt(at.Unix(), 10) },
		func(at time.Time) string { return strconv.FormatInt(at.UnixMilli(), 10) },
		func(at time.Time) string { return fmt.Sprintf("%d.25", at.Unix()) },
	}
	places := []func(string) string{
		func(s string) string { return `{"at":"` + s + `"}` },
		func(s string) string { return `{"file":"shot_` + s + `_1"}` },
		func(s string) string { return `{"text":"made at ` + s + `, by us"}` },
		func(s string) string { return `{"text":` + string(ljson.NewString("{\n \"at\": \""+s+"\"\n}")) + `}` },
		func(s string) string {
			return `{"blob":"` + base64.StdEncoding.EncodeToString([]byte("made at "+s)) + `"}`
		},
	}
	n, _ := normalize.New(normalize.Rules{})
	for _, spell := range spellings {
		for _, place := range places {
			stored, fresh := place(spell(storedAt)), place(spell(freshAt))
			if !aligns(t, normalize.Rules{}, stored, fresh) {
				t.Errorf("%s does not take the place of %s", fresh, stored)
			}
			if a, b := n.Mask(ljson.Value(stored)), n.Mask(ljson.Value(fresh)); !ljson.Equal(a, b) {
				t.Errorf("masks differ: %s and %s", a, b)
			}
		}
	}
}

func TestWhatIsVolatile(t *testing.T) {
	now := freshAt.Format(time.RFC3339)
	for _, c := range []struct {
		name, stored, fresh string
		rules               normalize.Rules
		volatile            bool
	}{
		{name: "epoch number", stored: `{"t":1772611035}`, fresh: fmt.Sprintf(`{"t":%d}`, freshAt.Unix()), volatile: true},
		{name: "uuid in text and key", stored: `{"text":"made ` + uuidA + `","by":{"` + uuidA + `":1}}`, fresh: `{"text":"made ` + uuidB + `","by":{"` + uuidB + `":1}}`, volatile: true},
		{name: "handle in text before its key", stored: `{"text":"job-k3x9q2mz7 queued","taskId":"k3x9q2mz7"}`, fresh: `{"text":"job-p8w2n5vb1 queued","taskId":"p8w2n5vb1"}`, volatile: true},
		{name: "handle after a label", stored: `"Made job ID: k3x9q2mz7."`, fresh: `"Made job ID: p8w2n5vb1."`, volatile: true},
		{name: "handle in JSON after prose", stored: `"Made {\"id\": \"k3x9q2mz7\"}"`, fresh: `"Made {\"id\": \"p8w2n5vb1\"}"`, volatile: true},
		{name: "time in a handle", stored: `"id: run-2026-03-04T07:57:15Z"`, fresh: `"id: run-` + now + `"`, volatile: true},
		{name: "ids as sorted keys", stored: `{"` + uuidA + `":1,"b":2,"x` + uuidC + `":3}`, fresh: `{"b":2,"x` + uuidB + `":3,"f` + uuidB[1:] + `":1}`, volatile: true},
		{name: "secrets in another order", stored: `["<redacted:token>","<redacted:token.2>"]`, fresh: `["<redacted:token.2>","<redacted:token>"]`, volatile: true},
		{name: "named place in a text block", stored: `{"result":{"text":"{\"took\":[1]}"}}`, fresh: `{"result":{"text":"{\"took\":[\n3,4]}"}}`, rules: normalize.Rules{Volatile: []string{"$.structuredContent.took"}}, volatile: true},
		{name: "named place", stored: `{"result":{"took":12}}`, fresh: `{"result":{"took":340}}`, rules: normalize.Rules{Volatile: []string{"$.took"}}, volatile: true},
		{name: "named pattern", stored: `"took 12ms"`, fresh: `"took 340ms"`, rules: normalize.Rules{VolatilePatterns: []string{`\d+ms`}}, volatile: true},

		{name: "exact", stored: `"` + uuidA + `"`, fresh: `"` + uuidB + `"`, rules: normalize.Rules{Exact: true}},
		{name: "a name after a label", stored: `"user id: customer-one"`, fresh: `"user id: customer-two"`},
		{name: "one secret becomes two", stored: `["<redacted:token>","<redacted:token>"]`, fresh: `["<redacted:token>","<redacted:token.2>"]`},
		{name: "another secret", stored: `["<redacted:token>","<redacted:key>"]`, fresh: `["<redacted:key>","<redacted:token>"]`},
		{name: "a date long ago", stored: `"2020-01-01T10:11:12Z"`, fresh: `"2021-01-01T10:11:12Z"`},
		{name: "a due date", stored: `"2026-11-20"`, fresh: `"2026-12-20"`},
		{name: "opening hours", stored: `"opens 9:00:00 AM"`, fresh: `"opens 10:00:00 AM"`},
		{name: "another spelling", stored: `"1772611035"`, fresh: `"` + now + `"`},
		{name: "a large count", stored: `1600000000`, fresh: `1700000000`},
		{name: "a model's name", stored: `{"modelId":"gpt-4o-2024-08"}`, fresh: `{"modelId":"gpt-5x-2025-01"}`},
		{name: "an operation's name", stored: `{"operationId":"listUserRepositories"}`, fresh: `{"operationId":"findUserRepositories"}`},
		{name: "two ids become one", stored: `["` + uuidA + `","` + uuidC + `"]`, fresh: `["` + uuidB + `","` + uuidB + `"]`},
		{name: "stable ids swap", stored: `["` + uuidA + `","` + uuidB + `"]`, fresh: `["` + uuidB + `","` + uuidA + `"]`},
		{name: "a schema", stored: `{"inputSchema":{"default":"` + uuidA + `"}}`, fresh: `{"inputSchema":{"default":"` + uuidB + `"}}`},
	} {
		if aligns(t, c.rules, c.stored, c.fresh) != c.volatile {
			t.Errorf("%s: volatile should be %v", c.name, c.volatile)
		}
	}
}

func TestIDsStayLinked(t *testing.T) {
	made := func(id string) ljson.Value { return ljson.Value(`{"result":{"id":"` + id + `"}}`) }
	fetch := func(id string) string { return `{"method":"resources/read","params":{"uri":"item://` + id + `"}}` }
	a := alignerFor(t, normalize.Rules{}, "{}", "{}")
	a.Align(made(uuidA), made(uuidB))
	if got := a.RenameRequest(ljson.Value(fetch(uuidB))); string(got) != fetch(uuidA) {
		t.Errorf("renamed to %s", got)
	}
	if got := a.Carry(ljson.Value(fetch(uuidA))); string(got) != fetch(uuidB) {
		t.Errorf("carried to %s", got)
	}

	a = alignerFor(t, normalize.Rules{}, "{}", "{}")
	a.Chosen(ljson.Value(fetch(uuidC)))
	if got := a.Align(made(uuidA), made(uuidC)); string(got) != string(made(uuidC)) {
		t.Errorf("the client's own id became %s", got)
	}
}
