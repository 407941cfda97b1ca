package client

import (
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Summarize spells what the snapshot in a cassette holds, one line for each era.
func Summarize(c *cassette.Cassette) (lines []string) {
	for _, session := range c.Sessions {
		found := catalog.OfSession(session)
		if !session.Snapshot || found == nil {
			continue
		}
		server := strings.TrimSpace(found.ServerInfo.Get("name").Str() + " " + found.ServerInfo.Get("version").Str())
		extras, more := listed.ExtrasOf(&cassette.Cassette{Sessions: []*cassette.Session{session}}), ""
		if n := len(extras.Apps.Entries); n > 0 {
			more += ", " + term.Count(n, "app")
		}
		if n := len(extras.Skills.Entries); n > 0 {
			more += ", " + term.Count(n, "skill")
		}
		lines = append(lines, term.SafeLine(strings.TrimSpace(fmt.Sprintf("%s (%s): %s, %s, %s, %s%s", server, found.Protocol,
			term.Count(len(found.Tools.Entries), "tool"), term.Count(len(found.Prompts.Entries), "prompt"),
			term.Count(len(found.Resources.Entries), "resource"), term.Count(len(found.Templates.Entries), "template"), more))))
	}
	return lines
}
