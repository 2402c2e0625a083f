package host

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestAProbeNeverSeesAChangeThatMayBeRolledBack(t *testing.T) {
	root, node := openRoot(t, sampleNode().Dir(t)), &Node{Unit: "daemon.service"}
	var seen []byte
	probe := func() (err error) {
		seen, err = os.ReadFile(root.path + mainFile)
		return err
	}
	opts := &ApplyOptions{Node: node, Activate: func(ctx context.Context, _ runtimeconfig.Activation) error {
		ctx, cancel := context.WithTimeout(ctx, 3*lockInterval)
		defer cancel()
		assert.ErrorIs(t, root.WhileSettled(ctx, node, probe), context.DeadlineExceeded)
		return errRejected
	}}
	_, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
	require.ErrorIs(t, err, ErrRolledBack)
	assert.Empty(t, seen)

	forbidWrites(t, root)
	require.NoError(t, root.WhileSettled(t.Context(), node, probe))
	assert.Equal(t, oldMain, string(seen))
	assert.Equal(t, errRejected, root.WhileSettled(t.Context(), node, func() error { return errRejected }))
}

func TestACrashLeavesItsOwnDaemonUnsettled(t *testing.T) {
	root, opts := systemdNode(t, "[ $(wc -l <calls) -gt 1 ] || kill -TERM $$")
	pass := func() error { return nil }
	_, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
	require.ErrorIs(t, err, errNoVerdict)
	require.ErrorIs(t, root.WhileSettled(t.Context(), opts.Node, pass), ErrUnsettled)
	require.NoError(t, root.WhileSettled(t.Context(), &Node{Unit: "other.service"}, pass))

	recoverOnly(t, root, opts)
	assert.NoError(t, root.WhileSettled(t.Context(), opts.Node, pass))
}
