package fault

import (
	"math/rand/v2"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Plan decides which faults strike each request. The same flags, seed and
// requests give the same decisions. It is safe for concurrent use.
type Plan struct {
	mu    sync.Mutex
	armed []armed
}

// armed is a fault with its own count and its own random numbers, so that one
// fault's decisions don't depend on another's.
type armed struct {
	Fault
	seen   int
	random *rand.Rand
}

// NewPlan keeps the faults of one layer.
func NewPlan(faults []Fault, seed uint64, layer Layer) *Plan {
	p := &Plan{}
	for i, f := range faults {
		if f.Layer == layer {
			p.armed = append(p.armed, armed{Fault: f, random: rand.New(rand.NewPCG(seed, uint64(i)))})
		}
	}
	return p
}

// Pick counts a request, and returns the faults that strike it, in the order of
// their flags.
func (p *Plan) Pick(method string, params ljson.Value) []Fault {
	if len(p.armed) == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var striking []Fault
	for i := range p.armed {
		a := &p.armed[i]
		if !a.covers(method, params) {
			continue
		}
		if a.seen++; a.random.Float64() < a.rate && (a.nth == 0 || a.nth == a.seen) {
			striking = append(striking, a.Fault)
		}
	}
	return striking
}

// covers reports whether a request counts for f. What a client sends merely to
// connect counts only if f names its method.
func (f Fault) covers(method string, params ljson.Value) bool {
	if (f.tool != "" || f.Kind == ToolError) && method != revision.CallTool || f.tool != "" && !params.Get("name").Is(f.tool) {
		return false
	}
	if f.method != "" {
		return f.method == method
	}
	return !revision.IsHandshake(method) && method != revision.Ping && method != revision.SetLevel && method != revision.Listen
}
