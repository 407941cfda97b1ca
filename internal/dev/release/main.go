// Release builds mcpreel's archives and their checksums. From the top of the
// checkout:
//
//	go run ./internal/dev/release -version v1.2.3
//
// The binaries are static, and the same source and Go version give the same bytes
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
	out := flag.String("o", ".dist", "write the archives to `DIR`")
	platforms := flag.String("platforms", allPlatforms, "build for this `LIST` of OS/ARCH")
	flag.Parse()
	if err := release(*version, *out, strings.Split(*platforms, ",")); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(version, out string, platforms []string) error {
	if !strings.HasPrefix(version, "v") || strings.ContainsAny(version, ` /\`) {
		return errors.New("name the release with -version, as in -version v1.2.3")
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		files, err := contents(version, goos, goarch)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		pack, suffix := packTar, ".tar.gz"
		if goos == "windows" {
			pack, suffix = packZip, ".zip"
		}
		name := fmt.Sprintf("mcpreel_%s_%s_%s%s", version[1:], goos, goarch, suffix)
		archive, err := pack(files)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o666)
		}
		if err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums, 0o666)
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
	for _, path := range []string{binary, "README.md", "LICENSE"} {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[filepath.Base(path)] = &fstest.MapFile{Data: data, Mode: 0o644, ModTime: stamp}
	}
	files[filepath.Base(binary)].Mode = 0o755
	notices, err := licences(goos, goarch)
	files["THIRD_PARTY_LICENSES"] = &fstest.MapFile{Data: notices, Mode: 0o644, ModTime: stamp}
	return files, err
}

// goFor runs the go command for a platform, with nothing of this machine's own
// settings that could change a binary.
func goFor(goos, goarch string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return string(out), err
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
