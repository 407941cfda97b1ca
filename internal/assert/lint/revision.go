package lint

import (
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// checkRevision notes what the newest revision has left behind.
func (l *linter) checkRevision() {
	if l.options.Protocol == "" && l.newest != "" && l.newest < revision.Latest {
		l.add(revisionOld, site{near: l.best.ServerInfo, kind: finding.Server, path: "/protocolVersion"},
			"the newest revision that the server was seen to speak is %s, and the current one is %s", l.newest, revision.Latest)
	}
	capabilities := l.best.Capabilities
	if logging := capabilities.Get("logging"); logging.Exists() {
		l.retired("logging", logging, "the server declares logging, which %s deprecates", revision.V20260728)
	}
	if l.best.Modern() {
		return
	}
	if subscribe := capabilities.Get("resources", "subscribe"); subscribe.True() {
		l.retired("subscribe", subscribe, "the server offers %s, which %s replaces with %s", revision.Subscribe, revision.V20260728, revision.Listen)
	}
	if tasks := capabilities.Get("tasks"); tasks.Exists() {
		l.retired("tasks", tasks, "the server declares tasks, which %s moves to an extension with other methods", revision.V20260728)
	}
}

func (l *linter) retired(feature string, evidence ljson.Value, format string, args ...any) {
	l.add(featureRetired, site{value: evidence, kind: finding.Server, name: feature}, format, args...)
}
