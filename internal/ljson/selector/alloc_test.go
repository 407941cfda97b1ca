package selector_test

import (
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// This package reaches the methods only through ljson, as most do. See ljson's inlined.
func TestALoopOverAValueAllocatesNothing(t *testing.T) {
	v := ljson.Value(`{"": [1, 2], "": [3]}`)
	if allocs := testing.AllocsPerRun(10, func() { countElements(v) }); allocs != 0 || countElements(v) != 3 {
		t.Errorf("%v allocations for %d elements", allocs, countElements(v))
	}
}

func countElements(v ljson.Value) (n int) {
	for _, member := range v.Members() {
		for range member.Elements() {
			n++
		}
	}
	return n
}
