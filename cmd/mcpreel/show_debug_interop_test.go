//go:build interop

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// The arguments of exchanges 7 and 8 of troubledCassette. The second is too long
// for one argument of a program.
var (
	uploadArguments = `{"id":9007199254740993,"note":"it's $(late) \u202e","data":"` + strings.Repeat("QUJD", 500) + `"}`
	hugeArguments   = `{"text":"` + strings.Repeat("tea ", 120_000) + `oolong"}`
)

// troubledCassette saves a recording with all that a reader may have to find, and
// returns its folder.
//
//	session 1: 1 a declined probe, 2 the handshake, 3 a listing of 300 tools, 4 a
//	  screenshot, 5 a long text, 6 a timeout, 7 and 8 uploads, 9 lines and JSON, 10 an
//	  error, 11 a listing with one more tool, 12 to 60 calls; then a crash
//	session 2: 61 a call that a crash leaves unanswered
func troubledCassette(t *testing.T) string {
	first := &cassette.Session{Protocol: "2025-11-25", End: &cassette.End{Exit: 3}}
	add := func(ms int, request, response string) *cassette.Exchange {
		e := &cassette.Exchange{At: time.Unix(1e9+int64(10*len(first.Exchanges)), 0), Duration: time.Duration(ms) * time.Millisecond,
			Request: cassette.JSON(request), Response: cassette.JSON(response)}
		first.Exchanges = append(first.Exchanges, e)
		return e
	}
	call := func(tool, arguments string) string {
		return fmt.Sprintf(`{"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	}
	text := func(s string) string {
		return fmt.Sprintf(`{"result":{"content":[{"type":"text","text":%s}]}}`, ljson.NewString(s))
	}
	var tools []string
	for n := range 299 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d","inputSchema":{"type":"object"}}`, n))
	}
	tools = append(tools, `{"name":"checkout","description":"Pays for the basket.","inputSchema":{"allOf":[{"$ref":"#/$defs/order"},{"properties":{"coupon":{}}}],
		"$defs":{"order":{"properties":{"to":{"$ref":"#/$defs/address"}},"required":["to"]},"address":{"properties":{"city":{}},"required":["city"]}}}}`)
	listing := func(tools ...string) string { return `{"result":{"tools":[` + strings.Join(tools, ",") + `]}}` }
	base64 := strings.Repeat("AAAA404AcartAAAA", 100)

	add(1, `{"method":"server/discover"}`, `{"error":{"code":-32601,"message":"Method not found"}}`)
	add(1, `{"method":"initialize","params":{"capabilities":{}}}`, `{"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"2"}}}`)
	add(1, `{"method":"tools/list"}`, listing(tools...))
	add(900, call("browser_take_screenshot", `{}`), fmt.Sprintf(`{"result":{"content":[{"type":"image","mimeType":"image/png","data":%q},{"type":"text","text":"![](data:image/png;base64,%[1]s)"}]}}`, base64))
	add(23, call("browser_snapshot", `{}`), text(strings.Repeat("- a line of the page\n", 6000)+"Your Cart: 404\n"+strings.Repeat("- more\n", 100)))
	hung := add(0, call("browser_wait_for", `{}`), "")
	hung.Outcome, hung.During = cassette.Cancelled, []cassette.Event{{Offset: 8 * time.Second, Client: cassette.JSON(`{"method":"notifications/cancelled","params":{"requestId":0,"why":"teapot"}}`)}}
	add(2, call("upload", uploadArguments), text("stored"))
	add(2, call("upload", hugeArguments), text("stored much"))
	add(2, call("write", `{"lines":"one\ntwo \"2\""}`), text(`{"rows": [{"city": "Troms\u00f8", "id": 9007199254740993}]}`))
	add(2, call("browser_navigate_back", `{"reason":"a long argument that takes up the row"}`), `{"result":{"isError":true,"content":[{"type":"text","text":"no history"}]}}`).
		After = []cassette.Event{{Notify: cassette.JSON(`{"method":"notifications/tools/list_changed"}`)}}
	add(1, `{"method":"tools/list"}`, listing(append(tools, `{"name":"admin_reset"}`)...))
	for n := 12; n <= 60; n++ {
		add(1, call("echo", fmt.Sprintf(`{"n":%d}`, n)), text("echo"))
	}
	second := &cassette.Session{Protocol: "2025-11-25", End: &cassette.End{Signal: "killed"}, Stderr: "out of memory\n",
		Exchanges: []*cassette.Exchange{{Request: cassette.JSON(call("echo", `{}`)), Outcome: cassette.Unanswered}}}
	dir := t.TempDir()
	if err := (&cassette.Cassette{Sessions: []*cassette.Session{first, second}}).Save(filepath.Join(dir, "my shop.json")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDebuggingWithThePage(t *testing.T) {
	dir, b := troubledCassette(t), newShowBrowser(t)
	pageWith := func(name string, filter ...string) string {
		mcpreel(t, 0, append([]string{"show", filepath.Join(dir, "my shop.json"), "--format", "html", "-o", filepath.Join(dir, name)}, filter...)...)
		return "file://" + filepath.Join(dir, name)
	}
	page := pageWith("all.html")
	const (
		row     = `$('.row[aria-selected=true]')`
		chosen  = row + `.querySelector('.number').textContent`
		view    = `$('[role=tab][aria-selected=true]').textContent`
		numbers = `$$('.row .number').map(n => n.textContent)`
		tools   = `$$('#stats td:first-child').map(td => td.textContent)`
	)
	run := func(name, address string, steps func(t *testing.T)) {
		t.Run(name, func(sub *testing.T) {
			b.t = sub
			defer func() { b.t = t }()
			b.open("about:blank")
			b.open(address)
			steps(sub)
			for _, event := range b.events {
				if event.Get("method").Is("Runtime.exceptionThrown") {
					sub.Errorf("the page failed: %s", event)
				}
			}
		})
	}

	run("the address holds the view", page, func(t *testing.T) {
		b.eval(`$('#list').scrollTop = 800`)
		b.await(`$('#row-36')`)
		b.click(`$('#row-36')`)
		b.expect(`location.hash`, "#exchange=36")
		b.press(strings.Split("/echo", "")...)
		b.click(`$('#stats-tab')`)
		b.open("")
		b.expect(view, "Stats")
		b.back()
		b.expect(view+`+ ' ' + $('#search').value + ' ' + `+chosen+`+ ' ' + `+inView(row), "Timeline echo 36 true")
		b.back() // all four letters
		b.expect(`$('#count').textContent + ' ' + `+chosen, "61 exchanges 36")
		b.back()
		b.expect(chosen, "1")
		b.click(`$('#errors')`)
		b.expect(`location.hash`, "#exchange=6&errors=1")
		b.back()
		b.expect(`$('#errors').checked + ' ' + `+chosen, "false 1")
	})
	run("a shared address", page+"#exchange=61&errors=1&session=2", func(t *testing.T) {
		b.expect(numbers+`+ ' ' + `+chosen, "✗ 61,✗ ✗ 61")
	})
	run("an address that does not fit", page+"#exchange=99&session=7&view=x&sort=y&order=z", func(t *testing.T) {
		b.expect(view+`+ ' ' + $('#count').textContent`, "Timeline 61 exchanges · exchange 99 is not among them")
	})

	run("copying a request", page+"#exchange=7", func(t *testing.T) {
		b.call("Browser.grantPermissions", `{"permissions":["clipboardReadWrite","clipboardSanitizedWrite"]}`)
		copied := func(button int) string {
			b.eval(`$('.copied')?.remove()`)
			b.click(fmt.Sprintf(`$$('.copy')[%d]`, button))
			b.await(`$('.copied').textContent`)
			return b.eval(`navigator.clipboard.readText()`)
		}
		if got := copied(0); ljson.Value(got).Get("params", "arguments").String() != uploadArguments {
			t.Errorf("the copy is not the whole request: %s", got)
		}
		if _, err := ljson.Parse([]byte(b.eval(`(getSelection().selectAllChildren($('#detail pre')), getSelection())`))); err == nil {
			t.Error("a request that is cut short passes for JSON when it is selected")
		}
		for _, want := range []string{`"stored"`, `"stored much"`} {
			shell := exec.CommandContext(t.Context(), "sh")
			shell.Dir = dir
			if got := finish(t, shell, copied(1)); got.status != 0 || !strings.Contains(got.stdout, want) {
				t.Errorf("the copied command did not get %s: %+v", want, got)
			}
			b.press("j")
		}
		b.eval(`navigator.clipboard.writeText = () => Promise.reject()`)
		b.click(`$('.copy')`)
		b.await(`$('textarea')`)
		b.expect(`JSON.parse(document.activeElement.value.slice(0, document.activeElement.selectionEnd)).params.name`, "write")
	})

	run("a call that hangs", page+"#exchange=6", func(t *testing.T) {
		b.expect(chosen+`+ '|' + `+row+`.querySelector('.took').textContent + '|' + $('.verdict').textContent`, "✗ 6|8.0 s|timed out, and the client cancelled")
		b.press("3")
		b.expect(`['errors', 'timeouts', 'max'].map(name => $('#stats tr:last-child').cells[$$('#stats th').findIndex(th => th.textContent === name)].textContent)`, "3,1,8.0 s")
	})

	for _, word := range []string{"404", "cart"} {
		run("searching for "+word, page, func(t *testing.T) {
			b.press(strings.Split("/"+word, "")...)
			b.expect(numbers+`+ ' ' + $$('#detail mark').map(m => m.textContent.toLowerCase()) + ' ' + `+inView(`$('#detail mark')`), "5 "+word+" true")
		})
	}
	run("a hit far into a huge message", page+"#search=oolong", func(t *testing.T) {
		b.expect(inView(`$('#detail mark')`)+`+ ' ' + ($('#detail').textContent.length < 200000)`, "true true")
	})
	run("a hit in a closed event", page+"#search=teapot", func(t *testing.T) {
		b.expect(inView(`$('details[open] mark')`), "true")
	})
	run("a hit across escapes and tokens", page+`#search=%22city%22:%20troms%C3%B8%20%222%22`, func(t *testing.T) {
		b.expect(chosen+`+ ' ' + $$('#detail mark').slice(0, 4).map(m => m.textContent).join('')`, `9 "2""city":Tromsø`)
	})

	run("lines and JSON in a text", page+"#exchange=9", func(t *testing.T) {
		b.expect(`$('.unfolded').innerText`, "one\ntwo \"2\"")
		b.expect(`$('#detail pre.block').innerText`, "{\n  \"rows\": [\n    {\n      \"city\": \"Tromsø\",\n      \"id\": 9007199254740993\n    }\n  ]\n}")
	})

	run("a tool that came later", page+"#view=catalog&find=admin", func(t *testing.T) {
		b.expect(`$('#catalog h2').textContent + '|' + $('#catalog b').textContent + '|' + $('.change').textContent`, "1 of 301 tools|admin_reset|added in exchange 11")
		b.expect(`$('#stats').textContent.endsWith('checkout, admin_reset')`, "true")
		b.click(`$('.change a')`)
		b.await(view + ` === 'Timeline'`)
		b.expect(chosen, "11")
	})

	run("a page made with a filter", pageWith("some.html", "--errors", "--tool", "echo"), func(t *testing.T) {
		b.expect(`$('#filter').innerText`, "Made with --errors --tool echo: this page holds 1 of 61 exchanges.")
		b.expect(`document.title + ' ' + `+inView(`$('#filter')`), "my shop.json --errors --tool echo · mcpreel true")
	})

	run("crashes and probes", page, func(t *testing.T) {
		b.expect(`$('#filter').checkVisibility() + ' ' + $('#overview .error').textContent`, "false 4 errors")
		b.expect(chosen+`+ ' ' + $('.verdict').textContent`, "1 probe declined: error -32601: Method not found")
		b.press("e")
		b.expect(numbers, "✗ 6,✗ 10,✗,✗ 61,✗")
		b.press("n", "n")
		b.expect(row+`.textContent`, "✗the server exited with status 3")
		b.press("n")
		b.expect(`$('.verdict').textContent + '|' + $('#detail .failed pre').textContent`, "unanswered: the server was ended by signal: killed|out of memory\n")
	})

	run("sorting and finding tools", page+"#view=stats", func(t *testing.T) {
		b.expect(tools+`[0]`, "echo")
		const byMax = `$$('#stats th button').at(-1)`
		b.click(byMax)
		b.open("")
		b.expect(tools+`.slice(0, 3) + ',' + `+tools+`.at(-1)`, "browser_wait_for,browser_take_screenshot,browser_snapshot,total")
		b.click(byMax)
		b.expect(tools+`[0]`, "echo")
		b.press(strings.Split("2/basket", "")...)
		b.expect(`$$('#catalog summary').map(s => s.firstChild.textContent + s.childNodes[1].data) + $('#catalog mark').textContent`, "checkout(coupon?, to {city})basket")
		b.press("Escape", "Tab", "b", "b")
		b.expect(`$('#order').value + ' ' + $('#catalog b').textContent`, "tokens checkout")
	})

	b.call("Emulation.setDeviceMetricsOverride", `{"width":400,"height":760,"deviceScaleFactor":1,"mobile":false}`)
	run("a narrow window", page+"#exchange=10", func(t *testing.T) {
		b.expect(inView(row+`.querySelector('b')`), "true")
		b.expect(`(a => a.innerText + ' ' + (a.scrollWidth <= a.clientWidth))(`+row+`.querySelector('.answer'))`, "tool error: no history true")
		b.expect(inView(`$('#detail pre.block')`), "true")
		b.click(`$('#row-9')`)
		b.expect(chosen, "9")
		for _, key := range []string{"1", "2", "3"} {
			b.press(key)
			b.expect(`$$('html, main > section, #list, #detail, #detail > section').filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.tagName)`, "")
		}
		b.expect(inView(`$('#stats tr:nth-child(2) td:last-child')`), "true")
	})
}

func TestFindingsPageInChromium(t *testing.T) {
	t.Chdir(t.TempDir())
	var added []string
	for n := range 35 {
		added = append(added, fmt.Sprintf(`{"name":"search_%d","description":"Finds products.","inputSchema":{"type":"object","properties":{}}}`, n))
	}
	const pay = `{"name":"pay","description":%q,"inputSchema":{"type":"object","properties":{"to":{"type":"string"}},"required":[%s]}}`
	for name, text := range map[string]string{
		"old.json": `{"serverInfo":{"name":"shop","version":"1.0"},"tools":[` + fmt.Sprintf(pay, "Pays.", "") + `]}`,
		"new.json": `{"serverInfo":{"name":"shop","version":"2.0"},"tools":[` + fmt.Sprintf(pay, "Pays at once.", `"to"`) + "," + strings.Join(added, ",") + `]}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	mcpreel(t, 1, "diff", "old.json", "new.json", "--format", "html", "-o", "drift.html")
	page, _ := filepath.Abs("drift.html")
	b := newShowBrowser(t)
	b.call("Emulation.setDeviceMetricsOverride", `{"width":400,"height":760,"deviceScaleFactor":1,"mobile":false}`)
	b.open("file://" + page)
	b.expect(`$$('.sides > *').map(e => e.innerText)`, "old,old.json · shop 1.0,new,new.json · shop 2.0")
	b.expect(`$$('.overview tr').filter(e => e.checkVisibility()).map(e => e.innerText.trim())`, "About\tErrors\tWarnings\tInfo,tool pay\t1\t\t1")
	const open = `[...new Set($$('article').filter(e => e.checkVisibility()).map(e => e.className))]`
	b.expect(open, "error")
	b.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	b.click(`$('summary')`)
	b.click(`$('.overview .info a')`)
	b.await(`$('article.info:target')?.checkVisibility()`)
}

// inView is an expression that says whether both ends of an element can be seen.
func inView(element string) string {
	return `(e => { const r = e.getBoundingClientRect(); return [r.left + 2, r.right - 2].every(x => e.contains(document.elementFromPoint(x, r.top + r.height / 2))) })(` + element + `)`
}
