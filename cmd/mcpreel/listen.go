package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/transport/listen"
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

// open binds the address, and returns a context that ends on SIGINT or SIGTERM.
// Those are caught from before anyone can know the address until the program
// ends, so that a second one cannot cut short the writing of a cassette.
func (f *listenFlags) open() (*listen.Listener, context.Context, error) {
	listener, err := listen.Open(f.options)
	if err != nil {
		return nil, nil, err
	}
	ctx, _ := interruptible(f.cmd)
	return listener, ctx, nil
}

// serve says that it is listening at path, and answers with handler until
// SIGINT or SIGTERM. It returns when every request has ended.
func (f *listenFlags) serve(path string, handler http.Handler) error {
	listener, ctx, err := f.open()
	if err != nil {
		return err
	}
	announce(listener.URL() + path)
	return listener.Serve(ctx, handler)
}

// announce prints the line that scripts wait for.
func announce(url string) { fmt.Fprintln(os.Stderr, "listening on", url) }
