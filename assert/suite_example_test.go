package assert_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpreel/mcpreel/assert"
	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/normalize"
)

func ExampleRunSuite() {
	recording := &cassette.Cassette{Sessions: []*cassette.Session{{
		Protocol: "2025-11-25",
		Exchanges: []*cassette.Exchange{{
			Request:  cassette.JSON(`{"method": "tools/call", "params": {"name": "echo", "arguments": {"message": "hi"}}}`),
			Response: cassette.JSON(`{"result": {"content": [{"type": "text", "text": "hi"}]}}`),
		}},
	}}}
	result, err := assert.RunSuite(context.Background(), "testdata/echo.test.yaml", recording, normalize.Rules{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("passed:", result.Passed)
	for _, f := range result.Findings {
		fmt.Printf("line %d: %s: expected %q, got %q\n", f.Line, f.Message, f.Change.Old, f.Change.New)
	}
	// Output:
	// passed: [echoes]
	// line 13: shouts: $.content[0].text is not the expected value: expected "HI", got "hi"
}
