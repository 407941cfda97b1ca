package child

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// TestMain lets the test binary play a part, named by its first argument.
func TestMain(m *testing.M) {
	start := func(flags uint32, args ...string) {
		cmd := exec.Command(os.Args[0], args...)
		cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{CreationFlags: flags}
		cmd.Start()
	}
	switch args := append(os.Args[1:], "", "", ""); args[0] {
	case "echo":
		fmt.Println(strings.Join(os.Args[2:], "|"))
		io.Copy(io.Discard, os.Stdin)
		os.Exit(3)
	case "witness": // answers on a connection for as long as both live
		conn, _ := net.Dial("tcp", args[1])
		io.Copy(conn, conn)
	case "server": // starts a witness, and ends with its input or never
		var flags uint32
		if strings.Contains(args[1], "detached") {
			flags = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP
		}
		start(flags, "witness", args[2])
		if io.Copy(io.Discard, os.Stdin); strings.Contains(args[1], "stubborn") {
			time.Sleep(time.Hour)
		}
	case "recorder": // starts a server, and looks at its job once for each line
		p, _ := Start(Command{Args: []string{os.Args[0], "server", args[1], args[2]}})
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println() {
			p.group.spareDetached()
		}
	default:
		os.Exit(m.Run())
	}
}

// awaitWitness calls start with an address, and returns a function that reports
// whether the process which connected to it is alive.
func awaitWitness(t *testing.T, start func(address string)) (alive func() bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	start(listener.Addr().String())
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return func() bool {
		conn.Write([]byte{0})
		_, err := conn.Read(make([]byte, 1))
		return err == nil
	}
}

// outlives asks several times, since Windows ends a process a moment after it
// is told to.
func outlives(alive func() bool) bool {
	for range 2000 {
		if !alive() {
			return false
		}
	}
	return true
}

func TestOnlyADetachedProcessOutlivesTheServer(t *testing.T) {
	for _, kind := range []string{"attached", "detached", "attached,stubborn", "detached,stubborn"} {
		var p *Process
		alive := awaitWitness(t, func(address string) {
			var err error
			if p, err = Start(Command{Args: []string{os.Args[0], "server", kind, address}, Grace: 50 * time.Millisecond}); err != nil {
				t.Fatal(err)
			}
		})
		p.Stop()
		io.Copy(io.Discard, p) // ends although the witness holds the pipe
		if want := strings.Contains(kind, "detached"); outlives(alive) != want {
			t.Errorf("%s: alive is %v", kind, !want)
		}
	}
}

func TestOnlyADetachedProcessOutlivesAKilledRecorder(t *testing.T) {
	for _, kind := range []string{"attached,stubborn", "detached"} {
		recorder := exec.Command(os.Args[0], "recorder", kind)
		stdin, _ := recorder.StdinPipe()
		stdout, _ := recorder.StdoutPipe()
		alive := awaitWitness(t, func(address string) {
			recorder.Args = append(recorder.Args, address)
			if err := recorder.Start(); err != nil {
				t.Fatal(err)
			}
		})
		fmt.Fprintln(stdin)
		stdout.Read(make([]byte, 1))
		recorder.Process.Kill()
		recorder.Wait()
		if want := kind == "detached"; outlives(alive) != want {
			t.Errorf("%s: alive is %v", kind, !want)
		}
	}
}

func TestAShimIsFoundOnThePathAndPassesOnItsStatus(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "shim.cmd"), []byte(`@"`+os.Args[0]+"\" echo %*\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	p, err := Start(Command{Args: []string{"shim", "-y", "two words"}, Env: []string{"Path=" + dir}, Grace: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(p).ReadString('\n')
	if exit := p.Stop(); line != "-y|two words\n" || exit != (Exit{Status: 3}) {
		t.Errorf("said %q, and ended with %+v", line, exit)
	}
}
