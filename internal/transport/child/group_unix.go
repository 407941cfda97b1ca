//go:build unix

package child

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// defaultPath is searched when there is no PATH, as execvp does.
const defaultPath = "/usr/bin:/bin"

func isPathVariable(name string) bool { return name == "PATH" }

func outputPipe() (r, w *os.File, err error) { return os.Pipe() }

// group is a server's process group, and a guard that kills the group if we are
// killed ourselves: a shell that waits for the end of a pipe that only we hold.
type group struct {
	id       int
	guard    *exec.Cmd
	lifeline io.Closer
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid}
	guard := exec.Command("/bin/sh", "-c", `read line; kill -s KILL -- "-$1"`, "mcpreel-guard", strconv.Itoa(g.id))
	guard.Env, guard.Dir, guard.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setpgid: true}
	// Where there is no shell, the server still gets the end of its input.
	if lifeline, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.guard, g.lifeline = guard, lifeline
	}
	return g, nil
}

// signal reports whether any process of the group got sig.
func (g *group) signal(sig os.Signal) bool {
	number, ok := sig.(syscall.Signal)
	return ok && syscall.Kill(-g.id, number) == nil
}

// finish ends what is left of the group after its leader.
func (g *group) finish(grace time.Duration) {
	if g.signal(syscall.SIGTERM) {
		for deadline := time.Now().Add(grace); g.running() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		g.signal(syscall.SIGKILL)
	}
	if g.guard != nil {
		g.guard.Process.Kill()
		g.guard.Wait()
	}
}

func exitOf(state *os.ProcessState) Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Exit{Status: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return Exit{Status: state.ExitCode()}
}
