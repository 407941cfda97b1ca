package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// Live says what more may be asked of a live server. The zero value calls no tool.
type Live struct {
	// TaskTool and ParamTool name tools to call, and Arguments is a JSON object or "".
	TaskTool, ParamTool, Arguments string
	ReadResources                  bool
	// OtherBearerEnv names the variable that holds the token of a second identity.
	OtherBearerEnv string
}

// arguments also refuses a choice that would have no effect.
func (l Live) arguments() (ljson.Value, error) {
	arguments, err := ljson.Parse([]byte(cmp.Or(l.Arguments, "{}")))
	switch {
	case err != nil || arguments.Kind() != ljson.Object:
		return nil, errors.New(`--arguments is no JSON object; write it as '{"city": "Oslo"}'`)
	case l.Arguments != "" && l.TaskTool == "" && l.ParamTool == "":
		return nil, errors.New("--arguments are those of a call; add --task-tool or --param-tool")
	case l.OtherBearerEnv != "" && l.TaskTool == "" && !l.ReadResources:
		return nil, errors.New("--other-bearer-env has nothing to check; add --task-tool or --read-resources")
	}
	return arguments.Compact(), nil
}

// live takes the server's catalog, exercises its extensions, and at a URL probes its
// transport.
func (o Options) live(ctx context.Context) (subject lint.Subject, err error) {
	arguments, err := o.Live.arguments()
	if err != nil {
		return subject, err
	}
	settings, err := o.Settings.Load("")
	if err != nil {
		return subject, err
	}
	t, err := o.Resolve(settings.Normalizer)
	if err != nil {
		return subject, err
	}
	if o.Live.ParamTool != "" && t.URL == nil {
		return subject, fmt.Errorf("--param-tool checks HTTP headers, and %s is a command; leave it out", t)
	}
	exercise := lint.Exercise{TaskTool: o.Live.TaskTool, Arguments: arguments, ReadResources: o.Live.ReadResources, Timeout: o.Timeout}
	if o.Live.OtherBearerEnv != "" {
		other, err := t.AsOther(o.Live.OtherBearerEnv, "--other-bearer-env")
		if err != nil {
			return subject, err
		}
		exercise.Other = other.Dial
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	subject.Cassette, err = client.Snapshot(ctx, verb.Dialer(t), client.SnapshotOptions{
		Timeout: o.Timeout, Lenient: true, Protocol: o.Lint.Protocol, Then: exercise.Run, Normalizer: settings.Normalizer})
	if err != nil {
		return subject, err
	}
	if subject.Probed, err = exercise.Findings(); err == nil && t.URL != nil {
		transport, _ := t.Transport() // the snapshot has had its error
		probed, probeErr := lint.Probe(ctx, lint.Endpoint{URL: t.URL, Transport: transport, Timeout: cmp.Or(o.Timeout, client.DefaultTimeout),
			OneEra: o.Lint.Protocol != "", ParamTool: o.Live.ParamTool, Arguments: arguments}, subject.Cassette)
		subject.Probed, err = append(subject.Probed, probed...), probeErr
	}
	for i, f := range subject.Probed {
		subject.Probed[i].Name, subject.Probed[i].Message = settings.Normalizer.ScrubText(f.Name), settings.Normalizer.ScrubText(f.Message)
	}
	return subject, err
}
