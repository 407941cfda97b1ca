//go:build unix

package child

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func shell(script string) Command { return Command{Args: []string{"/bin/sh", "-c", script}} }

// ready starts a server, and waits for its first line.
func ready(t *testing.T, c Command) (*Process, string) {
	t.Helper()
	p, err := Start(c)
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(p).ReadString('\n')
	return p, strings.TrimSpace(line)
}

func TestStopGoesOnlyAsFarAsItMust(t *testing.T) {
	const short = 20 * time.Millisecond
	for _, tt := range []struct {
		script string
		grace  time.Duration
		want   Exit
	}{
		{`echo; cat`, time.Hour, Exit{}},
		{`echo; cat; exit 3`, time.Hour, Exit{Status: 3}},
		{`echo; exec sleep 600`, short, Exit{Status: 143, Signal: "SIGTERM", Asked: true}},
		{`trap "" TERM; echo; exec sleep 600`, short, Exit{Status: 137, Signal: "SIGKILL", Asked: true}},
	} {
		c := shell(tt.script)
		c.Grace = tt.grace
		p, _ := ready(t, c)
		if got := p.Stop(); got != tt.want || got.Crashed() != (got.Status == 3) {
			t.Errorf("%s: got %+v, want %+v", tt.script, got, tt.want)
		}
	}
}

func TestWhatAServerStartedEndsWithIt(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	c := shell(`(trap "" TERM; echo; exec sleep 600) & cat`)
	c.Stderr, c.Grace = w, 20*time.Millisecond
	p, _ := ready(t, c)
	w.Close()
	p.Stop()
	r.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("a grandchild still holds stderr: %v", err)
	}
}

func TestAProgramIsFoundAsAHostFindsIt(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "greeting"), []byte("hello\n"), 0o644)
	os.WriteFile(filepath.Join(dir, "server"), []byte("#!/bin/sh\nread word <greeting; echo $word $WHO\n"), 0o755)
	for _, c := range []Command{
		{Args: []string{"./server"}, Dir: dir, Env: []string{"WHO=you"}},
		{Args: []string{"server"}, Dir: dir, Env: []string{"WHO=you", "PATH=" + dir}},
	} {
		p, line := ready(t, c)
		if p.Stop(); line != "hello you" {
			t.Errorf("%+v said %q", c, line)
		}
	}
	for want, c := range map[string]Command{
		"command is empty":           {},
		"not found in PATH (" + dir:  {Args: []string{"sh"}, Env: []string{"PATH=" + dir}},
		"words of their own":         {Args: []string{"npx -y server"}},
		"it is not executable":       {Args: []string{"./greeting"}, Dir: dir},
		"interpreter does not exist": {Args: []string{"./absent"}, Dir: dir},
		"correct the server's cwd":   {Args: []string{"sh"}, Dir: filepath.Join(dir, "absent")},
	} {
		if _, err := Start(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAConnectionCarriesOneFrameALineAndReportsAnEarlyEnd(t *testing.T) {
	var frames []string
	conn, err := Dial(shell(`read line; printf '%s\r\n\nlast' "$line"`), func(line []byte) { frames = append(frames, string(line)) })
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.Send([]byte("{\n  \"id\": 1\n}"))
	<-conn.Done()
	if _, ended := errors.AsType[Exit](conn.Err()); !ended || !slices.Equal(frames, []string{`{"id":1}`, "last"}) {
		t.Errorf("got %q and %v", frames, conn.Err())
	}
}
