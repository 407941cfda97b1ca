package buildinfo

import (
	"encoding/json"
	"errors"
	"io"
	"runtime/debug"
	"strings"
)

// The parts of CycloneDX 1.6 that we fill in.
type (
	bom struct {
		Format       string       `json:"bomFormat"`
		SpecVersion  string       `json:"specVersion"`
		Version      int          `json:"version"`
		Metadata     metadata     `json:"metadata"`
		Components   []component  `json:"components"`
		Dependencies []dependency `json:"dependencies"`
	}
	metadata struct {
		Component component `json:"component"`
	}
	component struct {
		Type       string     `json:"type"`
		Ref        string     `json:"bom-ref"`
		Name       string     `json:"name"`
		Version    string     `json:"version"`
		PURL       string     `json:"purl"`
		Properties []property `json:"properties,omitempty"`
	}
	property struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	dependency struct {
		Ref       string   `json:"ref"`
		DependsOn []string `json:"dependsOn"`
	}
)

func newComponent(kind, path, version string) component {
	purl := "pkg:golang/" + path + "@" + strings.ReplaceAll(version, "+", "%2B")
	return component{Type: kind, Ref: purl, Name: path, Version: version, PURL: purl}
}

// WriteSBOM writes the modules that this binary was built from as CycloneDX. It
// has no time or serial number, so one binary always gives the same bytes.
func WriteSBOM(w io.Writer) error {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("this binary has no build information; build it with the go command")
	}
	self := newComponent("application", info.Main.Path, Version())
	for _, s := range info.Settings {
		if s.Key == "GOOS" || s.Key == "GOARCH" || s.Key == "CGO_ENABLED" || s.Key == "vcs.revision" {
			self.Properties = append(self.Properties, property{"go:build:" + s.Key, s.Value})
		}
	}
	toolchain, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "go"), " ")
	components := []component{newComponent("library", "stdlib", toolchain)}
	for _, module := range info.Deps {
		c := newComponent("library", module.Path, module.Version)
		// Go's sum is of a list of files, so it is no hash of any one artifact.
		c.Properties = []property{{"go:module:sum", module.Sum}}
		components = append(components, c)
	}
	uses := dependency{Ref: self.Ref}
	for _, c := range components {
		uses.DependsOn = append(uses.DependsOn, c.Ref)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(bom{"CycloneDX", "1.6", 1, metadata{self}, components, []dependency{uses}})
}
