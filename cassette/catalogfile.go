package cassette

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// ErrNotCassette is wrapped by the error for a JSON file of some other kind.
var ErrNotCassette = errors.New("not a cassette")

// catalogSession turns a catalog file, a saved result of or response to a list
// request, an array of tools or one tool into the session that would have
// recorded it. It returns nil for any other JSON. The session has a handshake
// only if the file describes the server, and only the lists that the file has.
func catalogSession(root JSON, from *source) *Session {
	if result := root.Get("result"); result.Kind() == ljson.Object {
		root = result
	}
	copies := func(copy, original JSON) { from.copies = append(from.copies, copied{copy, original}) }
	if isTool(root) {
		tools := ljson.NewArray(root)
		copies(tools.Index(0), root)
		root = tools
	}
	if slices.ContainsFunc(root.List(), isTool) { // lint judges the others
		wrapped := ljson.NewObject(ljson.M("tools", root))
		copies(wrapped.Get("tools"), root)
		root = wrapped
	}
	s := &Session{Snapshot: true}
	// add makes an exchange whose result has the file's values under keys.
	add := func(method string, params, result JSON, keys ...string) {
		for _, key := range keys {
			result = result.With(key, root.Get(key))
		}
		e := &Exchange{Request: jsonrpc.Call(method, params), Response: jsonrpc.Success(result)}
		for _, key := range keys {
			copies(e.Result().Get(key), root.Get(key))
		}
		s.Exchanges = append(s.Exchanges, e)
	}
	if ljson.HasAny(root, "serverInfo", "protocolVersion") {
		s.Protocol = cmp.Or(root.Get("protocolVersion").Str(), revision.LatestLegacy)
		add(revision.Initialize, JSON(`{"capabilities":{}}`), ljson.NewObject(ljson.M("protocolVersion", ljson.NewString(s.Protocol))),
			"capabilities", "serverInfo", "instructions")
	}
	for _, l := range revision.Listings {
		if root.Get(l.Field).Kind() == ljson.Array {
			add(l.Method, nil, JSON("{}"), l.Field, "nextCursor")
		}
	}
	if len(s.Exchanges) == 0 {
		return nil
	}
	return s
}

// isTool reports whether v has what sets a tool apart from a prompt, a resource
// or a package.json.
func isTool(v JSON) bool {
	return v.Get("name").Kind() == ljson.String && v.Get("inputSchema").Exists()
}
