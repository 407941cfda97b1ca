package replay

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/stub"
)

// Stubs are written answers to tool calls, as docs/stubs.md describes them. The zero
// value has none.
type Stubs struct{ file stub.File }

// ReadStubs reads a file of stubs. vars are the values of ${NAME} in its checks.
func ReadStubs(path string, vars map[string]string) (Stubs, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		// Not wrapped: a missing file here is no missing cassette.
		return Stubs{}, fmt.Errorf("cannot read the stubs: %v", err)
	}
	file, err := stub.Load(root, vars)
	return Stubs{file}, err
}

// ParseStubs is ReadStubs for the text of a file. name is for messages.
func ParseStubs(name string, text []byte, vars map[string]string) (Stubs, error) {
	root, err := yamlfile.Parse(name, text)
	if err != nil {
		return Stubs{}, err
	}
	file, err := stub.Load(root, vars)
	return Stubs{file}, err
}

// stubbing is the stubs of a server at work. All its clients share it.
type stubbing struct {
	stubs []*stub.Stub
	// defined holds the tools that the files define. names has those, and the stubs'.
	defined map[string]ljson.Value
	names   []string

	mu sync.Mutex
	// listed holds the server's own tools.
	listed map[string]ljson.Value
	used   map[*stub.Stub]int
}

// newStubbing returns nil if there are no stubs, and an error for an answer that the
// tool's outputSchema forbids.
func (s *Server) newStubbing() (*stubbing, error) {
	b := &stubbing{defined: map[string]ljson.Value{}, listed: map[string]ljson.Value{}, used: map[*stub.Stub]int{}}
	name := func(tool string) {
		if !slices.Contains(b.names, tool) {
			b.names = append(b.names, tool)
		}
	}
	for _, given := range s.options.Stubs {
		for _, definition := range given.file.Tools {
			if tool := definition.Get("name").Str(); !b.defined[tool].Exists() {
				b.defined[tool] = definition
				name(tool)
			}
		}
		b.stubs = append(b.stubs, given.file.Stubs...)
	}
	if len(b.names)+len(b.stubs) == 0 {
		return nil, nil
	}
	maps.Copy(b.listed, s.offer().tools)
	others := catalog.Of(s.cassette).Tools // a test's session may have no listing of its own
	for _, st := range b.stubs {
		name(st.Tool)
		definition := b.definition(st.Tool)
		if entry, ok := others.Find(st.Tool); ok && !definition.Exists() {
			definition = entry.Definition
		}
		if err := checkAnswers(definition, st.Returns...); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *stubbing) has(tool string) bool { return b != nil && slices.Contains(b.names, tool) }

func (b *stubbing) definition(tool string) ljson.Value {
	if b.defined[tool].Exists() {
		return b.defined[tool]
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.listed[tool]
}

func checkAnswers(definition ljson.Value, answers ...stub.Answer) error {
	check := matcher.Output(definition)
	for _, answer := range answers {
		if result := answer.Body.Get("result"); result.Exists() {
			if problem := check(result); problem != "" {
				return fmt.Errorf(`%s: this is no answer of %s: %s; give one that fits under "json"`, answer.Where, definition.Get("name").Str(), problem)
			}
		}
	}
	return nil
}

// warnings names the stubs for tools that the catalog lacks, which may be typing errors.
func (b *stubbing) warnings(tools catalog.List) (warnings []string) {
	for _, st := range b.stubs {
		if tools.Known && !b.definition(st.Tool).Exists() {
			warnings = append(warnings, fmt.Sprintf(`%s: the catalog has no tool %q, so it is added to the list; define it under "tools" if it is new%s`, st.Where, st.Tool, suggest.Hint(st.Tool, tools.Names())))
		}
	}
	return warnings
}

// fitting returns the first stub that fits a request, or nil.
func (b *stubbing) fitting(method string, params ljson.Value) *stub.Stub {
	if b == nil || method != revision.CallTool {
		return nil
	}
	for _, st := range b.stubs {
		if params.Get("name").Is(st.Tool) && st.Objection(params.Get("arguments")) == "" {
			return st
		}
	}
	return nil
}

func (b *stubbing) next(st *stub.Stub) stub.Answer {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used[st]++
	return st.Returns[min(b.used[st], len(st.Returns))-1]
}

// amend returns a response as it is with the stubs: the server has tools, and theirs
// are among them.
func (b *stubbing) amend(method string, response ljson.Value) ljson.Value {
	if b == nil || !revision.IsHandshake(method) && method != revision.ListTools {
		return response
	}
	result := response.Get("result")
	switch {
	case !result.Exists() || result.Get("capabilities", "tools").Exists():
		return response
	case revision.IsHandshake(method):
		return response.WithAt([]string{"result", "capabilities", "tools"}, ljson.Value(`{}`))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	tools := result.Get("tools").List()
	for i, definition := range tools {
		name := definition.Get("name").Str()
		if b.listed[name] = definition; b.defined[name].Exists() {
			tools[i] = b.defined[name]
		}
	}
	for _, name := range b.names {
		switch {
		case b.listed[name].Exists() || result.Get("nextCursor").Str() != "":
		case b.defined[name].Exists():
			tools = append(tools, b.defined[name])
		default:
			tools = append(tools, stub.Definition(name))
		}
	}
	return response.WithAt([]string{"result", "tools"}, ljson.NewArray(tools...))
}

// stub answers the request from the stubs, and reports whether it did. That uses up no
// recording, and counts as no write.
func (r *request) stub() bool {
	s := r.conn.server
	b := s.stubbing
	if b != nil && r.Method == revision.ListTools && s.options.Missing == nil && len(s.index().byMethod[r.Method]) == 0 && !s.declare(r.client.revision).Get("tools").Exists() {
		r.compose(ljson.Value(`{"tools":[]}`)) // for amend to fill
		return true
	}
	st := b.fitting(r.Method, r.Params)
	if st == nil {
		return false
	}
	answer := b.next(st)
	err := checkAnswers(b.definition(st.Tool), answer) // a live server may have listed the tool since
	if r.Params.Get("task").Exists() {
		err = errors.New(st.Where + ": a stub cannot start a task")
	}
	switch r.source = calllog.Stub; {
	case err != nil:
		r.giveUp(problem{Finding: s.finding(ruleMiss, r.Raw, nil, fmt.Sprintf("no answer to %s: %v", s.spell(r.Raw), err), "change the stub")})
	case answer.Body.Get("result").Exists():
		r.compose(r.inOwnRevision(answer.Body.Get("result")))
	default:
		r.respond(answer.Body)
	}
	return true
}

// unstubbed explains a call that no recording and no stub fits. It reports whether the
// tool is the stubs' alone, so that there is nothing more to say.
func (r *request) unstubbed() (why string, alone bool) {
	s := r.conn.server
	tool := r.Params.Get("name").Str()
	if r.Method != revision.CallTool || !s.stubbing.has(tool) {
		return "", false
	}
	arguments := jsonrpc.Split(s.scrub(r.Raw)).Params.Get("arguments")
	for _, st := range s.stubbing.stubs {
		if st.Tool == tool {
			why += fmt.Sprintf("; the stub at %s does not fit: %s", st.Where, st.Objection(arguments))
		}
	}
	return why, len(s.index().bySubject[subjectOf(r.Method, r.Params)]) == 0
}
