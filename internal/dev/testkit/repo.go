package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a git repository in a temporary folder.
type Repo struct {
	Dir string
	t   testing.TB
}

// NewRepo makes an empty repository on the branch main, and skips the test if
// there is no git.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is absent")
	}
	r := &Repo{t.TempDir(), t}
	r.Git("init", "-q", "-b", "main")
	return r
}

// Git runs git without the user's configuration, and returns its output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write puts files, by their names with slashes, into the work tree.
func (r *Repo) Write(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		path := filepath.Join(r.Dir, filepath.FromSlash(name))
		os.MkdirAll(filepath.Dir(path), 0o777)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files, commits the whole work tree, and returns the commit's id.
func (r *Repo) Commit(files map[string]string) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "-q", "--allow-empty", "-m", "test")
	return r.Git("rev-parse", "HEAD")
}

// ShallowClone clones the newest commit of the current branch, as CI does.
func (r *Repo) ShallowClone() *Repo {
	r.t.Helper()
	clone := &Repo{r.t.TempDir(), r.t}
	clone.Git("clone", "-q", "--depth=1", "--no-local", r.Dir, ".")
	return clone
}
