package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestWriteWaitsForAReaderButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "file")
		os.WriteFile(path, []byte("old"), 0o666)
		reader, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if Write(path, []byte("lost"), 0o666) == nil {
			t.Error("an open file was replaced")
		}
		time.AfterFunc(100*time.Millisecond, func() { reader.Close() })
		err = Write(path, []byte("new"), 0o666)
		data, _ := os.ReadFile(path)
		if left, _ := os.ReadDir(filepath.Dir(path)); err != nil || string(data) != "new" || len(left) != 1 {
			t.Errorf("%v; content %q, files %v", err, data, left)
		}
	})
}
