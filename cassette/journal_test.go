package cassette

import (
	"bytes"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// FuzzJournal checks that any journal makes a cassette that opens, that folding it
// again adds nothing, and that it can replace another.
func FuzzJournal(f *testing.F) {
	const header = `{"journal":1,"started":"2026-01-01T00:00:00Z"}` + "\n"
	const calls = `{"client":{"id":1,"method":"tools/call","params":{"name":"a","_meta":{"progressToken":1}}},"batch":1,"stream":1}
{"server":{"method":"notifications/progress","params":{"progressToken":1}}}
{"server":{"id":1,"method":"roots/list"},"for":1}
{"client":{"id":1,"result":{}},"redacted":["/x"]}
{"refused":{"status":400},"stream":1}
{"server":{"id":1,"result":{"taskId":"k3x9q2mz7","at":"2026-01-01T00:00:01Z"}},"us":5}
{"client":{"id":2,"method":"tasks/get","params":{"taskId":"k3x9q2mz7"}}}
{"noise":"x"}
{"omitted":true}
{"end":{"exit":1}}
`
	f.Add(calls, calls[:len(calls)-40])
	f.Fuzz(func(t *testing.T, first, second string) {
		read := func(text string) *recording {
			r, ok := assemble("id", []byte(header+text))
			if !ok {
				t.Fatal("the header was refused")
			}
			r.ended = true
			return r
		}
		c := &Cassette{}
		newMerger(c, nil).add(read(first), true)
		once := c.Bytes()
		if newMerger(c, nil).add(read(first), true); !bytes.Equal(c.Bytes(), once) {
			t.Fatalf("folding twice added a session:\n%s", c.Bytes())
		}
		newMerger(c, nil).replace([]*recording{read(second)}, time.Now(), nil)
		if _, err := Parse("fuzz", c.Bytes()); err != nil && !ljson.DeeperThan(c.Bytes(), ljson.MaxDepth) {
			t.Fatalf("%v\n%s", err, c.Bytes())
		}
	})
}
