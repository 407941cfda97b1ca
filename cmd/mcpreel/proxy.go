package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/serve/forward"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb"
	forwarder "github.com/mcpreel/mcpreel/internal/verb/forward"
	"github.com/mcpreel/mcpreel/proxy"
)

func init() { verbs["proxy"] = newProxy }

func newProxy() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "proxy DIR --listen ADDR --intercept HOSTNAME... [flags]",
		GroupID: groupAgent,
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
	o := forwarder.Options{Common: newCommon(), Record: proxy.RecordOptions{Warn: warn}, Variables: printVariables}
	addRecordFlags(cmd, &o.Record)
	listening, settings := addListenFlags(cmd), addSettingsFlags(cmd, settingsRules|settingsRecord)
	flags := cmd.Flags()
	intercept := flags.StringArray("intercept", nil, "decrypt `HOSTNAME`, or only HOSTNAME:PORT; more names may follow")
	flags.BoolVar(&o.Replay, "replay", false, "answer from the cassettes, and dial nothing")
	flags.StringVar(&o.Report, "report", "", "with --replay, append each miss to `FILE`, as one finding in JSON per line")
	flags.StringVar(&o.Server.CAFile, "ca-file", "", "also trust the servers' certificates in the PEM `FILE`")
	flags.MarkHidden("stderr") // a server at a URL has none
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case o.Replay && o.Record.Replace:
			return errors.New("--replace is for recording, and --replay writes no cassette; keep one")
		case !o.Replay && o.Report != "":
			return errors.New("--report is for the misses of a replay; add --replay")
		case len(*intercept) > 0:
			*intercept = append(*intercept, args[1:]...)
		}
		if o.Hosts, err = forward.ParseHosts(*intercept); err != nil {
			return err
		}
		if _, o.Record.Normalizer, err = settings.load(filepath.Join(args[0], "cassette.json")); err != nil {
			return err
		}
		listening.options.Addr = cmp.Or(listening.options.Addr, "0")
		o.Dir, o.Clients = args[0], verb.Clients{Listen: &listening.options, Listening: announce}
		return settle(o.Common, forwarder.Run(cmd.Context(), o))
	}
	return cmd
}

// printVariables prints NAME=VALUE pairs as the shell takes them.
func printVariables(pairs []string) {
	if term.IsTerminal(os.Stdout) {
		warn("start the client with these variables:")
	}
	for _, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); runtime.GOOS == "windows" {
			fmt.Printf("$env:%s='%s'\n", name, strings.ReplaceAll(value, "'", "''"))
		} else {
			fmt.Printf("export %s=%s\n", name, term.Command(value))
		}
	}
}
