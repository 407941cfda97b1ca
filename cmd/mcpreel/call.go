package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/call"
)

func init() { verbs["call"] = newCall }

type callFlags struct {
	call.Options
	cmd                  *cobra.Command
	args, method, params string
}

func newCall() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "call TOOL [KEY=VALUE...] [flags] SERVER",
		GroupID: groupServer,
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
	flags.StringVar(&f.Cassette, "cassette", "", "ask the recording in `FILE`, in place of a server")
	flags.StringVar(&f.Session, "session", "", "with --cassette, ask only the sessions called `NAME`")
	format := addChoiceFlag(cmd, "format", "json", "text")
	f.Common = addLiveFlags(cmd, settingsRules)
	addAskedProtocolFlag(cmd, &f.Protocol)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if f.Request, err = f.request(args); err != nil {
			return err
		}
		response, err := call.Run(cmd.Context(), f.Options)
		if err != nil {
			return err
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
	if stray >= 0 && !f.Server.Given() && f.Cassette == "" {
		return nil, fmt.Errorf("%q is not KEY=VALUE; if it is the server's command, put -- before it", own[1+stray])
	}
	return call.Tool(own[0], own[1:], f.args)
}
