package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/diff"
	"github.com/mcpreel/mcpreel/internal/verb/initsuite"
	"github.com/mcpreel/mcpreel/internal/verb/lint"
	"github.com/mcpreel/mcpreel/internal/verb/servers"
	"github.com/mcpreel/mcpreel/internal/verb/test"
	"github.com/mcpreel/mcpreel/internal/view/show"
)

func (c *call) listServers(context.Context) (r result, err error) {
	if r.Servers, err = servers.List(c.Settings.File); len(r.Servers) == 0 {
		c.note("no server is named yet; add one in a shell, with `mcpreel servers add NAME -- COMMAND`")
	}
	return r, err
}

func (c *call) showCatalog(ctx context.Context) (r result, err error) {
	if err := c.either("cassette", c.Cassette); err != nil {
		return r, err
	}
	settings, err := c.Settings.Load(c.Cassette)
	if err != nil {
		return r, err
	}
	var recorded *cassette.Cassette
	if c.Server.Given() {
		recorded, _, err = c.Catalog(ctx, client.SnapshotOptions{Normalizer: settings.Normalizer})
	} else {
		recorded, err = cassette.Open(c.Cassette)
	}
	if err != nil {
		return r, err
	}
	var out strings.Builder
	err = show.Catalog(&out, excerpt.Filter{}.Select(recorded), c.view())
	return result{Text: new(out.String()), forMore: "`mcpreel show FILE --catalog` prints all of a saved catalog"}, err
}

func (c *call) view() show.View { return show.View{Format: "text", Full: c.Full} }

// filter returns the calls of a cassette that the arguments ask for.
func (c *call) filter() (f excerpt.Filter, err error) {
	if f.Errors = c.Errors; c.Tool != "" {
		f.Tools = []string{c.Tool}
	}
	if c.Range != "" {
		f.Range, err = excerpt.ParseRange(c.Range)
	}
	return f, err
}

func (c *call) showRecording(context.Context) (r result, err error) {
	filter, err := c.filter()
	if err != nil {
		return r, err
	}
	reading, err := filter.Read(c.Cassette)
	if err != nil {
		return r, err
	}
	if reading.Picked == 0 {
		c.note(filter.WhyNone(reading.Outline))
	}
	var out strings.Builder
	err = show.Timeline(&out, reading.Sessions, c.view())
	return result{Text: new(out.String()), forMore: `ask for the rest with "range"`}, cmp.Or(reading.Err, err)
}

func (c *call) diff(ctx context.Context) (result, error) {
	if err := c.either("new", c.New); err != nil {
		return result{}, err
	}
	found, err := diff.Run(ctx, diff.Options{Common: c.Common, Paths: []string{c.Old, c.New}})
	if err != nil {
		return result{}, err
	}
	return c.verdict(report.Report{Findings: found.Findings})
}

func (c *call) lint(ctx context.Context) (result, error) {
	if err := c.either("cassette", c.Cassette); err != nil {
		return result{}, err
	}
	o := lint.Options{Common: c.Common}
	if c.Cassette != "" {
		o.Files = []string{c.Cassette}
	}
	found, err := lint.Run(ctx, o)
	if err != nil {
		return result{}, err
	}
	r, err := c.verdict(report.Report{Findings: found.Findings, Score: &report.Score{Points: found.Score, Deductions: found.Deductions}})
	r.Score = &found.Score
	return r, err
}

func (c *call) writeSuite(ctx context.Context) (result, error) {
	return c.propose(ctx, initsuite.Options{})
}

func (c *call) proposeChecks(ctx context.Context) (result, error) {
	filter, err := c.filter()
	if err != nil {
		return result{}, err
	}
	return c.propose(ctx, initsuite.Options{Cassette: c.Cassette, Filter: filter})
}

// propose runs the verb init, and saves the suite if the client asks for that.
func (c *call) propose(ctx context.Context, o initsuite.Options) (r result, err error) {
	// The ending keeps a client from making a file that something else would read or run.
	if c.SaveAs != "" && !strings.HasSuffix(c.SaveAs, ".test.yaml") {
		return r, errors.New(`"save_as" must end in .test.yaml`)
	}
	if _, err := os.Lstat(c.SaveAs); err == nil {
		return r, fmt.Errorf("%s exists, and nothing is overwritten; name another file", c.SaveAs)
	}
	o.Common, o.Output = c.Common, cmp.Or(c.SaveAs, "mcpreel.test.yaml")
	suite, err := initsuite.Run(ctx, o)
	if err != nil {
		return r, err
	}
	for _, note := range suite.Notes {
		c.note(note)
	}
	r = result{Tests: suite.Tests, Text: new(string(suite.Text)), forMore: "`mcpreel init` writes the whole suite"}
	if c.SaveAs != "" {
		r.Text, err = new("Wrote "+c.SaveAs+"."), atomicfile.Create(c.SaveAs, suite.Text)
	}
	return r, err
}

func (c *call) runSuite(ctx context.Context) (result, error) {
	rep, err := test.Run(ctx, test.Options{Common: c.Common, Paths: []string{c.Suite}, Cassette: c.Cassette,
		Select: c.Run, Update: c.Update, Reproduce: c.reproduce})
	if err != nil {
		return result{}, err
	}
	return c.verdict(rep)
}

// reproduce spells the command that does what run_suite did, for some tests of one suite.
func (c *call) reproduce(path, pattern string) string {
	settings := ""
	if nearest := config.Find(cmp.Or(c.Cassette, path)); nearest != "" && !atomicfile.Same(nearest, c.Settings.File) {
		settings = c.Settings.File
	}
	words := []string{"mcpreel", "test", path}
	for _, flag := range [][]string{{"--run", pattern}, {"--server", c.ServerName}, {"--cassette", c.Cassette}, {"--config", settings}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	return term.Command(words...)
}
