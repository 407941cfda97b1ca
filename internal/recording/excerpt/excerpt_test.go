package excerpt

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
)

func TestParseRange(t *testing.T) {
	for text, want := range map[string]Range{"3:5": {3, 5}, "3:": {3, 0}, ":5": {0, 5}, "4": {4, 4}} {
		if got, err := ParseRange(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", ":", "0:2", "5:3", "-1:", "a:b", "1:2:3", "1-2"} {
		if got, err := ParseRange(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"1h30m": "03-10 09:30", "3d": "03-07 11:00", "1w": "03-03 11:00", "09:15": "03-10 08:15", "2026-03-01": "02-28 23:00",
		"2026-03-01 10:00": "03-01 09:00", "2026-03-01T10:00:00.5Z": "03-01 10:00", "2026-03-01T10:00-05:00": "03-01 15:00",
	} {
		if got, err := ParseSince(text, now); err != nil || got.UTC().Format("01-02 15:04") != want {
			t.Errorf("%q: %v, %v; want %s", text, got.UTC(), err, want)
		}
	}
	for _, text := range []string{"", "-2h", "5", "d", "01/02/2026"} {
		if got, err := ParseSince(text, now); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

// exchange spells a tool call as it is stored.
func exchange(name, params, result, fields string) string {
	return fmt.Sprintf(`{%s"request":{"method":"tools/call","params":{"name":%q%s}},"response":{"result":{%s}}}`, fields, name, params, result)
}

func TestCut(t *testing.T) {
	const asks, fails = `"resultType":"input_required"`, `"isError":true`
	poll := func(id, result string) string {
		return `{"request":{"method":"tasks/result","params":{"taskId":"` + id + `"}},"response":{"result":{` + result + `}}}`
	}
	for name, c := range map[string]struct {
		exchanges []string
		want      string // each kept exchange as TOOL/OVERLAPS/BATCH
	}{
		"every round of a call": {[]string{
			exchange("a", "", asks, ""), exchange("a", `,"inputResponses":{}`, "", ""),
			exchange("a", "", asks, ""), exchange("b", "", "", ""), exchange("a", `,"requestState":"s"`, fails, ""), exchange("a", "", "", ""),
		}, "a/0/0 a/0/0"},
		"the call that began a task": {[]string{
			exchange("a", "", `"task":{"taskId":"1"}`, ""), exchange("b", "", `"task":{"taskId":"2"}`, ""), poll("1", ""), poll("2", fails),
		}, "b/0/0 /0/0"},
		"overlaps and batches are counted again": {[]string{
			exchange("a", "", "", `"batch":4,`), exchange("b", "", fails, `"overlaps":2,`), exchange("c", "", "", ""), exchange("d", "", fails, `"overlaps":9,`),
			exchange("e", "", fails, ""),
		}, "b/1/2 d/1/0 e/0/0"},
	} {
		whole, err := cassette.Parse("c.json", []byte(`{"mcpreel":1,"sessions":[{"exchanges":[`+strings.Join(c.exchanges, ",")+`]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range (Filter{Errors: true}).Over(whole).Cut().Sessions[0].Exchanges {
			got = append(got, fmt.Sprintf("%s/%d/%d", e.Tool(), e.Overlaps, e.Batch))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: kept %v, want %s", name, got, c.want)
		}
	}
}

func TestCutKeepsAListingThatHasAnEmptyCursor(t *testing.T) {
	const first = `{"request":{"method":"tools/list"},"response":{"result":{"tools":[{"name":"a"}],"nextCursor":""}}},`
	const second = `{"request":{"method":"tools/list","params":{"cursor":""}},"response":{"result":{"tools":[{"name":"b"}]}}},`
	for pages, want := range map[string]int{first: 2, first + second: 3} {
		whole, err := cassette.Parse("c.json", []byte(`{"mcpreel":1,"sessions":[{"exchanges":[`+pages+exchange("a", "", `"isError":true`, "")+`]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := len((Filter{Errors: true}).Over(whole).Cut().Sessions[0].Exchanges); got != want {
			t.Errorf("kept %d exchanges, want %d", got, want)
		}
	}
}
