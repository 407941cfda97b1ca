package model

import (
	"bytes"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/normalize"
)

// quoteDepth is how often a quoted text may have been written as a JSON string: in a result,
// in the data for a judge, and in the request.
const quoteDepth = 3

// alike is a turn that findAlike took for a request, in this client's terms.
type alike struct {
	aligner *normalize.Aligner
	// stored and fresh hold the parts of the request and then those of the response.
	stored, fresh []turn.Part
}

// findQuoting is find for a request that quotes the last conversation which had other ids or
// times, as one to a judge does. Only what was seen to differ there may differ, and a turn that
// calls a tool is never taken.
func (p *player) findQuoting(request ljson.Value) (*recorded, ljson.Value) {
	last := p.lastAlike
	if last == nil {
		return nil, nil
	}
	for i := range min(len(last.stored), len(last.fresh)) {
		was, is := last.stored[i].Text, last.fresh[i].Text
		for depth := 0; depth < quoteDepth && was != is && is != ""; depth++ {
			was, is = escape(was), escape(is)
			if replaced, err := ljson.Parse(bytes.ReplaceAll(request, []byte(is), []byte(was))); err == nil {
				request = replaced
			}
		}
	}
	t, response := p.find(last.aligner.RenameRequest(request))
	if t == nil || len(turn.Only(turn.Call, turn.Reply(response))) > 0 {
		return nil, nil
	}
	return t, last.aligner.Carry(response)
}

// escape returns a text as it stands between the quotes of a JSON string.
func escape(text string) string {
	quoted := ljson.NewString(text)
	return string(quoted[1 : len(quoted)-1])
}
