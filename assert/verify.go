package assert

import (
	"cmp"
	"context"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/verify"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/live"
)

// VerifyOptions say what Verify may send.
type VerifyOptions struct {
	live.Options
	// Session, if set, is the only name of a session that is verified.
	Session string
	// AllowWrites sends every recorded call. AllowTools names tools that are called
	// although the server does not mark them read-only.
	AllowWrites bool
	AllowTools  []string
}

// VerifyResult is how a server differs from its recording.
type VerifyResult struct {
	// Findings are in their stable order.
	Findings []finding.Finding
	// Compared and Skipped count the recorded requests that were sent again, and
	// those that were not. Warn is told why each was skipped.
	Compared, Skipped int
}

// Verify sends the requests of the cassette at path to a live server again and
// compares the answers, as "mcpreel verify" does. It calls only the tools that the
// server marks read-only, unless options allow more, and fails if that is none.
func Verify(ctx context.Context, path string, server proxy.Server, options VerifyOptions) (VerifyResult, error) {
	o := verify.Options{Common: verb.For(server, verb.Extras(options.Options))}
	o.Verify.File, o.Verify.Session = path, options.Session
	o.Verify.AllowWrites, o.Verify.AllowTools = options.AllowWrites, options.AllowTools
	found, err := verify.Run(ctx, o)
	finding.Sort(found.Findings)
	result := VerifyResult{Findings: found.Findings, Compared: found.Compared}
	for _, skip := range found.Skipped {
		result.Skipped += skip.Count
	}
	return result, cmp.Or(err, o.Denied())
}
