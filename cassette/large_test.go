package cassette_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/proxy"
)

// pad makes a tape's file larger by white space, which is quick to read.
func (t *tape) pad(size int) {
	text := strings.Replace(t.text(), `"sessions": [`, `"sessions": [`+strings.Repeat(" ", size), 1)
	os.WriteFile(t.path, []byte(text), 0o666)
}

func TestNoFileIsWrittenThatCannotBeRead(t *testing.T) {
	testkit.Slow(t)
	tape := newTape(t)
	before := tape.record(adding, says(1, "a", "A"))
	megabyte := &cassette.Exchange{Request: cassette.JSON(`{"method":"` + strings.Repeat("m", 1<<20) + `"}`)}
	err := cassette.Update(tape.path, func(c *cassette.Cassette) error {
		c.Sessions[0].Exchanges = slices.Repeat([]*cassette.Exchange{megabyte}, 513)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "limit of 512 MiB") || !strings.Contains(err.Error(), "mcpreel convert") || tape.text() != before {
		t.Errorf("the file has %d bytes: %v", len(tape.text()), err)
	}
}

func TestAFilePastTheLimitStopsNoRecorder(t *testing.T) {
	tape := newTape(t)
	tape.record(adding, says(1, "a", "A"))
	if err := os.Truncate(tape.path, 513<<20); err != nil {
		t.Fatal(err)
	}
	r := tape.recorder(adding)
	play(&r.NewSession().Stream, says(1, "b", "B"))
	err := r.Close()
	info, _ := os.Stat(tape.path)
	if !errors.Is(err, proxy.ErrIncomplete) || len(journalsOf(tape)) != 1 || info.Size() != 513<<20 {
		t.Errorf("journals %q, size %d: %v", journalsOf(tape), info.Size(), err)
	}
	if said := strings.Join(tape.warnings, "\n"); !strings.Contains(said, "limit of 512 MiB") || !strings.Contains(said, "hosts wrap NAME --folder") {
		t.Errorf("it said %s", said)
	}
	// A large file of any other kind is still refused at the start.
	os.WriteFile(tape.path, []byte("a film"), 0o666)
	os.Truncate(tape.path, 513<<20)
	if cassette.CheckWritable(tape.path) == nil {
		t.Error("another kind of file was taken for a cassette")
	}
}

func TestManySmallNumbersAreNotIndented(t *testing.T) {
	testkit.Slow(t)
	numbers := `{"n":[` + strings.Repeat("1,", 1<<20) + `1]}`
	for _, tape := range []*tape{newTape(t), newFolderTape(t)} {
		text := tape.record(adding, call(1, "a")+answer(1, numbers))
		if got := tape.open().Sessions[0].Exchanges[0].Result(); string(got) != numbers || len(text) > len(numbers)+1000 {
			t.Errorf("%s: %d bytes hold an answer of %d", tape.path, len(text), len(got))
		}
	}
}

func TestJoinStreamsALargeFile(t *testing.T) {
	testkit.Slow(t)
	tape := newTape(t)
	os.WriteFile(tape.path, bytes.Replace(sample(t), []byte("\n  ]\n}"), []byte("\n  ],\n  \"note\": [1]\n}"), 1), 0o666)
	r := tape.recorder(adding)
	play(&r.NewSession().Stream, says(1, "a", "in a journal"))
	want := tape.open().Bytes()
	tape.pad(33 << 20)
	folder := newFolderTape(t)
	if _, err := cassette.Join(folder.path, tape.path); err != nil {
		t.Fatal(err)
	}
	if got := folder.open().Bytes(); !bytes.Equal(got, want) || !bytes.Contains(got, []byte(`"note": [`)) || !bytes.Contains(got, []byte("in a journal")) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestJoinWritesNothingFromALargeFileThatIsCutOff(t *testing.T) {
	testkit.Slow(t)
	tape := newTape(t)
	os.WriteFile(tape.path, sample(t), 0o666)
	tape.pad(33 << 20)
	info, _ := os.Stat(tape.path)
	os.Truncate(tape.path, info.Size()-100)
	half := filepath.Join(t.TempDir(), "half.reel")
	_, err := cassette.Join(half, tape.path)
	if _, missing := os.Stat(half); err == nil || !strings.Contains(err.Error(), "not valid JSON at byte") || missing == nil {
		t.Errorf("a truncated file gave %v", err)
	}
}

func TestJoinKeepsAPrivateCassettePrivate(t *testing.T) {
	tape, folder := newTape(t), newFolderTape(t)
	tape.record(adding, says(1, "a", "A"))
	os.Chmod(tape.path, 0o600)
	if info, _ := os.Stat(tape.path); info.Mode().Perm() != 0o600 {
		t.Skip("this system has no such permissions")
	}
	cassette.Join(folder.path, tape.path)
	if info, err := os.Stat(folder.path); err != nil || info.Mode().Perm() != 0o700 {
		t.Error(info.Mode(), err)
	}
}
