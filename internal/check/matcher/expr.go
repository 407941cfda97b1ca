package matcher

import (
	"maps"
	"slices"
	"strings"

	expression "github.com/mcpreel/mcpreel/internal/check/predicate"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Expr is a predicate in which "vars" holds the variables.
type Expr struct{ *expression.Predicate }

// Expr reads the predicate under key, which may also use names.
func (l *Loader) Expr(n *yamlfile.Node, key string, names ...string) Expr {
	if strings.Contains(n.Text(), "${") { // a server's value would become code
		n.Fail("%s: write a variable as vars.NAME here, and not as ${NAME}", key)
	}
	p, err := expression.Parse(n.Text(), append(names, "vars")...)
	if err != nil {
		n.Fail("%s: %v", key, err)
	}
	return Expr{p}
}

// Decide evaluates the predicate. An error means that it is neither true nor false.
func (x Expr) Decide(vars Variables, names map[string]ljson.Value) (bool, error) {
	if x.Uses("vars") {
		var members []ljson.Member
		for _, name := range slices.Sorted(maps.Keys(vars)) {
			members = append(members, ljson.M(name, vars[name]))
		}
		names["vars"] = ljson.NewObject(members...)
	}
	return x.Holds(names)
}

func (e *Evaluator) decide(x Expr, value ljson.Value) verdict {
	holds, err := x.Decide(e.Vars, map[string]ljson.Value{"value": value})
	if err != nil {
		return undecided("cannot be judged by the expr: %v", err)
	}
	return unless(holds, "does not satisfy the expr")
}
