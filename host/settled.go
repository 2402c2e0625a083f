package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
)

// ErrUnsettled means that an interrupted change has yet to be finished or undone.
var ErrUnsettled = errors.New("a change is unfinished")

// WhileSettled calls read while no change is under way, and returns its error. A readiness
// probe needs that: between a write and its restart, the files say what the daemon may yet reject.
//
// It waits for the node's lock and holds it, so read must not change the node. It writes nothing,
// and fails with [ErrUnsettled] if a crash has left files half changed, or node's daemon unchecked.
func (r *Root) WhileSettled(ctx context.Context, node *Node, read func() error) error {
	err := cmp.Or(r.checkCall(ctx), argument.NotNil("node", node), argument.NotNil("read", read))
	if err != nil {
		return err
	}
	if r.view != nil {
		return read() // Nothing changes a bundle.
	}
	unlock, err := r.lock(ctx, nil)
	if err != nil {
		return err
	}
	defer unlock()
	t, err := newTransaction(r, activator{ApplyOptions{Node: node}, r, unit{node.Unit, node.User}})
	if err != nil {
		return err
	}
	if t.hasWorkLeft() {
		const remedy = "the next run that may restart the daemon settles it"
		return fmt.Errorf("%s: %w; %s", t.disk.journalPath(), ErrUnsettled, remedy)
	}
	return read()
}
