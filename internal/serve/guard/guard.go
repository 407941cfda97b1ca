// Package guard is a relay that holds a server to an approved catalog. It takes out
// of each answer what is not approved, and refuses the requests that would use it.
// All else passes byte for byte.
//
// A server chooses its ids, and clients differ in how they match them. So an answer
// is judged by what it holds, whatever it claims to answer, and a message that two
// parsers could read differently does not pass.
//
// A Guard has one view for each client, of what the server now lists to it. A
// channel carries messages under a view: all of a connection's, or one HTTP request's.
package guard

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// UnreadableRule is the id of the finding for a message that could not be judged.
const UnreadableRule = "message-unreadable"

// Options describe a Guard.
type Options struct {
	Approved *approval.Approved
	// WarnOnly changes no byte, and sends the server no request of the guard's own.
	WarnOnly bool
	// Advice is the sentence that tells a person how to approve a change.
	Advice string
	// Timeout is the longest wait for a page of a listing that a request depends on.
	Timeout time.Duration
	// Found gets each finding once, and one at a time.
	Found func(finding.Finding)
}

// Guard is safe for concurrent use.
type Guard struct {
	options Options
	// notices counts the server's notices that a list has changed, in the order of
	// revision.Listings. A listing is current while the count is what it was when the
	// listing was asked for.
	notices [len(revision.Listings)]atomic.Int64

	mu    sync.Mutex
	found map[string]bool // by fingerprint
}

// New returns a guard that has seen nothing yet.
func New(options Options) *Guard { return &Guard{options: options, found: map[string]bool{}} }

// maxRemembered bounds the memory that a server can fill with ever new changes.
const maxRemembered = 10_000

func (g *Guard) report(findings ...finding.Finding) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, f := range findings {
		if g.found[f.Fingerprint] {
			continue
		}
		if len(g.found) == maxRemembered {
			clear(g.found)
		}
		if g.found[f.Fingerprint] = true; f.Level == finding.Error && f.Rule != UnreadableRule {
			f.Hint = g.options.Advice
		}
		g.options.Found(f)
	}
}

// unreadable reports a message that cannot be judged. from is "server" or "client".
func (g *Guard) unreadable(from string, why error) {
	f := finding.Finding{Rule: UnreadableRule, Level: finding.Error, Category: finding.Security, Kind: finding.Server,
		Message: fmt.Sprintf("a message of the %s cannot be checked, since %v", from, why), Hint: "correct the " + from}
	f.Identify(f.Message)
	g.report(f)
}

// noticed takes note of a notification from the server.
func (g *Guard) noticed(method string) {
	for i, l := range revision.Listings {
		if method == "notifications/"+l.Capability+"/list_changed" {
			g.notices[i].Add(1)
		}
	}
}
