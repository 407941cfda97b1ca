package client

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func mustSnapshot(t *testing.T, f *fake, options SnapshotOptions) *cassette.Cassette {
	t.Helper()
	c, err := Snapshot(t.Context(), f.dial, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSnapshotHasEachEraThatTheServerSpeaks(t *testing.T) {
	for want, f := range map[string]*fake{
		"2025-06-18":            newFake(true, false),
		"2026-07-28":            newFake(false, true),
		"2025-06-18 2026-07-28": newFake(true, true),
	} {
		c := mustSnapshot(t, f, SnapshotOptions{})
		var got []string
		for _, found := range catalog.All(c) {
			if got = append(got, found.Protocol); len(found.Tools.Entries) != 1 || !ljson.Equal(found.ClientCapabilities, AllCapabilities(found.Protocol)) {
				t.Errorf("%s: got %+v", want, found)
			}
		}
		if strings.Join(got, " ") != want || len(c.Sessions) != len(got) || len(f.conns) != 2 {
			t.Errorf("got %v in %d sessions from %d connections, want %s", got, len(c.Sessions), len(f.conns), want)
		}
	}
}

const badGateway = `{"error":{"code":-31003,"message":"502"}}`

func TestFailedHandshakeLosesOnlyAnEraThatIsNotThere(t *testing.T) {
	const legacy, modern, both, forever = "2025-06-18", "2026-07-28", "2025-06-18 2026-07-28", 99
	for name, tt := range map[string]struct {
		has, method, failure string
		times                int
		want                 string // "" for an error
	}{
		"modern ignores initialize":   {modern, revision.Initialize, silent, forever, modern},
		"modern chokes on initialize": {modern, revision.Initialize, badGateway, forever, modern},
		"legacy chokes on the probe":  {legacy, revision.Discover, badGateway, forever, legacy},
		"slow to start":               {both, revision.Initialize, silent, 1, both},
		"down for initialize":         {both, revision.Initialize, badGateway, 1, both},
		"down for the probe":          {both, revision.Discover, badGateway, 1, both},
		"an offered era hangs":        {both, revision.Initialize, silent, forever, ""},
		"the only era hangs":          {legacy, revision.Initialize, silent, forever, ""},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			f := newFake(tt.has != modern, false)
			if tt.has != legacy {
				f.methods[revision.Discover] = func(*fakeConn, jsonrpc.Message) string {
					return `{"result":{"supportedVersions":` + ljson.NewStrings(strings.Fields(tt.has)).String() + `,"capabilities":{"tools":{}}}}`
				}
			}
			answer := f.methods[tt.method]
			f.methods[tt.method] = func(c *fakeConn, m jsonrpc.Message) string {
				if tt.times--; tt.times >= 0 {
					return tt.failure
				}
				return answer(c, m)
			}
			var got []string
			c, err := Snapshot(t.Context(), f.dial, SnapshotOptions{})
			if err == nil {
				for _, session := range c.Sessions {
					got = append(got, session.Protocol)
				}
			}
			if strings.Join(got, " ") != tt.want || (err != nil) != (tt.want == "") {
				t.Errorf("got %v, %v; want %q", got, err, tt.want)
			}
		})
	}
}

func TestSnapshotFails(t *testing.T) {
	onFakeClock(t, "with neither era", func(t *testing.T) {
		_, err := takeSurvey(t.Context(), newFake(false, false).dial, SnapshotOptions{})
		wantError(t, err, ErrRefused, "no such method")
	})
	onFakeClock(t, "if the second era hangs after its handshake", func(t *testing.T) {
		f := newFake(true, true)
		list := f.methods[revision.ListTools]
		f.methods[revision.ListTools] = func(c *fakeConn, m jsonrpc.Message) string {
			if revision.Of(m.Params) != "" {
				return silent
			}
			return list(c, m)
		}
		_, err := takeSurvey(t.Context(), f.dial, SnapshotOptions{})
		wantError(t, err, ErrTimeout, "tools/list")
	})
	onFakeClock(t, "if the second era cannot be reached", func(t *testing.T) {
		f := newFake(true, false)
		f.methods[revision.Discover] = func(*fakeConn, jsonrpc.Message) string {
			f.methods[revision.Initialize] = always(badGateway)
			return badGateway
		}
		_, err := takeSurvey(t.Context(), f.dial, SnapshotOptions{})
		wantError(t, err, nil, "502")
	})
}

func TestModernServerMayDieOfInitialize(t *testing.T) {
	f := newFake(false, true)
	f.methods[revision.Initialize] = always(die)
	if got := catalog.Of(mustSnapshot(t, f, SnapshotOptions{})); !got.Modern() {
		t.Errorf("got %+v", got)
	}
}

func TestIgnoredProbeMeansLegacy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(true, false)
		f.methods[revision.Discover] = always(silent)
		if s, err := takeSurvey(t.Context(), f.dial, SnapshotOptions{}); err != nil || len(s.eras) != 1 {
			t.Errorf("got %+v, %v", s, err)
		}
	})
}

func TestSnapshotAsksLikeAnOlderOne(t *testing.T) {
	old := mustSnapshot(t, newFake(true, true), SnapshotOptions{})
	handshake := old.Sessions[0].Exchanges[0]
	handshake.Request = handshake.Request.WithAt([]string{"params", "capabilities"}, ljson.Value(`{"roots":{}}`))
	got := catalog.All(mustSnapshot(t, newFake(true, true), SnapshotOptions{Like: old}))
	if got[0].ClientCapabilities.String() != `{"roots":{}}` || !ljson.Equal(got[1].ClientCapabilities, AllCapabilities(revision.Latest)) {
		t.Errorf("asked under %s and %s", got[0].ClientCapabilities, got[1].ClientCapabilities)
	}
}

func TestLenientSnapshotKeepsABadListing(t *testing.T) {
	f := newFake(true, false)
	f.methods[revision.ListTools] = always(`{"result":{"tools":"none"}}`)
	_, err := Snapshot(t.Context(), f.dial, SnapshotOptions{})
	wantError(t, err, ErrBadListing, `no "tools" array`)
	c := mustSnapshot(t, f, SnapshotOptions{Lenient: true})
	if got := c.Sessions[0].Exchanges[1].Result().String(); got != `{"tools":"none"}` || catalog.Of(c).Tools.Known {
		t.Errorf("stored %s", got)
	}
}

func TestSnapshotKeepsNoiseButNoChatter(t *testing.T) {
	f := newFake(true, false)
	f.methods[revision.ListTools] = func(c *fakeConn, _ jsonrpc.Message) string {
		c.say(`{"jsonrpc":"2.0","method":"notifications/message"}`)
		c.say(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
		c.say(`debug: listing`)
		return `{"result":{"tools":[]}}`
	}
	listing := mustSnapshot(t, f, SnapshotOptions{}).Sessions[0].Exchanges[1]
	if len(listing.During) != 1 || listing.During[0].Noise != "debug: listing" || len(listing.After) != 0 {
		t.Errorf("stored %+v and %+v", listing.During, listing.After)
	}
}
