package testkit

import (
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// givenFlags holds the names of the flags on the test's command line.
var givenFlags = sync.OnceValue(func() map[string]bool {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	return given
})

// Property checks a property on that many cases, the same ones on every run.
// -rapid.seed and -rapid.checks choose others. The test must not be parallel.
func Property(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"} {
		if !givenFlags()[name] {
			flag.Set(name, value)
		}
	}
	rapid.Check(t, property)
}
