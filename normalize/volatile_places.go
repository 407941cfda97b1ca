package normalize

import (
	"iter"
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// placePair is the folders and ports of the two runs that an Aligner compares.
type placePair struct {
	stored, fresh places.Set
	places.Pairs
	// gone holds those that Gone has returned.
	gone map[string]bool
}

// readPlaces ties the places that can be before any message is aligned: those with the
// same role, those that both runs have, and those that first appear in the same text.
func (a *Aligner) readPlaces() *placePair {
	if a.places != nil {
		return a.places
	}
	r := a.recordings
	p := &placePair{stored: places.NewSet(r.StoredFacts.Places), fresh: places.NewSet(r.FreshFacts.Places)}
	a.places = p
	for stored, fresh := range r.Places {
		p.Tie(stored, fresh)
	}
	// A stored run from before there were roles may hold the very places that this one knows.
	if len(r.StoredFacts.Places) == 0 && r.Fresh != nil {
		p.fresh = places.Set{}
	}
	p.stored = p.stored.With(r.Places)
	p.TieRoles(p.stored, p.fresh)
	olds, news := sightings(r.Stored, p.stored), sightings(r.Fresh, p.fresh)
	byPlace, byContext := map[string]bool{}, map[string][]string{}
	for _, s := range news {
		byPlace[s.place], byContext[s.context] = true, append(byContext[s.context], s.place)
	}
	for _, s := range olds {
		if byPlace[s.place] {
			p.Tie(s.place, s.place)
		}
	}
	for _, s := range olds {
		for _, other := range byContext[s.context] {
			if p.fits(s.place, other) && p.Tie(s.place, other) {
				break
			}
		}
	}
	return p
}

func (p *placePair) fits(stored, fresh string) bool { return p.stored.Fits(stored, fresh) != places.No }

// sighting is the first appearance of a place in a run.
type sighting struct{ place, context string }

func sightings(messages iter.Seq[JSON], known places.Set) (all []sighting) {
	if messages == nil {
		return nil
	}
	seen := map[string]bool{}
	for message := range messages {
		texts(message, func(text string) {
			const around = 24
			found := known.Find(text)
			for i, s := range found {
				if seen[s.Value] {
					continue
				}
				start, end := max(0, s.Start-around), min(len(text), s.End+around)
				if i > 0 {
					start = max(start, found[i-1].End)
				}
				if i+1 < len(found) {
					end = min(end, found[i+1].Start)
				}
				seen[s.Value], all = true, append(all, sighting{s.Value, lettersOf(text[start:s.Start]) + gap + lettersOf(text[s.End:end])})
			}
		})
	}
	return all
}

// lettersOf returns the words of a text that have no digit, and so are no time or id.
func lettersOf(text string) (letters string) {
	for _, word := range wholeWords(text) {
		if madeOf([]byte(word), letter) {
			letters += word
		}
	}
	return letters
}

// tiePlaces pairs the places of two texts by their order.
func (a *Aligner) tiePlaces(stored, fresh string) {
	if !mayHoldPlace([]byte(fresh)) {
		return
	}
	p := a.readPlaces()
	olds, news := p.stored.Find(stored), p.fresh.Find(fresh)
	for i := range olds {
		if len(olds) == len(news) && p.fits(olds[i].Value, news[i].Value) {
			p.Tie(olds[i].Value, news[i].Value)
		}
	}
}

func (a *Aligner) storedPlaces(fresh string) string {
	if !mayHoldPlace([]byte(fresh)) {
		return fresh
	}
	p := a.readPlaces()
	return p.fresh.Replace(fresh, p.Stored)
}

func (a *Aligner) freshPlaces(stored string) string {
	p := a.readPlaces()
	return p.stored.Replace(stored, p.Other)
}

// Places returns the fresh run's places in the stored run's terms, by role.
func (a *Aligner) Places() (roles map[string]string) {
	for role, place := range a.recordings.FreshFacts.Places {
		if was := a.recordings.StoredFacts.Places[role]; role == places.TempRole && was != "" {
			place = was
		}
		put(&roles, role, a.storedPlaces(place))
		if stored, tied := a.readPlaces().Stored(place); tied {
			roles[role] = stored
		}
	}
	return roles
}

// Gone returns the temporary folders and the ports in a stored request that were the
// stored run's own, and that nothing in the fresh run is known to stand for. Ask before
// the request is sent: its answer may repeat such a place, which does not bring it back.
func (a *Aligner) Gone(stored JSON) (gone []string) {
	const firstEphemeralPort = 32768
	p := a.readPlaces()
	texts(stored.Get("params").Without("_meta"), func(text string) {
		for _, s := range p.stored.Find(text) {
			port, _ := strconv.Atoi(s.Value[1:])
			other, tied := p.Other(s.Value)
			if tied && (other != s.Value || !p.gone[s.Value]) || a.n.exact || slices.Contains(gone, s.Value) {
				continue
			}
			if port >= firstEphemeralPort || p.stored.IsTemporary(s.Value) {
				gone = append(gone, s.Value)
				put(&p.gone, s.Value, true)
			}
		}
	})
	return gone
}
