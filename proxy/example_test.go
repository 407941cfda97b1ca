package proxy_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/proxy"
)

// A transport of your own can be recorded by giving a session each frame.
func ExampleRecorder() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "login.json")

	recorder, err := proxy.NewRecorder(path, proxy.RecordOptions{})
	if err != nil {
		log.Fatal(err)
	}
	session := recorder.NewSession()
	session.FromClient([]byte(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"login","arguments":{"password":"hunter2"}}}`))
	session.FromServer([]byte(`{"jsonrpc":"2.0","id":7,"result":{"content":[]}}`))
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}

	c, err := cassette.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Sessions[0].Exchanges[0].Params())
	// Output: {"name":"login","arguments":{"password":"<redacted:password>"}}
}
