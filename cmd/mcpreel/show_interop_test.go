//go:build interop

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// showPage writes the page of a cassette with 10,000 exchanges, and returns its
// address. Exchange 2 carries the markup, and 9000 is an error.
func showPage(t *testing.T, markup string) string {
	var picture bytes.Buffer
	png.Encode(&picture, image.NewGray(image.Rect(0, 0, 7, 7)))
	encode, quoted := base64.StdEncoding.EncodeToString, ljson.NewString(markup)
	sessions := []*cassette.Session{{Name: markup, Protocol: "2025-11-25"}, {Protocol: "2025-11-25"}}
	for n := 1; n <= 10_000; n++ {
		e := &cassette.Exchange{At: time.Unix(1e9+int64(n), 0), Duration: time.Duration(n%7+1) * time.Millisecond,
			Request:  fmt.Appendf(nil, `{"method":"tools/call","params":{"name":"echo","arguments":{"n":%d}}}`, n),
			Response: fmt.Appendf(nil, `{"result":{"content":[{"type":"text","text":"Echo %d"}]}}`, n)}
		switch n {
		case 1:
			e.Request = cassette.JSON(`{"method":"tools/list"}`)
			e.Response = fmt.Appendf(nil, `{"result":{"tools":[{"name":"echo"},{"name":%s,"description":%[1]s}]}}`, quoted)
		case 2:
			e.During = []cassette.Event{{Noise: markup}}
			e.Response = fmt.Appendf(nil, `{"result":{"big":9007199254740993,"content":[null,{"text":%s},{"mimeType":"image/png","data":%q},{"resource":{"mimeType":"image/svg+xml","blob":%q}}]}}`,
				quoted, encode(picture.Bytes()), encode([]byte(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">`+markup+`</svg>`)))
		case 9000:
			e.Response = cassette.JSON(`{"error":{"code":1,"message":"caf\u00e9 needle\u202e"}}`)
		}
		sessions[n/6001].Exchanges = append(sessions[n/6001].Exchanges, e)
	}
	path := filepath.Join(t.TempDir(), "c.json")
	if err := (&cassette.Cassette{Sessions: sessions}).Save(path); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path+".html", []byte(mcpreel(t, 0, "show", path, "--format", "html").stdout), 0o666); err != nil {
		t.Fatal(err)
	}
	return "file://" + path + ".html"
}

func TestShowPageInChromium(t *testing.T) {
	var requests atomic.Int32
	witness := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer witness.Close()
	markup := `<script>window.ran = 1</script><img src="` + witness.URL + `" onerror="window.ran = 1"/>`
	page, b := showPage(t, markup), newShowBrowser(t)
	b.open(page)
	const chosen, count = `$('.row[aria-selected=true] .number').textContent`, `$('#count').textContent`
	b.expect(count, "10000 exchanges")
	b.expect(`$$('.row').length < 100 && $$('.bar').length > 5`, "true")

	// The payload is text, beside its request, and its images are images.
	b.press("j")
	b.expect(chosen, "2")
	b.expect(`$('#detail pre.block').textContent`, markup)
	b.expect(`$('#detail').textContent.includes('9007199254740993')`, "true")
	b.expect(`$$('#detail > section').map(s => s.offsetTop - $('#detail').offsetTop)`, "0,0")
	b.expect(`Promise.all($$('#detail img').map(i => i.decode().then(() => i.naturalWidth)))`, "7,9")

	// Keys alone move, search and filter.
	b.press("End")
	b.expect(chosen, "10000")
	b.press("Home", "ArrowDown", "n")
	b.expect(chosen, "✗ 9000")
	b.expect(`$('#detail .verdict').textContent`, `error 1: café needle\u202e`)
	b.press(strings.Split("/ECHO 4321", "")...)
	b.expect(count+"+ '|' + "+chosen, "1 of 10000 exchanges|4321")
	b.press("x")
	b.expect(`$('#detail').textContent`, "Nothing matches.")
	b.press("Escape", "Enter", "e")
	b.expect(count+"+ '|' + "+chosen, "1 of 10000 exchanges|✗ 9000")
	b.press("e", "/", "Tab", "s", "s")
	b.expect(count, "4000 of 10000 exchanges")
	b.press("Tab", "2", "Tab", "Tab", "Tab", "Tab", "Enter")
	b.expect(`$('#catalog details[open] b').textContent`, markup)
	b.press("3")
	b.expect(`$('#stats').checkVisibility() && $$('#stats tr')[1].innerText.split('\t').slice(0, 3)`, "echo,9999,1")

	const background = `getComputedStyle(document.body).backgroundColor`
	b.expect(background, "rgb(255, 255, 255)")
	b.call("Emulation.setEmulatedMedia", `{"features":[{"name":"prefers-color-scheme","value":"dark"}]}`)
	b.expect(background, "rgb(20, 22, 27)")
	b.press("t")
	b.expect(background, "rgb(255, 255, 255)")

	b.expect(`window.ran + ',' + document.scripts.length`, "undefined,2")
	for _, event := range b.events {
		url := event.Get("params", "request", "url").Str()
		if event.Get("method").Is("Runtime.exceptionThrown") || event.Get("method").Is("Log.entryAdded") || url != "" && url != page && !strings.HasPrefix(url, "data:") {
			t.Errorf("the page failed, or made a request: %s", event)
		}
	}
	b.expect(`fetch('`+witness.URL+`', {mode: 'no-cors'}).then(() => 'allowed', () => 'forbidden')`, "forbidden")
	if requests.Load() != 0 {
		t.Errorf("the page made %d requests", requests.Load())
	}
	t.Logf("loaded in %s ms", b.eval(`Math.round(performance.getEntriesByType('navigation')[0].duration)`))
}
