package proxy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPauseFoldsAndALateSecretLeavesTheCassette(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const secret = "Zq8-late-93kfj2Lx"
		path := filepath.Join(t.TempDir(), "c.json")
		stored := func() string {
			data, _ := os.ReadFile(path)
			return string(data)
		}
		r, err := NewRecorder(path, RecordOptions{})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		s := r.NewSession()
		s.FromClient([]byte(`{"jsonrpc":"2.0","id":1,"method":"echo","params":{"text":"` + secret + `"}}`))
		time.Sleep(3 * quiet) // on the bubble's clock, so at once
		if !strings.Contains(stored(), secret) {
			t.Fatalf("after a pause the cassette holds %q", stored())
		}
		s.FromClient([]byte(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"login","arguments":{"password":"` + secret + `"}}}`))
		if strings.Contains(stored(), secret) || !strings.Contains(stored(), `"text": "<redacted:password>"`) {
			t.Errorf("once it is known, the cassette holds %s", stored())
		}
	})
}
