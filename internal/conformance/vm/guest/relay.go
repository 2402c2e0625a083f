package guest

import (
	"net"
	"sync"
)

// RelayAddress is on the machine's loopback. What connects to it is handed to the test.
const RelayAddress = "127.0.0.1:6443"

// Relay lets the test read and write the connections to a listener, each known by a number.
type Relay struct {
	Listener net.Listener

	mu    sync.Mutex
	conns []net.Conn
}

// Chunk is data for one connection.
type Chunk struct {
	Conn int
	Data []byte
}

// Accept waits for a connection.
func (r *Relay) Accept(_ struct{}, id *int) error {
	conn, err := r.Listener.Accept()
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	*id = len(r.conns)
	r.conns = append(r.conns, conn)
	return nil
}

// Read waits for data from a connection.
func (r *Relay) Read(id int, data *[]byte) error {
	buffer := make([]byte, 32<<10)
	n, err := r.conn(id).Read(buffer)
	*data = buffer[:n]
	return err
}

// Write sends data on a connection.
func (r *Relay) Write(chunk Chunk, _ *struct{}) error {
	_, err := r.conn(chunk.Conn).Write(chunk.Data)
	return err
}

// Close ends a connection.
func (r *Relay) Close(id int, _ *struct{}) error { return r.conn(id).Close() }

func (r *Relay) conn(id int) net.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.conns[id]
}
