package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// valueType checks a value in the file, and spells it as its flag takes it.
type valueType func(*Config, *yamlfile.Node) []string

func boolean(_ *Config, n *yamlfile.Node) []string  { return []string{fmt.Sprint(n.Bool())} }
func text(_ *Config, n *yamlfile.Node) []string     { return []string{n.Text()} }
func texts(_ *Config, n *yamlfile.Node) []string    { return n.Texts() }
func filePath(c *Config, n *yamlfile.Node) []string { return []string{c.resolve(n.Text())} }
func number(_ *Config, n *yamlfile.Node) []string   { return []string{fmt.Sprint(n.Float())} }
func integer(_ *Config, n *yamlfile.Node) []string  { return []string{fmt.Sprint(n.Int())} }

// The flags that the sections "record" and "replay" may set.
var (
	recordFlags = map[string]valueType{"replace": boolean, "session": text, "timing": boolean, "stderr": boolean}
	replayFlags = map[string]valueType{
		"session": text, "strict": boolean, "report": filePath, "protocol": text, "synthesize": boolean,
		"as-recorded": boolean, "pace": number, "fault": texts, "seed": integer,
		"strict-order": boolean, "strict-count": boolean, "match": text,
	}
)

func (c *Config) settings(section *yamlfile.Node, flags map[string]valueType) []Setting {
	section.Fields(slices.Sorted(maps.Keys(flags))...)
	var settings []Setting
	for _, e := range section.Entries() {
		if read := flags[e.Key]; read != nil && e.Value.Kind() != ljson.Null {
			settings = append(settings, Setting{Flag: e.Key, Values: read(c, e.Value), Where: e.Value.Where()})
		}
	}
	return settings
}
