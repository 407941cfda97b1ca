// Release builds mcpreel's archives, npm packages and wheels, and their checksums. From
// the top of the checkout:
//
//	go run ./internal/dev/release -version v1.2.3
//
// The binaries are static, and the same source and Go version give the same archives
// on any machine.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

const (
	program      = "./cmd/mcpreel"
	versionVar   = "github.com/mcpreel/mcpreel/internal/buildinfo.version"
	allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the release's `VERSION`, such as v1.2.3")
	out := flag.String("o", ".dist", "write the files to `DIR`")
	platforms := flag.String("platforms", allPlatforms, "build for this `LIST` of OS/ARCH")
	packages := flag.Bool("packages", true, "also build the npm packages and the wheels, which needs npm and pip")
	flag.Parse()
	if err := release(*version, *out, strings.Split(*platforms, ","), *packages); err != nil {
		log.Fatal("release: ", err)
	}
}

type platform struct{ goos, goarch string }

// artifact is a file of the release.
type artifact struct {
	name string
	data []byte
}

// packer makes an artifact of one platform's files. The version has no "v".
type packer func(version string, p platform, files fstest.MapFS) (artifact, error)

func release(version, out string, names []string, packages bool) error {
	if !strings.HasPrefix(version, "v") || strings.ContainsAny(version, ` /\`) {
		return errors.New("name the release with -version, as in -version v1.2.3")
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var checksums []byte
	write := func(a artifact, err error) error {
		if err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(a.data), a.name)
		fmt.Println(filepath.Join(out, a.name))
		return os.WriteFile(filepath.Join(out, a.name), a.data, 0o666)
	}
	var platforms []platform
	for _, name := range names {
		goos, goarch, _ := strings.Cut(name, "/")
		platforms = append(platforms, platform{goos, goarch})
	}
	packers := []packer{archive}
	if packages {
		packers = append(packers, npmBinary, wheel)
		if err := write(npmPackage(version[1:], platforms)); err != nil {
			return err
		}
	}
	for i, p := range platforms {
		files, err := contents(version, p.goos, p.goarch)
		for _, pack := range packers {
			if err == nil {
				err = write(pack(version[1:], p, files))
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums, 0o666)
}

func archive(version string, p platform, files fstest.MapFS) (artifact, error) {
	pack, suffix := packTar, ".tar.gz"
	if p.goos == "windows" {
		pack, suffix = packZip, ".zip"
	}
	data, err := pack(files)
	return artifact{fmt.Sprintf("mcpreel_%s_%s_%s%s", version, p.goos, p.goarch, suffix), data}, err
}

// contents returns the files of one platform's archive.
func contents(version, goos, goarch string) (fstest.MapFS, error) {
	dir, err := os.MkdirTemp("", "mcpreel-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "mcpreel")
	if goos == "windows" {
		binary += ".exe"
	}
	if _, err := goFor(goos, goarch, "build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X "+versionVar+"="+version, "-o", binary, program); err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	if err := add(files, "", binary, "README.md", "LICENSE"); err != nil {
		return nil, err
	}
	files[filepath.Base(binary)].Mode = 0o755
	notices, err := licences(goos, goarch)
	files["THIRD_PARTY_LICENSES"] = &fstest.MapFile{Data: notices, Mode: 0o644, ModTime: stamp}
	return files, err
}

// add reads the files at paths into files, each under prefix and its own name.
func add(files fstest.MapFS, prefix string, paths ...string) error {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		files[prefix+filepath.Base(path)] = &fstest.MapFile{Data: data, Mode: 0o644, ModTime: stamp}
	}
	return nil
}

// goFor runs the go command for a platform, with nothing of this machine's own
// settings that could change a binary.
func goFor(goos, goarch string, args ...string) (string, error) {
	return output([]string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOWORK=off"}, "go", args...)
}

// output runs a program with more variables, and returns what it printed.
func output(env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return string(out), nil
}

// licences gathers the licences of the modules in a binary, which ask to go with it.
func licences(goos, goarch string) ([]byte, error) {
	list, err := goFor(goos, goarch, "list", "-deps", "-f", `{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{"\n"}}{{end}}{{end}}`, program)
	if err != nil {
		return nil, err
	}
	var notices []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		if module == "" {
			continue
		}
		paths, _ := filepath.Glob(filepath.Join(dir, "[LN][IO][CT][EI]*")) // LICENSE, NOTICE and the like
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no licence file", module)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			notices = fmt.Appendf(notices, "==== %s: %s\n\n%s\n", module, filepath.Base(path), text)
		}
	}
	return notices, nil
}
