package normalize

import (
	"maps"
	"slices"
)

// LearnHeaders is LearnHeader for all the headers of an HTTP request or
// response. A value that has two names always gets the same one.
func (n *Normalizer) LearnHeaders(headers map[string][]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			n.LearnHeader(name, value)
		}
	}
}
