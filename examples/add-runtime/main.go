// Add-runtime adds any runtime to a node's container daemon.
//
//	add-runtime [-root DIR] -name N -binary P [-type T] [-default] [-owner O] [-apply [-restart]]
//	add-runtime [-root DIR] -revert (-name N | -owner O) [-apply [-restart]]
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func main() {
	var runtime runtimeconfig.Runtime
	flag.StringVar(&runtime.Name, "name", "", "the runtime's name")
	flag.StringVar(&runtime.Binary, "binary", "", "the `path` of its OCI runtime program")
	flag.StringVar(&runtime.Type, "type", "", "its shim, such as io.containerd.kata.v2, which may need no -binary")
	asDefault := flag.Bool("default", false, "make it the default runtime")
	revert := flag.Bool("revert", false, "take back what the owner did")
	owner := flag.String("owner", "", "who the change belongs to (default: the name)")

	cli.Main(func(ctx context.Context, p *cli.Program) error {
		job := cmp.Or(*owner, runtime.Name)
		if *revert && job == "" {
			return fmt.Errorf("%w: -revert needs -name or -owner", cli.ErrUsage)
		}
		described := runtime.Name != "" && cmp.Or(runtime.Binary, runtime.Type) != ""
		if !*revert && !described {
			return fmt.Errorf("%w: a runtime needs -name, and -binary or -type", cli.ErrUsage)
		}
		node, err := p.Discover(ctx)
		if err != nil {
			return err
		}
		p.Warn(node.Findings)

		intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{runtime}}
		if *asDefault {
			intent.Default = runtime.Name
		}
		edit := node.Daemon.Ensure(intent)
		if *revert {
			edit = runtimeconfig.Revert(node.Daemon)
		}
		return p.Change(ctx, node, job, edit)
	})
}
