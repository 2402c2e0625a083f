// Enable-gpu adds the nvidia and nvidia-cdi runtimes to a node's container daemon.
//
//	enable-gpu [-root DIR] [-default] [-wrap RUNTIME] [-apply [-restart] [-watch]]
//	enable-gpu [-root DIR] -revert [-apply [-restart]]
package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const owner = "enable-gpu"

func main() {
	asDefault := flag.Bool("default", false, "make nvidia the default runtime")
	wrap := flag.String("wrap", "", "the daemon's `runtime` that the NVIDIA runtimes wrap (default: the present default)")
	revert := flag.Bool("revert", false, "take back what this program did")
	watch := flag.Bool("watch", false,
		"with -apply: keep running, and put the runtimes back whenever they are overwritten")

	cli.Main(func(ctx context.Context, p *cli.Program) error {
		if *revert && *watch {
			return fmt.Errorf("%w: -revert leaves nothing to -watch", cli.ErrUsage)
		}
		node, err := p.Discover(ctx)
		if err != nil {
			return err
		}
		p.Warn(node.Findings)

		opts := nvidia.Options{Wrap: *wrap}
		if *asDefault {
			opts.Default = "nvidia"
		}
		editFor := func(daemon runtimeconfig.Daemon) runtimeconfig.Edit {
			if *revert {
				return runtimeconfig.Revert(daemon)
			}
			return nvidia.Ensure(daemon, opts)
		}
		if *watch {
			return p.WatchDaemon(ctx, node, owner, editFor)
		}
		return p.Change(ctx, node, owner, editFor(node.Daemon))
	})
}
