package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/netip"

	"github.com/mcpreel/mcpreel/diff/finding"
)

// Supervisor is the test that this process serves. The test's client starts the process,
// so only this connection tells the test that there is one, and when it has gone. A nil
// Supervisor does nothing.
type Supervisor struct {
	conn   net.Conn
	unused []finding.Finding
}

// Supervise connects to the test at a loopback address, and gives it the server's name.
// The context ends when the test closes its side.
func Supervise(ctx context.Context, address, server string) (*Supervisor, context.Context, error) {
	if at, err := netip.ParseAddrPort(address); err != nil || !at.Addr().IsLoopback() {
		return nil, nil, fmt.Errorf("--supervisor %s is no loopback address; write one such as 127.0.0.1:8080", address)
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("the test that this server belongs to has ended (%v); get a new command in each test", err)
	}
	s := &Supervisor{conn: conn}
	s.say(struct {
		Server string `json:"server"`
	}{server})
	ctx, stop := context.WithCancel(ctx)
	go func() {
		io.Copy(io.Discard, conn) // an error is an end too
		stop()
	}()
	return s, ctx, nil
}

// Close tells the test how the process ends. Call it when all files are written.
func (s *Supervisor) Close(err error) {
	if s == nil {
		return
	}
	var ending struct {
		Error  string            `json:"error,omitempty"`
		Unused []finding.Finding `json:"unused,omitempty"`
	}
	ending.Unused = s.unused
	if err != nil {
		ending.Error = err.Error()
	}
	s.say(ending)
	s.conn.Close()
}

// say writes a line. If that fails, the test has gone and there is nobody to tell.
func (s *Supervisor) say(line any) { json.NewEncoder(s.conn).Encode(line) }
