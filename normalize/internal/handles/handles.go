// Package handles finds the values that a server issued and a client sent back, such
// as ISS-1042, 42 or a commit's hash, and what each has become in another run.
//
// [Read] goes through one run for that evidence. [Run.Follow] then holds the answer
// that issued a handle against the other run's, and [Run.Rewrite] puts the new values
// into a request.
package handles

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// Handle is one issue of a value. A small number may be issued many times, for things
// of different sorts.
type Handle struct {
	Value string
	// Request is the one whose answer issued it.
	Request ljson.Value
	// Other is its value in the other run, once that is known. Sure is set if no other
	// thing can be meant by it.
	Other string
	Sure  bool
	// Followed is set once the other run's answer has been seen.
	Followed bool

	key      string
	inText   bool
	subjects []string
	at       int // the position of the message that issued it
}

// Short reports whether the value is too short to be renamed wherever it occurs.
func (h *Handle) Short() bool { return len(h.Value) < shortest }

// Run is the handles of one run.
type Run struct {
	// Writes, if set, says whether a request may change the server.
	Writes func(request ljson.Value) bool

	blank    func(string) string
	byValue  map[string][]*Handle
	byAnswer map[answer][]*Handle
	// said holds the words that the client used, in lower case.
	said map[string]bool
}

// answer names a message by its call and a hash of its text.
type answer struct {
	call string
	sum  uint64
}

var seed = maphash.MakeSeed()

func answerOf(request, message ljson.Value) answer {
	return answer{rules.CallOf(request), maphash.Bytes(seed, message)}
}

// sending is one use of a value by the client.
type sending struct {
	at        int
	key, call string
}

// Read finds the handles in the messages of a run, which come in their order. blank
// puts spaces over the parts of a text that vary for another reason, such as folders.
func Read(messages iter.Seq[ljson.Value], blank func(string) string) *Run {
	r := &Run{blank: blank, byValue: map[string][]*Handle{}, byAnswer: map[answer][]*Handle{}, said: map[string]bool{}}
	if messages == nil {
		return r
	}
	sent := map[string][]sending{}
	each(messages, func(at int, request, _ ljson.Value, client bool) {
		if client {
			call := rules.CallOf(request)
			r.mentions(inputOf(request), func(m mention) {
				if r.said[strings.ToLower(m.value)] = true; m.candidate() {
					sent[m.value] = append(sent[m.value], sending{at, m.key, call})
				}
			})
		}
	})
	if len(sent) == 0 {
		return r
	}
	each(messages, func(at int, request, message ljson.Value, client bool) {
		if method := request.Get("method").Str(); client || revision.IsHandshake(method) || method == revision.ListTools || method == revision.ListPrompts {
			return
		}
		var issued []*Handle
		r.mentions(message, func(m mention) {
			for _, value := range m.spellings() {
				if uses := sent[value]; len(uses) > 0 && uses[len(uses)-1].at > at {
					h := &Handle{Value: value, Request: request, key: m.key, inText: m.inText, at: at, subjects: subjects(m.key, m.parent, rules.CallOf(request))}
					if r.isIssue(h, uses) {
						r.byValue[value], issued = append(r.byValue[value], h), append(issued, h)
					}
				}
			}
		})
		if issued != nil {
			key := answerOf(request, message)
			r.byAnswer[key] = append(r.byAnswer[key], issued...)
		}
	})
	return r
}

// each visits the messages with the client's request that came last.
func each(messages iter.Seq[ljson.Value], visit func(at int, request, message ljson.Value, client bool)) {
	var request ljson.Value
	at, asked := 0, false
	for message := range messages {
		at++
		method := message.Get("method").Str()
		question := slices.Contains([]string{revision.Elicit, revision.CreateMessage, revision.ListRoots}, method)
		switch {
		case asked || question || !message.Exists(): // what is asked and replied issues nothing
		case method != "" && !strings.HasPrefix(method, "notifications/"):
			request = message
			visit(at, request, message, true)
		default:
			visit(at, request, message, false)
		}
		asked = question
	}
}

// inputOf returns the part of a request that its caller chose.
func inputOf(request ljson.Value) ljson.Value {
	return request.Get("params").Without("_meta", "name", "protocolVersion", "capabilities", "clientInfo", "task")
}

// isIssue reports whether the client sends h later, and had not chosen it before.
func (r *Run) isIssue(h *Handle, uses []sending) bool {
	later, _ := slices.BinarySearchFunc(uses, h.at, func(s sending, at int) int { return s.at - at })
	known := r.byValue[h.Value]
	if !isSmallNumber(h.Value) {
		// A page's short names, such as e3, are given out again for other things.
		return later == 0 && len(known) == 0 ||
			h.Short() && len(known) > 0 && known[len(known)-1].at != h.at && rules.CallOf(known[0].Request) == rules.CallOf(h.Request) && !r.holds(h.Request, h.Value)
	}
	const looked = 16 // uses on either side
	fits := func(s sending) bool { return h.fit(s.key, s.call) > 0 }
	before, after := uses[max(0, later-looked):later], uses[later:min(len(uses), later+looked)]
	echo := len(before) > 0 && fits(before[len(before)-1]) && r.holds(h.Request, h.Value)
	twin := slices.ContainsFunc(known[max(0, len(known)-looked):], func(k *Handle) bool { return k.at == h.at && k.key == h.key })
	chosen := len(known) == 0 && slices.ContainsFunc(before, fits)
	return (slices.ContainsFunc(after, fits) || isIDKey(h.key)) && !echo && !twin && !chosen
}

func (r *Run) holds(request ljson.Value, value string) (found bool) {
	r.mentions(inputOf(request), func(m mention) { found = found || m.value == value })
	return found
}

// fit says how well a key of a call matches where a small number was issued. 0 is not at all.
func (h *Handle) fit(key, call string) int {
	if !isSmallNumber(h.Value) {
		return 1
	}
	named := shared(subjects(key), h.subjects)
	score := 1 + 4*named + min(2, shared(subjects(call), h.subjects))
	switch {
	case isAmountKey(key) || isAmountKey(h.key):
	case isIDKey(key) && (isIDKey(h.key) || h.inText), named > 0 && (isIDKey(key) || isIDKey(h.key) || h.inText):
		return score
	}
	return 0
}

// Empty reports whether the run has no handle.
func (r *Run) Empty() bool { return len(r.byValue) == 0 }

// Has reports whether value is a handle.
func (r *Run) Has(value string) bool { return len(r.byValue[value]) > 0 }

// Tie makes h, of the other run, known to this one under its value here. Rewrite then
// turns this run's requests into those of the other.
func (r *Run) Tie(h *Handle) {
	for _, own := range r.byValue[h.Other] {
		if !own.Followed && own.key == h.key && rules.CallOf(own.Request) == rules.CallOf(h.Request) {
			own.Other, own.Followed = h.Value, true
			return
		}
	}
}

// meant returns the handle that a value stands for under a key of a call, or nil. sure
// is false if it may as well be another, whose new value differs.
func (r *Run) meant(value, key, call string) (best *Handle, sure bool) {
	score := 0
	for _, h := range r.byValue[value] {
		fit := h.fit(key, call)
		switch {
		case fit == 0 || best != nil && (fit < score || !h.Followed):
		case best == nil || fit > score || !best.Followed || rules.CallOf(h.Request) == rules.CallOf(best.Request):
			best, score, sure = h, fit, true
		case h.Other == best.Other:
			if h.Sure {
				best = h
			}
		case r.made(best) && !r.made(h): // a listing only repeats what a write has issued
		default:
			best, sure = h, !r.made(best) && r.made(h)
		}
	}
	return best, sure
}

func (r *Run) made(h *Handle) bool { return r.Writes == nil || r.Writes(h.Request) }

// Uses returns the handles in a request. One that may be either of two is not Sure.
func (r *Run) Uses(request ljson.Value) (used []Handle) {
	if r.Empty() {
		return nil
	}
	call := rules.CallOf(request)
	var doubted []Handle
	r.mentions(inputOf(request), func(m mention) {
		if h, sure := r.meant(m.value, m.key, call); h != nil && m.candidate() {
			used = append(used, *h)
			used[len(used)-1].Sure = h.Sure && sure
		} else if known := r.byValue[m.value]; h == nil && m.whole && len(known) > 0 && known[0].Followed && known[0].Other != m.value && !isAmountKey(m.key) {
			doubted = append(doubted, Handle{Value: m.value, Request: known[0].Request, Other: m.value, Followed: true})
		}
	})
	if used == nil { // a number under a strange key is all that it has to go by
		return doubted
	}
	return used
}

// Rewrite returns a message with what to gives for each handle that stands in a fitting
// spot, unless that is "". call names the request that it is, or belongs to. A number
// becomes a string if need be.
func (r *Run) Rewrite(message ljson.Value, call string, to func(*Handle) string) ljson.Value {
	if r.Empty() {
		return message
	}
	return ljson.Rewrite(message, func(path ljson.Path, v ljson.Value) ljson.Value {
		if path.Key() == "_meta" {
			return v
		}
		text := scalarText(v)
		if inner := ljson.Embedded(text); inner.Exists() {
			if rewritten := r.Rewrite(inner, call, to); !bytes.Equal(rewritten, inner) {
				return ljson.NewString(strings.Replace(text, string(inner), string(rewritten), 1))
			}
			return nil
		}
		words := r.plainWords(text, path.Key())
		if r.Has(text) {
			words = []word{{0, len(text), text, path.Key()}}
		}
		var b strings.Builder
		copied := 0
		for _, w := range words {
			if h, _ := r.meant(w.text, w.key, call); h != nil && to(h) != "" && (!h.Short() || mayBeHandle(w.text, w.key, w.text == text)) {
				b.WriteString(text[copied:w.start] + to(h))
				copied = w.end
			}
		}
		switch renamed := b.String() + text[copied:]; {
		case renamed == text:
			return nil
		case v.Kind() == ljson.Number && isNumber(renamed):
			return ljson.Value(renamed)
		default:
			return ljson.NewString(renamed)
		}
	})
}

// OtherIfShort is for Rewrite. Two long values are simply renamed wherever they occur.
func (h *Handle) OtherIfShort() string {
	if h.Short() || len(h.Other) < shortest {
		return h.Other
	}
	return ""
}

// Restore returns fresh with the stored value of each short handle that has the same
// position in both texts, which stand under key.
func (r *Run) Restore(stored, fresh, key string) string {
	if r.Empty() {
		return fresh
	}
	was, is := wordsOf(stored, key), wordsOf(fresh, key)
	if len(was) != len(is) {
		return fresh
	}
	for i, w := range slices.Backward(was) {
		if w.text != is[i].text && !isAmountKey(w.key) && slices.ContainsFunc(r.byValue[w.text], func(h *Handle) bool {
			return h.OtherIfShort() == is[i].text && (w.key == h.key || h.fit(w.key, "") > 0 || w.text != stored)
		}) {
			fresh = fresh[:is[i].start] + w.text + fresh[is[i].end:]
		}
	}
	return fresh
}
