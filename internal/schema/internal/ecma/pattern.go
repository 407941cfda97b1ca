// Package ecma works with the ECMAScript regular expressions of JSON Schema: it
// matches them within a time limit, and searches for a string that matches some
// patterns and not others.
package ecma

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// MatchTimeout is how long one match may backtrack.
const MatchTimeout = 250 * time.Millisecond

// ErrTimeout is the error of a match that ran past MatchTimeout.
var ErrTimeout = errors.New("a pattern takes too long to match")

// Pattern is a compiled regular expression, safe for concurrent use.
type Pattern struct {
	source string
	re     *regexp2.Regexp

	once  sync.Once
	prog  *syntax.Prog // nil if the pattern has no automaton
	exact bool         // else prog matches more than the pattern does
}

// The tools of one server repeat a few long patterns, so compiled ones are kept.
const cacheSize = 1024

var cache struct {
	sync.Mutex
	patterns map[string]*Pattern
}

// Compile reads source as JavaScript does under the u flag. It also takes the
// spellings that only Go and Python have, since their servers publish them.
func Compile(source string) (*Pattern, error) {
	cache.Lock()
	defer cache.Unlock()
	if p := cache.patterns[source]; p != nil {
		return p, nil
	}
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		if re, err = regexp2.Compile(source, regexp2.RE2); err != nil {
			return nil, fmt.Errorf("not a regular expression: %w", err)
		}
	}
	re.MatchTimeout = MatchTimeout
	if cache.patterns == nil || len(cache.patterns) >= cacheSize {
		cache.patterns = map[string]*Pattern{}
	}
	p := &Pattern{source: source, re: re}
	cache.patterns[source] = p
	return p, nil
}

// String returns the pattern's source.
func (p *Pattern) String() string { return p.source }

// Match reports whether the pattern matches anywhere in text.
func (p *Pattern) Match(text string) (bool, error) {
	ok, err := p.re.MatchString(text)
	if err != nil {
		return false, ErrTimeout
	}
	return ok, nil
}
