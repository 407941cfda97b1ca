package journal

import (
	"bytes"
	"path/filepath"
	"runtime"
	"testing"
)

func TestWatcherReadsTheEndOfARemovedJournal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a watcher holds no file open on Windows")
	}
	folder := FolderOf(filepath.Join(t.TempDir(), "c.json"))
	lease, err := folder.Lease()
	if err != nil {
		t.Fatal(err)
	}
	defer lease.Release()
	file, err := lease.Create(Header{})
	if err != nil {
		t.Fatal(err)
	}
	w := folder.Watch()
	defer w.Close()
	if first, second := w.Poll(), w.Poll(); len(first) != 1 || len(second) != 0 {
		t.Fatalf("changes %q, then %q", first, second)
	}
	file.Append(&Entry{Kind: Noise, Value: []byte(`"last words"`)})
	file.Close()
	folder.Remove(file.ID)
	if last, after := w.Poll(), w.Poll(); len(last) != 1 || !bytes.Contains(last[0].Data, []byte("last words")) || len(after) != 0 {
		t.Errorf("changes %q, then %q", last, after)
	}
}
