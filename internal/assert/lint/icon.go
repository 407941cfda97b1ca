package lint

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// svgScript matches what makes an SVG run code.
var svgScript = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<script|<[^>]*\son[a-z]+\s*=|javascript:`)
})

// checkIcons checks those of an entry or of serverInfo. It fetches none.
func (l *linter) checkIcons(owner site) {
	owner.section, owner.revision = "", max(owner.revision, revision.V20251125) // the first that has icons
	for _, icon := range owner.get("icons").elements() {
		if !l.shape(iconShape, icon, "an icon", must("src", ljson.String), may("mimeType", ljson.String), may("sizes", ljson.Array), may("theme", ljson.String)) {
			continue
		}
		l.oneOf(iconShape, icon.get("theme"), "the theme", "light", "dark")
		for _, size := range icon.get("sizes").elements() {
			if size.value.Kind() != ljson.String {
				l.add(iconShape, size, `a size must be a string such as "48x48", and is %s`, describe(size.value))
			}
		}
		src := icon.get("src")
		scheme, rest, _ := strings.Cut(src.value.Str(), ":")
		switch scheme = strings.ToLower(scheme); {
		case src.value.Kind() != ljson.String, standsIn(scheme + ":"), scheme == "https":
		case scheme != "data":
			l.add(iconUnsafe, src, "clients take an icon only from https: or data:, and this is %s", describe(src.value))
		case runsScript(rest):
			l.add(iconUnsafe, src, "the icon is a document that holds a script")
		}
	}
}

// runsScript takes what follows "data:".
func runsScript(address string) bool {
	kind, data, _ := strings.Cut(address, ",")
	if kind = strings.ToLower(kind); strings.HasSuffix(kind, ";base64") {
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(data, "="))
		data = string(decoded)
	} else if decoded, err := url.PathUnescape(data); err == nil {
		data = decoded
	}
	return (strings.Contains(kind, "xml") || strings.Contains(kind, "html")) && svgScript().MatchString(data)
}
