package badge

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestBadges(t *testing.T) {
	for want, got := range map[Badge]Badge{
		{"MCP 2026-07-28", "90/100", "brightgreen"}: New("2026-07-28", 90, false),
		{"MCP 2026-07-28", "100/100", "red"}:        New("2026-07-28", 100, true),
		{"MCP", "50/100", "yellow"}:                 New("", 50, false),
		{"MCP", "49/100", "red"}:                    New(`"><script>`, 49, false),
	} {
		var svg strings.Builder
		var parsed struct {
			Texts []string `xml:"g>text"`
		}
		got.WriteSVG(&svg)
		if err := xml.Unmarshal([]byte(svg.String()), &parsed); err != nil || got != want || strings.Join(parsed.Texts, " ") != want.label+" "+want.message {
			t.Errorf("got %v, want %v; %v\n%s", got, want, err, &svg)
		}
	}
}
