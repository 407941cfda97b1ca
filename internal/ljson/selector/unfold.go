package selector

import "github.com/mcpreel/mcpreel/internal/ljson"

// Unfold returns a JSON-RPC message in which each string that holds JSON, and that a
// selector would go into, is that JSON. So $.arguments.body.id reaches into a body
// that is sent as text.
func (set Set) Unfold(message ljson.Value) ljson.Value {
	const maxLayers = 4
	for range maxLayers {
		inner := map[*byte]ljson.Value{}
		enter := func(v ljson.Value) {
			if held := ljson.Embedded(v.Str()); held.Exists() {
				inner[&v[0]] = held
			}
		}
		for _, s := range set {
			for _, root := range messageRoots(message) {
				w := walk{root: root, found: func(ljson.Path, ljson.Value) {}, enter: enter}
				w.follow(s.segments, nil, root)
			}
		}
		if len(inner) == 0 {
			break
		}
		message = ljson.Rewrite(message, func(_ ljson.Path, v ljson.Value) ljson.Value { return inner[&v[0]] })
	}
	return message
}
