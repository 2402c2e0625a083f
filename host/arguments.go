package host

import (
	"context"
	"fmt"
	"io/fs"
	"reflect"
)

// The errors for an argument that is missing.
var (
	errNoRoot     = fmt.Errorf("%w: the root is nil, or does not come from host.Open", fs.ErrInvalid)
	errNilContext = fmt.Errorf("%w: the context is nil", fs.ErrInvalid)
	errNilPlan    = fmt.Errorf("%w: the plan is nil", fs.ErrInvalid)
	errNilNode    = fmt.Errorf("%w: the node is nil", fs.ErrInvalid)
	errNilDaemon  = fmt.Errorf("%w: the node's Daemon is nil", fs.ErrInvalid)
)

// isZero reports whether r is nil or was not made by Open.
func (r *Root) isZero() bool { return r == nil || r.dir == nil }

// checkCall checks the receiver and the context of a method.
func (r *Root) checkCall(ctx context.Context) error {
	if r.isZero() {
		return errNoRoot
	}
	if ctx == nil {
		return errNilContext
	}
	return nil
}

// hasDaemon is also false for a nil pointer in the interface, such as a nil *docker.Daemon.
func (n *Node) hasDaemon() bool {
	return n != nil && reflect.Indirect(reflect.ValueOf(n.Daemon)).IsValid()
}
