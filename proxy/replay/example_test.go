package replay_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

func Example() {
	c, err := cassette.Parse("clock.json", []byte(`{"mcpreel": 1, "sessions": [{"exchanges": [{
		"request":  {"method": "tools/call", "params": {"name": "now"}},
		"response": {"result": {"content": [{"type": "text", "text": "noon"}]}}}]}]}`))
	if err != nil {
		log.Fatal(err)
	}
	server, err := replay.New(c, replay.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	client := strings.NewReader(`{"jsonrpc":"2.0","id":"mine","method":"tools/call","params":{"name":"now"}}`)
	if err := server.Serve(context.Background(), client, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: {"jsonrpc":"2.0","id":"mine","result":{"content":[{"type":"text","text":"noon"}]}}
}
