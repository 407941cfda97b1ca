package cassette

import (
	"cmp"
	"errors"

	"github.com/mcpreel/mcpreel/internal/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/revision"
)

// ErrNotCassette is wrapped by the error for a JSON file of some other kind.
var ErrNotCassette = errors.New("not a cassette")

// catalogSession turns a catalog file, or a saved result of or response to a
// list request, into the session that would have recorded it. It returns nil
// for any other JSON. The session has a handshake only if the file describes
// the server, and only the lists that the file has.
func catalogSession(root JSON, from *source) *Session {
	if result := root.Get("result"); result.Kind() == ljson.Object {
		root = result
	}
	s := &Session{Snapshot: true}
	add := func(method string, params, result JSON) {
		s.Exchanges = append(s.Exchanges, &Exchange{Request: jsonrpc.Call(method, params), Response: jsonrpc.Success(result)})
	}
	pick := func(keys ...string) JSON {
		members := make([]ljson.Member, len(keys))
		for i, key := range keys {
			members[i] = ljson.M(key, root.Get(key))
		}
		return ljson.NewObject(members...)
	}
	if ljson.HasAny(root, "serverInfo", "protocolVersion") {
		s.Protocol = cmp.Or(root.Get("protocolVersion").Str(), revision.LatestLegacy)
		add(revision.Initialize, JSON(`{"capabilities":{}}`),
			pick("protocolVersion", "capabilities", "serverInfo", "instructions").With("protocolVersion", ljson.NewString(s.Protocol)))
	}
	for _, l := range revision.Listings {
		if root.Get(l.Field).Kind() == ljson.Array {
			add(l.Method, nil, pick(l.Field, "nextCursor"))
			from.copies = append(from.copies, copied{s.Exchanges[len(s.Exchanges)-1].Result().Get(l.Field), root.Get(l.Field)})
		}
	}
	if len(s.Exchanges) == 0 {
		return nil
	}
	return s
}
