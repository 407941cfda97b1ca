package cassette

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize"
)

// Two recordings may differ only in a secret, and have different answers. So that a
// replay can tell which one a client asks for, such a secret gets a checksum. Only the
// recorder that saw a secret can make one.

var placeholderSign = []byte("<redacted:")

// addChecksums gives them to the secrets that tell a recording's own exchanges apart.
func (m *merger) addChecksums(r *recording) {
	// A group is the requests that differ only in their secrets, folders and ports.
	type group struct{ secrets, answers map[string]bool }
	groups, groupOf := map[string]*group{}, map[*Exchange]*group{}
	masks := m.n.NewAligner(normalize.Recordings{StoredFacts: r.Facts})
	for _, e := range r.Exchanges {
		if !r.mine || !bytes.Contains(e.Request, placeholderSign) {
			continue
		}
		outline := m.n.Outline(masks.Mask(e.Request, e.Request))
		if groups[outline] == nil {
			groups[outline] = &group{map[string]bool{}, map[string]bool{}}
		}
		names, answer := placeholdersIn(e.Request), string(masks.Mask(e.Request, e.Response).Canonical())
		for _, name := range names { // an echo is no other answer
			answer = strings.ReplaceAll(answer, string(placeholderSign)+name+">", "")
		}
		groupOf[e] = groups[outline]
		groupOf[e].secrets[strings.Join(names, " ")], groupOf[e].answers[answer] = true, true
	}
	r.checksum(m, func(e *Exchange) bool {
		return groupOf[e] != nil && len(groupOf[e].secrets) > 1 && len(groupOf[e].answers) > 1
	}, true)
}

// checksum adds those of the secrets in some requests, but not of one that the server
// had issued: a replay gives out its placeholder, and gets that back.
func (r *recording) checksum(m *merger, wanted func(*Exchange) bool, given bool) {
	var requests []JSON
	sent, issued := map[string]bool{}, map[string]bool{}
	if !r.mine || !slices.ContainsFunc(r.Exchanges, wanted) {
		return
	}
	for _, e := range r.Exchanges {
		for _, name := range placeholdersIn(e.Request) {
			sent[name] = true
		}
		for _, name := range placeholdersIn(e.Response) {
			issued[name] = issued[name] || !sent[name]
		}
		if wanted(e) {
			requests = append(requests, e.Request)
		}
	}
	for name, sum := range m.n.Checksums(requests, given) {
		if !issued[name] {
			if r.Facts.Checksums == nil {
				r.Facts.Checksums = map[string]string{}
			}
			r.Facts.Checksums[name] = sum
		}
	}
}

func placeholdersIn(message JSON) (names []string) {
	for _, rest := range bytes.Split(message, placeholderSign)[1:] {
		name, _, _ := bytes.Cut(rest, []byte(">"))
		names = append(names, string(name))
	}
	return names
}

// renewChecksums gives a stored session that r repeats those of r's secrets. One that
// changes under --learn is left empty for good, and its secret then binds by its order.
// A session that has none gets none, so that it keeps its bytes.
func (m *merger) renewChecksums(stored *Session, r *recording) {
	fresh := slices.Collect(maps.Values(r.Facts.Checksums))
	for _, name := range slices.Sorted(maps.Keys(stored.Facts.Checksums)) {
		if sum := stored.Facts.Checksums[name]; sum == "" || slices.Contains(fresh, sum) || r.Facts.Checksums[name] == "" {
			continue
		}
		m.changed = true
		if m.learning {
			stored.Facts.Checksums[name] = ""
			m.notes = append(m.notes, "learned what differs between runs: the secret <redacted:"+name+">")
		} else {
			stored.Facts.Checksums[name] = r.Facts.Checksums[name]
			m.notes = append(m.notes, "the secret <redacted:"+name+"> has another value, so its checksum changed; if it is new in each run, record once more with --learn, or MCPREEL_MODE=learn")
		}
	}
}
