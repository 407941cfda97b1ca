// Package demo shows the main job on the built-in sample server. Each step runs
// the real program as a child process, as a user would.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/sample"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/proxy"
)

const cassetteName = "weather.json"

// calls are the params of the tool calls that the demo's client makes.
var calls = []string{
	`{"name":"list_cities","arguments":{}}`,
	`{"name":"get_forecast","arguments":{"city":"Lisbon","days":2}}`,
}

type demo struct {
	ctx      context.Context
	self     string
	dir      string
	out, err io.Writer
	style    term.Style
}

// Run plays the demo with the program at self, and leaves its files in a new
// temporary folder.
func Run(ctx context.Context, self string, stdout, stderr io.Writer) error {
	dir, err := os.MkdirTemp("", "mcpreel-demo-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that you can write to", err)
	}
	d := &demo{ctx: ctx, self: self, dir: dir, out: stdout, err: stderr, style: term.StyleFor(stdout)}
	d.echo("cd", dir)

	d.heading("1. Record. A client starts this command in place of its server.")
	live, err := d.converse("record", cassetteName, "--", "mcpreel", sample.Verb)
	if err != nil {
		return err
	}
	d.heading("2. See what was recorded.")
	if err := d.run(0, "show", cassetteName); err != nil {
		return err
	}
	d.heading("3. Replay. The server is gone, and the same client gets the same answers.")
	replayed, err := d.converse("replay", cassetteName)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(live, replayed, ljson.Equal) {
		return errors.New("the replay did not answer as the server did; please report this as a bug")
	}
	fmt.Fprintln(stdout, d.style.Green(fmt.Sprintf("  All %d answers match the live ones.", len(live))))

	d.heading("4. Diff. Version 2 of the server is out: what does it break?")
	if err := d.run(1, "diff", cassetteName, "--", "mcpreel", sample.Verb, "2"); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nThe diff exited with status 1, which would fail a pull request.\nThe cassette is %s\n", filepath.Join(dir, cassetteName))
	return nil
}

func (d *demo) heading(text string) { fmt.Fprintf(d.out, "\n%s\n", d.style.Bold(text)) }

func (d *demo) echo(words ...string) { fmt.Fprintln(d.out, d.style.Cyan("$ "+term.Command(words...))) }

// command prints a command line of mcpreel, and returns it with the program's
// real path, since it may not be on the PATH.
func (d *demo) command(args []string) []string {
	words := append([]string{"mcpreel"}, args...)
	d.echo(words...)
	for i, word := range words {
		if word == "mcpreel" {
			words[i] = d.self
		}
	}
	return words
}

// run runs a command that must end with the given status.
func (d *demo) run(status int, args ...string) error {
	words := d.command(args)
	cmd := exec.CommandContext(d.ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, d.out, d.err
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		return fmt.Errorf("mcpreel %s did not exit with status %d: %v", args[0], status, err)
	}
	return nil
}

// converse is a client of the server that a command stands for. It returns the
// results that it got.
func (d *demo) converse(args ...string) ([]ljson.Value, error) {
	server := proxy.Command{Args: d.command(args), Dir: d.dir, Stderr: d.err}
	c, err := client.Connect(d.ctx, server.Dial, client.Options{})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	var results []ljson.Value
	for _, l := range revision.Listings {
		listing, err := c.List(d.ctx, l)
		if err != nil {
			return nil, err
		}
		results = append(results, listing.Result)
	}
	fmt.Fprintf(d.out, "  client: lists the catalog → %s\n", term.Count(results[0].Get("tools").Len(), "tool"))
	for _, call := range calls {
		params := ljson.Value(call)
		response, err := c.Call(d.ctx, revision.CallTool, params)
		if err != nil {
			return nil, err
		}
		if response.Error.Exists() {
			return nil, errors.New(client.DescribeError(response))
		}
		fmt.Fprintf(d.out, "  client: %s %s → %s\n", params.Get("name").Str(), params.Get("arguments"),
			term.Clip(response.Result.Get("structuredContent").String(), 50))
		results = append(results, response.Result)
	}
	return results, nil
}
