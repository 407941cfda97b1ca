package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// growing is a journal, and the texts that it should hold.
type growing struct {
	*File
	t     *testing.T
	texts []string
}

func newGrowing(t *testing.T) *growing {
	lease, err := FolderOf(filepath.Join(t.TempDir(), "c.json")).Lease()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lease.Release)
	file, err := lease.Create(Header{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Release)
	return &growing{File: file, t: t}
}

// nthText is mostly short, at times too long to be mapped, and once longer than a window.
func nthText(n int) string {
	length := n * 37 % 300
	switch {
	case n == 500:
		length = 2 * windowSize
	case n%97 == 96:
		length = 2 * longestMapped
	}
	return fmt.Sprint(n, "\x1a", strings.Repeat("x", length))
}

func (g *growing) add(count int) {
	g.Lock()
	defer g.Unlock()
	for range count {
		text := nthText(len(g.texts))
		if err := g.Append(&Entry{Kind: Noise, Value: ljson.NewString(text)}); err != nil {
			g.t.Error(err)
		}
		g.texts = append(g.texts, text)
	}
}

func textsOf(data []byte) (texts []string) {
	if _, entries, ok := Parse(data); ok {
		for e := range entries {
			texts = append(texts, e.Value.Str())
		}
	}
	return texts
}

func (g *growing) check() {
	g.t.Helper()
	data, err := g.lease.Folder.Read(g.ID)
	if got := textsOf(data); err != nil || !slices.Equal(got, g.texts) || int64(len(data)) != g.Size() {
		g.t.Fatalf("read %d of %d entries, in %d of %d bytes: %v", len(got), len(g.texts), len(data), g.Size(), err)
	}
}

func TestAReaderMissesNoEntryBeforeOneThatItSees(t *testing.T) {
	g := newGrowing(t)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		g.add(8000)
	}()
	for writing := true; writing; {
		select {
		case <-finished:
			writing = false
		default:
		}
		data, _ := g.lease.Folder.Read(g.ID)
		for n, text := range textsOf(data) {
			if text != nthText(n) {
				t.Errorf("entry %d is %.20q", n, text)
				break
			}
		}
	}
	g.check()
}

func TestAJournalEndsAtAnEntryThatIsHalfCopied(t *testing.T) {
	g := newGrowing(t)
	g.add(3)
	g.Close()
	data, _ := os.ReadFile(g.path())
	os.WriteFile(g.path(), bytes.Replace(data, []byte(`{"noise":"1`), fillers()[:11], 1), 0o600)
	if data, _ = g.lease.Folder.Read(g.ID); !slices.Equal(textsOf(data), g.texts[:1]) {
		t.Errorf("read %q", data)
	}
}

func TestWatcherSeesEachEntryOfALongJournalOnce(t *testing.T) {
	g := newGrowing(t)
	w := g.lease.Folder.Watch()
	defer w.Close()
	for range 120 {
		g.add(1)
		if changes, again := w.Poll(), w.Poll(); len(changes) != 1 || len(again) != 0 || !slices.Equal(textsOf(changes[0].Data), g.texts) {
			t.Fatalf("after %d entries: %d changes, then %d", len(g.texts), len(changes), len(again))
		}
	}
}

func TestALongJournalGoesOnAfterARewrite(t *testing.T) {
	g := newGrowing(t)
	g.add(60)
	changed, err := g.Rewrite(func(e *Entry) bool {
		if e.Value.Str() != nthText(0) {
			return false
		}
		g.add(5) // traffic goes on meanwhile
		e.Value, g.texts[0] = ljson.NewString("edited"), "edited"
		return true
	})
	if !changed || err != nil {
		t.Fatal(changed, err)
	}
	g.add(1000)
	g.check()
}

func TestALongJournalGoesOnAfterItsRemoval(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows removes no open file")
	}
	g := newGrowing(t)
	g.add(60)
	os.RemoveAll(string(g.lease.Folder))
	g.add(1000)
	if restored, err := g.Restore(); !restored || err != nil {
		t.Fatal(restored, err)
	}
	g.add(60)
	g.check()
}

func TestAJournalThatIsCutShortDoesNotEndTheProcess(t *testing.T) {
	g := newGrowing(t)
	g.add(60)
	if err := os.Truncate(g.path(), 0); err != nil {
		t.Fatal(err)
	}
	g.add(1)
	if data, _ := os.ReadFile(g.path()); !bytes.Contains(data, ljson.NewString(nthText(60))) {
		t.Error("the entry was not written")
	}
}
