// Agent serves package guest inside the virtual machine, whose systemd starts it.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm/guest"
)

func main() {
	listener, err := net.Listen("tcp", guest.RelayAddress)
	if err == nil {
		err = errors.Join(rpc.Register(guest.Agent{}), rpc.Register(&guest.Relay{Listener: listener}))
	}
	if err != nil {
		log.Fatal(err)
	}
	rpc.ServeConn(openPort())
}

// openPort waits until the kernel has connected the serial port, and sends one line to say so.
func openPort() *os.File {
	for ; ; time.Sleep(100 * time.Millisecond) {
		names, _ := filepath.Glob("/dev/vport*p1")
		for _, name := range names {
			port, err := os.OpenFile(name, os.O_RDWR, 0)
			if err != nil {
				continue
			}
			if _, err := fmt.Fprintln(port); err != nil {
				log.Fatal(err)
			}
			return port
		}
	}
}
