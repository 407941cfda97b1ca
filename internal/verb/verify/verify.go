// Package verify checks that the cassette in a file is still true of its server.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/drift/verify"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Options say what is verified.
type Options struct {
	*verb.Common
	// Verify needs its File. Its Timeout and Normalizer come from Common.
	Verify verify.Options
	// Terminal, if set, shows a line of progress.
	Terminal io.Writer
}

// Result is what was found, and between which sides.
type Result struct {
	verify.Result
	Sides []report.Side
}

// Run verifies, and warns of what it skipped.
func Run(ctx context.Context, o Options) (result Result, err error) {
	settings, err := o.Settings.Load(o.Verify.File)
	if err != nil {
		return result, err
	}
	c, err := cassette.Open(o.Verify.File)
	if err != nil {
		return result, err
	}
	t, err := o.Resolve(settings.Normalizer)
	if err != nil {
		return result, err
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	erase := func() {}
	if o.Terminal != nil {
		o.Verify.Progress, erase = term.ProgressLine(o.Terminal, "verifying")
	}
	o.Verify.Timeout, o.Verify.Normalizer = cmp.Or(o.Timeout, client.DefaultTimeout), settings.Normalizer
	result.Sides = []report.Side{o.Side("old", o.Verify.File, c), o.Side("new", "", nil)}
	result.Result, err = verify.Run(ctx, c, verb.Dialer(t), o.Verify)
	erase()
	for _, skip := range result.Skipped {
		o.Warn(settings.Normalizer.ScrubText(skip.String()))
	}
	return result, err
}

// ParsePlaces reads the values of --place.
func ParsePlaces(pairs []string) (map[string]string, error) {
	places := map[string]string{}
	for _, pair := range pairs {
		recorded, now, _ := strings.Cut(pair, "=")
		isPort := func(text string) bool { _, err := strconv.ParseUint(text, 10, 16); return err == nil }
		switch {
		case places[":"+recorded] != "" || places[strings.TrimRight(recorded, `/\`)] != "":
			return nil, fmt.Errorf("--place names %s twice; keep one", recorded)
		case isPort(recorded) && isPort(now):
			places[":"+recorded] = ":" + now
		case strings.ContainsAny(recorded, `/\`) && now != "" && !isPort(now):
			folder, err := filepath.Abs(now)
			if err != nil {
				return nil, err
			}
			places[strings.TrimRight(recorded, `/\`)] = folder
		default:
			return nil, fmt.Errorf("--place %s names neither two folders nor two ports; write --place /tmp/old=/tmp/new or --place 41234=8080", pair)
		}
	}
	return places, nil
}
