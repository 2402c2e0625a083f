// Doctor predicts what a node's container daemon will load, and says what is wrong.
// If the daemon answers on its socket in the node, it also says where that is behind its files.
//
//	doctor [-root DIR] [-json] [-driver VERSION]
//	doctor [-root DIR] -explain KEY
//	doctor [-root DIR] -pull IMAGE
//	doctor [-root DIR] -upgrade-to RELEASE
//	doctor [-root DIR] -bundle FILE
//	doctor [-root DIR] -fix [-apply [-restart]]
//
// -root also takes a FILE that -bundle has saved.
// It exits with 1 if it finds an error, or with -fix -apply if one remains.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	asJSON    = flag.Bool("json", false, "print the report as JSON")
	fix       = flag.Bool("fix", false, "plan the safe fixes")
	explain   = flag.String("explain", "", "show where the settings with this `key` come from")
	pull      = flag.String("pull", "", "show where the daemon would go for this `image`")
	bundle    = flag.String("bundle", "", "also save what was read in this `file`, with secrets masked")
	driver    = flag.String("driver", "", "the NVIDIA driver `version` that the node should have")
	upgradeTo = flag.String("upgrade-to", "", "show what this `release` would load differently")
)

func main() { cli.Main(run) }

func run(ctx context.Context, p *cli.Program) error {
	key, err := runtimeconfig.ParsePath(*explain)
	if err != nil {
		return fmt.Errorf("%w: %w", cli.ErrUsage, err)
	}
	if err := cli.CheckRelease(*upgradeTo); err != nil {
		return err
	}
	if *bundle != "" {
		if err := saveBundle(ctx, *p, *bundle); err != nil {
			return err
		}
	}
	node, err := p.Discover(ctx)
	if err != nil {
		return err
	}
	r, err := examine(ctx, p.Root, node, key)
	if err != nil {
		return err
	}
	if *fix {
		if *asJSON {
			p.Out = os.Stderr
		}
		if err := p.Change(ctx, node, "", r.Findings.Fix()); err != nil {
			return err
		}
		if r, err = examine(ctx, p.Root, node, key); err != nil {
			return err
		}
	}
	if *explain == "" && *pull == "" {
		drift, err := p.Drift(ctx, node)
		if err != nil {
			return err
		}
		r.Findings = append(r.Findings, drift...)
	}
	if !*asJSON {
		r.print(p.Root)
		return r.verdict()
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	if err := out.Encode(r); err != nil {
		return err
	}
	return r.verdict()
}

// examine diagnoses the node, and keeps only the settings that have the key.
func examine(ctx context.Context, root *host.Root, node *host.Node, key runtimeconfig.Path) (r report, err error) {
	opts := &host.DiagnoseOptions{Driver: *driver}
	if r.Effective, err = root.Diagnose(node, opts); err != nil {
		return r, err
	}
	if *upgradeTo != "" {
		next, err := root.Discover(ctx, &host.DiscoverOptions{Daemon: node.Daemon.Name(), Release: *upgradeTo})
		if err != nil {
			return r, err
		}
		after, err := root.Diagnose(next, opts)
		if err != nil {
			return r, err
		}
		r.Upgrade = &upgrade{after, r.Compare(after)}
	}
	if *pull != "" {
		if r.Pull, err = node.Daemon.Endpoints(root, *pull); err != nil {
			return r, err
		}
	}
	r.Distribution, r.Unit, r.Settings = node.Distribution, node.Unit, r.Explain(key)
	return r, nil
}
