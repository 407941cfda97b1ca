package scrub_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/scrub"
	"github.com/mcpreel/mcpreel/normalize"
)

func TestScrubFoldsWhatAKilledRecorderLeft(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "c.json")
	lease, err := journal.FolderOf(path).Lease()
	must(err)
	file, err := lease.Create(journal.Header{})
	must(err)
	must(file.Append(&journal.Entry{Kind: journal.Client, Value: ljson.Value(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)}))
	file.Close()
	lease.Release()

	n, _ := normalize.New(normalize.Rules{})
	for _, check := range []bool{true, false} {
		_, err := scrub.File(path, n, check)
		must(err)
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "tools/list") == check {
			t.Errorf("with check %v the cassette is %q", check, data)
		}
	}
}
