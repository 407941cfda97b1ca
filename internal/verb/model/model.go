// Package model stands in for a model provider: from a cassette, or as the mode says by
// recording the provider.
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/internal/serve/misslog"
	"github.com/mcpreel/mcpreel/internal/serve/model"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
)

// Options say which cassette is served, and how.
type Options struct {
	*verb.Common
	// Clients needs its Listen.
	Clients verb.Clients
	// Model needs its Path, Mode and Normalizer.
	Model model.Options
	// URL is the provider's address, which ModeReplay does not need. CAFile names
	// certificates to trust there, besides the system's.
	URL, CAFile string
	// Report, if set, is the file to which misses are appended.
	Report string
	// Calls gets the misses and the end line. A turn is no tool call.
	Calls verb.Calls
	// Strict also reports the turns that were never asked for, and fails on any report.
	Strict bool
	// Until, if set, ends the run when it has been read to its end.
	Until io.Reader
}

// Run serves the clients until ctx or Until ends. status is 1 if a strict replay failed.
func Run(ctx context.Context, o Options) (status int, err error) {
	if o.Report != "" && o.Calls.Path != "" && atomicfile.Same(o.Report, o.Calls.Path) {
		return 0, errors.New("--report and --calls name the same file; give each its own")
	}
	if err := o.findProvider(); err != nil {
		return 0, err
	}
	calls, _, err := o.OpenCalls(o.Calls, o.Model.Path, o.Model.Session)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, calls.Close(err == nil)) }()
	var log *misslog.Log
	o.Model.Run, o.Model.Warn = cmp.Or(o.Model.Run, os.Getenv("MCPREEL_RUN")), o.Notes
	o.Model.Report = func(f finding.Finding) {
		if log.Add(f); f.Level == finding.Error {
			calls.Add(calllog.Call{Tool: f.Name, Arguments: ljson.NewObject(), Match: calllog.Miss, Failed: true})
		}
	}
	t, err := model.Open(o.Model)
	if err != nil {
		misslog.Absence(o.Report, o.Model.Path, o.Model.Session, o.Model.RecordHint, err)
		return 0, err
	}
	defer func() { err = cmp.Or(err, t.Close()) }()
	if log, err = misslog.Open(o.Report, o.Model.Path, o.Warn); err != nil {
		return 0, err
	}
	if err = o.serve(ctx, t); err == nil && o.Strict {
		for _, unused := range t.Unused() {
			log.Add(unused)
		}
	}
	if o.Strict && log.Errors() > 0 {
		status = 1
	}
	return status, errors.Join(err, log.Close())
}

// findProvider prepares the way to the provider, if the mode needs one.
func (o *Options) findProvider() (err error) {
	switch {
	case o.Model.Mode == proxy.ModeReplay:
		return nil
	case o.URL == "":
		return fmt.Errorf("the mode %s needs the provider's address; add one such as --url https://api.openai.com", o.Model.Mode)
	}
	if o.Model.Upstream, err = target.ParseURL(o.URL); err != nil {
		return err
	}
	o.Model.Transport, err = httpclient.NewTransport(o.CAFile)
	return err
}

func (o Options) serve(ctx context.Context, t *model.Transport) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o.Until != nil {
		go func() {
			io.Copy(io.Discard, o.Until) // an error is an end too
			stop()
		}()
	}
	o.OutliveClient() // whoever read our stderr may be gone before the cassette is written
	return o.ServeHTTP(ctx, o.Clients, "", t.Handler())
}
