package lint

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
)

// htmlTag matches a comment's start, or a start tag with its name and its attributes.
var htmlTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<!--|<([a-z][a-z0-9-]*)((?:"[^"]*"|'[^']*'|[^'">])*)>`)
})

// remoteSource matches an attribute that names another origin.
var remoteSource = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\s(src|href)\s*=\s*["']?((?:https?:)?//[^\s"'/?#>]+)`)
})

// checkPageOfApp reads the tags of an app. What its scripts load is out of sight.
func (l *linter) checkPageOfApp(content site, page string, grants []extension.Grant) {
	rest, tags := strings.ToLower(page), 0
	for {
		m := htmlTag().FindStringSubmatchIndex(rest)
		if m == nil {
			break
		}
		name, attributes, end := "", "", "-->"
		if m[2] >= 0 {
			name, attributes, tags = rest[m[2]:m[3]], rest[m[4]:m[5]], tags+1
			end = map[string]string{"script": "</script", "style": "</style", "textarea": "</textarea"}[name]
		}
		_, rest, _ = strings.Cut(rest[m[1]:], end)
		source := remoteSource().FindStringSubmatch(attributes)
		if source == nil {
			continue
		}
		list, origin := listFor(name, source[1], attributes), source[2]
		if list != "" && !slices.ContainsFunc(grants, func(g extension.Grant) bool { return g.List == list && allows(g.Name, origin) }) {
			l.add(appBlocked, content.apart(list+origin), "a <%s> loads from %s, which is not in csp.%s", name, describe(ljson.NewString(origin)), list)
		}
	}
	if tags == 0 {
		l.add(appContent, content, "an app must be an HTML document, and this has no tag")
	} else if !strings.Contains(strings.ToLower(page), "<!doctype html") {
		l.add(appAdvice, content, "an app is an HTML5 document, and this lacks <!DOCTYPE html>")
	}
}

// listFor returns the list of a csp that must allow what a tag names, or "".
func listFor(tag, attribute, attributes string) string {
	switch tag + " " + attribute {
	case "script src", "img src", "video src", "audio src", "source src":
		return "resourceDomains"
	case "iframe src":
		return "frameDomains"
	case "base href":
		return "baseUriDomains"
	case "link href":
		if strings.Contains(attributes, "stylesheet") {
			return "resourceDomains"
		}
	}
	return ""
}

// hostOf returns the host in an entry of a csp, which may lack a scheme.
func hostOf(source string) string {
	if _, rest, found := strings.Cut(source, "://"); found {
		source = rest
	}
	source, _, _ = strings.Cut(strings.ToLower(source), "/")
	return (&url.URL{Host: strings.TrimSuffix(source, ":*")}).Hostname()
}

// allows compares hosts only, so it errs towards silence.
func allows(source, origin string) bool {
	host, pattern := hostOf(strings.TrimPrefix(origin, "//")), hostOf(source)
	return allowsAnyHost(source) || host == pattern || strings.HasPrefix(pattern, "*.") && strings.HasSuffix(host, pattern[1:])
}

func allowsAnyHost(source string) bool {
	host := hostOf(source)
	return host == "*" || strings.HasPrefix(host, "*.") && strings.Count(host, ".") == 1 && host != "*.localhost" ||
		slices.Contains([]string{"http:", "https:", "ws:", "wss:"}, strings.ToLower(source)) || strings.ContainsAny(source, " ;,'\n")
}
