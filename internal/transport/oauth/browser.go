package oauth

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// OpenBrowser starts $BROWSER, or the system's own, on an http or https address.
// It does not wait for it.
func OpenBrowser(address string) error {
	command := []string{os.Getenv("BROWSER")}
	if _, err := exec.LookPath(command[0]); err != nil {
		command = strings.Fields(command[0]) // a program with arguments, or nothing
	}
	switch {
	case len(command) > 0:
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		command = []string{"xdg-open"}
	}
	cmd := exec.Command(command[0], append(command[1:], address)...)
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
