package show

import (
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
)

// offer is all that any whole listing of one kind held, in the order that it came.
type offer struct {
	noun string
	// known is false if no whole listing was recorded, and lacking if the server
	// did not even announce one.
	known, lacking bool
	entries        []*offered
	byKey          map[entryKey]*offered
}

// entryKey tells apart the entries of a listing that has one name twice.
type entryKey struct {
	name string
	nth  int
}

// offered is an entry with its newest definition, and the numbers of exchanges:
// the listing that first had it, unless that was the first of all; the last that
// changed it; and the one from which on it is missing.
type offered struct {
	catalog.Entry
	added, changed, removed int
	// earlier are the other definitions that it has had.
	earlier []ljson.Value
}

// offers returns one for each of revision.Listings. The sessions must have all
// of their exchanges picked.
func offers(sessions []excerpt.Session) []*offer {
	all := make([]*offer, len(revision.Listings))
	for i, l := range revision.Listings {
		o := &offer{noun: listNouns[i], byKey: map[entryKey]*offered{}}
		for _, s := range sessions {
			for _, whole := range listings(l, s) {
				o.add(l, whole.definitions, whole.number)
			}
		}
		all[i] = o
	}
	// A snapshot knows a list to be empty without asking for it.
	first := catalog.Of(excerpt.Whole(sessions))
	for i, list := range lists(first) {
		all[i].known = all[i].known || list.Known
		all[i].lacking = !all[i].known && first.Capabilities.Exists() && !first.Capabilities.Get(revision.Listings[i].Capability).Exists()
	}
	return all
}

// listing is a whole list, and the number of the exchange that completed it.
type listing struct {
	definitions []ljson.Value
	number      int
}

func listings(l revision.Listing, s excerpt.Session) (all []listing) {
	var pager revision.Pager
	whole := false
	for _, e := range s.Picked {
		if !e.Request.Get("method").Is(l.Method) || !e.Answered() {
			continue
		}
		if whole && pager.Continues(e.Params()) {
			all = all[:len(all)-1] // the list had only seemed to end
		}
		if whole = pager.Add(l, e.Params(), e.Response); whole {
			all = append(all, listing{pager.Entries, e.Number})
		}
	}
	return all
}

// add takes the listing that the exchange with that number completed.
func (o *offer) add(l revision.Listing, definitions []ljson.Value, number int) {
	counts, listed := map[string]int{}, map[*offered]bool{}
	for _, definition := range definitions {
		name := definition.Get(l.Key).Str()
		key := entryKey{name, counts[name]}
		counts[name]++
		e := o.byKey[key]
		if e == nil {
			if e = new(offered); o.known {
				e.added = number
			}
			o.byKey[key], o.entries = e, append(o.entries, e)
		} else if !slices.Equal(e.Definition, definition) && !ljson.Equal(e.Definition, definition) {
			e.changed = number
			e.earlier = append(slices.DeleteFunc(e.earlier, func(d ljson.Value) bool { return ljson.Equal(d, definition) }), e.Definition)
		}
		e.Entry, e.removed, listed[e] = catalog.Entry{Name: name, Definition: definition}, 0, true
	}
	for _, e := range o.entries {
		if !listed[e] && e.removed == 0 {
			e.removed = number
		}
	}
	o.known = true
}

// beyond returns an array of the definitions that list lacks, or nothing if there are none.
func (o *offer) beyond(list catalog.List) ljson.Value {
	has := map[string]bool{}
	for _, e := range list.Entries {
		has[string(e.Definition.Canonical())] = true
	}
	var others []ljson.Value
	for _, e := range o.entries {
		for _, definition := range append(slices.Clip(e.earlier), e.Definition) {
			if !has[string(definition.Canonical())] {
				others = append(others, definition)
			}
		}
	}
	if others == nil {
		return nil
	}
	return ljson.NewArray(others...)
}

// change is one step in the history of an entry.
type change struct {
	What     string `json:"what"`
	Exchange int    `json:"exchange"`
}

func (c change) String() string { return fmt.Sprintf("%s exchange %d", c.What, c.Exchange) }

func (e *offered) history() []change {
	all := []change{{"added in", e.added}, {"changed in", e.changed}, {"missing since", e.removed}}
	return slices.DeleteFunc(all, func(c change) bool { return c.Exchange == 0 })
}
