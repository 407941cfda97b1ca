package main

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// bytesThrough gives input to the puppet directly and through record, checks that
// the host cannot tell, and returns the cassette and record's stderr.
func bytesThrough(t *testing.T, input string) (path, stderr string) {
	t.Helper()
	path = puppetCassette(t)
	direct := finish(t, exec.Command("puppet"), input)
	relayed := finish(t, exec.Command("mcpreel", "record", path, "--", "puppet"), input)
	if relayed.stdout != direct.stdout || relayed.status != direct.status || direct.stdout == "" {
		t.Fatalf("relayed %.300q (status %d), directly %.300q", relayed.stdout, relayed.status, direct.stdout)
	}
	return path, relayed.stderr
}

func bytesReplayed(t *testing.T, path, input string) string {
	t.Helper()
	return finish(t, exec.Command("mcpreel", "replay", path), input).stdout
}

func bytesAnswer(id, result string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`
}

func TestRecordNoiseAndLineEnds(t *testing.T) {
	t.Parallel()
	path, stderr := bytesThrough(t, "\uFEFF"+
		strings.Replace(puppetWrites("\uFEFF"+bytesAnswer("1", `{"text":"a"}`)+"\r\n", "\r\n\nstarting up\r\n", `{"level":"info"}`+"\n").request(1), "\n", "\r\n\n", 1)+
		strings.TrimSpace(puppetWrites(bytesAnswer("2", `{"text":"b"}`)).request(2)))
	if texts := puppetTexts(t, path); !slices.Equal(texts, []string{"a", "b"}) {
		t.Errorf("recorded %q", texts)
	}
	var noise []string
	for _, e := range puppetOpen(t, path).Sessions[0].Exchanges {
		for _, event := range slices.Concat(e.During, e.After) {
			noise = append(noise, event.Noise)
		}
	}
	if !slices.Equal(noise, []string{"starting up", `{"level":"info"}`}) || strings.Count(stderr, "not JSON-RPC") != 1 {
		t.Errorf("noise %q, stderr %q", noise, stderr)
	}
}

func TestRecordPassesHostBytesAsTheyAre(t *testing.T) {
	t.Parallel()
	const input = "\uFEFF{ \"id\" : 1.0, \"method\":\"x\" }\r\n\n\xff\x00 not JSON\nno line end"
	if got := finish(t, exec.Command("mcpreel", "record", puppetCassette(t), "--", "puppet-cat"), input); got.stdout != input {
		t.Errorf("got %q", got.stdout)
	}
}

func TestRecordKeepsSpelling(t *testing.T) {
	t.Parallel()
	answer := `{"jsonrpc":"2.0","id":1,"result":{"z":9007199254740993,"b":1.0,"a":1e2,"s":"é \ud800 \u0041\/"},"x-future":[]}` + "\n"
	split := strings.Index(answer, "é") + 1
	request := puppetWrites(answer[:split], answer[split:]).request(1)
	path, _ := bytesThrough(t, request)
	if got := bytesReplayed(t, path, request); got != answer {
		t.Errorf("replayed %s", got)
	}
}

func TestRecordPairsByID(t *testing.T) {
	t.Parallel()
	number, text, null := puppetOrder{Stderr: 1}.request(0), puppetOrder{Stderr: 2}.request(`"0"`), puppetOrder{Stderr: 3}.request("null")
	path, _ := bytesThrough(t, number+text+null+puppetWrites(
		`{"jsonrpc":"2.0","id":0,"method":"roots/list"}`+"\n",
		bytesAnswer("null", `{"text":"null"}`)+"\n", bytesAnswer(`"0"`, `{"text":"string"}`)+"\n", bytesAnswer("0", `{"text":"number"}`)+"\n").request(9))
	if texts := puppetTexts(t, path); !slices.Equal(texts, []string{"number", "string", "null"}) {
		t.Errorf("recorded %q", texts)
	}
}

func TestRecordABatchGetsABatch(t *testing.T) {
	t.Parallel()
	answers := "[" + bytesAnswer("2", `{"text":"b"}`) + "," + bytesAnswer("1", `{"text":"a"}`) + "]\n"
	batch := "[" + strings.TrimSpace(puppetOrder{}.request(1)) + "," + strings.TrimSpace(puppetWrites(answers).request(2)) + "]\n"
	path, _ := bytesThrough(t, batch)
	if texts, first := puppetTexts(t, path), puppetOpen(t, path).Sessions[0].Exchanges[0]; !slices.Equal(texts, []string{"a", "b"}) || first.Batch != 2 {
		t.Errorf("recorded %q in a batch of %d", texts, first.Batch)
	}
	if messages, isBatch, err := jsonrpc.Parse([]byte(bytesReplayed(t, path, batch))); err != nil || !isBatch || len(messages) != 2 {
		t.Errorf("replayed %v (batch %v, %v)", messages, isBatch, err)
	}
}

func TestRecordA50MBLine(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	request := puppetOrder{Text: "many words", Repeat: 5 << 20}.request(1)
	want := bytesAnswer("1", `{"text":"`+strings.Repeat("many words", 5<<20)+`"}`) + "\n"
	// The host stays for the answer: once it has left, the server is on a clock.
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	line := h.ask(request)
	h.stdin.Close()
	rest, _ := io.ReadAll(h.stdout)
	if got, status := line+string(rest), h.wait(); got != want || status != 0 || !strings.Contains(h.stderr.String(), ".zst") {
		t.Fatalf("relayed %d bytes of %d; status %d, stderr %q", len(got), len(want), status, h.stderr.String())
	}
	if got := bytesReplayed(t, path, request); got != want {
		t.Errorf("replayed %d bytes of %d", len(got), len(want))
	}
}

func TestRecordPassesWhatIsPastALimit(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	path := puppetCassette(t)
	h := recordPuppet(t, path)
	deep := bytesAnswer("1", strings.Repeat("[", 2000)+strings.Repeat("]", 2000)) + "\n"
	if got := h.ask(puppetWrites(deep).request(1)); got != deep {
		t.Errorf("relayed %.80q", got)
	}
	io.WriteString(h.stdin, puppetOrder{Text: "x", Repeat: jsonrpc.MaxMessage}.request(2))
	if n, err := io.CopyN(io.Discard, h.stdout, jsonrpc.MaxMessage); err != nil {
		t.Fatalf("relayed %d bytes: %v", n, err)
	}
	h.stdout.ReadString('\n')
	h.say("after")
	h.leave()
	var outcomes []cassette.Outcome
	for _, e := range puppetOpen(t, path).Sessions[0].Exchanges {
		outcomes = append(outcomes, e.Outcome)
	}
	if fmt.Sprint(outcomes) != "[omitted omitted ]" || strings.Count(h.stderr.String(), "relayed, but not recorded") != 1 {
		t.Errorf("outcomes %q, stderr %q", outcomes, h.stderr.String())
	}
}
