//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
)

// cost is CPU time in milliseconds, and peak memory in MB.
type cost struct{ cpu, memory float64 }

func metered(b *testing.B, input string, args ...string) cost {
	var stderr bytes.Buffer
	cmd := exec.Command(program(b, "meter"), append([]string{program(b, "mcpreel")}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, _ := cmd.Output()
	var c cost
	if _, err := fmt.Sscan(string(out), &c.cpu, &c.memory); err != nil {
		b.Fatal(args[0], stderr.String())
	}
	return cost{c.cpu / 1e3, c.memory / 1e6}
}

// compareCosts measures two sizes in turns, and reports the medians and their ratios.
func compareCosts(b *testing.B, sizes [2]int, measure func(side int) cost) {
	var cpu, memory [2][]float64
	for b.Loop() {
		for side := range sizes {
			c := measure(side)
			cpu[side], memory[side] = append(cpu[side], c.cpu), append(memory[side], c.memory)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, figures := range map[string][2][]float64{"cpu-ms": cpu, "MB": memory} {
		var medians [2]float64
		for side, size := range sizes {
			slices.Sort(figures[side])
			medians[side] = figures[side][len(figures[side])/2]
			b.ReportMetric(medians[side], fmt.Sprint(unit, "-at-", size))
		}
		b.ReportMetric(medians[1]/medians[0], unit+"-ratio")
	}
}

// visit is a session with a server of notes: it lists the tools, reads a graph, and
// adds a note. Two visits differ only in their number, at the very end.
type visit struct{ number, entities int }

func (v visit) exchanges() (all [][2]string) {
	var tools, graph []string
	for i := range 9 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d","description":%q,"inputSchema":{"type":"object"}}`, i, strings.Repeat("Works on the graph. ", 40)))
	}
	for i := range v.entities {
		graph = append(graph, fmt.Sprintf(`{"name":"entity %d","observations":["seen on day %[1]d"]}`, i))
	}
	text := func(json string) string {
		return `{"content":[{"type":"text","text":` + string(ljson.NewString(string(ljson.Value(json).Indent()))) + `}]}`
	}
	return [][2]string{
		{`"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}`, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`},
		{`"method":"tools/list"`, `{"tools":[` + strings.Join(tools, ",") + `]}`},
		{`"method":"tools/call","params":{"name":"read_graph"}`, text(fmt.Sprintf(`{"entities":[%s],"notes":%d}`, strings.Join(graph, ","), v.number))},
		{fmt.Sprintf(`"method":"tools/call","params":{"name":"add_note","arguments":{"note":"note %d"}}`, v.number), text(`{"added":true}`)},
	}
}

func (v visit) session() *cassette.Session {
	s := &cassette.Session{Protocol: "2025-11-25"}
	for _, e := range v.exchanges() {
		s.Exchanges = append(s.Exchanges, &cassette.Exchange{Request: cassette.JSON("{" + e[0] + "}"), Response: cassette.JSON(`{"result":` + e[1] + "}")})
	}
	return s
}

// script returns the client's lines, and a server that costs next to nothing.
func (v visit) script() (requests []string, server []string) {
	server = []string{"sh", "-c", `for answer; do read -r request; printf '%s\n' "$answer"; done; read -r request; true`, "sh"}
	for id, e := range v.exchanges() {
		requests = append(requests, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`+"\n", id, e[0]))
		server = append(server, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, id, e[1]))
	}
	return requests, server
}

// oneMoreSession records new sessions into cassettes of two sizes.
func oneMoreSession(b *testing.B, name string, sizes [2]int, entities int) {
	var paths [2]string
	for side, size := range sizes {
		c := &cassette.Cassette{}
		for i := range size {
			c.Sessions = append(c.Sessions, visit{i, entities}.session())
		}
		dir := b.TempDir()
		paths[side] = filepath.Join(dir, name)
		err := c.Save(filepath.Join(dir, "c.json"))
		if err == nil && name != "c.json" {
			_, err = cassette.Join(paths[side], filepath.Join(dir, "c.json"))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	number := sizes[1]
	compareCosts(b, sizes, func(side int) cost {
		number++
		requests, server := visit{number, entities}.script()
		c := metered(b, strings.Join(requests, ""), append([]string{"record", paths[side], "--"}, server...)...)
		if len(journal.FolderOf(paths[side]).Journals()) > 0 {
			b.Fatal("the session was not folded")
		}
		if files, _ := filepath.Glob(filepath.Join(paths[side], "sessions", fmt.Sprintf("%04d.*", sizes[side]+1))); len(files) == 1 {
			os.Remove(files[0]) // so that the small folder stays small
		} else if name == "c.reel" {
			b.Fatal("the session was not added")
		}
		return c
	})
}

// BenchmarkOneMoreSession is for sessions of 10 kB in a folder, and of 44 kB in a file.
func BenchmarkOneMoreSession(b *testing.B) {
	b.Run("folder", func(b *testing.B) { oneMoreSession(b, "c.reel", [2]int{10, 10_000}, 10) })
	b.Run("file", func(b *testing.B) { oneMoreSession(b, "c.json", [2]int{100, 1000}, 300) })
}

// BenchmarkKilledRecorders reads a cassette whose sessions are all still in journals.
func BenchmarkKilledRecorders(b *testing.B) {
	sizes := [2]int{100, 1000}
	var paths [2]string
	for side, size := range sizes {
		paths[side] = filepath.Join(b.TempDir(), "c.json")
		lease, err := journal.FolderOf(paths[side]).Lease()
		if err != nil {
			b.Fatal(err)
		}
		for i := range size {
			file, err := lease.Create(journal.Header{Started: time.Now()})
			if err != nil {
				b.Fatal(err)
			}
			requests, server := visit{i, 10}.script()
			for j, answer := range server[len(server)-len(requests):] {
				file.Append(&journal.Entry{Kind: journal.Client, Value: ljson.Value(requests[j])})
				file.Append(&journal.Entry{Kind: journal.Server, Value: ljson.Value(answer)})
			}
			file.Release()
		}
		lease.Release()
	}
	compareCosts(b, sizes, func(side int) cost { return metered(b, "", "show", paths[side]) })
}

// BenchmarkLargeFolder reports the peak memory of verbs on a folder of 2 GB: 500
// sessions, each with three screenshots of 1 MB and as much text. It begins with a
// single file that is far past the limit, and needs 7 GB of disk.
func BenchmarkLargeFolder(b *testing.B) {
	dir := b.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	file, err := os.Create(in("c.json"))
	if err != nil {
		b.Fatal(err)
	}
	out, random, image := bufio.NewWriter(file), rand.NewChaCha8([32]byte{}), make([]byte, 1e6)
	out.WriteString(`{"mcpreel":1,"sessions":[`)
	for i := range 500 {
		fmt.Fprintf(out, `%s{"protocol":"2025-11-25","exchanges":[`, strings.Repeat(",", min(i, 1)))
		for _, e := range (visit{i, 10}).exchanges() {
			fmt.Fprintf(out, `{"request":{%s},"response":{"result":%s}},`, e[0], e[1])
		}
		for j := range 3 {
			random.Read(image)
			fmt.Fprintf(out, `%s{"request":{"method":"tools/call","params":{"name":"screenshot","arguments":{"page":%d}}},"response":{"result":{"content":[{"type":"image","mimeType":"image/png","data":"%s"},{"type":"text","text":"%s"}]}}}`,
				strings.Repeat(",", min(j, 1)), j, base64.StdEncoding.EncodeToString(image), strings.Repeat("A line of the page. ", 17_000))
		}
		out.WriteString("]}")
	}
	out.WriteString("]}")
	if out.Flush() != nil || file.Close() != nil {
		b.Fatal("the disk is full")
	}
	report := func(name string, args ...string) {
		c := metered(b, "", args...)
		b.ReportMetric(c.memory, "MB-"+name)
		b.Logf("%s: %.1f s of CPU", name, c.cpu/1e3)
	}
	for b.Loop() {
		os.RemoveAll(in("c.reel"))
		os.RemoveAll(in("copy.reel"))
		report("rescue", "convert", in("c.json"), "-o", in("c.reel"))
		report("show", "show", in("c.reel"))
		report("stats", "show", in("c.reel"), "--stats")
		report("cut", "cut", in("c.reel"), "--session", strconv.Itoa(250), "-o", in("cut.json"))
		report("convert", "convert", in("c.reel"), "-o", in("copy.reel"))
		report("prune", "prune", in("c.reel"), "--max-size", "1GB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkInit writes a suite for 500 tools, and for 5,000.
func BenchmarkInit(b *testing.B) {
	sizes, dir := [2]int{500, 5000}, b.TempDir()
	for side, size := range sizes {
		var tools []string
		for i := range size {
			tools = append(tools, fmt.Sprintf(`{"name":"get_thing_%d","description":"Gets a thing.","annotations":{"readOnlyHint":%t},"inputSchema":{"type":"object","properties":{"key%[1]d":{"type":"string"},"limit":{"type":"integer"}},"required":["key%[1]d"]}}`, i, i%2 == 0))
		}
		os.WriteFile(filepath.Join(dir, fmt.Sprint(side, ".json")), []byte(`{"tools":[`+strings.Join(tools, ",")+`]}`), 0o666)
	}
	compareCosts(b, sizes, func(side int) cost {
		suite := filepath.Join(dir, "a.test.yaml")
		os.Remove(suite)
		return metered(b, "", "init", filepath.Join(dir, fmt.Sprint(side, ".json")), "-o", suite)
	})
}
