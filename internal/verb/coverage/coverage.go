// Package coverage finds what cassettes, or the traffic of another verb, exercise.
package coverage

import (
	"context"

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
	return coverage.Of(cassettes...)
}
