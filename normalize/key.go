package normalize

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Key returns a text that two requests share if they ask for exactly the same.
// It leaves out the id, the handshake's params, the keys of _meta that the
// protocol defines or in which known hosts number their calls, and the places of
// Rules.Ignore. Key order and number spelling don't count, and a variable counts as
// its value. A placeholder or a volatile value counts as the text that it is: Match
// and Matcher know what those stand for.
//
// A client's reply to a server's request has a key too, as does any other body.
func (n *Normalizer) Key(request JSON) string {
	essence := n.essence(request)
	return keyOf(withoutIgnored(essence, n.varying.For(essence)))
}

func keyOf(essence JSON) string { return string(essence.Canonical()) }

// essence returns what counts of a request: its method and params, or of a reply
// its result or error.
func (n *Normalizer) essence(message JSON) JSON {
	message = n.swapped(message, asStored)
	if len(n.vars) > 0 {
		// Storing and expanding gives each variable's value one spelling.
		w := walker{n: n, tokens: ljson.Tokens{Text: message}}
		w.value(w.tokens.Next(), location{kept: true})
		message = n.Expand(applyEdits(message, w.edits), Bindings{})
	}
	var method, params, result, failure JSON
	for key, v := range ljson.RawMembers(message) {
		switch {
		case key.Is("method"):
			method = v
		case key.Is("params"):
			params = v
		case key.Is("result"):
			result = v
		case key.Is("error"):
			failure = v
		}
	}
	if method.Is(revision.Initialize) || method.Is(revision.Discover) {
		params = nil
	}
	return ljson.NewObject(ljson.M("method", method), ljson.M("params", trimmed(params)), ljson.M("result", trimmed(result)), ljson.M("error", failure))
}

// trimmed returns params less the protocol's _meta and the host's bookkeeping, and
// less what clients spell as they please: empty or null params, arguments and _meta
// count as none, and so does a null cursor.
func trimmed(params JSON) JSON {
	if meta := params.Get("_meta"); meta.Exists() {
		var own []ljson.Member
		for key, v := range meta.Members() {
			if !strings.HasPrefix(key, revision.MetaPrefix) && key != revision.MetaProgressToken && !isBookkeeping(key, meta) {
				own = append(own, ljson.M(key, v))
			}
		}
		params = params.With("_meta", unlessEmpty(ljson.NewObject(own...)))
	}
	if arguments := params.Get("arguments"); arguments.Exists() && !unlessEmpty(arguments).Exists() {
		params = params.Without("arguments")
	}
	if params.Get("cursor").Kind() == ljson.Null {
		params = params.Without("cursor")
	}
	return unlessEmpty(params)
}

func unlessEmpty(v JSON) JSON {
	if v.Kind() == ljson.Null {
		return nil
	}
	for range ljson.RawMembers(v) {
		return v
	}
	if v.Kind() == ljson.Object {
		return nil
	}
	return v
}
