package live

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
)

func TestAMissingArgumentIsNamed(t *testing.T) {
	root, err := host.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	names := func(ctx context.Context, root *host.Root, node *host.Node, argument string) {
		t.Helper()
		_, askErr := Ask(ctx, root, node)
		_, driftErr := Drift(ctx, root, node)
		for call, err := range map[string]error{"Ask": askErr, "Drift": driftErr, "Check": Check(root, node)(ctx)} {
			assert.ErrorContains(t, err, argument+" is nil", call)
		}
	}
	var noContext context.Context
	node := &host.Node{Daemon: docker.Daemon{}}
	names(noContext, root, node, "argument ctx")
	names(t.Context(), nil, node, "the root")
	names(t.Context(), &host.Root{}, node, "the root")
	names(t.Context(), root, nil, "argument node")
	names(t.Context(), root, &host.Node{}, "argument node.Daemon")
	names(t.Context(), root, &host.Node{Daemon: (*docker.Daemon)(nil)}, "argument node.Daemon")
}
