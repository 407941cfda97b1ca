package child

import (
	"os"
	"time"
)

// Relay is the state of what copies between a host and a Process.
type Relay struct {
	// Signals are the host's.
	Signals <-chan os.Signal
	// HostDone and ServerDone are closed when each has no more to say.
	HostDone, ServerDone <-chan struct{}
	// Relayed returns a number that grows with the server's output.
	Relayed func() int64
	// Owes reports whether the server has a request to answer.
	Owes func() bool
}

// inFlightPatience is how many grace periods of silence a server gets after its
// stdin has closed, if it still owes an answer.
const inFlightPatience = 10

// Supervise passes signals on, and stops a server that outstays its host. It
// returns when the server has ended and its output is with the host.
func (p *Process) Supervise(r Relay) {
	hostDone, exited, serverDone := r.HostDone, p.Exited(), r.ServerDone
	var tick <-chan time.Time
	var relayed int64
	silent, signalled := 0, false
	for exited != nil || serverDone != nil {
		select {
		case sig := <-r.Signals:
			p.Signal(sig)
			signalled, tick = true, time.After(p.grace)
		case <-hostDone:
			hostDone, relayed, tick = nil, r.Relayed(), time.After(p.grace)
		case <-exited:
			exited = nil
		case <-serverDone:
			serverDone = nil
		case <-tick:
			tick = time.After(p.grace)
			if signalled && exited == nil {
				return // the host has stopped reading, and wants us gone
			}
			if silent++; relayed != r.Relayed() {
				silent, relayed = 0, r.Relayed()
			}
			if !r.Owes() || silent >= inFlightPatience {
				p.Terminate()
			}
		}
	}
}
