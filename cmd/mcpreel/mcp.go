package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/mcp"
)

func init() { verbs["mcp"] = newMCP }

func newMCP() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve mcpreel itself to a coding agent, as an MCP server",
		GroupID: groupSetup,
		Long: `Serves tools on stdio that list the project's servers, show a catalog or a
recording, diff, lint, write a suite and run one. They write no file, read only
below the working folder, and start only the servers that its mcpreel.yaml names.

With --install it serves nothing, and adds itself to a host for this folder.`,
		Example: `  mcpreel mcp --install --host claude-code
  mcpreel mcp --install --host codex --allow-writes --dry-run
  mcpreel call list_servers -- mcpreel mcp`,
		Args: ownArgs(0, 0),
	}
	flags := cmd.Flags()
	allowWrites := flags.Bool("allow-writes", false, "let the tools save new suites, and update a suite's snapshots")
	dir := flags.String("dir", ".", "the working `FOLDER`, since a host may start a server anywhere")
	install := flags.Bool("install", false, "add this command to the host of --host, or to the file of --file")
	where := addWhereFlags(cmd)
	flags.Lookup("host").Usage = "with --install, the `HOST`: " + strings.Join(hosts.Names(), ", ")
	flags.Lookup("file").Usage = "with --install, the `CONFIG` file of any host"
	dryRun := flags.Bool("dry-run", false, "with --install, say what would change, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if where.File != "" {
			if where.File, err = filepath.Abs(where.File); err != nil {
				return err
			}
		}
		if err := os.Chdir(*dir); err != nil {
			return fmt.Errorf("--dir: %w; name the project's folder", err)
		}
		switch {
		case *install:
			return installMCP(cmd.OutOrStdout(), *where, *allowWrites, *dryRun)
		case *where != hosts.Where{} || *dryRun:
			return errors.New("--host, --file and --dry-run go with --install; add that, or leave them out")
		case term.IsTerminal(os.Stdout):
			warn("waiting for an MCP client on stdin; to add this server to a host, run `mcpreel mcp --install --host HOST`")
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		return mcp.Run(ctx, mcp.Options{In: os.Stdin, Out: os.Stdout, Stderr: os.Stderr, AllowWrites: *allowWrites})
	}
	return cmd
}

func installMCP(out io.Writer, where hosts.Where, allowWrites, dryRun bool) error {
	machine, err := hosts.ThisMachine()
	if err != nil {
		return err
	}
	binary, err := hosts.Binary()
	if err != nil {
		return err
	}
	command := []string{binary, "mcp", "--dir", machine.Dir}
	if allowWrites {
		command = append(command, "--allow-writes")
	}
	before, after, remarks, err := machine.Install(where, "mcpreel", command)
	if err != nil {
		return err
	}
	edit := &entryEdit{done: "Installed", already: "already installed", dryRun: dryRun,
		change: func(*hosts.Entry) (*hosts.Entry, []string, error) {
			return after, append([]string{"  starts    " + term.Command(command...)}, remarks...), nil
		}}
	if changed, err := edit.edit(out, before); err != nil || !changed {
		return err
	}
	return sayLines(out, edit.nextStep(after.HostTitle()))
}
