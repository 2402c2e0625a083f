package live

import (
	"context"
	"fmt"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Drift reports where the node's running daemon differs from what it would load
// at its next start: in serving CRI, in its runtimes and default, in the other
// settings that it tells of, and in its arguments. It fails if the daemon does not answer.
func Drift(ctx context.Context, root *host.Root, node *host.Node) (runtimeconfig.Findings, error) {
	files, err := predict(ctx, root, node)
	if err != nil {
		return nil, err
	}
	running, err := askIfRunning(ctx, root, node, files)
	if err != nil {
		return nil, err
	}
	return lagOf(root, node, files, running).Findings, nil
}

// glanceTimeout is how long Behind waits for a daemon that accepts a connection.
const glanceTimeout = 3 * time.Second

// Behind returns a function for [host.ApplyOptions.CatchUp]. That compares as [Drift] does,
// and adds whether a reload is enough. It returns nil unless the daemon answers within three seconds.
func Behind(root *host.Root, node *host.Node) func(context.Context) (*host.Lag, error) {
	return func(ctx context.Context) (*host.Lag, error) {
		files, err := predict(ctx, root, node)
		if err != nil {
			return nil, err
		}
		glance, cancel := context.WithTimeout(ctx, glanceTimeout)
		defer cancel()
		if running, err := askIfRunning(glance, root, node, files); err == nil {
			return lagOf(root, node, files, running), nil
		}
		return nil, ctx.Err()
	}
}

// askIfRunning spares a stopped Docker, which systemd would start for whoever connects to its socket.
func askIfRunning(
	ctx context.Context, root *host.Root, node *host.Node, files *runtimeconfig.Effective,
) (*answer, error) {
	const units = "/run/systemd/units"
	if files.Daemon == runtimeconfig.Docker && node.Unit != "" && node.User == "" && rootfs.Exists(root, units) {
		_, err := rootfs.Lstat(root, units+"/invocation:"+node.Unit)
		if rootfs.IsMissing(err) && !rootfs.Exists(root, "/run/docker.pid") {
			return nil, fmt.Errorf("docker does not answer: %s is not running", node.Unit)
		}
	}
	return ask(ctx, root, files)
}

func lagOf(root *host.Root, node *host.Node, files *runtimeconfig.Effective, running *answer) *host.Lag {
	c := newComparison(root, node, files, running)
	c.compareRuntimes()
	c.compareSettings()
	if flags := compareFlags(root, node); len(flags) > 0 {
		c.findings = append(c.findings, flags...)
		c.needs = runtimeconfig.Restart
	}
	mayLoseSettings := c.files.Findings.Has("containerd.unknown-rendering") || c.files.Findings.Has("containerd.lost-at-start")
	if c.files.Outcome != runtimeconfig.Runs || mayLoseSettings {
		return &host.Lag{Findings: c.findings}
	}
	for i, f := range c.findings {
		if f.Code != codeNoCRI {
			c.findings[i].Message += fmt.Sprintf("; it needs a %s", c.needs)
		}
		if c.needs == runtimeconfig.Reload {
			c.findings[i].Remedy = fmt.Sprintf("Reload %s if the files are right.", files.Daemon)
		}
	}
	return &host.Lag{Findings: c.findings, Needs: c.needs}
}

// asReadBy predicts again by the rules of the running release, if the node's was unknown.
func asReadBy(
	release string, root *host.Root, node *host.Node, files *runtimeconfig.Effective,
) *runtimeconfig.Effective {
	if files.Release != "" {
		return files
	}
	daemon := node.Daemon
	switch d := daemon.(type) {
	case containerd.Daemon:
		d.Release = release
		daemon = d
	case docker.Daemon:
		d.Release = release
		daemon = d
	}
	if known, err := daemon.Inspect(root); err == nil {
		return known
	}
	return files
}
