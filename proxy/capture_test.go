package proxy_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

func TestCaptureNeedsNoDiskAndScrubsLateSecrets(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		t.Setenv(name, absent)
	}
	const secret = "plain-words-that-become-a-key"
	n, _ := normalize.New(normalize.Rules{})
	c, err := proxy.Capture(n, func(r *proxy.Recorder) error {
		for _, tool := range []string{"first", "second", "first"} {
			s := r.NewSession()
			s.FromServer([]byte("a line of noise"))
			s.FromClient([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `"}}`))
			s.FromServer([]byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"` + secret + `"}]}}`))
		}
		n.LearnHeader("Authorization", "Bearer "+secret)
		return nil
	})
	if err != nil || len(c.Sessions) != 2 {
		t.Fatalf("got %+v, %v; want two sessions, since the third repeats the first", c, err)
	}
	for i, tool := range []string{"first", "second"} {
		e := c.Sessions[i].Exchanges[0]
		if !c.Sessions[i].Snapshot || e.Params().Get("name").Str() != tool || !strings.Contains(string(e.Response), "<redacted:") {
			t.Errorf("session %d: %s answered with %s", i, e.Request, e.Response)
		}
	}
}
