package lint

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
)

// sensors are the permissions that let an app watch its user.
var sensors = []string{"camera", "microphone", "geolocation"}

// checkAppEntry checks what a tool or a listed resource says of an app.
func (l *linter) checkAppEntry(at site) {
	if _, isApp := l.apps[at.name]; isApp && at.kind == finding.Resource {
		if kind := at.get("mimeType"); !kind.value.Is(extension.AppType) {
			l.add(appAdvice, kind, "an app should be listed as %s, and its type is %s", extension.AppType, describe(kind.value))
		}
		l.checkSandbox(at)
	}
	if at.kind != finding.Tool {
		return
	}
	ui, flat := at.get("_meta", "ui"), at.get("_meta", extension.FlatAppKey)
	uri := ui.get("resourceUri")
	if flat.value.Exists() && !uri.value.Exists() {
		uri = flat
		l.add(appAdvice, flat, "the key %q is deprecated; name the app in _meta.ui.resourceUri", extension.FlatAppKey)
	}
	if uri.value.Exists() && !strings.HasPrefix(uri.value.Str(), extension.AppScheme) {
		l.add(appMeta, uri, "the URI of an app must start with %s, and is %s", extension.AppScheme, describe(uri.value))
	}
	if ui.value.Kind() != ljson.Object {
		return
	}
	l.shape(appMeta, ui, "_meta.ui", may("visibility", ljson.Array))
	for _, who := range ui.get("visibility").elements() {
		if !who.value.Is("model") && !who.value.Is("app") {
			l.add(appMeta, who, "a visibility must be model or app, and is %s", describe(who.value))
		}
	}
	for _, key := range []string{"csp", "permissions"} {
		if ui.value.Get(key).Exists() {
			l.add(appAdvice, ui.get(key), "hosts read %q from the app's resource, and not from its tool", key)
		}
	}
}

// checkSandbox checks what an app's entry or content asks of its host.
func (l *linter) checkSandbox(resource site) {
	ui := resource.get("_meta", "ui")
	if !ui.value.Exists() || !l.shape(appMeta, ui, "_meta.ui", may("csp", ljson.Object), may("permissions", ljson.Object), may("domain", ljson.String), may("prefersBorder", ljson.Bool)) {
		return
	}
	csp, permissions := ui.get("csp"), ui.get("permissions")
	for key, list := range csp.value.Members() {
		if at := csp.member(key, list); !slices.Contains(extension.DomainKeys, key) {
			l.add(appAdvice, at, "hosts read only %s in a csp", strings.Join(extension.DomainKeys, ", "))
		} else if list.Kind() != ljson.Array || slices.ContainsFunc(list.List(), func(v ljson.Value) bool { return v.Kind() != ljson.String }) {
			l.add(appMeta, at, "%s must be an array of strings", key)
		}
	}
	for key, value := range permissions.value.Members() {
		if at := permissions.member(key, value); !slices.Contains(sensors, key) && key != "clipboardWrite" {
			l.add(appAdvice, at, "hosts know no permission %s", describe(ljson.NewString(key)))
		} else {
			l.shape(appMeta, at, "a permission")
		}
	}
	for _, g := range extension.Grants(resource.value) {
		at := resource.pointer(g.Pointer())
		if g.List == "" && slices.Contains(sensors, g.Name) {
			l.add(appPermission, at, "the app asks for the permission %q", g.Name)
		} else if g.List != "" && allowsAnyHost(g.Name) {
			l.add(appDomainOpen, at.apart(g.Name), "%s has %s, which is not one site", g.List, describe(ljson.NewString(g.Name)))
		}
	}
}

func (s *sessionLinter) checkAppRead(o outcome) {
	entry, isApp := s.apps[o.name]
	if !isApp {
		return
	}
	content, ok := s.contentOf(appUnreadable, "the app", o)
	if !ok {
		return
	}
	// An app is one thing, however often it is read and wherever it is declared.
	content.path, content.traffic = "", false
	if kind := content.get("mimeType"); !kind.value.Is(extension.AppType) {
		s.add(appContent, kind, "the type of an app must be %s, and is %s", extension.AppType, describe(kind.value))
	}
	s.checkSandbox(content)
	if page, ok := extension.Bytes(content.value); ok {
		s.checkPageOfApp(content, string(page), extension.Grants(content.value, entry))
	}
}

// contentOf returns the content of a resource that must exist.
func (s *sessionLinter) contentOf(rule, what string, o outcome) (site, bool) {
	at := o.site
	at.traffic = false
	if o.failed() {
		s.add(rule, at, "the read of %s gets %s", what, o)
		return site{}, false
	}
	i := extension.ContentIndex(o.value, o.name)
	if i < 0 {
		s.add(rule, at.get("contents"), "the read of %s has no content with its URI", what)
		return site{}, false
	}
	return at.get("contents").elements()[i], true
}

// checkAppResult looks for the text that a host without apps falls back on.
func (s *sessionLinter) checkAppResult(o outcome) {
	tool, content := s.entries[0][o.name], o.get("content")
	visibility := tool.Get("_meta", "ui", "visibility")
	forModel := !visibility.Exists() || slices.ContainsFunc(visibility.List(), func(v ljson.Value) bool { return v.Is("model") })
	if extension.AppOf(tool) != "" && forModel && content.value.Kind() == ljson.Array && content.value.Len() == 0 {
		s.add(appAdvice, content, "the result has no content, so a host without apps shows nothing")
	}
}

// checkUnread says what the recording leaves to be checked.
func (l *linter) checkUnread() {
	const advice = "; lint the live server, or a new snapshot"
	for _, app := range l.extras.Apps.Entries {
		if _, read := l.extras.Content(app.Name); !read {
			l.add(contentUnchecked, site{near: app.Definition, kind: finding.Resource, name: app.Name}, "the app was not read"+advice)
		}
	}
	if !l.extras.Skills.Known && extension.Declared(l.best.Capabilities, extension.Skills) {
		l.add(contentUnchecked, site{near: l.best.Capabilities, kind: finding.Server, name: "skills"}, "the skills were not listed in full"+advice)
	}
	for _, skill := range l.extras.Skills.Entries {
		files := extension.SkillFiles(skill.Definition)
		unread := slices.DeleteFunc(slices.Clone(files), func(uri string) bool { _, read := l.extras.Content(uri); return read })
		if len(unread) > 0 {
			l.add(contentUnchecked, site{value: skill.Definition, kind: finding.Resource, name: skill.Name}, "%d of the skill's %d files were not read", len(unread), len(files))
		}
	}
}
