package cassette

import (
	"time"

	"github.com/mcpreel/mcpreel/normalize"
)

// FoldInMemory returns the cassette that Fold would make of one recorder's finished
// journals, given as their bytes. It touches no file. Programs call proxy.Capture,
// which calls this.
func FoldInMemory(journals [][]byte, n *normalize.Normalizer) *Cassette {
	var own []*recording
	for _, data := range journals {
		if r, ok := assemble("memory", data); ok {
			r.mine = true
			own = append(own, r)
		}
	}
	m := newMerger(&Cassette{}, n)
	m.replace(own, time.Time{}, nil)
	return m.c
}
