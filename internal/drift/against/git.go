package against

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Git is only read here: nothing in the repository changes, and nothing is fetched.

// File is a file that is in the work tree, was there at the ref, or both.
type File struct {
	// Path starts as the path that was asked for.
	Path string
	// Present says that the work tree has it.
	Present bool
	// InFolder says that it was found in a folder, and not named itself.
	InFolder bool

	dir, name string // where git runs, and the file's name from there
	blob      string
	// folder is set for a folder cassette, and members are then its files at the ref.
	folder  bool
	members []File
}

// Committed reports whether the ref has the file.
func (f File) Committed() bool { return f.blob != "" || len(f.members) > 0 }

// Read returns the file's bytes at the ref as a checkout would write them, so
// Git LFS and other filters apply.
func (f File) Read(ctx context.Context) ([]byte, error) {
	return git(ctx, f.dir, "cat-file", "--filters", "--path="+f.name, f.blob)
}

// List returns the file at path or, for a folder, the files below it that git
// does not ignore, in order. A path that is on neither side gives none.
func List(ctx context.Context, ref, path string) ([]File, error) {
	dir, name := anchor(path)
	commit, prefix, err := resolve(ctx, dir, ref, path)
	if err != nil {
		return nil, err
	}
	files := map[string]*File{}
	at := func(found string) *File {
		if files[found] == nil {
			below, _ := filepath.Rel(filepath.FromSlash(name), filepath.FromSlash(found))
			files[found] = &File{Path: filepath.Join(path, below), InFolder: below != ".", dir: dir, name: prefix + found}
		}
		return files[found]
	}
	committed, err := git(ctx, dir, "ls-tree", "-r", "-z", commit, "--", name)
	if err != nil {
		return nil, err
	}
	for record := range strings.SplitSeq(string(committed), "\x00") {
		// A regular file's mode starts with 100; links and submodules have others.
		if info, found, _ := strings.Cut(record, "\t"); strings.HasPrefix(info, "100") {
			at(found).blob = info[strings.LastIndexByte(info, ' ')+1:]
		}
	}
	current := []byte(name)
	if name == "." {
		if current, err = git(ctx, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard"); err != nil {
			return nil, err
		}
	}
	for found := range strings.SplitSeq(string(current), "\x00") {
		if isFile(filepath.Join(dir, found)) {
			at(found)
		}
	}
	var list []File
	for found, f := range files {
		f.Present = isFile(filepath.Join(dir, found))
		list = append(list, *f)
	}
	slices.SortFunc(list, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return list, nil
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// anchor splits a path into the deepest folder that exists and the rest, so that
// git finds the path's own repository, also for a folder that was deleted.
func anchor(path string) (dir, rest string) {
	dir, rest = filepath.Clean(atomicfile.Resolve(path)), "."
	for {
		if info, err := os.Stat(dir); err == nil && info.IsDir() || dir == filepath.Dir(dir) {
			return dir, filepath.ToSlash(rest)
		}
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
	}
}

// resolve returns the commit that ref names, and the way from the top of the work
// tree to dir.
func resolve(ctx context.Context, dir, ref, path string) (commit, prefix string, err error) {
	if ref == "" || strings.HasPrefix(ref, "-") {
		return "", "", fmt.Errorf("%q is no git ref; name a branch, a tag or a commit, such as origin/main", ref)
	}
	facts, err := git(ctx, dir, "rev-parse", "--is-shallow-repository", "--show-prefix")
	if errors.Is(err, exec.ErrNotFound) {
		return "", "", errors.New("git is not on the PATH; install it, or compare two files with `mcpreel diff OLD NEW`")
	} else if err != nil {
		return "", "", fmt.Errorf("%s is in no git repository that can be read (%w); compare two files with `mcpreel diff OLD NEW`", path, err)
	}
	shallow, prefix, _ := strings.Cut(strings.TrimSuffix(string(facts), "\n"), "\n")
	id, err := git(ctx, dir, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	switch {
	case err == nil:
		return strings.TrimSpace(string(id)), prefix, nil
	case shallow == "true":
		return "", "", fmt.Errorf("this is a shallow clone, and it lacks %s; run `%s`", ref, fetchCommand(ctx, dir, ref))
	}
	return "", "", fmt.Errorf("git knows no commit %q; check the name with `git branch --all`, or run `git fetch`", ref)
}

// fetchCommand returns the command after which a shallow clone has ref.
func fetchCommand(ctx context.Context, dir, ref string) string {
	list, _ := git(ctx, dir, "remote")
	remote, remotes := "origin", strings.Fields(string(list))
	if len(remotes) > 0 && !slices.Contains(remotes, remote) {
		remote = remotes[0]
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(ref, "^", "~"), "~")
	source := name + ":" + name
	if first, branch, ok := strings.Cut(strings.TrimPrefix(name, "refs/remotes/"), "/"); ok && slices.Contains(remotes, first) {
		remote, source = first, branch+":refs/remotes/"+first+"/"+branch
	}
	_, unknown := git(ctx, dir, "rev-parse", "--verify", "--quiet", name)
	switch hash := len(name) >= 7 && strings.Trim(name, "0123456789abcdef") == ""; {
	case hash && len(ref) >= 40 && name == ref:
		return term.Command("git", "fetch", "--depth=1", remote, ref)
	case hash, name != ref && unknown == nil:
		return term.Command("git", "fetch", "--unshallow", remote)
	case name != ref:
		return term.Command("git", "fetch", "--unshallow", remote, source)
	}
	return term.Command("git", "fetch", "--depth=1", remote, source)
}

func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return gitWithInput(ctx, dir, "", args...)
}

func gitWithInput(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &stderr
	// A hook of git sets these for the top of the work tree, which dir need not be.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_INDEX_FILE=") || strings.HasPrefix(v, "GIT_DIR=") && os.Getenv("GIT_WORK_TREE") == ""
	})
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	out, err := io.ReadAll(io.LimitReader(stdout, textfile.MaxSize+1))
	if len(out) > textfile.MaxSize {
		cmd.Process.Kill()
		cmd.Wait()
		return nil, fmt.Errorf("git %s: more than the limit of %d MiB", args[0], textfile.MaxSize>>20)
	}
	if err = errors.Join(err, cmd.Wait()); err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(stderr.String()+"\n"+err.Error()), "\n")
		return nil, fmt.Errorf("git %s: %s", args[0], cause)
	}
	return out, nil
}
