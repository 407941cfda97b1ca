package listed

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Extras is what a cassette last saw of a server's apps and skills, in either era.
type Extras struct {
	// Apps are those that a catalog names. A definition is the app's entry among the
	// resources, which it need not have.
	Apps catalog.List
	// Skills is also known, and empty, if the server declares none.
	Skills catalog.List

	reads map[string]*cassette.Exchange
}

// ExtrasOf reads a whole cassette.
func ExtrasOf(c *cassette.Cassette) Extras {
	x := Extras{reads: map[string]*cassette.Exchange{}}
	var definitions []ljson.Value
	resources, described, declared := map[string]ljson.Value{}, false, false
	for _, offered := range catalog.All(c) {
		for _, e := range offered.Tools.Entries {
			definitions = append(definitions, e.Definition)
		}
		for _, e := range offered.Resources.Entries {
			definitions, resources[e.Name] = append(definitions, e.Definition), e.Definition
		}
		x.Apps.Known = x.Apps.Known || offered.Tools.Known
		described = described || offered.Capabilities.Exists() && offered.Modern()
		declared = declared || extension.Declared(offered.Capabilities, extension.Skills)
	}
	for _, uri := range extension.AppsIn(definitions) {
		x.Apps.Entries = append(x.Apps.Entries, catalog.Entry{Name: uri, Definition: resources[uri]})
	}
	for _, s := range c.Sessions {
		x.take(s)
	}
	// A legacy client is not told of skills, but a snapshot asks in both eras.
	if !x.Skills.Known && !declared {
		x.Skills.Known = described || slices.ContainsFunc(c.Sessions, askedBothEras)
	}
	return x
}

// askedBothEras tells a snapshot from a catalog file, which names no client.
func askedBothEras(s *cassette.Session) bool {
	return s.Snapshot && len(s.Exchanges) > 0 && s.Exchanges[0].Params().Get("clientInfo").Exists()
}

func (x *Extras) take(s *cassette.Session) {
	var pages revision.Pager
	for _, e := range s.Exchanges {
		switch method := e.Method(); {
		case method == revision.ReadResource && e.Answered() && !revision.NeedsInput(e.Result()):
			x.reads[e.Params().Get("uri").Str()] = e
		case method == revision.ListSkills && e.Answered() && pages.Add(extension.SkillListing, e.Params(), e.Response):
			x.Skills = catalog.List{Known: true}
			for _, skill := range pages.Entries {
				x.Skills.Entries = append(x.Skills.Entries, catalog.Entry{Name: skill.Get("uri").Str(), Definition: skill})
			}
		}
	}
}

// Content returns that of a resource, and whether it was read. It is missing if the
// read failed.
func (x Extras) Content(uri string) (content ljson.Value, read bool) {
	e := x.reads[uri]
	if e == nil {
		return nil, false
	}
	return e.Result().Get("contents").Index(max(0, extension.ContentIndex(e.Result(), uri))), true
}

// Grants returns what one of Apps asks its host to allow.
func (x Extras) Grants(app catalog.Entry) []extension.Grant {
	content, _ := x.Content(app.Name)
	return extension.Grants(content, app.Definition)
}

// IsSnapshotRead reports whether an exchange is a snapshot's read of an app or of a skill's
// file. That is part of the catalog, and no call of a client's.
func IsSnapshotRead(s *cassette.Session, e *cassette.Exchange) bool {
	return s.Snapshot && e.Method() == revision.ReadResource
}
