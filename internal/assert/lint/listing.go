package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// listing is the pages of one list so far.
type listing struct {
	revision.Pager
	scope ljson.Value // the first page's cacheScope
}

// definitions holds them by name.
type definitions map[string]ljson.Value

// entrySections is in the order of revision.Listings.
var entrySections = [...]string{"server/tools#tool", "server/prompts#prompt", "server/resources#resource", "server/resources#resource-templates"}

func (s *sessionLinter) checkHandshake(e *cassette.Exchange, result site) {
	info := result.get("serverInfo")
	switch {
	case e.Method() == revision.Discover:
		result = result.citing("server/discover#discoverresult")
		info = result.get("_meta", revision.MetaServerInfo)
		s.shape(catalogShape, result, "the result", must("supportedVersions", ljson.Array), must("capabilities", ljson.Object))
	case e.Params().Get("protocolVersion").Exists(): // a catalog file has no such request, and may leave out anything
		result, info = result.citing(initializeSection), info.citing(initializeSection)
		s.shape(catalogShape, result, "the result", must("protocolVersion", ljson.String), must("capabilities", ljson.Object), must("serverInfo", ljson.Object))
	default:
		result = result.citing(initializeSection)
	}
	s.shape(catalogShape, result, "the result", may("instructions", ljson.String))
	if info.value.Kind() == ljson.Object && info.section != "" {
		s.shape(catalogShape, info, "serverInfo", must("name", ljson.String), must("version", ljson.String))
	}
	for _, key := range []string{"instructions", "serverInfo"} {
		at := site{value: result.value.Get(key), kind: finding.Server, path: "/" + key}
		if key == "serverInfo" {
			at.value = info.value
			s.checkIcons(at)
		}
		s.scan(at)
	}
	s.checkUnchanged(finding.Server, definitions{"instructions": result.value.Get("instructions")}, result.value)
}

func (s *sessionLinter) checkFailedListing(e *cassette.Exchange, failure site) {
	code, _ := failure.value.Get("code").Int()
	for i, l := range revision.Listings {
		switch {
		case l.Method != e.Method(), e.Params().Get("cursor").Exists(), !s.first.Capabilities.Get(l.Capability).Exists():
		case code == jsonrpc.CodeMethodNotFound && kinds[i] == finding.Template: // a server need not have templates
		case code == jsonrpc.CodeUnsupportedVersion, code == jsonrpc.CodeUnreachable:
		default:
			s.add(listingFailed, failure.citing("server/"+l.Capability+"#capabilities"),
				"the server declares the %s capability, and answers with the error %d: %s", l.Capability, code, describe(failure.value.Get("message")))
		}
	}
}

// checkPage checks one page of the list revision.Listings[i].
func (s *sessionLinter) checkPage(i int, e *cassette.Exchange, result site) {
	l, state := revision.Listings[i], &s.pages[i]
	result = result.citing(entrySections[i])
	s.shape(catalogShape, result, "the result", must(l.Field, ljson.Array), may("nextCursor", ljson.String))
	scope := result.get("cacheScope").citing("server/utilities/caching#interaction-with-pagination")
	if e.Params().Get("cursor").Kind() != ljson.String {
		*state = listing{scope: scope.value}
	} else if s.modern(e) && state.scope.Exists() && scope.value.Exists() && !ljson.Equal(state.scope, scope.value) {
		s.add(cacheFields, scope, "every page of a list must have the same cacheScope, and the first had %s", describe(state.scope))
	}
	if kinds[i] == finding.Tool {
		s.checkListable(result, hostlimit.UnlistablePage, revision.IsModern(revision.Of(e.Params()))) // a catalog file has no real page
	}
	page := result.value.Get(l.Field)
	if page.Len() > 0 && s.undeclared(l.Capability) {
		s.add(capabilityUndeclared, result.get(l.Field).citing("server/"+l.Capability+"#capabilities"),
			"the server has %s, and does not declare that capability", l.Capability)
	}
	for n, definition := range page.Elements() {
		at := site{value: definition, kind: kinds[i], name: definition.Get(l.Key).Str(), revision: result.revision, section: result.section}
		if at.name == "" {
			at.distinct = fmt.Sprint(n)
		}
		s.checkEntry(at)
	}
	if page.Kind() != ljson.Array || !state.Add(l, e.Params(), e.Response) || s.goesOn(e, state) {
		return
	}
	if i < len(s.entries) { // resources come and go as a matter of course
		s.entries[i] = definitions{}
		for _, definition := range state.Entries {
			s.entries[i][definition.Get(l.Key).Str()] = definition
		}
		s.checkUnchanged(kinds[i], s.entries[i], page, e.Params().Get("_meta", revision.MetaClientCapabilities))
	}
	*state = listing{}
}

// goesOn reports whether a list that ended with an empty cursor is continued.
func (s *sessionLinter) goesOn(last *cassette.Exchange, state *listing) bool {
	return last.Result().Get("nextCursor").Is("") && !state.Continues(last.Params()) &&
		slices.ContainsFunc(s.session.Exchanges, func(e *cassette.Exchange) bool {
			return e.Method() == last.Method() && state.Continues(e.Params()) && e.Result().Exists()
		})
}

// checkUnchanged compares a whole list with the last that this version of the
// server gave to such a client, in this session or an earlier one.
func (s *sessionLinter) checkUnchanged(kind finding.Kind, now definitions, near ljson.Value, asked ...ljson.Value) {
	key := string(kind) + s.session.Protocol
	for _, v := range append(asked, s.first.ClientCapabilities, s.first.ServerInfo) {
		key += "\x00" + string(v.Canonical())
	}
	before, seen := s.history[key]
	s.history[key] = now
	if !seen || maps.EqualFunc(before, now, ljson.Equal) {
		return
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		at := site{value: now[name], near: near, kind: kind, name: name}
		old, fresh := before[name], now[name]
		switch {
		case ljson.Equal(old, fresh):
		case !old.Exists():
			s.add(catalogChanged, at, "it appeared in the course of the recording")
		case !fresh.Exists():
			s.add(catalogChanged, at, "it vanished in the course of the recording")
		default:
			f := newFinding(ruleByID()[catalogChanged], at, "it changed in the course of the recording")
			f.Change = &finding.Change{Old: old.String(), New: fresh.String()}
			s.keep(f, at)
		}
	}
}
