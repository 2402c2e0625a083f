// Ensure brings a node to the state that a file describes, in YAML, TOML or JSON.
//
//	ensure [-root DIR] -f FILE [-json] [-apply [-restart] [-watch] [-live]]
//	ensure [-root DIR] -f FILE -check [-live] [-json]
//	ensure [-root DIR] -f FILE -revert [-json] [-apply [-restart]]
//	ensure -schema
//
// With -check it writes nothing, and exits with 1 if the node differs, or if a daemon that
// answers is behind its files. With -live, the runtimes' programs have to be installed. With
// both, the daemon also has to answer, and no change may be unfinished.
// That is the readiness probe of daemonset.yaml, which runs this program on every node of a cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

var (
	name   = flag.String("f", "", "the state `file`, or - for standard input")
	check  = flag.Bool("check", false, "write nothing, and exit with 1 if the node differs")
	isLive = flag.Bool("live", false, "refuse a runtime that is not installed; with -check, the daemon must also answer")
	watch  = flag.Bool("watch", false, "with -apply: keep running, and restore the state whenever it is overwritten")
	revert = flag.Bool("revert", false, "take back all that the file's owner did")
	asJSON = flag.Bool("json", false, "print the plan as JSON, in place of its diff")
	schema = flag.Bool("schema", false, "print the JSON Schema of state files")
)

func main() { cli.Main(run) }

func run(ctx context.Context, p *cli.Program) error {
	switch {
	case *schema:
		_, err := os.Stdout.Write(state.Schema())
		return err
	case *name == "":
		return fmt.Errorf("%w: name a state file with -f", cli.ErrUsage)
	case *check && (p.Applies || *watch):
		return fmt.Errorf("%w: -check writes nothing, so it takes neither -apply nor -watch", cli.ErrUsage)
	case *revert && *watch:
		return fmt.Errorf("%w: -revert leaves nothing to -watch", cli.ErrUsage)
	}
	p.PrintsJSON, p.CatchesUp = *asJSON, true
	file, err := read(*name)
	if err != nil {
		return err
	}
	node, err := p.Discover(ctx)
	if err != nil {
		return err
	}
	p.Warn(node.Findings)

	editFor := func(daemon runtimeconfig.Daemon) runtimeconfig.Edit {
		switch {
		case *revert:
			return runtimeconfig.Revert(daemon)
		case *isLive:
			return p.IfInstalled(file.Owner, file.Edit(daemon))
		}
		return file.Edit(daemon)
	}
	edit := editFor(node.Daemon)
	compare := func() error { return checkNode(ctx, p, node, file.Owner, edit) }
	switch {
	case *watch:
		return p.WatchDaemon(ctx, node, file.Owner, editFor)
	case *check && *isLive:
		return p.Root.WhileSettled(ctx, node, compare)
	case *check:
		return compare()
	}
	return p.Change(ctx, node, file.Owner, edit)
}

func checkNode(ctx context.Context, p *cli.Program, node *host.Node, owner string, edit runtimeconfig.Edit) error {
	if err := p.Change(ctx, node, owner, edit); err != nil {
		return err
	}
	if p.Differs {
		return errors.New("the node differs from the state file")
	}
	return checkDaemon(ctx, p, node)
}

func checkDaemon(ctx context.Context, p *cli.Program, node *host.Node) (err error) {
	var drift runtimeconfig.Findings
	if *isLive {
		drift, err = live.Drift(ctx, p.Root, node)
	} else {
		drift, err = p.Drift(ctx, node)
	}
	if len(drift) > 0 {
		p.Warn(drift)
		return host.ErrBehind
	}
	return err
}

func read(name string) (*state.File, error) {
	src, err := os.ReadFile(name)
	if name == "-" {
		name = "standard input"
		src, err = io.ReadAll(os.Stdin)
	}
	if err != nil {
		return nil, err
	}
	return state.Parse(name, src)
}
