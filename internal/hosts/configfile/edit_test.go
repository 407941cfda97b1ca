package configfile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func parsed(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Parse(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// edited applies change to the object s of a file.
func edited(t *testing.T, f *File, change func(e *Edit, s *Node)) *File {
	t.Helper()
	e := f.Edit()
	change(e, f.Root.Get("s"))
	next, err := e.Apply()
	if err != nil {
		t.Fatalf("%v\n%s", err, f.Text())
	}
	return next
}

func TestEachEditHasAnInverse(t *testing.T) {
	for name, text := range map[string]string{
		"tight.json":    `{"s":{"command":"npx","args":["a"]}}`,
		"empty.json":    `{"s": {"args": [], "command": "npx"}}`,
		"comments.json": "// top\r\n{\r\n\t\"s\": {\r\n\t\t\"command\": /* why */ \"npx\", // end\r\n\t\t\"args\": [\r\n\t\t\t// first\r\n\t\t\t\"a\",\r\n\t\t],\r\n\t},\r\n}",
		"header.toml":   "# top\n[s]\ncommand = 'npx' # end\nargs = [\n  \"a\",\n]\n",
		"dotted.toml":   "s.args = ['a']\r\ns.command = \"npx\"",
		"inline.toml":   `s = { command = "npx", args = [] }`,
	} {
		original := parsed(t, name, text)
		changed := edited(t, original, func(e *Edit, s *Node) {
			e.SetWord(s.Get("command"), "mcpreel")
			e.Insert(s.Get("args"), 0, QuoteAll("record", `C:\a "b"`)...)
			e.AddAfter(s.Get("command"), "env", original.Object("KEY", Quote("é")))
		})
		s, args := changed.Root.Get("s"), append([]string{"record", `C:\a "b"`}, original.Root.Get("s", "args").Texts()...)
		if s.Get("command").Text() != "mcpreel" || !slices.Equal(s.Get("args").Texts(), args) || s.Get("env", "KEY").Text() != "é" {
			t.Errorf("%s became\n%s", name, changed.Text())
		}
		back := edited(t, changed, func(e *Edit, s *Node) {
			e.SetWord(s.Get("command"), "npx")
			e.Drop(s.Get("args"), 0, 2)
			e.RemoveTable(s.Get("env"))
		})
		if back.Text() != text {
			t.Errorf("%s came back as\n%s", name, back.Text())
		}
	}
}

func TestAnEditThatWouldBreakTheFileIsRefused(t *testing.T) {
	f := parsed(t, "c.json", `{"s":1}`)
	e := f.Edit()
	e.Set(f.Root.Get("s"), "[")
	if _, err := e.Apply(); err == nil || !strings.Contains(err.Error(), "c.json is left as it was") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnreadableFileIsNamedAndNotQuoted(t *testing.T) {
	for _, tt := range [][3]string{
		{"c.json", "{\n\"key\": hunter2\n}", "c.json:2: not valid JSON"},
		{"c.toml", "[s]\nkey = \"hunter2\n", "c.toml:2: not valid TOML"},
		{"c.json", "{\n<<<<<<< HEAD\n", "c.json:2: git conflict markers"},
		{"c.json", "{\x00}\x00", "c.json:1: its encoding"},
	} {
		if _, err := Parse(tt[0], []byte(tt[1])); err == nil || !strings.Contains(err.Error(), tt[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, tt[2])
		}
	}
}

func setToTwo(e *Edit, s *Node) { e.Set(s, "2") }

func TestAFileKeepsItsEncoding(t *testing.T) {
	for _, text := range []string{`{"s":1}`, "\xef\xbb\xbf" + `{"s":1}`, "\xff\xfe{\x00\"\x00s\x00\"\x00:\x001\x00}\x00", "\xfe\xff\x00{\x00\"\x00s\x00\"\x00:\x001\x00}"} {
		if got, err := edited(t, parsed(t, "c.json", text), setToTwo).Bytes(); err != nil || string(got) != strings.Replace(text, "1", "2", 1) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
	// Half of a surrogate pair would be lost.
	const damaged = "\xff\xfe{\x00\"\x00\x00\xd8\"\x00:\x001\x00}\x00"
	if _, err := parsed(t, "c.json", damaged).Bytes(); err == nil || !strings.Contains(err.Error(), "encoding") {
		t.Errorf("got %v", err)
	}
}

func TestSaveKeepsALinkAndYieldsToAnotherWriter(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and modes")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "real.json"), filepath.Join(dir, "link.json")
	os.WriteFile(target, []byte(`{"s":1}`), 0o600)
	os.Chmod(target, 0o640)
	os.Symlink(target, link)
	f, err := Read(link)
	if err != nil {
		t.Fatal(err)
	}
	if err := edited(t, f, setToTwo).Save(); err != nil {
		t.Fatal(err)
	}
	if err := edited(t, f, func(e *Edit, s *Node) { e.Set(s, "3") }).Save(); !errors.Is(err, ErrChanged) {
		t.Errorf("an edit of the older text gave %v", err)
	}
	data, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if files, _ := os.ReadDir(dir); string(data) != `{"s":2}` || info.Mode().Perm() != 0o640 || len(files) != 2 {
		t.Errorf("it holds %s with mode %v, among %v", data, info.Mode(), files)
	}
}
