package revision

import (
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// Listing describes one of the four lists of a catalog.
type Listing struct {
	Method     string // the request that asks for a page
	Field      string // the array in its result
	Key        string // the field that identifies an entry
	Capability string // the server capability that announces the list
}

// Listings are the lists of a catalog: tools, prompts, resources, templates.
var Listings = [...]Listing{
	{ListTools, "tools", "name", "tools"},
	{ListPrompts, "prompts", "name", "prompts"},
	{ListResources, "resources", "uri", "resources"},
	{ListTemplates, "resourceTemplates", "uriTemplate", "resources"},
}

// IsListing reports whether method asks for a page of the catalog, or of the skills.
func IsListing(method string) bool {
	for _, l := range Listings {
		if l.Method == method {
			return true
		}
	}
	return method == ListSkills
}

// Pager puts one list together from its pages. The zero value is ready.
type Pager struct {
	// Entries are those of the pages so far.
	Entries []ljson.Value
	first   ljson.Value // page
	next    ljson.Value // the cursor that continues the list; "" is a valid one
}

// Add takes the params of a request for a page of l and the response to it, and
// reports whether the list is now whole. A request with no cursor starts afresh,
// and a page that does not follow the last is passed over. A server that does not
// know the method has an empty list.
//
// Only the modern era says that "" is a cursor like any other. Before it, many
// servers end a list with it, so the list is whole unless a page follows: see
// Continues.
func (p *Pager) Add(l Listing, params, response ljson.Value) (whole bool) {
	cursor := params.Get("cursor")
	if cursor.Kind() != ljson.String {
		*p = Pager{}
		if code, _ := response.Get("error", "code").Int(); code == jsonrpc.CodeMethodNotFound {
			return true
		}
	} else if !ljson.Equal(cursor, p.next) {
		return false
	}
	result := response.Get("result")
	page := result.Get(l.Field)
	legacy := !IsModern(Of(params))
	if page.Kind() != ljson.Array && page.Kind() != ljson.Null {
		return legacy && cursor.Is("")
	}
	if !p.first.Exists() {
		p.first = page
	} else if cursor.Is("") && ljson.Equal(page, p.first) {
		return true // to this server, an empty cursor means that there is no more
	}
	p.Entries, p.next = append(p.Entries, page.List()...), result.Get("nextCursor")
	return p.next.Kind() != ljson.String || legacy && p.next.Is("")
}

// Continues reports whether a request follows the empty cursor of the last page.
// Add must get it, even if it has called the list whole.
func (p *Pager) Continues(params ljson.Value) bool {
	return p.next.Is("") && params.Get("cursor").Is("")
}
