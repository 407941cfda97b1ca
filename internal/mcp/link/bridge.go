package link

import (
	"context"

	"github.com/mcpreel/mcpreel/internal/transport/bridge"
	"github.com/mcpreel/mcpreel/proxy"
)

// Bridge is proxy.Recorder.Bridge with no recording. tooLong is as for bridge.Carry.
func Bridge(ctx context.Context, host proxy.Host, dial Dialer, tooLong func()) error {
	defer host.Out.Close()
	conn, err := dial(ctx, func(f Frame) { bridge.Deliver(host.Out, f.Data) })
	if err != nil {
		return err
	}
	return bridge.Carry(host.In, host.Signals, conn, tooLong)
}
