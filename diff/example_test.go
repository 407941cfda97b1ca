package diff_test

import (
	"fmt"
	"log"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
)

func ExampleCompare() {
	version := func(file, limit string) diff.Side {
		c, err := cassette.Parse(file, []byte(`{"tools": [{"name": "search", "inputSchema": {
			"type": "object", "required": ["query"],
			"properties": {"query": {"type": "string"}, "limit": {"type": "`+limit+`"}}}}]}`))
		if err != nil {
			log.Fatal(err)
		}
		return diff.Side{Cassette: c, File: file}
	}
	for _, f := range diff.Compare(version("v1.json", "number"), version("v2.json", "integer"), diff.Options{}) {
		fmt.Printf("%s:%d: %s: %s\n%s\n", f.File, f.Line, f.Level, f.Message, f.Witness)
	}
	// Output:
	// v2.json:3: error: parameter "limit" changed from number to integer
	// {"query":"example","limit":1.5}
}
