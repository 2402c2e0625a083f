//go:build linux

package harness

import "net"

// Dial connects to a TCP port on the node's own loopback.
func (n *Node) Dial(port int) (conn net.Conn, err error) {
	err = n.inside(func() error {
		conn, err = net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		return err
	})
	return conn, err
}
