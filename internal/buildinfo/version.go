// Package buildinfo says what this binary was built from.
package buildinfo

import "runtime/debug"

// version is set by the linker in a release archive.
var version string

// Version returns the release, the module's version, or "devel".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
