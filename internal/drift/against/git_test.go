package against

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestList(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Commit(map[string]string{".gitignore": "ignored.json\n", "mcp/kept.json": "old", "mcp/a [1] é.json": "odd", "mcp/gone/deep.json": "deep", "other.json": "other"})
	repo.Write(map[string]string{"mcp/kept.json": "new", "mcp/added.json": "added", "mcp/ignored.json": "ignored"})
	os.RemoveAll(filepath.Join(repo.Dir, "mcp", "gone"))
	t.Chdir(filepath.Join(repo.Dir, "mcp"))
	for path, want := range map[string]string{
		".":              "a [1] é.json=odd+ added.json=+ gone/deep.json=deep kept.json=old+",
		"../mcp/gone/":   "../mcp/gone/deep.json=deep",
		"gone/deep.json": "gone/deep.json=deep",
		"a [1] é.json":   "a [1] é.json=odd+",
		"ignored.json":   "ignored.json=+",
		"../other.json":  "../other.json=other+",
		"kept":           "",
		"*.json":         "",
	} {
		files, err := List(t.Context(), "HEAD", filepath.FromSlash(path))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range files {
			var old []byte
			if f.Committed() {
				if old, err = f.Read(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			got = append(got, fmt.Sprintf("%s=%s%s", filepath.ToSlash(f.Path), old, map[bool]string{true: "+"}[f.Present]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestReadAppliesFilters(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Commit(map[string]string{".gitattributes": "mcp/*.json eol=crlf\n", "mcp/a.json": "a\n"})
	files, err := List(t.Context(), "HEAD", filepath.Join(repo.Dir, "mcp"))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := files[0].Read(t.Context()); string(text) != "a\r\n" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAShallowCloneIsToldACommandThatWorks(t *testing.T) {
	origin := testkit.NewRepo(t)
	first := origin.Commit(map[string]string{"a.json": "1"})
	origin.Git("tag", "v1")
	origin.Commit(map[string]string{"a.json": "2"})
	origin.Git("checkout", "-q", "-b", "topic")
	origin.Commit(map[string]string{"a.json": "3"})
	for _, ref := range []string{"origin/main", "main", "v1", "HEAD~1", "origin/main^", "main~1", first, first[:8]} {
		clone := origin.ShallowClone()
		_, err := List(t.Context(), ref, clone.Dir)
		command := regexp.MustCompile("shallow clone.*`git (.*)`").FindStringSubmatch(fmt.Sprint(err))
		if command == nil {
			t.Fatalf("%s: %v", ref, err)
		}
		clone.Git(strings.Fields(command[1])...)
		if _, err := List(t.Context(), ref, clone.Dir); err != nil {
			t.Errorf("%s, after git %s: %v", ref, command[1], err)
		}
	}
}

func TestBadRefsAndPlaces(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Commit(map[string]string{"a.json": "1"})
	for _, c := range [][3]string{
		{"nope", repo.Dir, `git knows no commit "nope"`},
		{"--all", repo.Dir, "is no git ref"},
		{"HEAD", t.TempDir(), "is in no git repository"},
	} {
		if _, err := List(t.Context(), c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[2])
		}
	}
	t.Setenv("PATH", "")
	if _, err := List(t.Context(), "HEAD", repo.Dir); err == nil || !strings.Contains(err.Error(), "git is not on the PATH") {
		t.Errorf("got %v", err)
	}
}
