//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o640), os.Symlink("file", link), Write(link, []byte("new"), 0o666)); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("disk full")
	if err := Stream(link, "", 0o666, func(w io.Writer) error { w.Write([]byte("half")); return failure }); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	data, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	target, _ := os.Readlink(link)
	left, _ := os.ReadDir(dir)
	if string(data) != "new" || info.Mode().Perm() != 0o640 || target != "file" || len(left) != 2 {
		t.Errorf("content %q, mode %v, link to %q, files %v", data, info.Mode(), target, left)
	}
}

func TestSame(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(os.WriteFile("a", nil, 0o666), os.WriteFile("b", nil, 0o666), os.Link("a", "link")); err != nil {
		t.Fatal(err)
	}
	for paths, want := range map[[2]string]bool{
		{"a", "link"}: true, {"new", filepath.Join(dir, "new")}: true, {"a", "b"}: false, {"a", "new"}: false, {"new", "other"}: false,
	} {
		if Same(paths[0], paths[1]) != want {
			t.Errorf("%q: want %v", paths, want)
		}
	}
}
