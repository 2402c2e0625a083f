package runtimeconfig_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// storedNode returns a node before and after the first release's programs ran on it.
// The archive's header says what they did. It must never change.
func storedNode(t *testing.T, name string) (before, after testnode.Files) {
	t.Helper()
	archive, err := txtar.ParseFile(testnode.Path(t, "testdata/stored/9195051/"+name+".txtar"))
	require.NoError(t, err)
	before, after = testnode.Files{}, testnode.Files{}
	states := map[string]testnode.Files{"before": before, "after": after}
	for _, file := range archive.Files {
		state, path, _ := strings.Cut(file.Name, "/")
		states[state]["/"+path] = string(file.Data)
	}
	return before, after
}

// storedOwner is an owner on a stored node, with the edit that it made.
type storedOwner struct {
	name string
	edit runtimeconfig.Edit
	// lostDefaultTo is the owner who has taken the default runtime from this one.
	lostDefaultTo string
}

func ensureYouki(daemon runtimeconfig.Daemon, defaultRuntime string) runtimeconfig.Edit {
	youki := runtimeconfig.Runtime{Name: "youki", Binary: "/usr/bin/youki"}
	return daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{youki}, Default: defaultRuntime})
}

func TestStoredRuntimes(t *testing.T) {
	for name, daemon := range map[string]runtimeconfig.Daemon{
		"containerd-1.7": containerd.Daemon{Release: "1.7.35"},
		"containerd-2.2": containerd.Daemon{Release: "2.2.7"},
		"docker":         docker.Daemon{Release: "28.5.2"},
		"crio":           crio.Daemon{Release: "1.33.0"},
		"k3s":            containerd.Daemon{Release: "1.7.35"},
	} {
		t.Run(name+"-shared", func(t *testing.T) {
			checkStoredNode(t, name+"-shared", daemon,
				storedOwner{name: "first", edit: ensureYouki(daemon, "")},
				storedOwner{name: "second", edit: ensureYouki(daemon, "youki")})
		})
		t.Run(name+"-default", func(t *testing.T) {
			checkStoredNode(t, name+"-default", daemon,
				storedOwner{name: "enable-gpu", edit: nvidia.Ensure(daemon, nvidia.Options{Default: "nvidia"})},
				storedOwner{name: "youki", lostDefaultTo: "enable-gpu"})
		})
	}
}

func TestStoredMirrors(t *testing.T) {
	daemon := containerd.Daemon{Release: "1.7.35"}
	mirrorOf := func(owner string) storedOwner {
		return storedOwner{name: owner, edit: daemon.ConfigureHosts("docker.io", func(hosts *containerd.Hosts) error {
			hosts.Mirror("https://" + owner + ".example")
			return nil
		})}
	}
	checkStoredNode(t, "mirrors", daemon, mirrorOf("first"), mirrorOf("second"))
}

func TestStoredSpec(t *testing.T) {
	daemon := containerd.Daemon{Release: "2.2.7"}
	before, _ := storedNode(t, "cdi-spec")
	loaded, err := daemon.Inspect(before.FS())
	require.NoError(t, err)
	edits := cdi.ContainerEdits{DeviceNodes: []cdi.DeviceNode{{Path: "/dev/card0"}}}
	spec := &cdi.Spec{Kind: "example.com/card", Devices: []cdi.Device{{Name: "0", ContainerEdits: edits}}}
	checkStoredNode(t, "cdi-spec", daemon, storedOwner{name: "card", edit: cdi.Write("/etc/cdi/card.yaml", spec, loaded)})
}

// checkStoredNode takes the node's owners in the order of their names.
func checkStoredNode(t *testing.T, name string, daemon runtimeconfig.Daemon, owners ...storedOwner) {
	t.Helper()
	before, after := storedNode(t, name)

	listed, _, err := runtimeconfig.Owners(after.FS(), daemon)
	require.NoError(t, err)
	require.Len(t, listed, len(owners))
	for i, owner := range owners {
		assert.Equal(t, owner.name, listed[i].Name)
		assert.NotEmpty(t, listed[i].Files, owner.name)
		assert.Equal(t, owner.lostDefaultTo == "", listed[i].Holds, "whether %s holds", owner.name)
		assert.Equal(t, owner.lostDefaultTo, takers(listed[i]), "who has taken from %s", owner.name)
		if owner.lostDefaultTo == "" {
			assert.Equal(t, after, apply(t, after, owner.name, owner.edit), "a rerun of %s", owner.name)
		}
	}

	for range 2 {
		node := after
		for _, owner := range owners {
			node = apply(t, node, owner.name, runtimeconfig.Revert(daemon))
			assertLeftOwnersHold(t, node, daemon)
		}
		assert.Equal(t, before, node, "%s left first", owners[0].name)
		slices.Reverse(owners)
	}
}

// takers returns, for each of an owner's settings that another has taken, that other's name.
func takers(owner runtimeconfig.Owner) (names string) {
	for _, setting := range owner.Settings {
		names += setting.TakenBy
	}
	return names
}

func assertLeftOwnersHold(t *testing.T, node testnode.Files, daemon runtimeconfig.Daemon) {
	t.Helper()
	left, findings, err := runtimeconfig.Owners(node.FS(), daemon)
	require.NoError(t, err)
	assert.Empty(t, findings)
	for _, owner := range left {
		assert.True(t, owner.Holds, "%s holds once it is alone", owner.Name)
	}
}

func TestAStoredLedgerFollowsARenamedDropIn(t *testing.T) {
	const dropIn = "/etc/crio/crio.conf.d/99-runtimeconfig-youki.conf"
	daemon := crio.Daemon{Release: "1.33.0"}
	before, node := storedNode(t, "crio-default")
	node = apply(t, node, "enable-gpu", runtimeconfig.Revert(daemon))
	require.Contains(t, node, dropIn)
	node["/etc/crio/crio.conf.d/99-site.conf"] = node[dropIn]
	delete(node, dropIn)

	assert.Equal(t, node, apply(t, node, "youki", ensureYouki(daemon, "youki")))
	assert.Equal(t, before, apply(t, node, "youki", runtimeconfig.Revert(daemon)))
}
