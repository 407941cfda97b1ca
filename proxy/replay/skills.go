package replay

import (
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// listedSkill answers skills/get with the entry that skills/list has, since the extension
// defines them as the same. It reports whether it did.
func (r *request) listedSkill() bool {
	if r.Method != revision.GetSkill || r.conn.server.options.Missing != nil {
		return false
	}
	skill, found := r.conn.server.offer().skills().Find(r.Params.Get("uri").Str())
	if found {
		r.compose(ljson.NewObject(ljson.M("skill", skill.Definition)))
	}
	return found
}
