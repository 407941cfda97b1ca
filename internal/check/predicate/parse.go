// Package predicate evaluates a part of the Expr language (https://expr-lang.org) on JSON.
// docs/matchers.md says which part.
//
// Only the library's lexer and operator table are used. The rest of it calls methods by
// reflection, which makes the linker keep every method of the whole program: 5 MB more in
// each recorder. It also rounds numbers, and takes a mistyped member for nil.
package predicate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/parser/operator"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// maxTokens bounds the length of a predicate, and so its depth.
const maxTokens = 2000

// Predicate is an expression that should come out as true or false.
type Predicate struct {
	root *node
	uses []string
}

// node is an operator or a function with its operands, or one of the forms below.
type node struct {
	op       string
	value    ljson.Value // of a literal, and the text of a name
	operands []*node
}

// The forms that are no binary operator and no function.
const (
	opLiteral  = "literal"
	opName     = "name"
	opList     = "list"
	opMember   = "."
	opOptional = "?."
	opChoice   = "?"
	opNot      = "!"
	// item is the name of the element at hand, within all, filter and their like.
	item = "#"
)

// parser keeps its first error, and from then on sees only the end of the text.
type parser struct {
	tokens []lexer.Token
	names  []string
	uses   []string
	err    error
}

// Parse reads a predicate that may use the given names.
func Parse(text string, names ...string) (*Predicate, error) {
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, errors.New(cause)
	}
	if len(tokens) > maxTokens {
		return nil, fmt.Errorf("it is longer than the limit of %d words and signs", maxTokens)
	}
	p := &parser{tokens: tokens, names: names}
	root := p.expression()
	if p.peek().Kind != lexer.EOF {
		p.unexpected(p.peek())
	}
	return &Predicate{root, p.uses}, p.err
}

// Uses reports whether the predicate mentions a name.
func (p *Predicate) Uses(name string) bool { return slices.Contains(p.uses, name) }

func (p *parser) fail(format string, args ...any) *node {
	if p.err == nil {
		p.err, p.tokens = fmt.Errorf(format, args...), nil
	}
	return &node{}
}

func (p *parser) unexpected(t lexer.Token) *node {
	if t.Kind == lexer.EOF {
		return p.fail("it ends too early")
	}
	return p.fail("unexpected %q at character %d", t.Value, t.From+1)
}

func (p *parser) peek() lexer.Token {
	if len(p.tokens) == 0 {
		return lexer.Token{Kind: lexer.EOF}
	}
	return p.tokens[0]
}

func (p *parser) next() lexer.Token {
	t := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

// accept takes the next token if it is that sign.
func (p *parser) accept(sign string) bool {
	is := p.peek().Is(lexer.Operator, sign) || p.peek().Is(lexer.Bracket, sign)
	if is {
		p.next()
	}
	return is
}

func (p *parser) expect(sign string) {
	if !p.accept(sign) {
		p.unexpected(p.peek())
	}
}

func apply(op string, operands ...*node) *node { return &node{op: op, operands: operands} }

func literal(v ljson.Value) *node { return &node{op: opLiteral, value: v} }

func (p *parser) expression() *node {
	condition := p.binary(0)
	if !p.accept("?") {
		return condition
	}
	yes := p.expression()
	p.expect(":")
	return apply(opChoice, condition, yes, p.expression())
}

// binary reads operands that are joined by operators of at least that precedence.
func (p *parser) binary(precedence int) *node {
	left := p.unary()
	var compared *node // the right side of a comparison, since a < b < c is a chain
	for {
		t := p.peek()
		negated := t.Is(lexer.Operator, "not") && len(p.tokens) > 1 && operator.AllowedNegateSuffix(p.tokens[1].Value)
		if negated {
			t = p.tokens[1]
		}
		op := operator.Binary[t.Value]
		if t.Kind != lexer.Operator || !slices.Contains(operators, t.Value) || op.Precedence < precedence {
			return left
		}
		if p.next(); negated {
			p.next()
		}
		right := p.binary(op.Precedence + 1)
		switch {
		case compared != nil && operator.IsComparison(t.Value):
			left = apply("&&", left, apply(t.Value, compared, right))
		case negated:
			left = apply(opNot, apply(t.Value, left, right))
		default:
			left = apply(t.Value, left, right)
		}
		if compared = nil; operator.IsComparison(t.Value) {
			compared = right
		}
	}
}

func (p *parser) unary() *node {
	switch {
	case p.accept("!"), p.accept("not"):
		return apply(opNot, p.binary(operator.Unary["!"].Precedence))
	case p.accept("-"):
		return apply("-", literal(ljson.NewInt(0)), p.binary(operator.Unary["-"].Precedence))
	}
	n := p.primary()
	for {
		switch {
		case p.accept("["):
			n = apply(opMember, n, p.expression())
			p.expect("]")
		case p.accept("."):
			n = apply(opMember, n, p.key())
		case p.accept("?."):
			n = apply(opOptional, n, p.key())
		default:
			return n
		}
	}
}

func (p *parser) key() *node {
	t := p.next()
	if isWord := t.Kind == lexer.Identifier || t.Kind == lexer.Operator && t.Value[0] >= 'a' && t.Value[0] <= 'z'; !isWord {
		return p.unexpected(t)
	}
	return literal(ljson.NewString(t.Value))
}

func (p *parser) primary() *node {
	if p.peek().Is(lexer.Operator, ".") { // .score is short for #.score
		return p.name(item)
	}
	switch t := p.next(); {
	case t.Kind == lexer.String:
		return literal(ljson.NewString(t.Value))
	case t.Kind == lexer.Number:
		v, err := ljson.Parse([]byte(t.Value))
		if err != nil {
			return p.fail("write the number %s as JSON would", t.Value)
		}
		return literal(v)
	case t.Is(lexer.Identifier, "true", "false"):
		return literal(ljson.Value(t.Value))
	case t.Is(lexer.Identifier, "nil", "null"):
		return literal(null)
	case t.Kind == lexer.Identifier && p.accept("("):
		return p.call(t.Value)
	case t.Kind == lexer.Identifier, t.Is(lexer.Operator, item):
		return p.name(t.Value)
	case t.Is(lexer.Bracket, "("):
		defer p.expect(")")
		return p.expression()
	case t.Is(lexer.Bracket, "["):
		list := apply(opList)
		for p.err == nil && !p.accept("]") {
			if list.operands != nil {
				p.expect(",")
			}
			list.operands = append(list.operands, p.expression())
		}
		return list
	default:
		return p.unexpected(t)
	}
}

func (p *parser) name(name string) *node {
	if !slices.Contains(p.names, name) {
		return p.fail("unknown name %q; it may use %s", name, strings.Join(p.names, ", "))
	}
	p.uses = append(p.uses, name)
	return &node{op: opName, value: ljson.NewString(name)}
}

func (p *parser) call(name string) *node {
	if all := slices.Concat(functions, loops); !slices.Contains(all, name) {
		return p.fail("unknown function %q%s", name, suggest.Hint(name, all))
	}
	n := apply(name, p.expression())
	if slices.Contains(loops, name) {
		p.expect(",")
		outer := p.names
		p.names = append(slices.Clip(outer), item)
		braces := p.accept("{")
		if n.operands = append(n.operands, p.expression()); braces {
			p.expect("}")
		}
		p.names = outer
	}
	p.expect(")")
	return n
}
