package extension

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// What marks an app, which is a page that a host shows beside a tool's result.
const (
	AppScheme = "ui://"
	AppType   = "text/html;profile=mcp-app"
	// FlatAppKey is the deprecated spelling of ui.resourceUri in a tool's _meta.
	FlatAppKey = "ui/resourceUri"
)

// DomainKeys are the lists of origins in an app's csp.
var DomainKeys = []string{"connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"}

// AppOf returns the URI of a tool's app, or "".
func AppOf(tool ljson.Value) string {
	meta := tool.Get("_meta")
	if uri := cmp.Or(meta.Get("ui", "resourceUri").Str(), meta.Get(FlatAppKey).Str()); strings.HasPrefix(uri, AppScheme) {
		return uri
	}
	return ""
}

// AppsIn returns the sorted URIs of the apps that some tools name, or that some
// resources are.
func AppsIn(definitions []ljson.Value) (uris []string) {
	for _, d := range definitions {
		if uri := AppOf(d); uri != "" {
			uris = append(uris, uri)
		} else if uri := d.Get("uri").Str(); strings.HasPrefix(uri, AppScheme) && d.Get("mimeType").Is(AppType) {
			uris = append(uris, uri)
		}
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

// Grant is one thing that an app asks its host to allow.
type Grant struct {
	// List is one of DomainKeys, or "" for a permission.
	List string
	// Name is the origin or the permission.
	Name string
}

// Pointer returns where a resource's entry or content has the grant.
func (g Grant) Pointer() string {
	if g.List == "" {
		return ljson.Below("/_meta/ui/permissions", g.Name)
	}
	return "/_meta/ui/csp/" + g.List
}

// Grants returns those in a resource's entry and in its content, each once.
func Grants(resources ...ljson.Value) (grants []Grant) {
	seen := map[Grant]bool{}
	add := func(g Grant) {
		if !seen[g] {
			seen[g], grants = true, append(grants, g)
		}
	}
	for _, resource := range resources {
		ui := resource.Get("_meta", "ui")
		for _, list := range DomainKeys {
			for _, origin := range ui.Get("csp", list).Elements() {
				add(Grant{list, origin.Str()})
			}
		}
		for name, value := range ui.Get("permissions").Members() {
			if value.Kind() > ljson.Null && (value.Kind() != ljson.Bool || value.True()) {
				add(Grant{"", name})
			}
		}
	}
	return grants
}
