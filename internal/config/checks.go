package config

import (
	"os"
	"path/filepath"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
)

// Checks is what a profile has for `mcpreel check`. Its paths lead from the working
// directory, and are "" or nil where the profile has none.
type Checks struct {
	Snapshot, Cassette string
	Suites             []string
	// Approval and Skip are diff's --policy approval and --skip.
	Approval bool
	Skip     []string
	// TextOnly is that of lint.
	TextOnly []string
	// AllowWrites and AllowTools are those of verify.
	AllowWrites bool
	AllowTools  []string
}

// checkKeys are the keys of a profile that make its Checks.
var checkKeys = []string{"snapshot", "cassette", "suites", "policy", "skip", "text-only", "allow-writes", "allow-tool"}

func (c *Config) readChecks(fields map[string]*yamlfile.Node) Checks {
	checks := Checks{
		Snapshot: c.nearby(fields["snapshot"].Text()), Cassette: c.nearby(fields["cassette"].Text()),
		AllowWrites: fields["allow-writes"].Bool(), AllowTools: fields["allow-tool"].Texts(), TextOnly: fields["text-only"].Texts(),
	}
	policy := fields["policy"].Text()
	if checks.Approval, checks.Skip = policy == "approval", fields["skip"].Texts(); fields["policy"] != nil && !checks.Approval && policy != "breaking" {
		fields["policy"].Fail(`"policy" is breaking or approval, not %q`, policy)
	}
	for _, suite := range fields["suites"].Texts() {
		checks.Suites = append(checks.Suites, c.nearby(suite))
	}
	for _, key := range []string{"allow-writes", "allow-tool"} {
		if fields[key] != nil && checks.Cassette == "" && checks.Suites == nil {
			fields[key].Fail(`%q says which calls of a "cassette", or of a model in "suites", are made, and this server has neither; add one, or remove the key`, key)
		}
	}
	return checks
}

// Checks returns those of one of ServerNames.
func (c *Config) Checks(name string) Checks { return c.servers[name].checks }

// nearby is resolve for a path that a report will show, and so should not be absolute.
func (c *Config) nearby(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	dir, _ := os.Getwd()
	if relative, err := filepath.Rel(dir, c.resolve(path)); err == nil {
		return relative
	}
	return c.resolve(path)
}
