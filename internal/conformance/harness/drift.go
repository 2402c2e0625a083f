//go:build linux

package harness

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// AssertNoDrift checks that a daemon that has just started on its files is not said to be behind them.
func (d *Daemon) AssertNoDrift(model runtimeconfig.Daemon) {
	t := d.node.t
	t.Helper()
	root, err := host.Open(d.node.Dir)
	require.NoError(t, err)
	defer func() { _ = root.Close() }()
	if !rootfs.Exists(root, d.Socket) {
		return // It is on a mount that only the node's namespace has, such as /tmp.
	}
	findings, err := live.Drift(context.Background(), root, &host.Node{Daemon: model})
	assert.NoError(t, err)
	assert.Empty(t, findings, "drift")
}
