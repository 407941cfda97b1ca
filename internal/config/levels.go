package config

import (
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// off is the level of a rule whose findings are dropped.
const off finding.Level = "off"

// Levels is the section "rules". The zero Levels changes nothing.
type Levels []ruleLevel

// ruleLevel is what the file says of one rule. A level of "" leaves a finding its own.
type ruleLevel struct {
	id, where string
	level     finding.Level
	tools     map[string]finding.Level
}

var ruleKeys = []string{"level", "tools"}

func readLevels(section *yamlfile.Node) (levels Levels) {
	for _, e := range section.Entries() {
		rule := ruleLevel{id: e.Key, where: e.Value.Where(), tools: map[string]finding.Level{}}
		if e.Value.Kind() != ljson.Object {
			rule.level = readLevel(e.Value)
		} else {
			fields := e.Value.Fields(ruleKeys...)
			if fields["level"] != nil {
				rule.level = readLevel(fields["level"])
			}
			for _, tool := range fields["tools"].Entries() {
				rule.tools[tool.Key] = readLevel(tool.Value)
			}
		}
		levels = append(levels, rule)
	}
	return levels
}

func readLevel(n *yamlfile.Node) finding.Level {
	level := finding.Level(n.Text())
	if !slices.Contains([]finding.Level{finding.Error, finding.Warning, finding.Info, off}, level) {
		n.Fail("unknown level %q; write error, warning, info or off", level)
	}
	return level
}

// Check returns the first error that check has for the id of a rule, with its place.
func (l Levels) Check(check func(id string) error) error {
	for _, rule := range l {
		if err := check(rule.id); err != nil {
			return fmt.Errorf("%s: %w", rule.where, err)
		}
	}
	return nil
}

// Apply returns the findings at the levels that the file gives them, less those that
// it turns off.
func (l Levels) Apply(findings []finding.Finding) (kept []finding.Finding) {
	for _, f := range findings {
		if i := slices.IndexFunc(l, func(rule ruleLevel) bool { return rule.id == f.Rule }); i >= 0 {
			if level, ok := l[i].tools[f.Name]; ok && f.Kind == finding.Tool {
				f.Level = level
			} else if l[i].level != "" {
				f.Level = l[i].level
			}
		}
		if f.Level != off {
			kept = append(kept, f)
		}
	}
	return kept
}
