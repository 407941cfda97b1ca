package fuzz

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func compile(patterns ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (all []*regexp.Regexp) {
		for _, pattern := range patterns {
			all = append(all, regexp.MustCompile(pattern))
		}
		return all
	})
}

// frames match one entry of a stack trace. The group is its file and line.
var frames = compile(
	`File ("[^"\n]+", line \d+)`,                // Python, which has the innermost last
	`\n\s+at (?:[^\n(]*\()?([^\s()]+\.\w+:\d+)`, // JavaScript, Java
	`\n\t(\S+\.go:\d+)`,                         // Go
	`panicked at (\S+\.rs:\d+)`,                 // Rust
	`\n\s+at [^\n]+ in (\S+:line \d+)`,          // .NET
	`(\S+\.rb:\d+):in `,                         // Ruby
	`#\d+ (\S+\.php\(\d+\))`,                    // PHP
)

// runtimeErrors match what a language says of a mistake in the program.
var runtimeErrors = compile(
	`Cannot (read|set) propert(y|ies) of (undefined|null)|Cannot destructure property|\w is not (a function|iterable)|Maximum call stack size exceeded`,
	`'\w+' object (has no attribute|is not (subscriptable|iterable|callable))|unsupported operand type|(list|string|tuple) index out of range|maximum recursion depth exceeded`,
	`runtime error: |interface conversion: |NullPointerException|Object reference not set`,
)

// patternErrors match what a regular expression engine says of a bad pattern.
var patternErrors = compile(`Invalid regular expression: |error parsing regexp: |regex parse error|PatternSyntaxException|` +
	`(unterminated subpattern|unterminated character set|nothing to repeat|bad escape \(end of pattern\)) at position`)

// origin returns the file and line at which a stack trace in text starts, outside the
// language's own code if it can, or "".
func origin(text string) string {
	for i, frame := range frames() {
		found := frame.FindAllStringSubmatch(text, -1)
		if i == 0 {
			slices.Reverse(found)
		}
		if found != nil {
			own := slices.IndexFunc(found, func(m []string) bool { return !strings.Contains(m[1], "runtime/") && !strings.HasPrefix(m[1], "node:") })
			at := found[max(0, own)][1]
			return at[strings.LastIndexAny(at, `/\`)+1:]
		}
	}
	return ""
}

var headlines = compile(`(?m)^(panic: |fatal error: |FATAL ERROR: |thread .* panicked|[\w.]*(Error|Exception)\b).*`, `.+\z`)

// headline returns the line of a server's last words that names the cause.
func headline(stderr string) string {
	for _, pattern := range headlines() {
		if found := pattern.FindAllString(stderr, -1); found != nil {
			return term.Clip(strings.TrimSpace(found[len(found)-1]), maxQuote)
		}
	}
	return ""
}

// leaks returns what an error gives away.
func (r *run) leaks(st *step) (faults []fault) {
	var texts []string
	eachScalar(st.answer, func(path ljson.Path, v ljson.Value) {
		if v.Kind() == ljson.String && path.Key() != "type" && !slices.ContainsFunc(path, func(s ljson.Step) bool { return s.Key == "_meta" || s.Key == "resultType" }) {
			texts = append(texts, v.Str())
		}
	})
	text := strings.Join(texts, "\n")
	matching := func(patterns []*regexp.Regexp) *regexp.Regexp {
		if i := slices.IndexFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) }); i >= 0 {
			return patterns[i]
		}
		return nil
	}
	add := func(f fault, what string) {
		f.rule, f.message = ruleLeak, "gets an error that holds "+what+": "+r.quote(text)
		faults = append(faults, f)
	}
	if mark := r.secretIn(st); mark != "" {
		add(fault{key: "secret"}, "a secret, "+mark)
	}
	about := strings.ToLower(string(st.tool.Definition))
	if p := matching(frames()); p != nil {
		add(fault{key: origin(text), pattern: p.String()}, "a stack trace")
	} else if p := matching(runtimeErrors()); p != nil {
		add(fault{key: "runtime", pattern: p.String(), mild: true}, "the words of an uncaught exception")
	} else if p := matching(patternErrors()); p != nil && !strings.Contains(about, "regex") && !strings.Contains(about, "regular expression") {
		add(fault{key: "pattern", pattern: p.String(), mild: true}, "the words of a regular expression engine, though the tool does not say that it takes one")
	}
	return faults
}

var placeholder = compile(`<redacted:[\w.-]+>`)

// shortestEcho is the length below which a text of ours may be part of a secret by chance.
const shortestEcho = 4

// secretIn returns the placeholder of a secret in a call's answer, unless it is one that we
// sent. A short text counts as ours only as a whole word of this call's answer.
func (r *run) secretIn(st *step) string {
	if _, places := r.Normalizer.Scrub(st.answer); places == nil {
		return ""
	}
	const mask = "***"
	spellings := func(text string) []string {
		quoted := string(ljson.NewString(text))
		return []string{text, quoted[1 : len(quoted)-1]}
	}
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(r.sent), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		for _, spelled := range spellings(text) {
			if len(text) >= shortestEcho {
				pairs = append(pairs, spelled, mask)
			}
		}
	}
	words := []string{regexp.QuoteMeta(mask)}
	eachScalar(st.args, func(_ ljson.Path, v ljson.Value) {
		for _, spelled := range spellings(textOf(v)) {
			if spelled != "" && len(textOf(v)) < maxHandleSize {
				words = append(words, regexp.QuoteMeta(spelled))
			}
		}
	})
	long, short := strings.NewReplacer(pairs...), regexp.MustCompile(`(^|[\s"'=:])(?:`+strings.Join(words, "|")+`)($|[\s"',}])`)
	scrubbed, places := r.Normalizer.Scrub(ljson.Rewrite(st.answer, func(_ ljson.Path, v ljson.Value) ljson.Value {
		if v.Kind() != ljson.String && v.Kind() != ljson.Number {
			return nil
		}
		return ljson.NewString(short.ReplaceAllString(long.Replace(textOf(v)), "${1}"+mask+"${2}"))
	}))
	if places == nil {
		return ""
	}
	return placeholder()[0].FindString(ljson.AtPointer(scrubbed, places[0]).Str() + string(scrubbed))
}
