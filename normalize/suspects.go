package normalize

import (
	"bytes"
	"fmt"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/normalize/internal/detect"
)

// Suspect is the place of a value that looks generated, and that no rule takes for
// a secret. It says nothing of the value.
type Suspect struct {
	// Pointer is the JSON Pointer of the string that holds it.
	Pointer string
	// Redact is a place for Rules.Redact that takes it out. It is "" if the value is
	// only a part of a text, where Rules.SecretEnv is the way.
	Redact string
	// Keep is a place for Rules.Keep that says that it is no secret.
	Keep string
}

// Suspects returns the places in a scrubbed message that a person should look at.
// It passes over ids, digests, cursors, files and what Rules.Keep names.
func (n *Normalizer) Suspects(message JSON) []Suspect {
	s := suspicion{n: n}
	s.value(message, nil, location{}, n.keep.InMessage(message), "")
	return s.found
}

type suspicion struct {
	n     *Normalizer
	found []Suspect
}

// value takes a value at path. Inside JSON that a text holds, path starts from that
// JSON, and outer is the text's own pointer.
func (s *suspicion) value(v JSON, path ljson.Path, p location, keep selector.Places, outer string) {
	if keep.Has(v) || p.caution != free {
		return
	}
	for quoted, member := range ljson.RawMembers(v) {
		key := decodeString(quoted)
		s.value(member, append(path, ljson.Step{Key: string(key), Index: -1}), p.enter(key, member), keep, outer)
	}
	for i, element := range v.Elements() {
		s.value(element, append(path, ljson.Step{Index: i}), p, keep, outer)
	}
	if v.Kind() != ljson.String {
		return
	}
	text, pointer := decodeString(v), outer
	if pointer == "" {
		pointer = path.Pointer()
	}
	if root := ljson.Embedded(text); root.Exists() {
		s.value(root, nil, location{depth: 2, data: true}, s.n.keep.InText(root), pointer)
		return
	}
	if p.holdsFile() && isFile(text) || !detect.Unexplained(p.key, text) {
		return
	}
	suspect := Suspect{Pointer: pointer}
	if !bytes.ContainsAny(text, " \n") && string(p.key) != "text" || len(path) == 0 {
		suspect.Redact = anyElement().ReplaceAllString(path.String(), "[*]")
		suspect.Keep = suspect.Redact
	} else {
		// The path alone would keep the secrets of every other text there.
		suspect.Keep = fmt.Sprintf("%s[?length(@)==%d]", path[:len(path)-1], utf8.RuneCount(text))
	}
	s.found = append(s.found, suspect)
}

var anyElement = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]`) })
