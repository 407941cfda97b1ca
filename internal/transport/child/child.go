// Package child runs a server as a child process, together with everything
// that it starts, and leaves none of it behind but what has detached itself.
package child

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mcpreel/mcpreel/internal/file/pipe"
)

// DefaultGrace is how long a server gets to end after its stdin closes, and
// again after a signal, before the next step is taken.
const DefaultGrace = 3 * time.Second

// afterExit is how long the output of a server that has ended is waited for. It
// matters only if a grandchild holds the pipe open.
const afterExit = 100 * time.Millisecond

// Command says how to start a server.
type Command struct {
	Args []string
	// Env holds NAME=VALUE pairs that are added to our own environment.
	Env []string
	Dir string
	// Stderr gets the server's stderr; nil discards it. An *os.File is handed
	// to the server itself.
	Stderr io.Writer
	// Grace is how long the server gets to end; 0 means three seconds.
	Grace time.Duration
}

// Process is a running server. Read and Write are its stdout and stdin, each for
// one goroutine at a time.
type Process struct {
	stdin, stdout *os.File
	writer        io.Writer // to stdin
	reader        io.Reader // of stdout
	group         *group
	grace         time.Duration
	signalled     atomic.Bool
	escalate      sync.Once
	exited        chan struct{} // the server itself has ended
	gone          chan struct{} // and so has everything that it started
	exit          Exit
}

// Exit is how a server ended.
type Exit struct {
	// Status is its exit status, or as in a shell 128 plus its signal's number.
	Status int
	// Signal names the signal that ended it, if one did.
	Signal string
	// Asked is set if it had been sent a signal through Process.
	Asked bool
}

// Crashed reports whether the server failed of its own accord.
func (e Exit) Crashed() bool { return e.Status != 0 && !e.Asked }

func (e Exit) Error() string {
	if e.Signal != "" {
		return "the server was ended by " + e.Signal
	}
	return fmt.Sprintf("the server exited with status %d", e.Status)
}

// Start starts a server.
func Start(c Command) (*Process, error) {
	cmd, err := c.command()
	if err != nil {
		return nil, err
	}
	p := &Process{grace: cmp.Or(c.Grace, DefaultGrace), exited: make(chan struct{}), gone: make(chan struct{})}
	stdin, ourStdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	ourStdout, stdout, err := outputPipe()
	if err != nil {
		ourStdin.Close()
		return nil, err
	}
	defer stdout.Close()
	p.stdin, p.stdout = ourStdin, ourStdout
	p.writer, p.reader = pipe.Writer(ourStdin), pipe.Reader(ourStdout)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, c.Stderr, afterExit
	if p.group, err = startGroup(cmd); err != nil {
		p.CloseStdin()
		p.CloseStdout()
		return nil, cannotStart(c.Args[0], err)
	}
	go p.watch(cmd)
	return p, nil
}

func (c Command) command() (*exec.Cmd, error) {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return nil, errors.New("the server's command is empty; put one after --")
	}
	if info, err := os.Stat(cmp.Or(c.Dir, ".")); c.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("cannot start %q: its working folder %s does not exist; correct the server's cwd", c.Args[0], c.Dir)
	}
	path, err := c.find()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: c.Args, Dir: c.Dir}
	if len(c.Env) > 0 {
		cmd.Env = append(cmd.Environ(), c.Env...)
	}
	return cmd, nil
}

// find looks the program up as a host would: in the server's own PATH, and
// relative to the server's own working folder.
func (c Command) find() (string, error) {
	name := c.Args[0]
	look := func(path string) (string, error) {
		if !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(c.Dir, path))
		}
		return exec.LookPath(path)
	}
	if filepath.Base(name) != name {
		path, err := look(name)
		if err != nil {
			return "", cannotStart(name, err)
		}
		return path, nil
	}
	search, set := os.LookupEnv("PATH")
	for _, pair := range c.Env {
		if key, value, _ := strings.Cut(pair, "="); isPathVariable(key) {
			search, set = value, true
		}
	}
	if !set {
		search = defaultPath
	}
	for _, dir := range filepath.SplitList(search) {
		if path, err := look(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	next := "install it, or give its absolute path"
	if strings.Contains(name, " ") {
		next = "give the command and each argument as words of their own, without quotes around them all"
	}
	return "", fmt.Errorf("cannot start %q: not found in PATH (%s); %s", name, search, next)
}

func cannotStart(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("cannot start %q: it is not executable; run chmod +x on it, or put its interpreter first", name)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		dir, _ := os.Getwd()
		return fmt.Errorf("cannot start %q: it or its interpreter does not exist (working folder %s); give its absolute path", name, dir)
	}
	return fmt.Errorf("cannot start %q: %w; check that the command runs by itself", name, err)
}

// watch waits for the server, then ends what it left running.
func (p *Process) watch(cmd *exec.Cmd) {
	cmd.Wait() // the state says all that matters
	p.exit = exitOf(cmd.ProcessState)
	p.exit.Asked = p.signalled.Load()
	close(p.exited)
	p.stdout.SetReadDeadline(time.Now().Add(afterExit))
	p.CloseStdin()
	p.group.finish(p.grace)
	close(p.gone)
}

// Read reads the server's stdout. It gives io.EOF once the server has ended and
// all of its output has been read, whoever else holds the pipe.
func (p *Process) Read(b []byte) (int, error) {
	for {
		late := p.hasExited()
		if late {
			p.stdout.SetReadDeadline(time.Now().Add(afterExit))
		}
		n, err := p.reader.Read(b)
		if err == nil {
			return n, nil
		}
		if late || !errors.Is(err, os.ErrDeadlineExceeded) {
			p.CloseStdout()
			return n, io.EOF
		}
	}
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Write writes to the server's stdin.
func (p *Process) Write(b []byte) (int, error) { return p.writer.Write(b) }

// CloseStdin gives the server the end of its input.
func (p *Process) CloseStdin() { p.stdin.Close() }

// CloseStdout makes the server's next write fail, as when a host has gone.
func (p *Process) CloseStdout() { p.stdout.Close() }

// Signal sends sig to the server and to all that it started. What is still
// running after the grace period is killed.
func (p *Process) Signal(sig os.Signal) {
	if p.hasExited() {
		return
	}
	p.signalled.Store(true)
	if !p.group.signal(sig) {
		p.CloseStdin()
	}
	p.escalate.Do(func() {
		go func() {
			if !p.exitsWithin(p.grace) {
				p.group.signal(os.Kill)
			}
		}()
	})
}

// Terminate sends SIGTERM, as Signal does.
func (p *Process) Terminate() { p.Signal(syscall.SIGTERM) }

// Stop closes the server's stdin, and signals it if that does not end it within
// the grace period. It returns when all of its processes have gone.
func (p *Process) Stop() Exit {
	p.CloseStdin()
	if !p.exitsWithin(p.grace) {
		p.Terminate()
	}
	return p.Wait()
}

func (p *Process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// Exited is closed when the server's own process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns when the server and all that it started have gone.
func (p *Process) Wait() Exit {
	<-p.gone
	return p.exit
}
