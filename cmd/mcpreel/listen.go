package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/transport/listen"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// listenFlags put a verb's host side on HTTP.
type listenFlags struct {
	cmd     *cobra.Command
	options listen.Options
}

func addListenFlags(cmd *cobra.Command) *listenFlags {
	f := &listenFlags{cmd: cmd, options: listen.Options{Warn: warn}}
	flags := cmd.Flags()
	flags.StringVar(&f.options.Addr, "listen", "", "serve HTTP on `ADDR`: PORT (on loopback; 0 is any free one) or HOST:PORT")
	flags.StringArrayVar(&f.options.AllowHosts, "allow-host", nil, "with --listen, accept this Host `NAME` besides loopback (repeatable)")
	flags.StringArrayVar(&f.options.AllowOrigins, "allow-origin", nil, "with --listen, accept this `ORIGIN` besides loopback (repeatable)")
	beforeRun(cmd, func() error {
		if !f.given() && len(f.options.AllowHosts)+len(f.options.AllowOrigins) > 0 {
			return errors.New("--allow-host and --allow-origin are for an HTTP listener; add --listen ADDR")
		}
		return nil
	})
	return f
}

// given reports whether the host side is HTTP.
func (f *listenFlags) given() bool { return f.cmd.Flags().Changed("listen") }

// clients returns where the host is. Call it once the settings are loaded.
func (f *listenFlags) clients() verb.Clients {
	if !f.given() {
		return verb.Clients{In: os.Stdin, Out: os.Stdout}
	}
	return verb.Clients{Listen: &f.options, Listening: announce}
}

// announce prints the line that scripts wait for.
func announce(url string) { fmt.Fprintln(os.Stderr, "listening on", url) }
