package turn

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// A stream cuts a text wherever a token ends, and neither a secret nor a folder can be
// seen in its pieces. So each text is stored whole, in the event where it began, and
// events that only carried its next piece are left out. The lengths of the pieces are
// kept beside the message, and a replay cuts the text again.

// events returns those of a streamed answer, each as contentOf gives it and with its
// name under "event". It leaves out what only pads the stream or keeps it alive.
func (a Answer) events(content ljson.Value) (events []ljson.Value) {
	if a.Array {
		for _, v := range content.Get("body").Elements() {
			events = append(events, ljson.NewObject(ljson.M("body", v)))
		}
	}
	if !a.Stream {
		return events
	}
	parser := sse.Parser{Event: func(e sse.Event) {
		event := contentOf(e.Data)
		if body := event.Get("body"); body.Get("obfuscation").Exists() {
			event = event.With("body", body.Without("obfuscation"))
		}
		if e.Name != "ping" {
			members := []ljson.Member{ljson.M("event", ljson.Optional(e.Name))}
			for key, v := range event.Members() {
				members = append(members, ljson.M(key, v))
			}
			events = append(events, ljson.NewObject(members...))
		}
	}}
	parser.Write(a.Body)
	if parser.InEvent() && a.Cut == "" {
		parser.Write([]byte("\n\n")) // the SDKs take a last event that lacks its blank line
	}
	return events
}

// frame is the reverse of events.
func (a Answer) frame(events []ljson.Value) (body []byte) {
	if !a.Stream {
		for i, e := range events {
			events[i] = bytesOf(e)
		}
		return ljson.NewArray(events...)
	}
	for _, e := range events {
		body = sse.Append(body, sse.Event{Name: e.Get("event").Str(), Data: bytesOf(e)})
	}
	return body
}

// isLast reports whether an event ends its stream.
func isLast(event ljson.Value) bool {
	body := event.Get("body")
	return event.Get("text").Is("[DONE]") || body.Get("candidates").Index(0).Get("finishReason").Exists() ||
		slices.Contains([]string{"message_stop", "response.completed", "response.incomplete", "response.failed"}, body.Get("type").Str())
}

// slot is a string in an event that holds a piece of a text.
type slot struct {
	text  string // names the text within its stream
	value ljson.Value
}

// slotsOf returns the slots of each event, in the order that they are written.
func slotsOf(events []ljson.Value) [][]slot {
	all := make([][]slot, len(events))
	calls := map[string]string{} // the id of the tool call that an index stands for
	for i, event := range events {
		add := func(v ljson.Value, name ...string) {
			// Half of a surrogate pair would not survive being decoded.
			if v.Kind() == ljson.String && !strings.ContainsRune(v.Str(), utf8.RuneError) {
				all[i] = append(all[i], slot{strings.Join(name, " "), v})
			}
		}
		body := event.Get("body")
		at := func(v ljson.Value, key string) string { return string(v.Get(key)) }
		for _, choice := range body.Get("choices").Elements() { // Chat Completions
			for _, key := range [...]string{"content", "refusal", "reasoning", "reasoning_content"} {
				add(choice.Get("delta", key), at(choice, "index"), key)
			}
			for _, call := range choice.Get("delta", "tool_calls").Elements() {
				index := at(choice, "index") + " " + at(call, "index")
				if id := call.Get("id").Str(); id != "" {
					calls[index] = id
				}
				add(call.Get("function", "arguments"), index, calls[index])
			}
		}
		add(body.Get("delta"), at(body, "type"), at(body, "output_index"), at(body, "content_index"), at(body, "summary_index")) // Responses
		for _, key := range [...]string{"text", "partial_json", "thinking"} {                                                    // Messages
			add(body.Get("delta", key), at(body, "index"), key)
		}
		for _, candidate := range body.Get("candidates").Elements() { // Gemini
			for _, part := range candidate.Get("content", "parts").Elements() {
				add(part.Get("text"), strconv.Itoa(indexOf(candidate)), at(part, "thought"))
			}
		}
		slices.SortFunc(all[i], func(a, b slot) int { return offset(event, a.value) - offset(event, b.value) })
	}
	return all
}

func indexOf(v ljson.Value) int {
	index, _ := v.Get("index").Int()
	return int(index)
}

func offset(whole, part ljson.Value) int {
	start, _ := ljson.Offset(whole, part)
	return start
}

// filled returns an event with other pieces in its slots.
func filled(event ljson.Value, slots []slot, piece func(i int) string) (out ljson.Value) {
	end := 0
	for i, s := range slots {
		start := offset(event, s.value)
		out, end = append(append(out, event[end:start]...), ljson.NewString(piece(i))...), start+len(s.value)
	}
	return append(out, event[end:]...)
}

func wholeTexts(slots [][]slot) map[string][]rune {
	texts := map[string][]rune{}
	for _, s := range slices.Concat(slots...) {
		texts[s.text] = append(texts[s.text], []rune(s.value.Str())...)
	}
	return texts
}

// join makes each text whole. For every slot that is left, pieces has the lengths of the
// pieces that it stands for, in characters, such as "5 3 8".
func join(events []ljson.Value) (joined []ljson.Value, pieces []string) {
	events = renumbered(events, func(i int) int { return i }, func(int) int { return 0 })
	slots := slotsOf(events)
	texts := wholeTexts(slots)
	var lengths [][]string
	var previous ljson.Value
	for i, event := range events {
		length := func(s slot) string { return strconv.Itoa(utf8.RuneCountInString(s.value.Str())) }
		blank := filled(event, slots[i], func(int) string { return "" })
		// An event that begins a text must stay, to hold it.
		if len(slots[i]) == 1 && string(blank) == string(previous) && (texts[slots[i][0].text] == nil || slots[i][0].value.Is("")) {
			lengths[len(lengths)-1] = append(lengths[len(lengths)-1], length(slots[i][0]))
			continue
		}
		previous, joined = blank, append(joined, filled(event, slots[i], func(at int) (whole string) {
			s := slots[i][at]
			if lengths = append(lengths, []string{length(s)}); !s.value.Is("") {
				whole, texts[s.text] = string(texts[s.text]), nil
			}
			return whole
		}))
	}
	for _, list := range lengths {
		pieces = append(pieces, strings.Join(list, " "))
	}
	return joined, pieces
}

// split is the reverse of join. A text may have another length by now: its last piece
// takes what is left. With pieces that don't fit the events, the texts stay whole.
func split(joined []ljson.Value, pieces []string) (events []ljson.Value) {
	slots := slotsOf(joined)
	all := slices.Concat(slots...)
	if len(all) != len(pieces) {
		return counted(joined)
	}
	texts, left := wholeTexts(slots), map[string]int{}
	lengths := make([][]int, len(all))
	for i, s := range all {
		for field := range strings.FieldsSeq(pieces[i]) {
			length, _ := strconv.ParseUint(field, 10, 30)
			lengths[i], left[s.text] = append(lengths[i], int(length)), left[s.text]+int(length)
		}
	}
	take := func(s slot, length int) string {
		text := texts[s.text]
		if left[s.text] -= length; left[s.text] == 0 || length > len(text) {
			length = len(text)
		}
		texts[s.text] = text[length:]
		return string(text[:length])
	}
	for i, event := range joined {
		own := lengths[:len(slots[i])]
		lengths = lengths[len(own):]
		if len(own) == 1 && len(own[0]) > 1 {
			for _, length := range own[0] {
				events = append(events, filled(event, slots[i], func(int) string { return take(slots[i][0], length) }))
			}
			continue
		}
		events = append(events, filled(event, slots[i], func(at int) string {
			sum := 0
			for _, length := range own[at] {
				sum += length
			}
			return take(slots[i][at], sum)
		}))
	}
	return counted(events)
}

func counted(events []ljson.Value) []ljson.Value {
	return renumbered(events, func(int) int { return 0 }, func(i int) int { return i })
}

// renumbered changes the sequence numbers of a stream of the Responses API, if each event
// has the one that from says. They are stored as 0, since an event's place tells them.
func renumbered(events []ljson.Value, from, to func(position int) int) []ljson.Value {
	out := slices.Clone(events)
	for i, event := range events {
		if event.Get("text").Is("[DONE]") {
			continue
		}
		if number, ok := event.Get("body", "sequence_number").Int(); !ok || number != int64(from(i)) {
			return events
		}
		out[i] = event.WithAt([]string{"body", "sequence_number"}, ljson.NewInt(int64(to(i))))
	}
	return out
}
