package term

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func TestAClassicConsoleIsAskedToActOnColours(t *testing.T) {
	if os.Getenv("OWN_CONSOLE") == "" {
		again := exec.Command(os.Args[0], "-test.run", t.Name())
		again.Env = append(os.Environ(), "OWN_CONSOLE=1", "NO_COLOR=", "TERM=")
		again.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	console, err := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer console.Close()
	handle, mode := windows.Handle(console.Fd()), uint32(windows.ENABLE_PROCESSED_OUTPUT)
	windows.SetConsoleMode(handle, mode)
	coloured := StyleFor(console)
	if windows.GetConsoleMode(handle, &mode); !coloured || mode&windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING == 0 {
		t.Errorf("coloured is %v, and the console's mode %#x", coloured, mode)
	}
}
