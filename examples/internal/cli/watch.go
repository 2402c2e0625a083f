package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Watch makes a change and keeps it until the program is told to stop.
func (p *Program) Watch(ctx context.Context, node *host.Node, owner string, edit runtimeconfig.Edit) error {
	if !p.Applies {
		return fmt.Errorf("%w: -watch writes to the node, so it needs -apply", ErrUsage)
	}
	report := func(result host.Result, err error) {
		p.report(result, err)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	opts := &host.WatchOptions{ApplyOptions: *p.options(node), Report: report}
	return p.Root.Watch(ctx, owner, opts, p.policy.For(edit))
}

// EditFor returns a change as it applies to a daemon.
type EditFor func(runtimeconfig.Daemon) runtimeconfig.Edit

// WatchDaemon is Watch that goes by the new release once the daemon has been upgraded.
func (p *Program) WatchDaemon(ctx context.Context, node *host.Node, owner string, editFor EditFor) error {
	for {
		var upgraded *host.Node
		watching, stop := context.WithCancel(ctx)
		err := p.Watch(watching, node, owner, func(draft *runtimeconfig.Draft) error {
			// Discovery can fail halfway through an upgrade, which changes nothing yet.
			if now, _ := p.Discover(watching); now != nil && !reflect.DeepEqual(now.Daemon, node.Daemon) {
				upgraded = now
				stop()
				return errors.New("the daemon has changed")
			}
			return editFor(node.Daemon)(draft)
		})
		stop()
		if upgraded == nil || err != nil || ctx.Err() != nil {
			return err
		}
		node = upgraded
	}
}
