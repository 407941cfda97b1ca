package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"
)

// wheelTags say where a wheel may be installed. The binary is static, so it needs no
// particular C library, and Go runs on macOS from version 12 on.
var wheelTags = map[platform]string{
	{"linux", "amd64"}:   "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
	{"linux", "arm64"}:   "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
	{"darwin", "amd64"}:  "macosx_12_0_x86_64",
	{"darwin", "arm64"}:  "macosx_12_0_arm64",
	{"windows", "amd64"}: "win_amd64",
	{"windows", "arm64"}: "win_arm64",
}

// wheel has pip build sdk/python around one platform's files. sdk/python/hatch_build.py
// reads the variables.
func wheel(version string, p platform, files fstest.MapFS) (artifact, error) {
	if wheelTags[p] == "" {
		return artifact{}, errors.New("no wheel is known for this platform; add -packages=false")
	}
	dir, err := os.MkdirTemp("", "mcpreel-release-")
	if err != nil {
		return artifact{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, files); err != nil {
		return artifact{}, err
	}
	env := []string{"MCPREEL_WHEEL_FILES=" + dir, "MCPREEL_WHEEL_VERSION=" + version, "MCPREEL_WHEEL_PLATFORM=" + wheelTags[p],
		fmt.Sprint("SOURCE_DATE_EPOCH=", stamp.Unix())}
	if _, err := output(env, "python3", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", dir, "./sdk/python"); err != nil {
		return artifact{}, err
	}
	built, _ := filepath.Glob(filepath.Join(dir, "*.whl"))
	if len(built) != 1 {
		return artifact{}, fmt.Errorf("pip built %d wheels", len(built))
	}
	data, err := os.ReadFile(built[0])
	return artifact{filepath.Base(built[0]), data}, err
}
