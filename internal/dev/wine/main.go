// Wine runs the go command for Windows, and what it builds under Wine:
//
//	go run ./internal/dev/wine run ./cmd/mcpreel demo
//	go run ./internal/dev/wine test -short ./internal/transport/child
//
// Each run has a new Wine prefix, which is removed afterwards.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) < 3 || os.Args[1] != "run" && os.Args[1] != "test" {
		fmt.Fprintln(os.Stderr, "usage: wine run|test [FLAG...] PACKAGE [ARG...]")
		os.Exit(2)
	}
	if err := underWine(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "wine:", err)
		os.Exit(1)
	}
}

func underWine(verb string, args []string) error {
	dir, err := os.MkdirTemp("", "mcpreel-wine")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	prefix := filepath.Join(dir, "prefix")
	// The overrides keep Wine from downloading .NET and a browser, and from
	// adding to the desktop's menus.
	env := append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0", "DISPLAY=", "LC_ALL=C.UTF-8",
		"WINEPREFIX="+prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree=;mshtml=;winemenubuilder.exe=")
	run := func(words ...string) error {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = env, os.Stdout, os.Stderr
		return cmd.Run()
	}

	// The server stays up between programs, and takes the prefix's processes
	// with it at the end.
	if err := errors.Join(os.Mkdir(prefix, 0o700), run("wineserver", "--persistent")); err != nil {
		return fmt.Errorf("%w; install Debian's wine and wine64", err)
	}
	defer run("wineserver", "--wait")
	defer run("wineserver", "--kill")
	boot := exec.Command("wine", "wineboot", "--init") // it complains of the 32-bit parts, which are not needed
	if boot.Env = env; boot.Run() != nil {
		return errors.New("`wine wineboot --init` failed; run it to see why")
	}
	if err := addRandomLibrary(filepath.Join(prefix, "drive_c", "windows", "system32")); err != nil {
		return err
	}
	overlay, err := writeOverlay(dir)
	if err != nil {
		return err
	}
	words := []string{"go", verb, "-exec", "wine", "-overlay", overlay}
	if verb == "test" {
		words = append(words, "-vet=off")
	}
	return run(append(words, args...)...)
}

// writeOverlay makes os.RemoveAll delete files as it does on older versions of
// Windows. Wine 8 lacks the newer call, and says so with an error that Go does
// not expect.
func writeOverlay(dir string) (path string, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	original := filepath.Join(strings.TrimSpace(string(root)), "src", "internal", "syscall", "windows", "at_windows.go")
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	const declaration = "var TestDeleteatFallback bool"
	if !bytes.Contains(source, []byte(declaration)) {
		return "", fmt.Errorf("%s no longer has %q; see whether os.RemoveAll works under Wine without it", original, declaration)
	}
	source = bytes.Replace(source, []byte(declaration), []byte(declaration+" = true"), 1)
	changed, path := filepath.Join(dir, "at_windows.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	return path, errors.Join(err, os.WriteFile(changed, source, 0o600), os.WriteFile(path, overlay, 0o600))
}
