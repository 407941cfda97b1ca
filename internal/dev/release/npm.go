package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
)

const nodeSource = "sdk/node"

// nodeNames returns what Node calls the platform's system and processor.
func (p platform) nodeNames() (system, cpu string) {
	names := map[string]string{"windows": "win32", "amd64": "x64"}
	return cmp.Or(names[p.goos], p.goos), cmp.Or(names[p.goarch], p.goarch)
}

func (p platform) npmName() string {
	system, cpu := p.nodeNames()
	return "@mcpreel/" + system + "-" + cpu
}

// npmBinary packs one platform's files, which npm installs only on that platform.
func npmBinary(version string, p platform, files fstest.MapFS) (artifact, error) {
	system, cpu := p.nodeNames()
	return packNPM(p.npmName(), version, files, map[string]any{
		"description": "The mcpreel program for " + system + " on " + cpu,
		"license":     "MIT", "os": []string{system}, "cpu": []string{cpu}, "preferUnplugged": true,
	})
}

// npmPackage compiles and packs sdk/node, with the platforms' packages as optional
// dependencies. It needs npm, which fetches the compiler and nothing else.
func npmPackage(version string, platforms []platform) (artifact, error) {
	text, err := os.ReadFile(filepath.Join(nodeSource, "package.json"))
	if err != nil {
		return artifact{}, err
	}
	var manifest map[string]any
	if err := json.Unmarshal(text, &manifest); err != nil {
		return artifact{}, err
	}
	dir, err := os.MkdirTemp("", "mcpreel-release-")
	if err != nil {
		return artifact{}, err
	}
	defer os.RemoveAll(dir)
	tools, _ := manifest["devDependencies"].(map[string]any)
	if _, err := output(nil, "npm", "exec", "--yes", "--ignore-scripts", fmt.Sprint("--package=typescript@", tools["typescript"]), "--",
		"tsc", "--project", nodeSource, "--noCheck", "--types", "null", "--outDir", dir); err != nil {
		return artifact{}, err
	}
	compiled, _ := filepath.Glob(filepath.Join(dir, "*"))
	files := fstest.MapFS{}
	if err := cmp.Or(add(files, "dist/", compiled...), add(files, "", "README.md", "LICENSE")); err != nil {
		return artifact{}, err
	}
	binaries := map[string]string{}
	for _, p := range platforms {
		binaries[p.npmName()] = version
	}
	manifest["optionalDependencies"] = binaries
	delete(manifest, "devDependencies")
	return packNPM("mcpreel", version, files, manifest)
}

// packNPM returns a tarball as npm pack would lay it out and name it.
func packNPM(name, version string, files fstest.MapFS, manifest map[string]any) (artifact, error) {
	manifest["name"], manifest["version"] = name, version
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return artifact{}, err
	}
	packed := fstest.MapFS{"package/package.json": {Data: text, Mode: 0o644, ModTime: stamp}}
	for path, file := range files {
		packed["package/"+path] = file
	}
	data, err := packTar(packed)
	return artifact{strings.NewReplacer("@", "", "/", "-").Replace(name) + "-" + version + ".tgz", data}, err
}
