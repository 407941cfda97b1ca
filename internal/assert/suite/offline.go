package suite

import (
	"context"
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// RunOffline loads the suite and runs all of it against a cassette. It starts no program.
func (f *File) RunOffline(ctx context.Context, c *cassette.Cassette, n *normalize.Normalizer, vars map[string]string) (rep report.Report, err error) {
	s, err := f.Load(vars)
	if err != nil {
		return rep, err
	}
	if keys := s.Servers(); keys[len(keys)-1] != "" {
		return rep, fmt.Errorf("%s uses the server %s, and one cassette stands for one server; run it with `mcpreel test`", f.Path, keys[len(keys)-1])
	}
	if err := s.CheckConfined(true); err != nil {
		return rep, err
	}
	server, err := replay.New(c, replay.Options{Normalizer: n})
	if err != nil {
		return rep, err
	}
	defer server.Close()
	err = s.Run(ctx, Options{Dial: server.Dial, Offline: true, Normalizer: n}, &rep)
	return rep, err
}
