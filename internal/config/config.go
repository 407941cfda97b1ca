// Package config reads mcpreel.yaml, which holds the settings that a command
// line would otherwise carry. docs/config.md describes it.
package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/normalize"
)

// FileName is the name that Find looks for.
const FileName = "mcpreel.yaml"

// Config is one file's settings. The zero Config stands for no file.
type Config struct {
	// Path is the file that it was read from.
	Path string
	// Record and Replay are values for the flags of those verbs.
	Record, Replay []Setting
	// Levels is the section "rules".
	Levels Levels

	rules   normalize.Rules // without Vars
	vars    map[string]template
	servers map[string]profile
}

// Setting is a value for a flag that the command line leaves out.
type Setting struct {
	Flag string
	// Values has one value for each time that the flag would be given.
	Values []string
	// Where is its "file:line".
	Where string
}

// Find returns the nearest mcpreel.yaml beside the cassette or in a folder above
// it, and "" if there is none. With no cassette, it starts from the working
// directory.
func Find(cassette string) string {
	dir := filepath.Dir(cassette)
	if info, err := os.Stat(cassette); err == nil && info.IsDir() {
		dir = cassette
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	for ; ; dir = filepath.Dir(dir) {
		// To pass over the other spelling would leave its secrets unredacted.
		for _, name := range [...]string{FileName, "mcpreel.yml"} {
			path := filepath.Join(dir, name)
			if _, err := os.Lstat(path); err == nil {
				return path
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// For reads the file at path or, if path is "", the one that Find gives for the
// cassette. Where there is none, it returns the zero Config.
func For(path, cassette string) (*Config, error) {
	if path == "" {
		if path = Find(cassette); path == "" {
			return &Config{}, nil
		}
	}
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return FromYAML(path, root)
}

// FromYAML is For for a file that has been parsed.
func FromYAML(path string, root *yamlfile.Node) (*Config, error) {
	c := &Config{Path: path}
	c.read(root)
	if err := root.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// keys are the top-level keys of the file.
var keys = []string{"secret-env", "redact", "redact-personal", "keep", "volatile", "volatile-pattern", "ignore", "var", "exact", "record", "replay", "rules", "servers"}

func (c *Config) read(root *yamlfile.Node) {
	for _, e := range root.Entries() {
		if _, ok := recordFlags[e.Key]; ok {
			e.Value.Fail("unknown key %q here; indent it under record:", e.Key)
		} else if _, ok := replayFlags[e.Key]; ok {
			e.Value.Fail("unknown key %q here; indent it under replay:", e.Key)
		}
	}
	fields := root.Fields(keys...)
	c.rules = normalize.Rules{
		SecretEnv:        checked(fields["secret-env"], func(s []string) normalize.Rules { return normalize.Rules{SecretEnv: s} }),
		Redact:           checked(fields["redact"], func(s []string) normalize.Rules { return normalize.Rules{Redact: s} }),
		Keep:             checked(fields["keep"], func(s []string) normalize.Rules { return normalize.Rules{Keep: s} }),
		Volatile:         checked(fields["volatile"], func(s []string) normalize.Rules { return normalize.Rules{Volatile: s} }),
		VolatilePatterns: checked(fields["volatile-pattern"], func(s []string) normalize.Rules { return normalize.Rules{VolatilePatterns: s} }),
		Ignore:           checked(fields["ignore"], func(s []string) normalize.Rules { return normalize.Rules{Ignore: s} }),
		Exact:            fields["exact"].Bool(),
		RedactPersonal:   fields["redact-personal"].Bool(),
	}
	c.vars = templates(fields["var"])
	for _, e := range fields["var"].Entries() {
		if _, err := normalize.New(normalize.Rules{Vars: map[string]string{e.Key: e.Value.Text()}}); err != nil {
			e.Value.Fail("%v", err)
		}
	}
	c.Record = c.settings(fields["record"], recordFlags)
	c.Replay = c.settings(fields["replay"], replayFlags)
	c.servers = map[string]profile{}
	for _, e := range fields["servers"].Entries() {
		fields := e.Value.Fields(slices.Concat(commandKeys, urlKeys, checkKeys)...)
		p := readProfile(e.Key, e.Value, fields)
		p.checks = c.readChecks(fields)
		c.servers[e.Key] = p
	}
	c.Levels = readLevels(fields["rules"])
}

// checked returns the texts of a list, each of which must make a valid rule.
func checked(list *yamlfile.Node, rule func([]string) normalize.Rules) []string {
	for _, item := range list.OneOrMore() {
		if _, err := normalize.New(rule([]string{item.Text()})); err != nil {
			item.Fail("%v", err)
		}
	}
	return list.Texts()
}

// Rules returns the file's rules together with those of flags. Lists add up.
// Where the two disagree, on a variable or on redacting a place, flags win.
func (c *Config) Rules(flags normalize.Rules) (normalize.Rules, error) {
	keep := slices.DeleteFunc(slices.Clone(c.rules.Keep), func(s string) bool { return slices.Contains(flags.Redact, s) })
	rules := normalize.Rules{
		SecretEnv:        slices.Concat(c.rules.SecretEnv, flags.SecretEnv),
		Redact:           slices.Concat(c.rules.Redact, flags.Redact),
		Keep:             slices.Concat(keep, flags.Keep),
		Volatile:         slices.Concat(c.rules.Volatile, flags.Volatile),
		VolatilePatterns: slices.Concat(c.rules.VolatilePatterns, flags.VolatilePatterns),
		Ignore:           slices.Concat(c.rules.Ignore, flags.Ignore),
		Vars:             map[string]string{},
		Exact:            c.rules.Exact || flags.Exact,
		RedactPersonal:   c.rules.RedactPersonal || flags.RedactPersonal,
	}
	maps.Copy(rules.Vars, flags.Vars)
	x := c.expander()
	for _, name := range slices.Sorted(maps.Keys(c.vars)) {
		if _, given := flags.Vars[name]; !given {
			rules.Vars[name] = x.expand(c.vars[name])
		}
	}
	if x.err != nil {
		return normalize.Rules{}, fmt.Errorf("%w, or give the value with --var", x.err)
	}
	return rules, nil
}

// resolve makes a path of the file relative to the file's own folder, since a
// host starts us in any working directory.
func (c *Config) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir(), path)
}

func (c *Config) dir() string {
	dir, _ := filepath.Abs(filepath.Dir(c.Path)) // the file has just been read from there
	return dir
}
