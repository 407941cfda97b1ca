package normalize

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
)

// Mask returns v with a fixed mark in place of each value that may differ
// between two runs of one server: "<id>" for UUIDs and for random handles under
// id-like keys, "<time>" for times, and "<volatile>" for what the rules name. A
// time that is a number becomes 0. It looks inside text, nested JSON and base64
// text, and leaves schemas alone. With Exact it changes nothing.
//
// Mask sees one value, so it takes every id and time for volatile. An Aligner,
// which sees two, can tell more.
func (n *Normalizer) Mask(v JSON) JSON { return masker{n, volatileID}.message(v) }

// MaskTimes is Mask that leaves ids as they are.
func (n *Normalizer) MaskTimes(v JSON) JSON { return masker{n, volatileTime}.message(v) }

// MaskNamed is Mask for only what the rules name.
func (n *Normalizer) MaskNamed(v JSON) JSON {
	if len(n.volatile)+len(n.volatilePatterns) == 0 {
		return v
	}
	return masker{n, volatileNamed}.message(v)
}

type masker struct {
	*Normalizer
	least volatility // the first kind that is masked
}

func (m masker) message(v JSON) JSON {
	if m.exact {
		return v
	}
	return m.value(v, m.volatile.InMessage(v))
}

func (m masker) value(v JSON, named selector.Places) JSON {
	return ljson.Rewrite(v, func(path ljson.Path, v JSON) JSON {
		switch {
		case named.Has(v):
			return ljson.NewString("<volatile>")
		case holdsSchema(path.Key()):
			return v
		case v.Kind() == ljson.Number:
			if _, ok := epoch(string(v)); ok && m.least <= volatileTime {
				return ljson.NewInt(0)
			}
		case v.Kind() == ljson.String:
			text := v.Str()
			if masked := m.text(text, path.Key()); masked != text {
				return ljson.NewString(masked)
			}
		}
		return nil
	})
}

func (m masker) text(text, key string) string {
	if m.least == volatileID && isHandleKey(key) && looksRandom(text) {
		return "<id>"
	}
	if inner := ljson.Embedded(text); inner.Exists() {
		return strings.Replace(text, string(inner), string(m.value(inner, m.volatile.InText(inner))), 1)
	}
	if inner, ok := innerText(text); ok {
		return encodeText(m.text(inner, ""))
	}
	var b strings.Builder
	end := 0
	for _, span := range m.volatileSpans(text) {
		if span.kind == volatileSerial || span.kind == volatileHandle && !looksRandom(text[span.start:span.end]) {
			continue
		}
		if span.kind >= m.least {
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
