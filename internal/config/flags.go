package config

import (
	"maps"
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// valueType is what a flag takes.
type valueType int

const (
	boolean valueType = iota
	text
	texts
	filePath
	number
	integer
)

// The flags that the sections "record" and "replay" may set.
var (
	recordFlags = map[string]valueType{"replace": boolean, "session": text, "timing": boolean, "stderr": boolean}
	replayFlags = map[string]valueType{
		"session": text, "strict": boolean, "report": filePath, "protocol": text, "synthesize": boolean,
		"as-recorded": boolean, "pace": number, "fault": texts, "seed": integer,
	}
)

func (c *Config) settings(section *yamlfile.Node, flags map[string]valueType) []Setting {
	section.Fields(slices.Sorted(maps.Keys(flags))...)
	var settings []Setting
	for _, e := range section.Entries() {
		if e.Value.Kind() != ljson.Null {
			settings = append(settings, Setting{Flag: e.Key, Values: c.values(e.Value, flags[e.Key]), Where: e.Value.Where()})
		}
	}
	return settings
}

func (c *Config) values(n *yamlfile.Node, t valueType) []string {
	switch t {
	case boolean:
		return []string{strconv.FormatBool(n.Bool())}
	case texts:
		return n.Texts()
	case filePath:
		return []string{c.resolve(n.Text())}
	case number:
		return []string{strconv.FormatFloat(n.Float(), 'g', -1, 64)}
	case integer:
		return []string{strconv.FormatInt(n.Int(), 10)}
	}
	return []string{n.Text()}
}
