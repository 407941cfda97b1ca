//go:build unix

package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A host's wait returns only when no process holds its stderr, so each test here
// that returns has left no orphan.

func TestRecordLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	const family = `sleep 600 & sleep 600 & echo ready; wait`
	for name, c := range map[string]struct {
		script string
		end    func(*puppetHost)
		status int
	}{
		"SIGTERM":               {family, func(h *puppetHost) { h.cmd.Process.Signal(syscall.SIGTERM) }, 143},
		"SIGKILL":               {family, func(h *puppetHost) { h.cmd.Process.Kill() }, -1},
		"SIGTERM is ignored":    {`trap "" TERM; ` + family, func(h *puppetHost) { h.cmd.Process.Signal(syscall.SIGTERM) }, 137},
		"EOF is ignored":        {family, func(h *puppetHost) { h.stdin.Close() }, 143},
		"the child leaves them": {`sleep 600 & echo ready; read line; exit 5`, func(h *puppetHost) { io.WriteString(h.stdin, "\n") }, 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startPuppetHost(t, "mcpreel", "record", puppetCassette(t), "--", "sh", "-c", c.script)
			h.ask("")
			c.end(h)
			if rest, _ := io.ReadAll(h.stdout); len(rest) > 0 || h.wait() != c.status {
				t.Errorf("status %d, want %d", h.cmd.ProcessState.ExitCode(), c.status)
			}
		})
	}
}

func TestRecordTakesSIGTERMForACleanEnd(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	for _, word := range []string{"old", "new"} {
		h := recordPuppet(t, path, "--replace")
		h.say(word)
		h.cmd.Process.Signal(syscall.SIGTERM)
		h.wait()
	}
	if texts := puppetTexts(t, path); !slices.Equal(texts, []string{"new"}) || puppetOpen(t, path).Sessions[0].End != nil {
		t.Errorf("recorded %s", puppetOpen(t, path).Bytes())
	}
}

func TestRecordEndsForAHostThatHasStoppedReading(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	h.say("seen")
	h.ask(puppetOrder{Flood: 1e6}.request(2))
	h.cmd.Process.Signal(syscall.SIGTERM)
	h.wait()
	if data, _ := os.ReadFile(path); !strings.Contains(string(data), "seen") {
		t.Errorf("the cassette holds %.200s", data)
	}
}

func TestRecordStartsAsTheHostWould(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "server"), []byte("#!/bin/sh\necho \"$PWD $MARK $1\"\n"), 0o777)
	run := func(command string) outcome {
		cmd := exec.Command("mcpreel", "record", filepath.Join(dir, "c.json"), "--", command, "--flag with space")
		cmd.Dir, cmd.Env = "/", []string{"PATH=" + dir, "MARK=kept"}
		return finish(t, cmd, "")
	}
	if got := run("server"); got.stdout != "/ kept --flag with space\n" {
		t.Errorf("got %+v", got)
	}
	if got := run("npx"); got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, `"npx": not found in PATH (`+dir+")") {
		t.Errorf("got %+v", got)
	}
}

func TestRecordRefusesAReadOnlyPlace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "c.json")
	os.WriteFile(file, []byte(`{"mcpreel":1,"sessions":[]}`), 0o444)
	places := map[string]string{file: "is read-only", filepath.Join(file, "below.json"): "c.json"}
	if os.Geteuid() != 0 {
		os.Mkdir(filepath.Join(dir, "locked"), 0o555)
		places[filepath.Join(dir, "locked", "c.json")] = "cannot write c.json"
	}
	for path, want := range places {
		if got := mcpreel(t, 2, "record", path, "--", "sh", "-c", "echo started"); got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("got %+v", got)
		}
	}
}

// A limit on the size of files stands in for a disk that fills.
func TestRecordOnAFullDisk(t *testing.T) {
	t.Parallel()
	t.Run("early", func(t *testing.T) { fillTheDisk(t, 8, 200, "word 0") })
	t.Run("in a mapped journal", func(t *testing.T) { fillTheDisk(t, 320, 2500, "word 600") })
}

// fillTheDisk records so many calls into files of so many blocks. The journal has
// room for the call that says kept.
func fillTheDisk(t *testing.T, blocks, calls int, kept string) {
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	h.ask(puppetOrder{Text: "old ", Repeat: 100_000}.request(1))
	h.leave()
	before, _ := os.ReadFile(path)

	h = startPuppetHost(t, "sh", "-c", `ulimit -f $1; exec mcpreel record "$0" --replace -- puppet`, path, fmt.Sprint(blocks))
	for i := range calls {
		h.say(fmt.Sprint("word ", i))
	}
	status := h.leave()
	if after, _ := os.ReadFile(path); status != 0 || string(after) != string(before) || strings.Count(h.stderr.String(), "failed") != 1 {
		t.Errorf("status %d, stderr %q, cassette of %d bytes", status, h.stderr.String(), len(after))
	}
	if texts := puppetTexts(t, path); !slices.Contains(texts, kept) {
		t.Errorf("what the journal took is lost")
	}
}

var soakKills = flag.Int("kills", 25, "how many recorders TestRecordKilledAtRandom kills")

// TestRecordKilledAtRandom kills recorders while they relay, and while they fold.
func TestRecordKilledAtRandom(t *testing.T) {
	t.Parallel()
	t.Run("file", func(t *testing.T) { killAtRandom(t, "c.json", 4*time.Millisecond) })
	t.Run("folder", func(t *testing.T) { killAtRandom(t, "c.reel", 20*time.Millisecond) }) // its fold syncs more files
}

func killAtRandom(t *testing.T, name string, longest time.Duration) {
	random := rand.New(rand.NewPCG(1, 2))
	var path string
	var seen []string
	killed := 0
	for run := 0; killed < *soakKills; run++ {
		if run%50 == 0 {
			path, seen = filepath.Join(t.TempDir(), name), nil
		}
		h := recordPuppet(t, path)
		folding, calls, delay := run%2 == 1, 1+random.IntN(60), time.Duration(random.Int64N(int64(longest)))
		for i := 0; ; i++ {
			if i == calls {
				time.AfterFunc(delay, func() { h.cmd.Process.Kill() })
				if folding {
					h.stdin.Close()
				}
			}
			word := fmt.Sprintf("run %d call %d", run, i)
			request := puppetOrder{Text: word}.request(i)
			if i < 2 { // in a folder, each becomes a blob
				request = strings.Replace(request, `"text":`, fmt.Sprintf(`"mimeType":"image/png","data":"%08d","text":`, 2*run+i), 1)
			}
			if !strings.HasSuffix(h.ask(request), "\n") {
				break
			}
			seen = append(seen, word)
		}
		if h.wait() == -1 {
			killed++
		}
		stored := map[string]bool{}
		for _, text := range puppetTexts(t, path) {
			stored[text] = true
		}
		for _, word := range seen {
			if !stored[word] {
				t.Fatalf("after run %d, the answer to %q is lost", run, word)
			}
		}
	}
}
