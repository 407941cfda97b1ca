package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/serve/forward"
	"github.com/mcpreel/mcpreel/internal/serve/misslog"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

func init() { verbs["proxy"] = newProxy }

// proxyFlags are the settings of the forward proxy.
type proxyFlags struct {
	intercept      []string
	replay         bool
	caFile, report string
	recording      *proxy.RecordOptions
	listen         *listenFlags
	settings       *settingsFlags
}

func newProxy() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "proxy DIR --listen ADDR --intercept HOSTNAME... [flags]",
		GroupID: groupRecord,
		Short:   "Record or replay as a forward proxy, for a URL that cannot change",
		Long: `Proxy is an HTTP proxy for hosts whose server URL cannot change. It decrypts only
the named hosts, keeps one cassette in DIR for each MCP server on them, and
tunnels the rest untouched. With --replay it answers from those cassettes and
dials nothing.

It prints the variables that a client needs on stdout. Its CA is made for you on
first use, and is never installed.`,
		Example: `  mcpreel proxy cassettes --listen 8080 --intercept mcp.example.com
  mcpreel proxy cassettes --listen 8080 --intercept mcp.example.com --replay`,
		Args: ownArgs(1, -1),
	}
	f := &proxyFlags{recording: addRecordFlags(cmd), listen: addListenFlags(cmd), settings: addSettingsFlags(cmd, settingsRules|settingsRecord)}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.intercept, "intercept", nil, "decrypt `HOSTNAME`, or only HOSTNAME:PORT; more names may follow")
	flags.BoolVar(&f.replay, "replay", false, "answer from the cassettes, and dial nothing")
	flags.StringVar(&f.report, "report", "", "with --replay, append each miss to `FILE`, as one finding in JSON per line")
	flags.StringVar(&f.caFile, "ca-file", "", "also trust the servers' certificates in the PEM `FILE`")
	flags.MarkHidden("stderr") // a server at a URL has none
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case f.replay && f.recording.Replace:
			return errors.New("--replace is for recording, and --replay writes no cassette; keep one")
		case !f.replay && f.report != "":
			return errors.New("--report is for the misses of a replay; add --replay")
		case len(f.intercept) > 0:
			f.intercept = append(f.intercept, args[1:]...)
		}
		return f.run(args[0])
	}
	return cmd
}

func (f *proxyFlags) run(dir string) (err error) {
	options := forward.Options{Warn: warn}
	if options.Hosts, err = forward.ParseHosts(f.intercept); err != nil {
		return err
	}
	if _, f.recording.Normalizer, err = f.settings.load(filepath.Join(dir, "cassette.json")); err != nil {
		return err
	}
	if options.CA, err = forward.UserCA(); err != nil {
		return err
	}
	f.listen.options.Addr = cmp.Or(f.listen.options.Addr, "0")
	listener, ctx, err := newCommon().Listen(context.Background(), verb.Clients{Listen: &f.listen.options})
	if err != nil {
		return err
	}
	defer listener.Close()
	if f.replay {
		return f.serveReplay(ctx, listener, dir, options)
	}
	return f.serveRecording(ctx, listener, dir, options)
}

func (f *proxyFlags) serveRecording(ctx context.Context, listener *listen.Listener, dir string, options forward.Options) (err error) {
	if options.Transport, err = forward.NewTransport(f.caFile, listener.URL()); err != nil {
		return err
	}
	if err := cassette.CheckWritable(filepath.Join(dir, "cassette.json")); err != nil {
		return err
	}
	recording := forward.Record(dir, options.Transport, *f.recording)
	options.Servers = recording
	if err = serveProxy(ctx, listener, options); recording.Close() != nil && err == nil {
		return exitCouldNotRun // the recording has said why
	}
	return err
}

func (f *proxyFlags) serveReplay(ctx context.Context, listener *listen.Listener, dir string, options forward.Options) error {
	log, err := misslog.Open(f.report, dir, warn)
	if err != nil {
		return err
	}
	replaying, err := forward.Replay(dir, options.Hosts, replay.Options{Session: f.recording.Session, Normalizer: f.recording.Normalizer, Report: log.Add})
	if err == nil {
		options.Servers = replaying
		err = serveProxy(ctx, listener, options)
		replaying.Close()
	}
	return errors.Join(err, log.Close())
}

// serveProxy prints the variables as the shell takes them, and serves. They are
// all out by the time that it says it is listening.
func serveProxy(ctx context.Context, listener *listen.Listener, options forward.Options) error {
	if term.IsTerminal(os.Stdout) {
		warn("start the client with these variables:")
	}
	for _, pair := range forward.Variables(listener.URL(), options.CA, options.Hosts) {
		if name, value, _ := strings.Cut(pair, "="); runtime.GOOS == "windows" {
			fmt.Printf("$env:%s='%s'\n", name, strings.ReplaceAll(value, "'", "''"))
		} else {
			fmt.Printf("export %s=%s\n", name, term.Command(value))
		}
	}
	announce(listener.URL())
	return forward.Serve(ctx, listener, options)
}
