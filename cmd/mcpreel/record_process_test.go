package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
)

func TestRecordTwiceAtOnceAndAKilledProbe(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "folder", "c.json")
	probe, first, second := recordPuppet(t, path), recordPuppet(t, path), recordPuppet(t, path)
	first.say("first")
	second.say("second")
	probe.kill()
	second.leave()
	first.leave()
	recordPuppet(t, path, "--replace").leave()
	if texts := puppetTexts(t, path); !slices.Equal(slices.Sorted(slices.Values(texts)), []string{"first", "second"}) {
		t.Errorf("recorded %q", texts)
	}
}

func TestRecordTakesVolatileValuesFromFlags(t *testing.T) {
	t.Parallel()
	both := []string{"took 120ms", "took 345ms"}
	for flags, want := range map[string][]string{
		"":                          both,
		"--volatile $.text":         both[:1],
		`--volatile-pattern \d+ms`:  both[:1],
		"--volatile $.text --exact": both,
	} {
		path := puppetCassette(t)
		for _, text := range both {
			h := recordPuppet(t, path, strings.Fields(flags)...)
			h.say(text)
			h.leave()
		}
		if got := puppetTexts(t, path); !slices.Equal(got, want) {
			t.Errorf("with %q it recorded %q, want %q", flags, got, want)
		}
	}
}

func TestRecordSurvivesSIGKILL(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	h.say("seen")
	living := puppetOpen(t, path).Sessions[0].Recording()
	if h.kill(); !living || puppetOpen(t, path).Sessions[0].Recording() {
		t.Errorf("a reader took the recorder for living: %v, and should only until it is killed", living)
	}
	if got := bytesReplayed(t, path, puppetOrder{Text: "seen"}.request(5)); got != bytesAnswer("5", `{"text":"seen"}`)+"\n" {
		t.Errorf("replayed %q", got)
	}
	recordPuppet(t, path).leave()
	data, _ := os.ReadFile(path)
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".mcpreel", "*", "*.*")); !strings.Contains(string(data), "seen") || len(left) > 0 {
		t.Errorf("the next recorder left %q and\n%s", left, data)
	}
}

func TestRecordDeliversCallsInFlightThenTheStatus(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	cmd := exec.Command("mcpreel", "record", path, "--", "puppet")
	cmd.Env = append(os.Environ(), "PUPPET_STATUS=7")
	got := finish(t, cmd, puppetOrder{Text: "late", AtEOF: true}.request(1))
	if got.status != 7 || !strings.Contains(got.stdout, "late") || !slices.Equal(puppetTexts(t, path), []string{"late"}) {
		t.Errorf("got %+v", got)
	}
}

func TestRecordAServerThatDiesMidCall(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	h.say("old")
	h.leave()
	h = recordPuppet(t, path, "--replace")
	h.say("new")
	if line := h.ask(puppetOrder{Exit: 3}.request(2)); line != "" || h.wait() != 3 {
		t.Errorf("got %q, want the end of the stream and status 3", line)
	}
	s := puppetOpen(t, path).Sessions
	if len(s) != 2 || s[1].End == nil || s[1].End.Exit != 3 || s[1].Exchanges[1].Outcome != cassette.Unanswered {
		t.Errorf("recorded %s", puppetOpen(t, path).Bytes())
	}
}

func TestRecordPassesMegabytesOfStderr(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--stderr"}} {
		path := puppetCassette(t)
		h := recordPuppet(t, path, flags...)
		h.ask(puppetOrder{Stderr: 8 << 20, Text: "done"}.request(1))
		h.leave()
		if stored := puppetOpen(t, path).Sessions[0].Stderr; h.stderr.Len() != 8<<20 || (stored != "") != (flags != nil) {
			t.Errorf("%q: passed %d bytes, stored %d", flags, h.stderr.Len(), len(stored))
		}
	}
}

func TestRecordAServerThatFloodsAHostThatWaits(t *testing.T) {
	t.Parallel()
	const flood = 20_000
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	// The host reads nothing until it has written more than any pipe holds.
	go io.WriteString(h.stdin, puppetOrder{Flood: flood, Text: "done"}.request(1)+strings.Repeat("\n", 1<<20))
	for i := range flood {
		if line, _ := h.stdout.ReadString('\n'); !strings.Contains(line, fmt.Sprintf(`"data":%d}`, i)) {
			t.Fatalf("line %d is %q", i, line)
		}
	}
	h.stdout.ReadString('\n')
	h.leave()
	if got := len(puppetOpen(t, path).Sessions[0].Exchanges[0].During); got != flood {
		t.Errorf("recorded %d notifications", got)
	}
}

// recordAtOnce runs n recorders on one cassette, each saying its own word.
func recordAtOnce(t *testing.T, path string, n int, flags func(word string) []string) []string {
	var words []string
	var all sync.WaitGroup
	for i := range n {
		word := fmt.Sprintf("word%02d", i)
		words = append(words, word)
		h := recordPuppet(t, path, flags(word)...)
		all.Go(func() {
			h.say(word)
			if status := h.leave(); status != 0 || h.stderr.Len() > 0 {
				t.Errorf("status %d: %s", status, h.stderr.String())
			}
		})
	}
	all.Wait()
	return words
}

func TestRecordManyOnOneCassette(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	words := recordAtOnce(t, path, 16, func(string) []string { return nil })
	if texts := puppetTexts(t, path); !slices.Equal(slices.Sorted(slices.Values(texts)), words) {
		t.Errorf("recorded %q", texts)
	}
}

func TestRecordNamedSessionsInParallelChangeNoByte(t *testing.T) {
	t.Parallel()
	path := puppetCassette(t)
	named := func(word string) []string { return []string{"--session", word, "--replace"} }
	recordAtOnce(t, path, 60, named)
	first, _ := os.ReadFile(path)
	recordAtOnce(t, path, 60, named)
	if second, _ := os.ReadFile(path); string(second) != string(first) || len(puppetTexts(t, path)) != 60 {
		t.Errorf("first\n%s\nthen\n%s", first, second)
	}
}
