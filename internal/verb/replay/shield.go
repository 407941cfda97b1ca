package replay

import (
	"errors"
	"io"
	"os"
	"os/exec"
)

// shielded is set for the process that Shield starts.
const shielded = "MCPREEL_SHIELDED"

// Shield runs this command again as a child, passes stdin on to it, and returns its status.
// In that child it does nothing, and ran is false.
//
// Some clients end their servers with SIGKILL, after which a supervised process could
// neither store its recording nor tell the test what it did not get. Now the signal hits
// the shield, and the child only sees its input end.
func Shield() (ran bool, status int, err error) {
	if os.Getenv(shielded) != "" {
		return false, 0, os.Unsetenv(shielded)
	}
	self, err := os.Executable()
	if err != nil {
		return false, 0, err
	}
	child := &exec.Cmd{Path: self, Args: os.Args, Env: append(os.Environ(), shielded+"=1"), Stdout: os.Stdout, Stderr: os.Stderr}
	stdin, err := child.StdinPipe()
	if err != nil {
		return false, 0, err
	}
	go func() {
		io.Copy(stdin, os.Stdin) // an error is an end too
		stdin.Close()
	}()
	err = child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return true, exit.ExitCode(), nil
	}
	return true, 0, err
}
