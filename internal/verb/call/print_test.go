package call

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

func TestTextKeepsItsLinesAndSpellsOutControls(t *testing.T) {
	var out strings.Builder
	err := PrintText(&out, jsonrpc.Message{Result: ljson.Value(`{"content":[{"type":"text","text":"a\r\nb\rc\r\n"}]}`)})
	if want := "a\nb\\u000dc\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}
