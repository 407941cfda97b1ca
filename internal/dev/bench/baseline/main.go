// Baseline is the least that a Go program can do in mcpreel's places, for the
// benchmarks to measure against:
//
//	baseline relay COMMAND...   copy stdio to and from a command
//	baseline echo               write each line back
//	baseline proxy URL          be a reverse proxy on a free loopback port
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
)

func main() {
	modes := map[string]func([]string) error{"relay": relay, "echo": echo, "proxy": proxy}
	if len(os.Args) < 2 || modes[os.Args[1]] == nil {
		log.Fatal("usage: baseline relay|echo|proxy ...")
	}
	if err := modes[os.Args[1]](os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func relay(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	// Hiding the files makes exec copy through pipes, with io.Copy.
	cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
	return cmd.Run()
}

func echo([]string) error {
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadSlice('\n')
		if err != nil {
			return nil
		}
		os.Stdout.Write(line)
	}
}

func proxy(args []string) error {
	upstream, err := url.Parse(args[0])
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "listening on http://%s\n", listener.Addr())
	return http.Serve(listener, httputil.NewSingleHostReverseProxy(upstream))
}
