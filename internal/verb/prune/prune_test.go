package prune

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
)

var today = time.Date(2026, 6, 30, 12, 0, 0, 0, time.UTC)

// stock saves a snapshot and the sessions a to d, which began 40, 30, 20 and 10 days
// ago. a and d have the same image.
func stock(t *testing.T, name string) string {
	c := &cassette.Cassette{Sessions: []*cassette.Session{{Snapshot: true, Started: today.AddDate(-1, 0, 0)}}}
	for i, name := range []string{"a", "b", "c", "d"} {
		image := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{byte(i % 3)}, 10_000))
		c.Sessions = append(c.Sessions, &cassette.Session{Name: name, Started: today.AddDate(0, 0, 10*i-40), Exchanges: []*cassette.Exchange{{
			Request:  cassette.JSON(`{"method":"tools/call","params":{"name":"look"}}`),
			Response: cassette.JSON(`{"result":{"content":[{"type":"image","mimeType":"image/png","data":"` + image + `"}]}}`)}}})
	}
	path := filepath.Join(t.TempDir(), name)
	if err := c.Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func left(t *testing.T, path string) (names string, size int64) {
	c, err := cassette.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range c.Sessions[1:] {
		names += s.Name
	}
	filepath.Walk(path, func(_ string, info fs.FileInfo, _ error) error {
		if !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return names, size
}

func writeLog(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "calls.ndjson")
	os.WriteFile(path, []byte(text), 0o666)
	return path
}

func call(server, session string) string {
	return fmt.Sprintf(`{"server":%q,"session":%q,"tool":"look","arguments":{},"match":"exact","failed":false}`+"\n", server, session)
}

func end(server, session string) string {
	return fmt.Sprintf(`{"end":true,"server":%q,"session":%q}`+"\n", server, session)
}

func TestRules(t *testing.T) {
	used := call("c", "b") + call("other", "x") + end("another", "d") + end("c", "b") + end("other", "x")
	for name, tt := range map[string]struct {
		options        Options
		inFile, inReel string
	}{
		"no rule":             {Options{}, "abcd", "abcd"},
		"age":                 {Options{Before: today.AddDate(0, 0, -25)}, "cd", "cd"},
		"size":                {Options{MaxSize: 25_000}, "d", "cd"}, // a's image stays with d
		"too small a size":    {Options{MaxSize: 1}, "", ""},
		"use":                 {Options{Used: writeLog(t, used)}, "bd", "bd"},
		"a log from Windows":  {Options{Used: writeLog(t, "\uFEFF"+strings.ReplaceAll(used, "\n", "\r\n\r\n"))}, "bd", "bd"},
		"use with no session": {Options{Used: writeLog(t, used+`{"end":true,"server":"c"}`)}, "abcd", "abcd"},
		"use and age":         {Options{Used: writeLog(t, used), Before: today.AddDate(0, 0, -25)}, "d", "d"},
	} {
		for file, want := range map[string]string{"c.json": tt.inFile, "c.reel": tt.inReel} {
			path, o := stock(t, file), tt.options
			_, before := left(t, path)
			o.Paths, o.Check = []string{path}, true
			checked, err := Run(t.Context(), o)
			if names, size := left(t, path); err != nil || names != "abcd" || size != before {
				t.Fatalf("%s, %s: --check left %q (%v)", name, file, names, err)
			}
			o.Check = false
			done, err := Run(t.Context(), o)
			names, size := left(t, path)
			if err != nil || names != want || fmt.Sprint(done) != fmt.Sprint(checked) || done[0].Size != size || done[0].Freed != before-size {
				t.Errorf("%s, %s: left %q in %d of %d bytes, want %q; it said %+v, after %+v (%v)", name, file, names, size, before, want, done, checked, err)
			}
		}
	}
}

func TestALogThatProvesNothingIsRefused(t *testing.T) {
	path := stock(t, "c.reel")
	for log, want := range map[string]string{
		"":             "is empty",
		"\n":           "is empty",
		call("c", "a"): ":1: no end line",
		call("c", "a") + end("c", "a") + call("c", "b"): ":3: no end line",
		end("c", "a") + `{"server":"c","sess`:           ":2: this is no line of a call log",
		`{"rule":"replay-miss"}`:                        ":1: this is no line of a call log",
		end("d", "x"):                                   `no line about the server "c"`,
	} {
		_, err := Run(t.Context(), Options{Paths: []string{path}, Used: writeLog(t, log)})
		if names, _ := left(t, path); err == nil || !strings.Contains(err.Error(), want) || names != "abcd" {
			t.Errorf("%q left %q: %v", log, names, err)
		}
	}
}

func TestAgeWithoutClockTimes(t *testing.T) {
	c := &cassette.Cassette{Sessions: []*cassette.Session{{Snapshot: true}, {Name: "old"}, {Name: "new"}}}
	file, folder := filepath.Join(t.TempDir(), "c.json"), filepath.Join(t.TempDir(), "c.reel")
	c.Save(file)
	c.Save(folder)
	if _, err := Run(t.Context(), Options{Paths: []string{file}, Before: today}); err == nil || !strings.Contains(err.Error(), "needs clock times") {
		t.Error(err)
	}
	files, _ := filepath.Glob(filepath.Join(folder, "sessions", "*"))
	for i, file := range files {
		os.Chtimes(file, today, today.AddDate(0, 0, 2*i-3))
	}
	_, err := Run(t.Context(), Options{Paths: []string{folder}, Before: today})
	if names, _ := left(t, folder); err != nil || names != "new" {
		t.Errorf("left %q: %v", names, err)
	}
}

func TestNothingGoesFromADamagedFolder(t *testing.T) {
	path := stock(t, "c.reel")
	files, _ := filepath.Glob(filepath.Join(path, "sessions", "*-b.*"))
	os.WriteFile(files[0], []byte("<<<<<<< HEAD\n"), 0o666)
	_, err := Run(t.Context(), Options{Paths: []string{path}})
	if blobs, _ := filepath.Glob(filepath.Join(path, "blobs", "*.png")); err == nil || len(blobs) != 3 {
		t.Errorf("blobs %q, error %v", blobs, err)
	}
}

func TestSizesAndAges(t *testing.T) {
	for text, want := range map[string]int64{"500MB": 500e6, "1.5 GiB": 3 << 29, "64k": 64e3, "10b": 10, "500": 0, "0MB": 0, "-1MB": 0, "1,5GB": 0, "NaNMB": 0, "MB": 0, "": 0} {
		if got, err := ParseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("size %q is %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"2w": "06-16 12:00", "36h": "06-29 00:00", "2026-01-31": "01-31 00:00", "5m0s": "06-30 11:55", "3m": "", "0": "", "30": "", "2027-01-01": "", "": ""} {
		if got, err := ParseAge(text, today); (err == nil) != (want != "") || err == nil && got.Format("01-02 15:04") != want {
			t.Errorf("age %q is %v, %v", text, got, err)
		}
	}
}
