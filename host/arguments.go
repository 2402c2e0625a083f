package host

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
)

var errNoRoot = fmt.Errorf("%w: the root is nil, or does not come from host.Open", fs.ErrInvalid)

// isZero reports whether r is nil or was not made by Open.
func (r *Root) isZero() bool { return r == nil || r.dir == nil }

// checkCall checks the receiver and the context of a method.
func (r *Root) checkCall(ctx context.Context) error {
	if r.isZero() {
		return errNoRoot
	}
	return argument.NotNil("ctx", ctx)
}

// checkDaemon fails if the node or its daemon is nil.
func (n *Node) checkDaemon() error {
	if err := argument.NotNil("node", n); err != nil {
		return err
	}
	return argument.NotNil("node.Daemon", n.Daemon)
}
