package assert_test

import (
	"fmt"
	"log"

	"github.com/mcpreel/mcpreel/assert"
	"github.com/mcpreel/mcpreel/cassette"
)

func ExampleLint() {
	c, err := cassette.Parse("tools.json", []byte(`{"tools": [{
		"name": "ping",
		"title": "Ping",
		"inputSchema": {"type": "object", "properties": {}},
		"annotations": {"readOnlyHint": true}
	}]}`))
	if err != nil {
		log.Fatal(err)
	}
	result, err := assert.Lint(c, assert.LintOptions{TextOnly: []string{"ping"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Println(f.Level, f.Name, f.Rule)
	}
	fmt.Println("score", result.Score)
	// Output:
	// warning ping description-missing
	// score 97
}
