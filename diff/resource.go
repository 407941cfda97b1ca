package diff

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// compareResource leaves out ids and times, since a listing of resources shows the
// server's state as well as its contract.
func (c catalogs) compareResource(e entry) {
	changed := changedKeys(c.Normalizer.Mask(e.before), c.Normalizer.Mask(e.after))
	volatile := slices.DeleteFunc(changedKeys(e.before, e.after), func(key string) bool { return slices.Contains(changed, key) })
	c.compareFields(e, volatile...)
}

// pairReissued takes out of gone and added the resources that came back under the
// same name, with a fresh id in the URI. A time in a URI names another resource.
func (c catalogs) pairReissued(gone, added []entry) (stillGone, stillAdded, reissued []entry) {
	key := func(definition ljson.Value) [2]string {
		uri := definition.Get("uri")
		if same(c.Normalizer.MaskTimes(uri), c.Normalizer.MaskNamed(uri)) {
			uri = c.Normalizer.Mask(uri)
		}
		return [2]string{uri.Str(), c.Normalizer.Mask(definition.Get("name")).Str()}
	}
	waiting, taken := map[[2]string][]int{}, make([]bool, len(gone))
	for i, e := range gone {
		k := key(e.before)
		waiting[k] = append(waiting[k], i)
	}
	for _, e := range added {
		if k := key(e.after); len(waiting[k]) > 0 {
			i := waiting[k][0]
			e.before, taken[i], waiting[k] = gone[i].before, true, waiting[k][1:]
			reissued = append(reissued, e)
		} else {
			stillAdded = append(stillAdded, e)
		}
	}
	for i, e := range gone {
		if !taken[i] {
			stillGone = append(stillGone, e)
		}
	}
	return stillGone, stillAdded, reissued
}
