package replay

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/mcpreel/mcpreel/cassette"
)

func TestProgressIsReadApartFromItsAnswer(t *testing.T) {
	c, err := cassette.Parse("c.json", []byte(`{"mcpreel":1,"sessions":[{"exchanges":[{
		"request":{"method":"tools/call","params":{"name":"slow"}},
		"during":[{"notify":{"method":"notifications/progress","params":{"progressToken":1,"progress":1}}}],
		"response":{"result":{"content":[]}}}]}]}`))
	must(t, err)
	pipe := make([]int, 2)
	must(t, syscall.Pipe(pipe))
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	for name, ends := range map[string][]int{"pipe": pipe, "socket": sockets[:]} {
		r, w := os.NewFile(uintptr(ends[0]), name), os.NewFile(uintptr(ends[1]), name)
		defer r.Close()
		defer w.Close()
		synctest.Test(t, func(t *testing.T) {
			s, err := New(c, Options{})
			must(t, err)
			request := string(message(`1 tools/call {"name":"slow","_meta":{"progressToken":7}}`)) + "\n"
			served := make(chan error)
			go func() { served <- s.Serve(t.Context(), strings.NewReader(request+request), w) }()
			synctest.Wait()
			first := make([]byte, 4096)
			n, err := r.Read(first)
			must(t, err)
			if got := string(first[:n]); !strings.Contains(got, `"progress":1`) || strings.Contains(got, "result") {
				t.Errorf("%s: the first read gave %s", name, got)
			}
			// From here on the client reads nothing, and is answered all the same.
			must(t, <-served)
			w.Close()
			if rest, _ := io.ReadAll(r); strings.Count(string(rest), "result") != 2 {
				t.Errorf("%s: the rest is %s", name, rest)
			}
		})
	}
}
