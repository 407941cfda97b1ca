package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Sections that the legacy revisions keep elsewhere.
const (
	messagesSection   = "basic#messages"
	errorCodesSection = "basic#error-codes"
	stdioSection      = "basic/transports/stdio"
	progressSection   = "basic/patterns/progress#progress-flow"
	originSection     = "basic/transports/streamable-http#security--endpoint"
	sendingSection    = "basic/transports/streamable-http#sending-messages"
	versionSection    = "basic/transports/streamable-http#protocol-version-header"
	initializeSection = "basic/lifecycle#initialization"
)

// hint cites the section that a finding rests on, in the revision in use.
func (r Rule) hint(at site) string {
	if r.section == "" || r.advice != "" && at.modern() {
		return r.advice
	}
	section, protocol := cmp.Or(at.section, r.section), at.revision
	if !slices.Contains(revision.All, protocol) {
		protocol = revision.Latest
	}
	if revision.IsModern(protocol) && strings.HasPrefix(section, "basic/lifecycle") {
		protocol = revision.LatestLegacy
	}
	if !revision.IsModern(protocol) {
		section = legacySection(section, protocol)
	}
	return "see https://modelcontextprotocol.io/specification/" + protocol + "/" + section
}

func legacySection(section, protocol string) string {
	section = cmp.Or(map[string]string{
		errorCodesSection: "basic#responses",
		stdioSection:      "basic/transports#stdio",
		progressSection:   "basic/utilities/progress#progress-flow",
		originSection:     "basic/transports#security-warning",
		sendingSection:    "basic/transports#sending-messages-to-the-server",
		versionSection:    "basic/transports#protocol-version-header",
	}[section], section)
	if anchor, ok := strings.CutPrefix(section, "basic#"); ok && protocol == revision.V20241105 {
		return strings.TrimSuffix("basic/messages#"+anchor, "#messages")
	}
	return section
}
