package cassette_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/proxy"
)

func newFolderTape(t *testing.T) *tape {
	return &tape{T: t, path: filepath.Join(t.TempDir(), "c.reel")}
}

// files returns the content of a folder's files, by their names from its top.
func (t *tape) files() map[string]string {
	files := map[string]string{}
	fs.WalkDir(os.DirFS(t.path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(filepath.Join(t.path, name))
			files[name] = string(data)
		}
		return nil
	})
	return files
}

func (t *tape) glob(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(t.path, pattern))
	return found
}

// edit replaces text in the one file that matches pattern.
func (t *tape) edit(pattern, old, new string) {
	t.Helper()
	files := t.glob(pattern)
	if len(files) != 1 {
		t.Fatalf("%s matches %q", pattern, files)
	}
	data, _ := os.ReadFile(files[0])
	if !bytes.Contains(data, []byte(old)) {
		t.Fatalf("%s lacks %s:\n%s", files[0], old, data)
	}
	os.WriteFile(files[0], bytes.Replace(data, []byte(old), []byte(new), 1), 0o666)
}

func named(name string) proxy.RecordOptions { return proxy.RecordOptions{Session: name, Replace: true} }

var (
	picture = []byte("\x89PNG\r\n\x1a\n not much of a picture")
	listing = ask(1, "tools/list", `{}`) + answer(1, `{"tools":[{"name":"look","description":"`+strings.Repeat("Looks. ", 50)+`"}]}`)
)

// looks is a session with a listing, an image, and JSON in a text block.
func looks(weather string) string {
	text := ljson.NewString(fmt.Sprintf("{\n  \"city\": \"Oslo\",\n  \"sky\": %q\n}", weather))
	return hello + listing + call(2, "look") + answer(2, fmt.Sprintf(`{"content":[{"type":"image","data":%q,"mimeType":"image/png"},{"type":"text","text":%s}],"last":true}`,
		base64.StdEncoding.EncodeToString(picture), string(text)))
}

// One policy serves both forms.
func TestInAFolder(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"no byte changes": TestReRecordingChangesNoByte, "own lines": TestARealChangeShowsAsItsOwnLines, "real changes": TestRealChangesAreStored,
		"made up": TestValuesThatTheClientMakesUp, "adding": TestAddingNeverDeletes, "replace": TestReplace, "twice": TestFoldingTwiceChangesNothing,
		"late secret": TestALateSecretLeavesTheJournalAtOnce, "among many": TestARepeatIsFoundAmongMany, "removed journal": TestARemovedJournalIsMadeAgain,
	} {
		t.Run(name, test)
	}
}

func TestAFolderHoldsWhatAFileWould(t *testing.T) {
	file, folder := newTape(t), newFolderTape(t)
	for _, name := range []string{"b", "a/../CON: ü", "B", ""} {
		file.record(proxy.RecordOptions{Session: name}, looks("grey"))
		folder.record(proxy.RecordOptions{Session: name}, looks("grey"))
	}
	if got := string(folder.open().Bytes()); got != file.text() {
		t.Errorf("the folder holds\n%s\nand the file\n%s", got, file.text())
	}
	if sessions, listings := folder.glob("sessions/*"), folder.glob("listings/*"); len(sessions) != 4 || len(listings) != 1 {
		t.Errorf("sessions %q, listings %q", sessions, listings)
	}
	if images := folder.glob("blobs/*.png"); len(images) != 1 || folder.files()["blobs/"+filepath.Base(images[0])] != string(picture) {
		t.Errorf("images: %q", images)
	}
	folder.path += string(filepath.Separator) // as a shell completes it
	folder.record(named("c"), says(1, "a", "A"))
	folder.expect("b:", "a/../CON: ü:", "B:", ":", "c:A")
}

func TestOneChangedFieldIsOneChangedLine(t *testing.T) {
	for _, options := range []proxy.RecordOptions{replacing, named("look"), {Snapshot: true}} {
		tape := newFolderTape(t)
		tape.record(options, looks("grey"))
		want := tape.files()
		for name, text := range want {
			want[name] = strings.Replace(text, `"sky": "grey"`+"\n", `"sky": "blue"`+"\n", 1)
		}
		if tape.record(options, looks("blue")); !maps.Equal(tape.files(), want) || !strings.Contains(tape.text(), "blue") {
			t.Errorf("%+v: got\n%v\nwant\n%v", options, tape.files(), want)
		}
	}
}

func TestARepeatIsFoundAmongMany(t *testing.T) {
	testkit.Slow(t)
	script := func(i int) string {
		id := newUUID()
		return hello + call(1, "create") + answer(1, `{"id":"`+id+`","pad":"`+strings.Repeat("word ", 4000)+`"}`) +
			ask(2, "tools/call", fmt.Sprintf(`{"name":"add","arguments":{"to":%q,"n":%d}}`, id, i)) + answer(2, `{}`)
	}
	var first, second []string
	for i := range 40 {
		first, second = append(first, script(i)), append(second, script(i))
	}
	tape := newTape(t)
	before := tape.record(adding, first...)
	for _, options := range []proxy.RecordOptions{adding, replacing} {
		if tape.record(options, second...) != before || len(tape.open().Sessions) != 40 {
			t.Errorf("with %+v there are %d sessions, or they changed", options, len(tape.open().Sessions))
		}
	}
}

// A damaged file shows whether it is read.
func TestOtherSessionsAreNotRead(t *testing.T) {
	tape := newFolderTape(t)
	tape.record(named("mine"), looks("grey"))
	tape.record(named("bare"), hello+says(1, "a", "A"))
	tape.record(named("other"), hello+says(1, "a", "A"))
	tape.record(adding, hello+says(1, "b", "B"))
	tape.edit("sessions/0003-other.*", "{", "damaged")
	tape.edit("sessions/0004.*", "{", "damaged")
	tape.record(named("mine"), looks("blue"))
	tape.record(named("new"), looks("blue"))
	tape.record(adding, hello+says(1, "c", "C"))
	if len(tape.troubles()) > 0 || len(tape.glob("sessions/*")) != 6 {
		t.Errorf("warnings %q, files %q", tape.warnings, tape.glob("sessions/*"))
	}
	for name, want := range map[string]string{"mine": "mine", "bare": "new bare"} { // bare borrows a listing
		c, err := cassette.OpenNamed(tape.path, name)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, s := range c.Sessions {
			names = append(names, s.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("for %s it read %s", name, got)
		}
	}
	if _, err := cassette.Open(tape.path); err == nil || !strings.Contains(err.Error(), "0003-other") {
		t.Errorf("Open: %v", err)
	}
	// A file that cannot be read is never replaced, and stops no recording.
	tape.record(named("other"), hello+says(1, "a", "new"))
	if len(tape.glob("sessions/*-other.*")) != 2 || len(tape.troubles()) != 1 || !strings.Contains(tape.troubles()[0], "0003-other") {
		t.Errorf("warnings %q, files %q", tape.warnings, tape.glob("sessions/*"))
	}
}

func TestLinesInAFolder(t *testing.T) {
	tape := newFolderTape(t)
	tape.record(adding, looks("grey"))
	c := tape.open()
	exchanges := c.Sessions[0].Exchanges
	for want, v := range map[string]cassette.JSON{
		`"description": "Looks.`: exchanges[1].Result().Get("tools").Index(0).Get("description"),
		`"name": "look"`:         exchanges[2].Params().Get("name"),
		`"mimeType"`:             exchanges[2].Result().Get("content").Index(0).Get("mimeType"),
		`"text": {`:              exchanges[2].Result().Get("content").Index(1).Get("text"),
		`"last": true`:           exchanges[2].Result().Get("last"),
	} {
		file, line := c.Locate(tape.path, v)
		data, _ := os.ReadFile(file)
		if lines := strings.Split(string(data), "\n"); line == 0 || !strings.Contains(lines[line-1], want) {
			t.Errorf("%s is placed at %s:%d", want, file, line)
		}
	}
}

func TestDamagedFolders(t *testing.T) {
	outside := func(t *tape, pattern string) { // moves a file out, and leaves a link
		path, moved := t.glob(pattern)[0], filepath.Join(t.TempDir(), "moved")
		if err := errors.Join(os.Rename(path, moved), os.Symlink(moved, path)); err != nil {
			t.Skip(err)
		}
	}
	for name, tt := range map[string]struct {
		damage func(*tape)
		want   string
	}{
		"a linked session": {func(t *tape) { outside(t, "sessions/*") }, "follows no link"},
		"a linked blob":    {func(t *tape) { outside(t, "blobs/*.png") }, "follows no link"},
		"linked sessions":  {func(t *tape) { outside(t, "sessions") }, "must be a folder"},
		"linked listings":  {func(t *tape) { outside(t, "listings") }, "escapes"},
		"a way up":         {func(t *tape) { t.edit("sessions/*", `"mcpreel:base64": "`, `"mcpreel:base64": "../../`) }, "bare name"},
		"a missing part":   {func(t *tape) { os.Remove(t.glob("listings/*")[0]) }, "which is missing"},
		"an LFS pointer":   {func(t *tape) { t.edit("blobs/*.png", "\x89", "version https://git-lfs") }, "git lfs pull"},
		"an unknown word":  {func(t *tape) { t.edit("sessions/*", "indent2", "indent9") }, `"indent9" is no way`},
		"a newer version":  {func(t *tape) { t.edit("reel.json", "2", "3") }, "upgrade mcpreel"},
		"another folder":   {func(t *tape) { os.Rename(t.glob("reel.json")[0], filepath.Join(t.path, "film.mov")) }, "is no folder cassette"},
		"one of its files": {func(t *tape) { t.path = t.glob("sessions/*")[0] }, "name the folder"},
	} {
		t.Run(name, func(t *testing.T) {
			tape := newFolderTape(t)
			tape.record(adding, looks("grey"))
			tt.damage(tape)
			if _, err := cassette.Open(tape.path); err == nil || !strings.Contains(err.Error(), tt.want) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
	t.Run("nothing is written through a link", func(t *testing.T) {
		tape, elsewhere := newFolderTape(t), t.TempDir()
		tape.record(adding, says(1, "a", "A"))
		if err := os.Symlink(elsewhere, filepath.Join(tape.path, "blobs")); err != nil {
			t.Skip(err)
		}
		r := tape.recorder(adding)
		play(&r.NewSession().Stream, looks("grey"))
		err := r.Close()
		if entries, _ := os.ReadDir(elsewhere); err == nil || len(entries) > 0 || len(journalsOf(tape)) != 1 {
			t.Errorf("error %v, outside %v, journals %q", err, entries, journalsOf(tape))
		}
	})
}

func TestAFolderAsPeopleSaveIt(t *testing.T) {
	tape := newFolderTape(t)
	tape.record(adding, looks("grey"))
	want := tape.open().Bytes()
	for name, text := range tape.files() {
		if strings.HasSuffix(name, ".json") {
			os.WriteFile(filepath.Join(tape.path, name), []byte("\uFEFF"+strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(text)), 0o666)
		}
	}
	os.WriteFile(filepath.Join(tape.path, "sessions", ".DS_Store"), nil, 0o666)
	os.Rename(tape.glob("sessions/0001*")[0], filepath.Join(tape.path, "sessions", "my test.json"))
	before := tape.files()
	if tape.record(replacing, looks("grey")); !maps.Equal(tape.files(), before) || !bytes.Equal(tape.open().Bytes(), want) {
		t.Errorf("the folder is now %v", tape.files())
	}
	if tape.record(named("second"), looks("grey")); len(tape.glob("listings/*")) != 1 {
		t.Errorf("listings: %q", tape.glob("listings/*"))
	}
	// An edited listing is no longer the one that a server gives.
	tape.edit("listings/*", "Looks.", "Edited.")
	tape.record(named("third"), looks("grey"))
	if got := tape.open().Sessions[2].Exchanges[1].Response; bytes.Contains(got, []byte("Edited")) {
		t.Errorf("a new session got %s", got)
	}
}

func TestASingleFileMayBeCalledReel(t *testing.T) {
	tape := newFolderTape(t)
	os.WriteFile(tape.path, sample(t), 0o666)
	before := len(tape.open().Sessions)
	if tape.record(adding, says(1, "a", "A")); len(tape.open().Sessions) != before+1 || !strings.HasPrefix(tape.text(), "{\n  \"mcpreel\": 1") {
		t.Errorf("it became\n%s", tape.text())
	}
}

func TestPartsGoOnlyWhenAskedOrChanged(t *testing.T) {
	tape := newFolderTape(t)
	tape.record(named("a"), looks("grey"))
	tape.record(named("a"), hello+says(1, "a", "A"))
	if len(tape.glob("blobs/*.png")) != 1 || len(tape.troubles()) != 1 || !strings.Contains(tape.troubles()[0], "mcpreel prune") {
		t.Errorf("files %q, warnings %q", slices.Collect(maps.Keys(tape.files())), tape.warnings)
	}
	// What scrub takes out of a listing must not stay behind in the old one.
	tape.record(named("b"), hello+listing)
	err := cassette.Update(tape.path, func(c *cassette.Cassette) error {
		e := c.Sessions[1].Exchanges[1]
		e.Response = bytes.ReplaceAll(e.Response, []byte("Looks."), []byte("Hidden"))
		return nil
	})
	if text := tape.text(); err != nil || strings.Contains(text, "Looks.") || !strings.Contains(text, "Hidden") {
		t.Errorf("error %v, folder\n%s", err, text)
	}
	tape.expect("a:A", "b:")
}

func TestARemovedJournalIsMadeAgain(t *testing.T) {
	for _, options := range []proxy.RecordOptions{adding, replacing} {
		tape := newTape(t)
		clean := func() {
			if err := errors.Join(os.RemoveAll(filepath.Join(filepath.Dir(tape.path), ".mcpreel")), os.RemoveAll(tape.path)); err != nil {
				t.Skip(err) // Windows removes no open file
			}
		}
		r := tape.recorder(options)
		ended, open := r.NewSession(), r.NewSession()
		play(&ended.Stream, says(1, "a", "ended"))
		ended.End(nil)
		play(&open.Stream, says(1, "b", "before"))
		clean()
		later := r.NewSession()
		play(&later.Stream, says(1, "c", "later"))
		clean()
		play(&open.Stream, says(2, "d", "after"))
		tape.finish(r)
		tape.expect(":ended", ":beforeafter", ":later")
		if len(tape.warnings) != 1 || !strings.Contains(tape.warnings[0], "made again") || len(journalsOf(tape)) > 0 {
			t.Errorf("warnings %q, journals %q", tape.warnings, journalsOf(tape))
		}
	}
}

// repository is a git repository that holds a tape.
func repository(t *tape) (git func(args ...string) (string, error)) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	git = func(args ...string) (string, error) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = filepath.Dir(t.path), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	git("init", "-b", "main")
	return git
}

// branchOff has two branches each add a test, and the same session with no name.
// It returns what merging them printed.
func branchOff(t *tape, git func(args ...string) (string, error)) (string, error) {
	commit := func(name string) {
		t.record(named(name), looks(name))
		t.record(adding, hello+call(1, "create")+answer(1, `{"text":"made","id":"`+newUUID()+`"}`))
		git("add", ".")
		git("commit", "-m", name)
	}
	t.record(named("base"), says(1, "a", "A"))
	git("add", ".")
	git("commit", "-m", "base")
	git("checkout", "-b", "other")
	commit("theirs")
	git("checkout", "main")
	commit("ours")
	return git("merge", "--no-edit", "other")
}

func TestTwoBranchesEachAddATest(t *testing.T) {
	tape := newFolderTape(t)
	if out, err := branchOff(tape, repository(tape)); err != nil {
		t.Fatal(out)
	}
	tape.expect("base:A", "ours:", "theirs:", ":made", ":made")
}

func TestTheAdviceForAConflictKeepsBothSides(t *testing.T) {
	tape := newTape(t)
	git := repository(tape)
	if out, err := branchOff(tape, git); err == nil {
		t.Fatal("a single file merged:", out)
	}
	t.Chdir(filepath.Dir(tape.path))
	const advice = "`git show :3:./c.json > theirs-c.json`, `git checkout --ours c.json` and `mcpreel convert c.json theirs-c.json -o c.json`"
	if _, err := cassette.Open("c.json"); err == nil || !strings.Contains(err.Error(), advice) {
		t.Fatal(err)
	}
	theirs, _ := git("show", ":3:./c.json")
	os.WriteFile("theirs-c.json", []byte(theirs), 0o666)
	git("checkout", "--ours", "c.json")
	if joined, err := cassette.Join("c.json", "c.json", "theirs-c.json"); err != nil || joined != (cassette.Joined{Sessions: 5, Repeats: 1}) {
		t.Fatal(joined, err)
	}
	tape.expect("base:A", "ours:", ":made", "theirs:", ":made")
}
