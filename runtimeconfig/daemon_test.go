package runtimeconfig_test

import (
	"encoding/json"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// The goroutines share a daemon, an edit and a plan, and must all get one answer.
func TestDaemonsAreSafeForConcurrentUse(t *testing.T) {
	for name, daemon := range map[string]runtimeconfig.Daemon{
		"dropin-replaces-cri":    containerd.Daemon{},
		"k3s-without-nvidia-cdi": containerd.Daemon{Release: "1.7.35"},
		"gpu-without-driver":     docker.Daemon{Args: []string{"-H", "fd://"}},
		"crio-packaged-monitor":  crio.Daemon{Release: "1.37.0"},
	} {
		t.Run(name, func(t *testing.T) {
			files := testnode.Load(t, name)
			files["/usr/bin/nvidia-container-runtime"] = "#!/bin/sh\n"
			node, edit := files.FS(), nvidia.Ensure(daemon, nvidia.Options{})
			shared, err := runtimeconfig.NewPlan(node, "me", edit)
			require.NoError(t, err)

			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					assert.NoError(t, shared.Verify(node))
					if plan, err := runtimeconfig.NewPlan(node, "me", edit); assert.NoError(t, err) {
						assert.Equal(t, shared.Diff(), plan.Diff())
					}
					if after, err := daemon.Inspect(shared.After()); assert.NoError(t, err) {
						assert.Contains(t, after.Runtimes, "nvidia")
					}
					if text, _, err := daemon.Rewrite(nil, addCrun); assert.NoError(t, err) {
						assert.Contains(t, string(text), "/usr/bin/crun")
					}
				})
			}
			group.Wait()
		})
	}
}

func TestAnActivationSurvivesJSON(t *testing.T) {
	const text = `["restart","reload","none"]`
	// Each starts as another value, so that a decoder which sets nothing shows.
	got := []runtimeconfig.Activation{runtimeconfig.Reload, runtimeconfig.Restart, runtimeconfig.Restart}
	require.NoError(t, json.Unmarshal([]byte(text), &got))
	want := []runtimeconfig.Activation{runtimeconfig.Restart, runtimeconfig.Reload, runtimeconfig.NoActivation}
	assert.Equal(t, want, got)

	encoded, err := json.Marshal(got)
	require.NoError(t, err)
	assert.JSONEq(t, text, string(encoded))

	for _, bad := range []string{"", "Restart", "reboot"} {
		assert.ErrorContains(t, got[1].UnmarshalText([]byte(bad)), "is not none, reload or restart")
		assert.Equal(t, runtimeconfig.Reload, got[1])
	}
}
