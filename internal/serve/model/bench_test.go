package model

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/standin"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/proxy"
)

// BenchmarkALongConversation has 60 turns in a new temporary folder, each with a result of 2 kB.
func BenchmarkALongConversation(b *testing.B) {
	const length = 60
	var turns []standin.Turn
	for i := range length {
		turns = append(turns, standin.Turn{Calls: []standin.Call{{Tool: "create", Arguments: json.RawMessage(fmt.Sprintf(`{"path":"$1/%d.txt"}`, i))}}})
	}
	text, _ := os.ReadFile("record.go")
	for _, mode := range []proxy.Mode{proxy.ModeRecord, proxy.ModeReplay} {
		b.Run(string(mode), func(b *testing.B) {
			r := newRig(b, &standin.Provider{Script: []standin.Conversation{{When: "(.*)", Turns: turns}}})
			converse := func() {
				messages := []string{user(filepath.Join(os.TempDir(), "tmp"+strings.ToLower(rand.Text()[:8])))}
				for i := range length {
					reply := ljson.Value(strings.TrimPrefix(r.chat(messages...), "200 ")).Get("choices").Index(0).Get("message")
					call := reply.Get("tool_calls").Index(0)
					if !call.Exists() {
						b.Fatal(r.findings)
					}
					result := call.Get("function", "arguments").Str() + string(text[i*50:][:2000])
					messages = append(messages, reply.String(), fmt.Sprintf(`{"role":"tool","tool_call_id":%s,"content":%s}`, call.Get("id"), ljson.NewString(result)))
				}
			}
			r.in(proxy.ModeRecord, converse)
			for b.Loop() {
				r.in(mode, converse)
			}
		})
	}
}
