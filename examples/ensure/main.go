// Ensure brings a node to the state that a file describes, in YAML, TOML or JSON.
//
//	ensure [-root DIR] -f FILE [-json] [-apply [-restart] [-watch]]
//	ensure [-root DIR] -f FILE -check [-json]
//	ensure [-root DIR] -f FILE -revert [-json] [-apply [-restart]]
//	ensure -schema
//
// With -check it writes nothing, and exits with 1 if the node differs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

var (
	name   = flag.String("f", "", "the state `file`, or - for standard input")
	check  = flag.Bool("check", false, "write nothing, and exit with 1 if the node differs")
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
	p.PrintsJSON = *asJSON
	file, err := read(*name)
	if err != nil {
		return err
	}
	node, err := p.Discover(ctx)
	if err != nil {
		return err
	}
	p.Warn(node.Findings)

	edit := file.Edit(node.Daemon)
	if *revert {
		edit = runtimeconfig.Revert(node.Daemon)
	}
	if *watch {
		return p.Watch(ctx, node, file.Owner, edit)
	}
	if err := p.Change(ctx, node, file.Owner, edit); err != nil {
		return err
	}
	if *check && p.Differs {
		return errors.New("the node differs from the state file")
	}
	return nil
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
