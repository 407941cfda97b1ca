package reverse

import (
	"io"
	"net/http"
	"sync/atomic"
)

// upload is a request's body that goes to the server as it comes, unread by us.
type upload struct {
	io.ReadCloser
	ended atomic.Bool
}

// streamBody lets the body of out be sent while its response is written.
// Otherwise net/http closes it at the first byte of the response, and a transport
// that still reads it hangs up on the server, in the middle of the answer.
func streamBody(w http.ResponseWriter, out *http.Request) *upload {
	http.NewResponseController(w).EnableFullDuplex() // our listeners all allow it
	u := &upload{ReadCloser: out.Body}
	out.Body = u
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if err == io.EOF {
		u.ended.Store(true)
	}
	return n, err
}

// closeIfUnread makes a response the last of its connection if it begins before
// the body has ended, since net/http cannot take another request after a body
// that was left unread in full duplex (https://go.dev/issue/68560). u may be nil.
func (u *upload) closeIfUnread(response http.Header) {
	if u != nil && !u.ended.Load() && response.Get("Connection") == "" {
		response.Set("Connection", "close")
	}
}
