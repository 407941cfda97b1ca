// Package coverage finds what cassettes, or the traffic of another verb, exercise.
package coverage

import (
	"context"
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/view/coverage"
)

// Options name the cassettes, which are of one server.
type Options struct{ Files []string }

// Run returns their coverage together.
func Run(_ context.Context, o Options) (coverage.Coverage, error) {
	var cassettes []*cassette.Cassette
	for _, file := range o.Files {
		c, err := cassette.Open(file)
		if err != nil {
			return coverage.Coverage{}, err
		}
		cassettes = append(cassettes, c)
	}
	if servers := coverage.ByServer(cassettes...); len(servers) > 1 {
		return coverage.Coverage{}, fmt.Errorf("the recordings are of several servers, such as %q and %q; give those of one", servers[0].Name, servers[1].Name)
	}
	return coverage.Of(cassettes...)
}
