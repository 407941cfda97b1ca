package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// Mask returns v with a fixed mark in place of each value that may differ
// between two runs of one server: "<id>" for UUIDs and for random handles under
// id-like keys, "<time>" for times, and "<volatile>" for what the rules name. A
// time that is a number becomes 0. It looks inside text, nested JSON and base64
// text, and leaves schemas alone. With Exact it changes nothing.
//
// Mask sees one value, so it takes every id and time for volatile. An Aligner,
// which sees two, can tell more.
func (n *Normalizer) Mask(v JSON) JSON {
	return masker{n, volatileID, nil}.message(v, n.varying.For(v))
}

// MaskTimes is Mask that leaves ids as they are.
func (n *Normalizer) MaskTimes(v JSON) JSON {
	return masker{n, volatileTime, nil}.message(v, n.varying.For(v))
}

// MaskNamed is Mask for only what the rules name.
func (n *Normalizer) MaskNamed(v JSON) JSON {
	if len(n.varying.Volatile)+len(n.varying.Patterns) == 0 {
		return v
	}
	return masker{n, volatileNamed, nil}.message(v, n.varying.For(v))
}

// Mask is Normalizer.Mask for a stored answer to a request, or for a notification if
// request is the same. It also masks the stored run's folders and ports, and what that
// has learned.
func (a *Aligner) Mask(request, answer JSON) JSON {
	if known := places.NewSet(a.recordings.StoredFacts.Places); !a.n.exact {
		answer = renameIn(answer, func(text string) string {
			if !mayHoldPlace([]byte(text)) {
				return text
			}
			return known.Replace(text, func(string) (string, bool) { return "<volatile>", true })
		})
	}
	return masker{a.n, volatileID, nil}.message(answer, a.rules.For(request))
}

// MaskAligned is Normalizer.Mask for a stored message, or one that Align returned. It
// leaves the ids and times in which Align has seen a real change.
func (a *Aligner) MaskAligned(v JSON) JSON {
	return masker{a.n, volatileID, a.changed}.message(v, a.n.varying.For(v))
}

type masker struct {
	*Normalizer
	least volatility // the first kind that is masked
	left  map[string]bool
}

func (m masker) message(v JSON, set rules.Set) JSON {
	if m.exact {
		return v
	}
	return m.value(v, ruled{all: set.Volatile, at: rules.Locate(set.Volatile, v)})
}

func (m masker) value(v JSON, r ruled) JSON {
	return ljson.Rewrite(v, func(path ljson.Path, v JSON) JSON {
		r := r.below(path...)
		switch {
		case r.covers(v, v):
			return ljson.NewString("<volatile>")
		case holdsSchema(path.Key()):
			return v
		case v.Kind() == ljson.Number:
			if _, ok := epoch(string(v)); ok && m.least <= volatileTime && !m.left[string(v)] {
				return ljson.NewInt(0)
			}
		case v.Kind() == ljson.String:
			text := v.Str()
			return withText(v, text, m.text(text, path.Key(), r))
		}
		return nil
	})
}

// ruled knows the rules for the values of one message, on the way through it.
type ruled struct {
	all []rules.Rule
	at  map[string][]rules.Rule
	// pointer leads to the value at hand, if at has any.
	pointer string
	// inText are the values that rules name in the JSON of the text at hand.
	inText selector.Places
	// onlyRules is set in a schema, whose every other change is real.
	onlyRules bool
}

func (r ruled) below(path ...ljson.Step) ruled {
	if len(r.at) > 0 {
		r.pointer += ljson.Path(path).Pointer()
	}
	return r
}

// into steps into the JSON of a text block, where a user's path may also start.
func (r ruled) into(inner JSON) ruled {
	r.inText = rules.Paths(slices.DeleteFunc(slices.Clone(r.all), func(r rules.Rule) bool { return r.KeepsKind })...).InText(inner)
	return r
}

func (r ruled) here() []rules.Rule { return r.at[r.pointer] }

// covers reports whether a rule lets stored stand for all of v, the value at hand.
func (r ruled) covers(stored, v JSON) bool {
	return stored.Exists() && (r.inText.Has(v) || slices.ContainsFunc(r.here(), func(rule rules.Rule) bool {
		return rule.Whole() && (!rule.KeepsKind || stored.Kind() == v.Kind())
	}))
}

func (m masker) text(text, key string, r ruled) string {
	if m.least == volatileID && isHandleKey(key) && looksRandom(text) && !m.left[text] {
		return "<id>"
	}
	if inner := ljson.Embedded(text); inner.Exists() {
		return strings.Replace(text, string(inner), string(m.value(inner, r.into(inner))), 1)
	}
	if inner, ok := innerText(text); ok {
		return encodeText(m.text(inner, "", ruled{}))
	}
	var b strings.Builder
	end := 0
	for _, span := range m.volatileSpans(text, r.here()) {
		if span.kind == volatileSerial || span.kind == volatileHandle && !looksRandom(text[span.start:span.end]) {
			continue
		}
		if span.kind == volatileNamed || span.kind >= m.least && !m.left[text[span.start:span.end]] {
			b.WriteString(text[end:span.start])
			b.WriteString([...]string{volatileID: "<id>", volatileHandle: "<id>", volatileTime: "<time>", volatileNamed: "<volatile>"}[span.kind])
			end = span.end
		}
	}
	if end == 0 {
		return text
	}
	return b.String() + text[end:]
}
