package show

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// timelineJSON prints one document, a session at a time.
func timelineJSON(w io.Writer, sessions iter.Seq[excerpt.Session]) error {
	const indent = "    "
	out, comma, last := bufio.NewWriter(w), "", ""
	out.WriteString("{\n  \"sessions\": [")
	for s := range sessions {
		exchanges := make([]ljson.Value, len(s.Picked))
		for j, e := range s.Picked {
			exchanges[j] = exchangeJSON(s, e)
		}
		session := marshal(struct {
			Number    int              `json:"number"`
			Name      string           `json:"name,omitempty"`
			Protocol  string           `json:"protocol,omitempty"`
			Snapshot  bool             `json:"snapshot,omitempty"`
			Model     bool             `json:"model,omitempty"`
			Recording bool             `json:"recording,omitempty"`
			Started   time.Time        `json:"started,omitzero"`
			Before    []cassette.Event `json:"before,omitempty"`
			End       *cassette.End    `json:"end,omitempty"`
			Stderr    string           `json:"stderr,omitempty"`
		}{s.Number, s.Name, s.Protocol, s.Snapshot, s.Model, s.Recording(), s.Started, s.Before, s.End, s.Stderr}).With("exchanges", ljson.NewArray(exchanges...))
		fmt.Fprint(out, comma, "\n", indent, term.SafeJSON(ljson.AppendIndent(nil, session, indent)))
		comma, last = ",", "\n  "
	}
	out.WriteString(last + "]\n}\n")
	return out.Flush()
}

func timelineNDJSON(w io.Writer, sessions iter.Seq[excerpt.Session]) error {
	out := bufio.NewWriter(w)
	for s := range sessions {
		for _, e := range s.Picked {
			writeJSON(out, exchangeJSON(s, e).Compact()) // Flush reports a failure
		}
	}
	return out.Flush()
}

// exchangeJSON is the exchange as it is stored, behind fields to select it by.
func exchangeJSON(s excerpt.Session, e excerpt.Exchange) ljson.Value {
	members := []ljson.Member{
		ljson.M("number", ljson.NewInt(int64(e.Number))),
		ljson.M("session", ljson.NewInt(int64(s.Number))),
		ljson.M("sessionName", ljson.Optional(s.Name)),
		ljson.M("method", ljson.NewString(e.Method())),
		ljson.M("tool", ljson.Optional(e.Tool())),
		ljson.M("status", ljson.NewString(string(e.Status))),
		ljson.M("failed", ljson.NewBool(e.IsError())),
	}
	if e.TimedOut() {
		members = append(members, ljson.M("timedOut", ljson.NewBool(true)))
	}
	stored, _ := e.MarshalJSON() // it cannot fail
	for key, v := range ljson.Value(stored).Members() {
		members = append(members, ljson.M(key, v))
	}
	return ljson.NewObject(members...)
}

// marshal encodes one of this package's own structures, which cannot fail.
func marshal[T any](v T) ljson.Value {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.Encode(v)
	return bytes.TrimSpace(b.Bytes())
}

// writeJSON prints a value and a line end.
func writeJSON(w io.Writer, v ljson.Value) error {
	_, err := fmt.Fprintln(w, term.SafeJSON(v))
	return err
}
