//go:build linux

package vm

import (
	"io"
	"net"
	"net/rpc"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm/guest"
)

// Relay joins each connection that the machine makes to [guest.RelayAddress] with one
// from dial, until the machine is off. That is how its kubelet reaches the test's API server.
func (m Machine) Relay(dial func() (net.Conn, error)) {
	agent := m.agent
	go func() {
		for {
			inner := relayed{agent: agent}
			if agent.Call("Relay.Accept", struct{}{}, &inner.id) != nil {
				return
			}
			outer, err := dial()
			if err != nil {
				inner.close()
				continue
			}
			go inner.copyTo(outer)
			go inner.copyFrom(outer)
		}
	}()
}

// relayed is a connection inside the machine.
type relayed struct {
	agent *rpc.Client
	id    int
}

func (r relayed) copyTo(outer net.Conn) {
	defer func() { _ = outer.Close() }()
	for {
		var data []byte
		if r.agent.Call("Relay.Read", r.id, &data) != nil {
			return
		}
		if _, err := outer.Write(data); err != nil {
			return
		}
	}
}

func (r relayed) copyFrom(outer net.Conn) {
	_, _ = io.Copy(r, outer)
	r.close()
}

func (r relayed) Write(data []byte) (int, error) {
	return len(data), r.agent.Call("Relay.Write", guest.Chunk{Conn: r.id, Data: data}, nil)
}

func (r relayed) close() { _ = r.agent.Call("Relay.Close", r.id, nil) }
