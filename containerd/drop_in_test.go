package containerd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	dropIns      = "/etc/containerd/conf.d/"
	importsAll   = "version = 2\nimports = [\"" + dropIns + "*.toml\"]\n"
	oldCRI       = "[plugins.\"io.containerd.grpc.v1.cri\"]\n"
	declaredRunc = "containerd.runtimes.runc.runtime_type = \"io.containerd.runc.v2\"\n"
)

var onSystemd = runtimeconfig.Intent{CgroupDriver: runtimeconfig.Systemd}

func inDropIn(name string, daemon containerd.Daemon, in runtimeconfig.Intent) runtimeconfig.Edit {
	return runtimeconfig.Policy{DropIn: dropIns + name}.For(daemon.Ensure(in))
}

func TestADropInBesideAVersionThatOnlyAnOldReleaseTakes(t *testing.T) {
	edit := inDropIn("a.toml", containerd.Daemon{Release: "1.6.20"}, onSystemd)
	node, _ := runAs(t, testnode.Files{hostsMain: "version = 5\n"}, "a", edit)
	assert.Contains(t, node[dropIns+"a.toml"], "SystemdCgroup = true")
}

func TestTheCgroupDriverReachesARuntimeThatLacksItsType(t *testing.T) {
	node := testnode.Files{hostsMain: "version = 2\n" + oldCRI + "containerd.runtimes.runc.options.Root = \"/r\"\n"}
	node, _ = runAs(t, node, "a", hostsDaemon.Ensure(onSystemd))
	assert.Contains(t, node[hostsMain], "SystemdCgroup = true")
}

func TestAdoptionLeavesTheImportOfOtherFiles(t *testing.T) {
	node := testnode.Files{hostsMain: importsAll, dropIns + "1.toml": "version = 2\noom_score = 1\n"}
	edit := inDropIn("a.toml", hostsDaemon, runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "mine"}}})
	node, _ = runAs(t, node, "", edit)
	node, _ = runAs(t, node, "a", runtimeconfig.Policy{Adopt: true}.For(edit))
	node, warnings := runAs(t, node, "a", revertHosts)
	assert.Empty(t, warnings)
	assert.Equal(t, importsAll, node[hostsMain])
	assert.NotContains(t, node[dropIns+"a.toml"], "mine")
}

func TestAnotherOwnersDropInStaysImportedForWhatIsReliedOn(t *testing.T) {
	daemon := containerd.Daemon{Release: "2.2.7"}
	// A pattern would bring this drop-in to life, so each owner's is imported by name.
	start := testnode.Files{hostsMain: "version = 3\n", dropIns + "1.toml": "version = 3\noom_score = 1\n"}
	node, _ := runAs(t, start, "a", inDropIn("a.toml", daemon, onSystemd))
	second := runtimeconfig.Intent{CgroupDriver: runtimeconfig.Systemd, PauseImage: "a.example/pause:1"}
	node, _ = runAs(t, node, "b", inDropIn("b.toml", daemon, second))
	node, _ = runAs(t, node, "a", inDropIn("a.toml", daemon, onSystemd))
	other, _ := runAs(t, node, "b", runtimeconfig.Revert(daemon))
	assert.NotContains(t, other[hostsMain], "b.toml")
	node, _ = runAs(t, node, "a", runtimeconfig.Revert(daemon))

	assert.NotContains(t, node[hostsMain], "SystemdCgroup")
	loaded, err := daemon.Inspect(node.FS())
	require.NoError(t, err)
	assert.Equal(t, runtimeconfig.Systemd, loaded.CgroupDriver)
	node, _ = runAs(t, node, "b", runtimeconfig.Revert(daemon))
	assert.Equal(t, start, node)
}

// On containerd 1, a drop-in's CRI table hides the main file's.
func TestARevertSparesAPersonsHiddenValue(t *testing.T) {
	start := testnode.Files{
		hostsMain: importsAll + oldCRI + declaredRunc +
			"enable_cdi = true\ncontainerd.runtimes.runc.options.SystemdCgroup = true\n",
		dropIns + "1.toml": "version = 2\n" + oldCRI + declaredRunc + "sandbox_image = \"b.example/pause:2\"\n",
	}
	pause := runtimeconfig.Intent{PauseImage: "a.example/pause:1"}
	type run struct {
		owner string
		edit  runtimeconfig.Edit
	}
	for name, runs := range map[string][]run{
		"overwritten by another owner": {
			{"a", hostsDaemon.Ensure(onSystemd)},
			{"b", hostsDaemon.Ensure(runtimeconfig.Intent{CgroupDriver: runtimeconfig.Cgroupfs})},
		},
		"replaced, and carried by another owner": {
			{"a", inDropIn("a.toml", hostsDaemon, pause)},
			{"b", inDropIn("b.toml", hostsDaemon, onSystemd)},
		},
		"carried by another owner": {
			{"a", inDropIn("a.toml", hostsDaemon, runtimeconfig.Intent{CDI: ptr.To(true)})},
			{"b", inDropIn("b.toml", hostsDaemon, pause)},
		},
	} {
		node := start
		for _, r := range append(runs, run{"a", revertHosts}, run{"b", revertHosts}) {
			node, _ = runAs(t, node, r.owner, r.edit)
		}
		assert.Equal(t, start, node, name)
	}
}

func TestAnEditWithNoReleaseOwnsNothingThatReleasesReadDifferently(t *testing.T) {
	const (
		runtimePlugin = "[plugins.\"io.containerd.cri.v1.runtime\"]\n"
		withSpec      = "containerd.runtimes.crun.base_runtime_spec = \"/etc/spec.json\"\n"
	)
	nodes := map[string]testnode.Files{
		"1.7.35": {
			hostsMain:          importsAll + oldCRI + "containerd.snapshotter = \"native\"\n" + withSpec,
			dropIns + "1.toml": "imports = [\"/etc/more.toml\"]\n" + oldCRI,
			"/etc/more.toml":   oldCRI + "containerd.snapshotter = \"overlayfs\"\n",
		},
		"2.4.2": {
			hostsMain:          "version = 2\nimports = [\"conf.d/*\"]\n",
			dropIns + "1.toml": runtimePlugin + "stats_collect_period = \"\"\n",
			dropIns + "2.toml": oldCRI + "stats_collect_period = 5\n",
		},
	}
	for release, start := range nodes {
		for _, standard := range []string{"", "mine"} {
			intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "mine", Binary: "/opt/mine"}}, Default: standard}
			edit := containerd.Daemon{}.Ensure(intent)
			t.Run(release+"/"+standard, func(t *testing.T) {
				edited, _ := runAs(t, start, "a", edit)
				again, _ := runAs(t, edited, "a", edit)
				assert.Equal(t, edited, again)
				reverted, _ := runAs(t, edited, "a", runtimeconfig.Revert(containerd.Daemon{Release: release}))
				assert.Equal(t, start, reverted)
			})
		}
	}
}
