package replay

import (
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// offer is what the recorded server offered, in any session or era.
type offer struct {
	catalog *catalog.Catalog
	// The description comes from a handshake in the revision describedIn.
	serverInfo, capabilities, instructions ljson.Value
	describedIn                            string
	// tools holds every tool that was ever listed, in its newest definition.
	tools    map[string]ljson.Value
	readOnly map[string]bool
	// inputs holds each input schema that a tool was listed with.
	inputs      map[string][]ljson.Value
	hasDefaults map[string]bool
	mocks       map[string]func() *mock
	skills      func() catalog.List
}

func (s *Server) buildOffer() *offer {
	served := &cassette.Cassette{}
	o := &offer{tools: map[string]ljson.Value{}, readOnly: map[string]bool{}, mocks: map[string]func() *mock{}}
	for _, session := range s.sessions {
		served.Sessions = append(served.Sessions, session.Session)
		for _, e := range session.Exchanges {
			if e.Request.Get("method").Is(revision.ListTools) {
				o.addTools(e.Result().Get("tools"))
			}
		}
	}
	for name, definition := range o.tools {
		o.mocks[name] = sync.OnceValue(func() *mock { return newMock(definition) })
	}
	o.catalog = catalog.Of(served)
	o.skills = sync.OnceValue(func() catalog.List { return listed.ExtrasOf(served).Skills })
	// A cassette of one test's session may rely on another's listing, or on a
	// snapshot, to say which tools only read, and what their defaults are.
	if len(o.tools) == 0 && s.options.Session != "" {
		for _, tool := range catalog.Of(s.cassette).Tools.Entries {
			o.readOnly[tool.Name] = tool.ReadOnly()
			o.addDefaults(tool.Definition)
		}
	}
	o.describe(o.catalog)
	if !o.capabilities.Exists() {
		for _, c := range catalog.All(served) {
			o.describe(c)
		}
	}
	return o
}

func (o *offer) addTools(tools ljson.Value) {
	for _, definition := range tools.Elements() {
		name := definition.Get("name").Str()
		o.tools[name], o.readOnly[name] = definition, catalog.Entry{Definition: definition}.ReadOnly()
		o.addDefaults(definition)
	}
}

func (o *offer) describe(c *catalog.Catalog) {
	if !o.serverInfo.Exists() {
		o.serverInfo = c.ServerInfo
	}
	if c.Capabilities.Exists() {
		o.capabilities, o.instructions, o.describedIn = c.Capabilities, c.Instructions, c.Protocol
	}
}

// identity names the recorded server, or else replay itself.
func (o *offer) identity() ljson.Value {
	if o.serverInfo.Get("name").Exists() && o.serverInfo.Get("version").Exists() {
		return o.serverInfo
	}
	return ownIdentity()
}

func ownIdentity() ljson.Value {
	return ljson.NewObject(ljson.M("name", ljson.NewString("mcpreel")), ljson.M("version", ljson.NewString(buildinfo.Version())))
}

// declare returns the capabilities for a client of a revision. If none were
// recorded, it declares the features whose requests were.
func (s *Server) declare(to string) ljson.Value {
	o := s.offer()
	if o.capabilities.Exists() {
		return translate.Route{From: o.describedIn, To: to}.Capabilities(o.capabilities)
	}
	declared := ljson.Value(`{}`)
	for _, feature := range [...]struct {
		name    string
		methods []string
	}{
		{"tools", []string{revision.ListTools, revision.CallTool}},
		{"prompts", []string{revision.ListPrompts, revision.GetPrompt}},
		{"resources", []string{revision.ListResources, revision.ListTemplates, revision.ReadResource}},
		{"completions", []string{revision.Complete}},
	} {
		uses := func(e *cassette.Exchange) bool {
			return slices.ContainsFunc(feature.methods, e.Request.Get("method").Is)
		}
		if slices.ContainsFunc(s.sessions, func(s *session) bool { return slices.ContainsFunc(s.Exchanges, uses) }) {
			declared = declared.With(feature.name, ljson.Value(`{}`))
		}
	}
	return declared
}
