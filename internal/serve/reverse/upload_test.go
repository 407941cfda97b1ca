package reverse

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// upload starts a request to a path that is not recorded, and returns once the
// response has begun, with "ab" of the body sent and the rest left to the caller.
// A length of -1 is not announced.
func (r *rig) upload(length int64) (*http.Response, *io.PipeWriter) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 30*time.Second)
	r.t.Cleanup(cancel)
	body, rest := io.Pipe()
	context.AfterFunc(ctx, func() { rest.CloseWithError(ctx.Err()) })
	go io.WriteString(rest, "ab")
	req, _ := http.NewRequestWithContext(ctx, "POST", r.url+"/upload", body)
	req.ContentLength = length
	resp, err := r.client.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	return resp, rest
}

func TestAResponseMayBeginBeforeTheRequestHasEnded(t *testing.T) {
	for _, length := range []int64{4, -1} {
		t.Run(fmt.Sprint("length ", length), func(t *testing.T) {
			r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
				http.NewResponseController(w).EnableFullDuplex()
				send(w, "text/plain", "got ")
				body, _ := io.ReadAll(r.Body)
				w.Write(body)
			})
			resp, rest := r.upload(length)
			defer resp.Body.Close()
			r.expectBytes(resp, "got ")
			io.WriteString(rest, "cd")
			rest.Close()
			if got, err := io.ReadAll(resp.Body); string(got) != "abcd" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestOnlyAConnectionWithAnUnreadBodyIsClosed(t *testing.T) {
	r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/upload" {
			w.Header().Set("Connection", "close") // and so answer without reading
			w.WriteHeader(http.StatusForbidden)
			return
		}
		io.Copy(io.Discard, r.Body)
	})
	if resp, _ := r.do("POST", "/token", "whole"); resp.StatusCode != http.StatusOK || resp.Close {
		t.Errorf("a body that was read: status %d, closed: %v", resp.StatusCode, resp.Close)
	}
	down := httptest.NewServer(nil)
	down.Close()
	for want, r := range map[int]*rig{http.StatusForbidden: r, http.StatusBadGateway: newRigTo(t, down.URL, "/mcp")} {
		resp, rest := r.upload(4)
		resp.Body.Close()
		if rest.Close(); resp.StatusCode != want || !resp.Close {
			t.Errorf("status %d, want %d; closed: %v", resp.StatusCode, want, resp.Close)
		}
	}
}
