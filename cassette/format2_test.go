package cassette_test

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

var updateSchema = flag.Bool("update-schema", false, "rewrite docs/folder.schema.json")

// The sample has every stand-in but that of a large message, and as-one-file.json is what it means.
// Writing it again checks the files' names too, by which a recorder finds a session.
func TestFormat2OpensWhole(t *testing.T) {
	kept := &tape{T: t, path: testkit.Root("testdata", "format2", "cassette.reel")}
	meaning := testkit.Root("testdata", "format2", "as-one-file.json")
	want, _ := os.ReadFile(meaning)
	if got := kept.open().Bytes(); !bytes.Equal(got, want) {
		t.Errorf("the sample reads as\n%s", got)
	}
	if c, err := cassette.OpenFS("embedded", os.DirFS(kept.path)); err != nil || !bytes.Equal(c.Bytes(), want) {
		t.Errorf("OpenFS: %v", err)
	}
	again := newFolderTape(t)
	if _, err := cassette.Join(again.path, meaning); err != nil || !maps.Equal(again.files(), kept.files()) {
		t.Errorf("the sample is now written as %v (%v)", again.files(), err)
	}
}

const standIns = `{
	"description": "Takes the place of a message that is a file of its own: a response in listings/, or a large message in blobs/. Inside a message, an object whose only key is mcpreel:base64, mcpreel:json or mcpreel:literal takes the place of one value; folders.md says how.",
	"type": "object", "minProperties": 1, "maxProperties": 1,
	"propertyNames": {"enum": ["mcpreel:listing", "mcpreel:message"]},
	"additionalProperties": {"type": "string", "pattern": "^[0-9a-f]{16}\\.json$"}}`

// A session's file has the schema of a session in a single file, and stand-ins.
func TestTheFolderSchema(t *testing.T) {
	single, _ := os.ReadFile(testkit.Root("docs", "cassette.schema.json"))
	root := ljson.Value(bytes.TrimSpace(single))
	defs := root.Get("$defs").With("standIn", ljson.Value(standIns))
	for _, name := range []string{"call", "answer"} {
		defs = defs.With(name, ljson.NewObject(ljson.M("anyOf", ljson.NewArray(defs.Get(name), ljson.Value(`{"$ref":"#/$defs/standIn"}`)))))
	}
	want := ljson.NewObject(ljson.M("$schema", root.Get("$schema")), ljson.M("title", ljson.NewString("mcpreel folder cassette: a session")),
		ljson.M("description", ljson.NewString(`A file in sessions/ of a folder cassette, whose reel.json holds {"mcpreel": 2}. Readers keep the fields that they do not know.`)),
		ljson.M("$ref", ljson.NewString("#/$defs/session")), ljson.M("$defs", defs)).Indent()
	path := testkit.Root("docs", "folder.schema.json")
	if *updateSchema {
		os.WriteFile(path, append(want, '\n'), 0o666)
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(bytes.TrimSpace(got), want) {
		t.Fatal("docs/folder.schema.json is out of date; run: go test ./cassette -run FolderSchema -update-schema")
	}
	published, err := schema.Compile(want, schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for name, text := range (&tape{T: t, path: testkit.Root("testdata", "format2", "cassette.reel")}).files() {
		if strings.HasPrefix(name, "sessions/") {
			if checked++; published.Validate(ljson.Value(strings.TrimSpace(text))) != nil {
				t.Errorf("the schema refuses %s", name)
			}
		}
	}
	if checked == 0 || published.Validate(ljson.Value(`{"exchanges":[{"request":{"mcpreel:message":"../a.json"}}]}`)) == nil {
		t.Errorf("after %d files, the schema accepts a way out of the folder", checked)
	}
}
