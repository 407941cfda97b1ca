package listen

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestGuard(t *testing.T) {
	guard, err := NewGuard([]string{"Dev.Example", "box.example:81"}, []string{"https://App.example/"})
	if err != nil {
		t.Fatal(err)
	}
	handler := guard.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, c := range []struct{ host, origin, refusedFor string }{
		{"localhost:1", "", ""},
		{"127.0.0.1:1", "http://localhost:6274", ""},
		{"[::1]:1", "http://[::1]", ""},
		{"dev.example:8080", "https://app.example", ""},
		{"box.example:81", "", ""},
		{"box.example:82", "", "--allow-host"},
		{"other.example", "", "--allow-host"},
		{"localhost.other.example", "", "--allow-host"},
		{"127.0.0.1.other.example", "", "--allow-host"},
		{"192.0.2.1", "", "--allow-host"},
		{"", "", "--allow-host"},
		{"localhost", "https://other.example", "--allow-origin"},
		{"localhost", "http://app.example", "--allow-origin"},
		{"localhost", "http://localhost.other.example", "--allow-origin"},
		{"localhost", "null", "--allow-origin"},
	} {
		r, w := httptest.NewRequest("POST", "/mcp", nil), httptest.NewRecorder()
		if r.Host = c.host; c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		handler.ServeHTTP(w, r)
		if (w.Code == 403) != (c.refusedFor != "") || !strings.Contains(w.Body.String(), c.refusedFor) {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
}

func TestBadOptions(t *testing.T) {
	taken, err := Open(Options{Addr: "0"})
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for want, o := range map[string]Options{
		`"" is not`:       {Addr: "0", AllowHosts: []string{""}},
		"is not a host":   {Addr: "0", AllowHosts: []string{"http://a.example"}},
		"not an origin":   {Addr: "0", AllowOrigins: []string{"a.example"}},
		"write PORT":      {Addr: "http://localhost:80"},
		"not an address":  {Addr: "70000"},
		"choose another ": {Addr: strings.TrimPrefix(taken.URL(), "http://")},
	} {
		if _, err := Open(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
}

func TestBindsLoopbackUnlessTold(t *testing.T) {
	for addr, warns := range map[string]bool{"0": false, ":0": false, "127.0.0.1:0": false, "0.0.0.0:0": true} {
		var warning string
		l, err := Open(Options{Addr: addr, Warn: func(m string) { warning = m }})
		if err != nil {
			t.Fatal(err)
		}
		l.Close()
		if l.socket.Addr().(*net.TCPAddr).IP.IsLoopback() == warns || strings.Contains(warning, "beyond loopback") != warns || !strings.HasPrefix(l.URL(), "http://127.0.0.1:") {
			t.Errorf("%s: bound %s, warning %q", addr, l.socket.Addr(), warning)
		}
	}
}

func TestSlowHeadersTimeOutAndStreamsDoNot(t *testing.T) {
	l, err := Open(Options{Addr: "0", HeaderTimeout: 200 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	later, served := make(chan struct{}), make(chan error)
	var returned bool
	go func() {
		served <- l.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-later
			io.WriteString(w, "late")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			returned = true
		}))
	}()
	stream, err := http.Get(l.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()

	slow, err := net.Dial("tcp", l.socket.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Close()
	io.WriteString(slow, "GET / HTTP/1.1\r\nHost: localhost\r\n")
	io.Copy(io.Discard, slow) // returns when the listener hangs up

	close(later)
	got := make([]byte, 4)
	if _, err := io.ReadFull(stream.Body, got); err != nil || string(got) != "late" {
		t.Errorf("the stream gave %q, %v", got, err)
	}
	stop()
	if err := <-served; err != nil || !returned {
		t.Errorf("Serve returned %v; its handler had returned: %v", err, returned)
	}
}
