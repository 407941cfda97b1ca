package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/call"
	"github.com/mcpreel/mcpreel/normalize"
)

func init() { verbs["call"] = newCall }

type callFlags struct {
	cmd                  *cobra.Command
	args, method, params string
	cassette, session    string
	server               *verb.Common
}

func newCall() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "call TOOL [KEY=VALUE...] [flags] SERVER",
		GroupID: groupCheck,
		Short:   "Make one call to a server or a recording",
		Long: `Call calls one tool and prints the result. Each VALUE gets the type that the
tool's schema asks for. Repeat a KEY for an array, write a.b=VALUE for a nested
object, and KEY:=JSON for a value that is sent as it is.

It exits 1 if the answer is a tool's error or a JSON-RPC error.`,
		Example: `  mcpreel call get-sum a=1 b=2 -- npx -y @modelcontextprotocol/server-everything
  mcpreel call search --args '{"query": "tea"}' --url https://example.com/mcp
  mcpreel call --method resources/read --params '{"uri": "notes://1"}' --server notes
  mcpreel call read_graph --cassette memory.json --format text`,
	}
	f := &callFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&f.args, "args", "", "the tool's arguments as `JSON`, @FILE, or @- for stdin; a KEY=VALUE wins over it")
	flags.StringVar(&f.method, "method", "", "send any `METHOD`, in place of calling a tool")
	flags.StringVar(&f.params, "params", "", "the params of --method as `JSON`, @FILE, or @- for stdin")
	flags.StringVar(&f.cassette, "cassette", "", "ask the recording in `FILE`, in place of a server")
	flags.StringVar(&f.session, "session", "", "with --cassette, ask only the sessions called `NAME`")
	format := addChoiceFlag(cmd, "format", "json", "text")
	timeout, protocol := addTimeoutFlag(cmd), addAskedProtocolFlag(cmd)
	var settings *settingsFlags
	f.server, settings = addServerFlags(cmd, settingsRules)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, err := f.request(args)
		if err != nil {
			return err
		}
		_, normalizer, err := settings.load(f.cassette)
		if err != nil {
			return err
		}
		dial, err := f.dialer(args, normalizer)
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		c, err := client.Connect(ctx, dial, client.Options{Protocol: *protocol, Timeout: *timeout, Offline: f.cassette != "", Answer: call.Declining(warn)})
		if err != nil {
			return client.Scrubbed(normalizer, err)
		}
		defer c.Close()
		response, err := request.Send(ctx, c, warn)
		if err != nil {
			return client.Scrubbed(normalizer, err)
		}
		print := call.PrintJSON
		if format.value == "text" {
			print = call.PrintText
		}
		if err := print(cmd.OutOrStdout(), response); err != nil || !call.Failed(response) {
			return err
		}
		return exitFindings
	}
	return cmd
}

func (f *callFlags) request(args []string) (*call.Request, error) {
	own, _ := splitArgs(f.cmd, args)
	switch {
	case f.method != "" && (len(own) > 0 || f.args != ""):
		return nil, errors.New("--method takes no tool and no arguments; give its params with --params, and put -- before a server's command")
	case f.method != "":
		return call.Method(f.method, f.params)
	case f.params != "":
		return nil, errors.New("--params goes with --method; give a tool's arguments with --args")
	case len(own) == 0:
		return nil, fmt.Errorf("name a tool, or give --method; usage: %s", usage(f.cmd))
	}
	stray := slices.IndexFunc(own[1:], func(word string) bool { return !strings.Contains(word, "=") })
	if stray >= 0 && !f.server.Server.Given() && f.cassette == "" {
		return nil, fmt.Errorf("%q is not KEY=VALUE; if it is the server's command, put -- before it", own[1+stray])
	}
	return call.Tool(own[0], own[1:], f.args)
}

func (f *callFlags) dialer(args []string, n *normalize.Normalizer) (link.Dialer, error) {
	switch {
	case f.cassette != "" && f.server.Server.Given():
		return nil, errServerAndCassette
	case f.cassette != "":
		return dialRecording(f.cassette, f.session, n)
	case f.session != "":
		return nil, errors.New("--session chooses among the sessions of a recording; add --cassette FILE, or leave it out")
	}
	t, err := f.server.Resolve(n)
	if err != nil {
		return nil, err
	}
	return dialLive(t), nil
}
