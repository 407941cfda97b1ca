package cassette_test

import (
	"fmt"
	"log"

	"github.com/mcpreel/mcpreel/cassette"
)

func ExampleOpen() {
	c, err := cassette.Open("../testdata/format1/cassette.json")
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range c.Sessions[0].Exchanges {
		if e.Tool() == "deploy" {
			fmt.Println(e.Params().Get("arguments"), e.Result().Get("content").Index(0).Get("text").Str())
		}
	}
	// Output: {"replicas":2.0,"password":"<redacted:password>"} Deployed.
}
