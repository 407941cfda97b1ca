// Opener reads a file in a process of its own, so that the benchmarks can measure
// its peak memory:
//
//	opener cassette FILE   with cassette.Open
//	opener json FILE       with encoding/json, into any
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/mcpreel/mcpreel/cassette"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: opener cassette|json FILE")
	}
	if err := open(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func open(how, path string) error {
	if how == "cassette" {
		_, err := cassette.Open(path)
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var document any
	return json.Unmarshal(data, &document)
}
