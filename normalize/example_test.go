package normalize_test

import (
	"fmt"
	"log"

	"github.com/mcpreel/mcpreel/normalize"
)

func Example() {
	n, err := normalize.New(normalize.Rules{Redact: []string{"$.arguments.pin"}})
	if err != nil {
		log.Fatal(err)
	}
	n.LearnEnv([]string{"DB_PASSWORD=correct-horse-7"})

	stored, _ := n.Scrub(normalize.JSON(`{"method":"tools/call","params":{"name":"unlock","arguments":{"pin":"4821"}}}`))
	answer, _ := n.Scrub(normalize.JSON(`{"error":{"code":1,"message":"4821 is right, but correct-horse-7 was refused"}}`))
	fmt.Println(stored)
	fmt.Println(answer)

	live := normalize.JSON(`{"method":"tools/call","params":{"name":"unlock","arguments":{"pin":"0000"}}}`)
	if bindings, ok := n.Match(stored, live); ok {
		fmt.Println(n.Expand(answer, bindings))
	}
	// Output:
	// {"method":"tools/call","params":{"name":"unlock","arguments":{"pin":"<redacted:pin>"}}}
	// {"error":{"code":1,"message":"<redacted:pin> is right, but <redacted:DB_PASSWORD> was refused"}}
	// {"error":{"code":1,"message":"0000 is right, but <redacted:DB_PASSWORD> was refused"}}
}
