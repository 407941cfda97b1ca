package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// programs are put on the PATH of every test, as real executables. A test file
// adds the servers and clients that it needs in its init.
var programs = map[string]func(){"mcpreel": main}

func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, programs)
}

// TestScripts runs testdata/script/*.txtar. Besides testscript's own commands
// there are "status N PROGRAM ARG...", which checks an exact exit status, and
// the variables $GOSDK_SERVER and, under the condition [shared], $SHARED.
func TestScripts(t *testing.T) {
	shared, hasShared := testkit.SharedDir()
	server := testkit.GoSDKServer(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SHARED", shared)
			env.Setenv("GOSDK_SERVER", server)
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "shared" {
				return false, errors.New("unknown condition " + name)
			}
			return hasShared, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got, err := statusOf(ts.Exec(args[1], args[2:]...))
				ts.Check(err)
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
		},
	})
}

func statusOf(err error) (int, error) {
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// outcome is how a program ended.
type outcome struct {
	stdout, stderr string
	status         int
}

// finish runs a command to its end, with input on its stdin.
func finish(t testing.TB, cmd *exec.Cmd, input string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	status, err := statusOf(cmd.Run())
	if err != nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), status}
}

// mcpreel runs the program with no input, and checks its exit status.
func mcpreel(t testing.TB, status int, args ...string) outcome {
	t.Helper()
	got := finish(t, exec.CommandContext(t.Context(), "mcpreel", args...), "")
	if got.status != status {
		t.Fatalf("mcpreel %q: exit status %d, want %d\n%s%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got
}

func TestEveryVerbIsKnownByItsName(t *testing.T) {
	for name, verb := range verbs {
		if got := verb().Name(); got != name {
			t.Errorf("%s is listed as %s", got, name)
		}
	}
}

func TestEveryVerbHasAnExample(t *testing.T) {
	for _, verb := range newRoot().Commands() {
		if !verb.Hidden && (!strings.Contains(verb.Example, "mcpreel "+verb.Name()) || verb.GroupID == "") {
			t.Errorf("%s needs an example and a group", verb.Name())
		}
	}
}
