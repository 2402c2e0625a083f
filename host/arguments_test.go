package host

import (
	"context"
	"errors"
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func errorOf[T any](_ T, err error) error { return err }

// callsWithContext returns the error of each method that takes a context.
func callsWithContext(ctx context.Context, root *Root, plan *runtimeconfig.Plan) map[string]error {
	return map[string]error{
		"Apply":    errorOf(root.Apply(ctx, plan, nil)),
		"Change":   errorOf(root.Change(ctx, "me", nil)),
		"Dial":     errorOf(root.Dial(ctx, "/run/docker.sock")),
		"Discover": errorOf(root.Discover(ctx, nil)),
		"Watch":    root.Watch(ctx, "me", nil),
	}
}

func TestAMissingArgumentIsNamed(t *testing.T) {
	root := openRoot(t, t.TempDir())
	plan, err := runtimeconfig.NewPlan(root, "me")
	require.NoError(t, err)
	names := func(argument string, calls map[string]error) {
		t.Helper()
		for method, err := range calls {
			assert.Equal(t, argument == "the root", errors.Is(err, fs.ErrInvalid), method)
			assert.ErrorContains(t, err, argument+" is nil", method)
		}
	}
	for _, unopened := range []*Root{nil, {}} {
		names("the root", callsWithContext(t.Context(), unopened, plan))
		names("the root", map[string]error{
			"Close":    unopened.Close(),
			"Diagnose": errorOf(unopened.Diagnose(&Node{Daemon: docker.Daemon{}}, nil)),
			"Lstat":    errorOf(unopened.Lstat("etc")),
			"Open":     errorOf(unopened.Open("etc")),
			"ReadDir":  errorOf(unopened.ReadDir("etc")),
			"ReadLink": errorOf(unopened.ReadLink("etc")),
			"Stat":     errorOf(unopened.Stat("etc")),
		})
	}
	var noContext context.Context
	names("argument ctx", callsWithContext(noContext, root, plan))
	names("argument plan", map[string]error{"Apply": errorOf(root.Apply(t.Context(), nil, nil))})
	names("argument node", map[string]error{"Diagnose": errorOf(root.Diagnose(nil, nil))})
	names("argument node.Daemon", map[string]error{
		"Diagnose":            errorOf(root.Diagnose(&Node{}, nil)),
		"Diagnose of pointer": errorOf(root.Diagnose(&Node{Daemon: (*docker.Daemon)(nil)}, nil)),
	})
}

func TestImportersCanDiffTheDataTypes(t *testing.T) {
	plan, err := runtimeconfig.NewPlan(openRoot(t, t.TempDir()), "me", func(d *runtimeconfig.Draft) error {
		return d.Write("/a.toml", []byte("a = 1\n"), runtimeconfig.WriteOptions{})
	})
	require.NoError(t, err)
	node := func(unit string) *Node {
		findings := runtimeconfig.Findings{{Code: codeDaemonUnused}}
		return &Node{Daemon: docker.Daemon{Release: "28.0.0"}, Unit: unit, Findings: findings}
	}
	for _, pair := range [][2]any{
		{node("a"), node("b")},
		{Result{Plan: plan}, Result{}},
		{ApplyOptions{Node: node("a")}, ApplyOptions{Node: node("b")}},
		{WatchOptions{ApplyOptions: ApplyOptions{Timeout: 1}}, WatchOptions{}},
		{DiscoverOptions{Release: "2.0.0"}, DiscoverOptions{}},
		{DiagnoseOptions{Driver: "570"}, DiagnoseOptions{}},
	} {
		assert.Empty(t, cmp.Diff(pair[0], pair[0]))
		assert.NotEmpty(t, cmp.Diff(pair[0], pair[1]))
	}
}
