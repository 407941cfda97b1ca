package predicate

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

var (
	operators = []string{"||", "or", "&&", "and", "??", "==", "!=", "<", "<=", ">", ">=", "in", "contains", "startsWith", "endsWith", "matches", "+", "-", "*", "/", "%"}
	// functions take one value, and loops a list and an expression for each of its elements.
	functions = []string{"len", "abs", "float", "sum", "min", "max", "sort", "uniq", "keys", "lower", "upper", "trim", "fromJSON"}
	loops     = []string{"all", "any", "none", "count", "filter", "map"}

	null = ljson.Value("null")
	// errMissing starts the error of a member that is not there, which ?? makes up for.
	errMissing = errors.New("there is no")
)

// maxSteps bounds the work of one evaluation, since loops nest.
const maxSteps = 10_000_000

// evaluation keeps its first error. What it computes after that means nothing.
type evaluation struct {
	names map[string]ljson.Value
	item  ljson.Value
	steps int
	err   error
}

// Holds evaluates the predicate. An error means that it is neither true nor false; it
// never quotes a value, which could be a secret.
func (p *Predicate) Holds(names map[string]ljson.Value) (bool, error) {
	e := &evaluation{names: names}
	holds := e.truth(p.root, "the predicate")
	return holds && e.err == nil, e.err
}

func (e *evaluation) fail(format string, args ...any) ljson.Value {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
	return null
}

// need returns v, which user must have of that kind.
func (e *evaluation) need(v ljson.Value, kind ljson.Kind, user string) ljson.Value {
	if v.Kind() != kind {
		return e.fail("%s needs a value of type %s, and has one of type %s", user, kind, v.Kind())
	}
	return v
}

func (e *evaluation) truth(n *node, user string) bool {
	return e.need(e.value(n), ljson.Bool, user).True()
}

func (e *evaluation) value(n *node) ljson.Value {
	if e.steps++; e.err != nil || e.steps > maxSteps {
		return e.fail("it takes more than the limit of %d steps", maxSteps)
	}
	switch n.op {
	case opLiteral:
		return n.value
	case opName:
		if n.value.Is(item) {
			return e.item
		}
		return e.names[n.value.Str()]
	case opList:
		values := make([]ljson.Value, len(n.operands))
		for i, operand := range n.operands {
			values[i] = e.value(operand)
		}
		return ljson.NewArray(values...)
	case opMember, opOptional:
		return e.member(e.value(n.operands[0]), e.value(n.operands[1]), n.op == opOptional)
	case opChoice:
		if e.truth(n.operands[0], n.op) {
			return e.value(n.operands[1])
		}
		return e.value(n.operands[2])
	case opNot:
		return ljson.NewBool(!e.truth(n.operands[0], "not"))
	case "&&", "and":
		return ljson.NewBool(e.truth(n.operands[0], n.op) && e.truth(n.operands[1], n.op))
	case "||", "or":
		return ljson.NewBool(e.truth(n.operands[0], n.op) || e.truth(n.operands[1], n.op))
	case "??":
		if v := e.value(n.operands[0]); v.Kind() > ljson.Null && e.err == nil {
			return v
		} else if errors.Is(e.err, errMissing) {
			e.err = nil
		}
		return e.value(n.operands[1])
	}
	switch first := e.value(n.operands[0]); {
	case len(n.operands) == 1:
		return e.function(n.op, first)
	case slices.Contains(loops, n.op):
		return e.loop(n.op, e.need(first, ljson.Array, n.op).List(), n.operands[1])
	default:
		return e.operator(n.op, first, e.value(n.operands[1]))
	}
}

// member differs from Expr's, where a mistyped key is nil and so passes "!=".
func (e *evaluation) member(of, key ljson.Value, optional bool) ljson.Value {
	var found ljson.Value
	if i, isIndex := key.Int(); isIndex && of.Kind() == ljson.Array {
		if i < 0 {
			i += int64(of.Len())
		}
		if i >= 0 && i < int64(of.Len()) {
			found = of.Index(int(i))
		}
	} else if key.Kind() == ljson.String {
		found = of.Get(key.Str())
	}
	switch {
	case found.Exists():
		return found
	case optional:
		return null
	}
	return e.fail("%w member %s in a value of type %s", errMissing, key, of.Kind())
}

func (e *evaluation) operator(op string, a, b ljson.Value) ljson.Value {
	text := func(v ljson.Value) string { return e.need(v, ljson.String, op).Str() }
	switch op {
	case "==", "!=":
		return ljson.NewBool(ljson.Equal(a, b) == (op == "=="))
	case "<", "<=", ">", ">=":
		sign := e.compare(a, b, op)
		return ljson.NewBool(sign < 0 && op[0] == '<' || sign > 0 && op[0] == '>' || sign == 0 && len(op) == 2)
	case "in":
		if b.Kind() == ljson.Object {
			return ljson.NewBool(b.Get(text(a)).Exists())
		}
		return ljson.NewBool(slices.ContainsFunc(e.need(b, ljson.Array, op).List(), func(v ljson.Value) bool { return ljson.Equal(a, v) }))
	case "contains":
		return ljson.NewBool(strings.Contains(text(a), text(b)))
	case "startsWith":
		return ljson.NewBool(strings.HasPrefix(text(a), text(b)))
	case "endsWith":
		return ljson.NewBool(strings.HasSuffix(text(a), text(b)))
	case "matches":
		matched, err := regexp.MatchString(text(b), text(a))
		if err != nil {
			return e.fail("matches needs a valid RE2 expression")
		}
		return ljson.NewBool(matched)
	}
	if op == "+" && a.Kind() == ljson.String {
		return ljson.NewString(text(a) + text(b))
	}
	return e.arithmetic(op, e.number(a, op), e.number(b, op))
}

// Numbers are computed with more bits than their digits need, so that 0.1 + 0.2 is 0.3.
const (
	bits        = 256
	digits      = 60
	maxExponent = 4096 // of 2
)

func (e *evaluation) number(v ljson.Value, user string) *big.Float {
	f, ok := new(big.Float).SetPrec(bits).SetString(string(e.need(v, ljson.Number, user)))
	if !ok || f.IsInf() || max(f.MantExp(nil), -f.MantExp(nil)) > maxExponent {
		e.fail("%s has a number that is out of range", user)
		return new(big.Float)
	}
	return f
}

func (e *evaluation) arithmetic(op string, a, b *big.Float) ljson.Value {
	switch {
	case op == "+":
		a.Add(a, b)
	case op == "-":
		a.Sub(a, b)
	case op == "*":
		a.Mul(a, b)
	case b.Sign() == 0:
		return e.fail("it divides by zero")
	case op == "/":
		a.Quo(a, b)
	case !a.IsInt() || !b.IsInt():
		return e.fail("%% needs whole numbers")
	default:
		x, _ := a.Int(nil)
		y, _ := b.Int(nil)
		a.SetInt(x.Rem(x, y))
	}
	if a.Sign() == 0 {
		return ljson.NewInt(0) // and never -0
	}
	return ljson.Value(a.Text('g', digits))
}

func (e *evaluation) compare(a, b ljson.Value, user string) int {
	if a.Kind() == ljson.String {
		return strings.Compare(a.Str(), e.need(b, ljson.String, user).Str())
	}
	return e.number(a, user).Cmp(e.number(b, user))
}

func (e *evaluation) function(name string, v ljson.Value) ljson.Value {
	switch name {
	case "len":
		if v.Kind() >= ljson.Array {
			return ljson.NewInt(int64(v.Len()))
		}
		return ljson.NewInt(int64(utf8.RuneCountInString(e.need(v, ljson.String, name).Str())))
	case "abs":
		return ljson.Value(strings.TrimPrefix(string(e.need(v, ljson.Number, name)), "-"))
	case "float":
		if v.Kind() == ljson.String {
			v = e.function("fromJSON", v)
		}
		return e.need(v, ljson.Number, name)
	case "lower":
		return ljson.NewString(strings.ToLower(e.need(v, ljson.String, name).Str()))
	case "upper":
		return ljson.NewString(strings.ToUpper(e.need(v, ljson.String, name).Str()))
	case "trim":
		return ljson.NewString(strings.TrimSpace(e.need(v, ljson.String, name).Str()))
	case "fromJSON":
		parsed, err := ljson.Parse([]byte(e.need(v, ljson.String, name).Str()))
		if err != nil {
			return e.fail("a text that it reads as JSON is not")
		}
		return parsed
	case "keys":
		var keys []string
		for key := range e.need(v, ljson.Object, name).Members() {
			keys = append(keys, key)
		}
		return ljson.NewStrings(keys)
	}
	return e.ofList(name, e.need(v, ljson.Array, name).List())
}

func (e *evaluation) ofList(name string, list []ljson.Value) ljson.Value {
	switch name {
	case "sum":
		sum := ljson.NewInt(0)
		for _, v := range list {
			sum = e.arithmetic("+", e.number(sum, name), e.number(v, name))
		}
		return sum
	case "uniq":
		seen := map[string]int{}
		return ljson.NewArray(slices.DeleteFunc(list, func(v ljson.Value) bool {
			key := string(ljson.AppendCanonical(nil, v))
			seen[key]++
			return seen[key] > 1
		})...)
	}
	slices.SortStableFunc(list, func(a, b ljson.Value) int { return e.compare(a, b, name) })
	switch {
	case name == "sort":
		return ljson.NewArray(list...)
	case len(list) == 0:
		return e.fail("%s has an empty list", name)
	case name == "min":
		return list[0]
	}
	return list[len(list)-1]
}

func (e *evaluation) loop(name string, list []ljson.Value, body *node) ljson.Value {
	defer func(outer ljson.Value) { e.item = outer }(e.item)
	var kept []ljson.Value
	for _, e.item = range list {
		if name == "map" {
			kept = append(kept, e.value(body))
		} else if e.truth(body, name) {
			kept = append(kept, e.item)
		}
	}
	switch name {
	case "all":
		return ljson.NewBool(len(kept) == len(list))
	case "any", "none":
		return ljson.NewBool(len(kept) > 0 == (name == "any"))
	case "count":
		return ljson.NewInt(int64(len(kept)))
	}
	return ljson.NewArray(kept...)
}
