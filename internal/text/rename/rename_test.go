package rename

import (
	"fmt"
	"maps"
	"testing"
)

func noBonus(int, int) float64 { return 0 }

func TestMatch(t *testing.T) {
	gone := []Item{{"getUser", ""}, {"fetch", "Reads one page from the web"}, {"zip", "Packs files"}}
	added := []Item{{"sum", "Adds numbers"}, {"browse", "Reads one page from the web."}, {"get-user", "Looks someone up"}}
	if got := Match(gone, added, noBonus); !maps.Equal(got, map[int]int{0: 2, 1: 1}) {
		t.Error(got)
	}
}

func TestMatchOfManyIsNotQuadratic(t *testing.T) {
	var gone, added []Item
	for i := range 1000 {
		gone, added = append(gone, Item{Name: fmt.Sprint("getThing", i)}), append(added, Item{Name: fmt.Sprint("get_thing_", i)})
	}
	scored := 0
	got := Match(gone, added, func(int, int) float64 { scored++; return 0 })
	if len(got) != 1000 || got[7] != 7 || scored > 1000 {
		t.Errorf("%d matches from %d scores", len(got), scored)
	}
}
