//go:build interop

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// showBrowser drives one tab of headless Chromium, by the DevTools protocol on a
// pair of pipes.
type showBrowser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	id      int
	session string
	events  []ljson.Value
}

func newShowBrowser(t *testing.T) *showBrowser {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		t.Fatal("chromium is not on the PATH")
	}
	home := t.TempDir()
	cmd := exec.Command(names[found], "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1280,800", "--user-data-dir="+home, "about:blank")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirIn, to, _ := os.Pipe()
	from, theirOut, _ := os.Pipe()
	// With a pipe for stderr, Wait also waits for the browser's own children.
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, []*os.File{theirIn, theirOut}, &strings.Builder{}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		to.Close() // which ends the browser
		cmd.Wait()
		from.Close()
	})
	b := &showBrowser{t: t, to: to, from: bufio.NewReader(from)}
	tab := b.call("Target.createTarget", `{"url":"about:blank"}`).Get("targetId")
	b.session = b.call("Target.attachToTarget", `{"flatten":true,"targetId":%s}`, tab).Get("sessionId").Str()
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", `{}`)
	}
	return b
}

func (b *showBrowser) receive() ljson.Value {
	b.t.Helper()
	message, err := b.from.ReadBytes(0)
	if err != nil {
		b.t.Fatalf("the browser has gone: %v", err)
	}
	v := ljson.Value(message[:len(message)-1])
	if v.Get("method").Exists() {
		b.events = append(b.events, v)
	}
	return v
}

func (b *showBrowser) call(method, params string, args ...any) ljson.Value {
	b.t.Helper()
	b.id++
	request, _ := json.Marshal(struct {
		ID      int         `json:"id"`
		Session string      `json:"sessionId,omitempty"`
		Method  string      `json:"method"`
		Params  ljson.Value `json:"params"`
	}{b.id, b.session, method, fmt.Appendf(nil, params, args...)})
	b.to.Write(append(request, 0))
	for {
		if answer := b.receive(); answer.Get("id").String() == strconv.Itoa(b.id) {
			if failure := answer.Get("error"); failure.Exists() {
				b.t.Fatalf("%s: %s", method, failure)
			}
			return answer.Get("result")
		}
	}
}

// open returns when the page has loaded. With "" it reloads.
func (b *showBrowser) open(url string) {
	b.t.Helper()
	b.events = nil
	if url == "" {
		b.call("Page.reload", `{}`)
	} else {
		b.call("Page.navigate", `{"url":%s}`, ljson.NewString(url))
	}
	for !slices.ContainsFunc(b.events, func(e ljson.Value) bool { return e.Get("method").Is("Page.loadEventFired") }) {
		b.receive()
	}
}

// eval returns the value of an expression, in which $ finds one element and $$
// all, as a string.
func (b *showBrowser) eval(expression string) string {
	b.t.Helper()
	script := "(async ($, $$) => String(await (" + expression + ")))(s => document.querySelector(s), s => [...document.querySelectorAll(s)])"
	result := b.call("Runtime.evaluate", `{"awaitPromise":true,"expression":%s}`, ljson.NewString(script))
	if result.Get("exceptionDetails").Exists() {
		b.t.Fatalf("%s: %s", expression, result)
	}
	return result.Get("result", "value").Str()
}

func (b *showBrowser) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// await returns once an expression is true. It fails after 600 frames.
func (b *showBrowser) await(expression string) {
	b.t.Helper()
	b.eval(`(async () => { for (let n = 0; !(` + expression + `); n++) { if (n > 600) throw 'never true'; await new Promise(requestAnimationFrame) } })()`)
}

// back is the browser's Back button, within one page.
func (b *showBrowser) back() {
	b.t.Helper()
	b.expect(`new Promise(done => { addEventListener('popstate', () => done('back')); history.back(); setTimeout(done, 30000) })`, "back")
}

// click clicks with the mouse on the middle of an element.
func (b *showBrowser) click(element string) {
	b.t.Helper()
	at := b.eval(`(r => '"x":' + (r.x + r.width / 2) + ',"y":' + (r.y + r.height / 2))(` + element + `.getBoundingClientRect())`)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", `{"type":%q,"button":"left","clickCount":1,%s}`, kind, at)
	}
}

// press presses keys, each a character or a name such as Enter.
func (b *showBrowser) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		text := map[bool]string{true: key}[len(key) == 1]
		code := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key]
		if key == "Enter" {
			text = "\r"
		}
		b.call("Input.dispatchKeyEvent", `{"type":"keyDown","key":%s,"text":%s,"windowsVirtualKeyCode":%d}`, ljson.NewString(key), ljson.NewString(text), code)
		b.call("Input.dispatchKeyEvent", `{"type":"keyUp","key":%s}`, ljson.NewString(key))
	}
}
