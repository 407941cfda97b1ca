// Serve runs the stand-in model provider on loopback. Package standin says how to script it.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"

	"github.com/mcpreel/mcpreel/internal/dev/standin"
)

func main() {
	log.SetFlags(0)
	var provider standin.Provider
	flag.StringVar(&provider.Key, "key", "", "the key to demand (default: any, but not none)")
	port := flag.Int("port", 0, "the port (default: any free one)")
	untilStdin := flag.Bool("until-stdin-closes", false, "end when stdin does")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: serve [-key KEY] [-port PORT] [-until-stdin-closes] SCRIPT.json")
	}
	text, err := os.ReadFile(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&provider.Script); err != nil {
		log.Fatalf("%s: %v", flag.Arg(0), err)
	}
	for _, c := range provider.Script {
		if _, err := regexp.Compile(c.When); err != nil {
			log.Fatalf("%s: %v", flag.Arg(0), err)
		}
	}
	socket, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		log.Fatal(err)
	}
	if *untilStdin {
		go func() {
			io.Copy(io.Discard, os.Stdin)
			os.Exit(0)
		}()
	}
	log.Printf("listening on http://%s", socket.Addr())
	log.Fatal(http.Serve(socket, &provider))
}
