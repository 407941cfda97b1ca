package lint

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

const cacheSection = "server/utilities/caching"

// checkCacheScope looks for a secret in a read that any cache may share. An app and a
// skill are the same for everyone, whatever in them looks like one.
func (s *sessionLinter) checkCacheScope(o outcome) {
	_, isApp := s.apps[o.name]
	scope := o.get("cacheScope")
	if !scope.value.Is("public") || isApp || s.skills.Around(o.name).Exists() {
		return
	}
	if slices.ContainsFunc(o.value.Get("contents").List(), func(content ljson.Value) bool { return bytes.Contains(content.Get("text"), []byte("<redacted:")) }) {
		s.add(cachePublic, scope, `the resource holds what looks like a secret, and its cacheScope is "public"`)
	}
}

// readResources reads all that the snapshot has not. A public one must be the same for
// a second identity, unless it also changes for the first.
func (v *visit) readResources() {
	if v.stuck {
		return
	}
	var uris []string
	read := v.listed.Contents()
	slices.Sort(read)
	for _, resource := range v.listed[revision.ListResources] {
		uri := resource.Get("uri").Str()
		if _, done := slices.BinarySearch(read, uri); !done && uri != "" {
			uris = append(uris, uri)
		}
	}
	slices.Sort(uris)
	uris = slices.Compact(uris)
	responses, err := v.client.ReadAll(v.ctx, uris)
	if at := v.site(finding.Server, revision.ReadResource); err != nil {
		v.found.add(probeUnfinished, at, "%d of %d resources were read: %v", len(responses), len(uris), err)
	} else if len(responses) < len(uris) {
		v.found.add(probeUnfinished, at, "%d of %d resources were read; the limit is %d, or %d MiB", len(responses), len(uris), client.MaxReads, client.MaxReadSize>>20)
	}
	for _, uri := range uris {
		mine := responses[uri].Result
		if v.other == nil || !mine.Get("cacheScope").Is("public") {
			continue
		}
		theirs, _ := v.other.Read(v.ctx, uri) // a refusal may be an HTTP status
		differs := func(other ljson.Value) bool { return !ljson.Equal(mine.Get("contents"), other.Get("contents")) }
		if theirs.IsResponse() && differs(theirs.Result) && !differs(v.send(revision.ReadResource, naming("uri", uri)).Result) {
			at := v.site(finding.Resource, uri).get("result", "cacheScope")
			v.found.add(cachePublic, at.apart("identity"), `a second identity gets another answer, and the cacheScope is "public", so a shared cache would give it the first's`)
		}
	}
}
