package proxy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpreel/mcpreel/normalize"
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

func TestAKeyThatIsLoggedLineByLineIsNotStored(t *testing.T) {
	const known, unknown = "k1" + "Xk29dLq0Zp71mVb38sYh", "u1" + "Qw83nRt5Lc92xJa64fGd"
	n, _ := normalize.New(normalize.Rules{})
	n.LearnEnv([]string{"SIGNING_KEY=first\n" + known + "\n"})
	path := filepath.Join(t.TempDir(), "c.json")
	r, err := NewRecorder(path, RecordOptions{Normalizer: n})
	if err != nil {
		t.Fatal(err)
	}
	s := r.NewSession()
	s.FromClient([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	for _, line := range []string{"log: " + known, "-----BEGIN PRIV" + "ATE KEY-----", unknown, "-----END PRIV" + "ATE KEY-----", "ready"} {
		s.FromServer([]byte(line))
	}
	r.Close()
	data, _ := os.ReadFile(path)
	if stored := string(data); strings.Contains(stored, known) || strings.Contains(stored, unknown) || !strings.Contains(stored, "ready") {
		t.Errorf("the cassette holds %s", stored)
	}
}
