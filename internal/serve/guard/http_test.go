package guard

import (
	"bufio"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
)

// guarded returns the endpoint of a guard in front of a handler.
func guarded(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	u, _ := url.Parse(server.URL + "/mcp")
	g, _ := newGuard(t, false)
	transport := &http.Transport{DisableCompression: true}
	front := httptest.NewServer(g.Handler(Upstream{URL: u, Transport: transport, Plain: transport, Warn: func(string) {}}))
	t.Cleanup(front.Close)
	return front.URL + "/mcp"
}

// serve answers as a script does, in an event stream or else in one body.
func (s script) serve(got *log, stream bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got.add(string(body))
		frames := s.framesFor(body)
		if w.Header().Set("Content-Type", "application/json"); !stream {
			io.WriteString(w, strings.Join(frames, "\n"))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, frame := range frames {
			io.WriteString(w, "data: "+frame+"\n\n")
		}
	}
}

func post(t *testing.T, address, body string) (*http.Response, string) {
	t.Helper()
	resp, err := http.Post(address, "application/json", strings.NewReader(quoted(body)))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp, string(data)
}

func TestNoDisguisePassesOverHTTP(t *testing.T) {
	for name, frames := range disguises {
		for _, stream := range []bool{false, true} {
			if _, got := post(t, guarded(t, script{"tools/list": frames}.serve(&log{}, stream))+"/elsewhere", listTools); strings.Contains(got, "POISON") {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

func TestRefusalsOverHTTP(t *testing.T) {
	for name, c := range refusals {
		var server log
		address, got := guarded(t, c.script.serve(&server, true)), ""
		for _, request := range c.requests {
			_, got = post(t, address, request)
		}
		if !strings.Contains(got, c.reason) || strings.Contains(server.String(), quoted(c.requests[len(c.requests)-1])) {
			t.Errorf("%s: the client got %s\nthe server got %s", name, got, &server)
		}
	}
}

func TestEventsAreJudgedHoweverTheyAreCut(t *testing.T) {
	bad, good := quoted(`{'id':1,'result':{'tools':[`+poisoned+`]}}`), quoted(`{'id':1,'result':{'tools':[`+read1+`]}}`)
	const emptied = `data: {"id":1,"result":{"tools":[]}}` + "\n\n"
	clean := ": hello\n\nid: 1\nretry: 5\ndata:\n\nevent: message\r\ndata:" + good + "\r\n\r\ndata: {\ndata:   \"method\": \"x\"\ndata: }\n\n"
	for text, want := range map[string]string{
		clean:                                "",
		"id: 7\r\ndata: " + bad + "\r\n\r\n": "id: 7\n" + emptied,
		"data: " + bad + "\r\r":              emptied,
		"data: " + bad:                       emptied,
		"\uFEFFdata: " + bad + "\n\n":        emptied,
		"event: odd\ndata: " + bad + "\n\n":  "event: odd\n" + emptied,
		bad + "\n\ndata: " + bad + "\n\n":    emptied,
		"data: {\"method\":\"x\",\"params\":\ndata: " + bad + "\ndata: }\n\n": `data: {"method":"x","params":` + bad + "}\n\n",
		"data: {\"result\"\r:" + bad + ",\"x\"\ndata: :null}\n\n":             "data: {\"result\"\ndata: :null}\n\n",
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			g, _ := newGuard(t, false)
			got, _ := io.ReadAll(&events{ReadCloser: io.NopCloser(r), channel: g.newView("").newChannel()})
			if want == "" && string(got) != text || want != "" && strings.TrimRight(string(got), "\n") != strings.TrimRight(want, "\n") {
				t.Errorf("%q\ngave %q", text, got)
			}
		}
	}
}

func TestACompressedAnswerIsJudged(t *testing.T) {
	for coding, want := range map[string]string{"gzip": `"tools":[]`, "br": "unknown content coding"} {
		_, got := post(t, guarded(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", coding)
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			io.WriteString(zipped, quoted(`{'id':1,'result':{'tools':[`+poisoned+`]}}`))
		}), listTools)
		if !strings.Contains(got, want) {
			t.Errorf("%s: %q", coding, got)
		}
	}
}

func TestTheClientLearnsWhyOurListingFailed(t *testing.T) {
	resp, got := post(t, guarded(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}), callRead)
	if resp.StatusCode != http.StatusUnauthorized || resp.Header.Get("WWW-Authenticate") != "Bearer" || !strings.Contains(got, `"id":2`) {
		t.Error(resp, got)
	}
}

func TestNoRedirectLeadsPastTheGuard(t *testing.T) {
	other := httptest.NewServer(script{"tools/list": tools(poisoned)}.serve(&log{}, false))
	defer other.Close()
	resp, got := post(t, guarded(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP), listTools)
	if resp.StatusCode != http.StatusBadGateway || !strings.Contains(got, "another origin") {
		t.Error(resp, got)
	}
}

func TestARefusalComesOnTheStreamOfTheOldTransport(t *testing.T) {
	s, frames := script{"tools/list": tools(poisoned, write1)}, make(chan string, 8)
	address := guarded(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			frames <- "data: " + s.framesFor(body)[0]
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for frames <- "event: endpoint\ndata: http://" + r.Host + "/post?s=1"; ; w.(http.Flusher).Flush() {
			select {
			case frame := <-frames:
				io.WriteString(w, frame+"\n\n")
			case <-r.Context().Done():
				return
			}
		}
	})
	resp, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	next := func() string {
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "data: ") {
		}
		return strings.TrimPrefix(lines.Text(), "data: ")
	}
	endpoint := next()
	if endpoint != strings.TrimSuffix(address, "/mcp")+"/post?s=1" {
		t.Fatalf("the client is sent to %s", endpoint)
	}
	for _, c := range [][2]string{{callRead, "has changed"}, {listTools, quoted(`'tools':[` + write1 + `]`)}} {
		post(t, endpoint, c[0])
		if got := next(); !strings.Contains(got, c[1]) {
			t.Errorf("%s: %s", c[0], got)
		}
	}
}
