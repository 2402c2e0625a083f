package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStateFolderElsewhere(t *testing.T) {
	n := load(t, "preinstalled-driver", "2.2.7")
	before := n.files()
	n.run(0, "add-runtime -daemon containerd -name crun -binary /usr/bin/crun -state /etc/containerd/.state -apply")
	assert.FileExists(t, n.dir+"/etc/containerd/.state/owners/crun.json")
	assert.NoDirExists(t, n.dir+"/var/lib/runtimeconfig")
	n.run(0, "add-runtime -daemon containerd -name crun -state /etc/containerd/.state -revert -apply")
	assert.Equal(t, before, n.files())
}

func TestMountFlag(t *testing.T) {
	n := load(t, "crio-packaged-monitor", "1.33.0")
	mount := "-mount=/etc/crio=" + n.dir + "/etc/crio"
	add := []string{mount, "-name=a", "-binary=/opt/a", "-apply"}
	assert.Contains(t, run(t, 1, "add-runtime", add...).stderr, "choose one inside a mount (-state)")
	run(t, 0, "add-runtime", append(add, "-state=/etc/crio/.state")...)
	report := run(t, 0, "doctor", mount).stdout
	assert.Contains(t, report, "a: oci /opt/a")
	assert.NotContains(t, report, "missing")

	for _, wrong := range [][]string{{"-mount=/etc/crio"}, {"-mount=etc=/a"}, {mount, mount}, {"-mount=/=/a", "-root=/b"}} {
		run(t, 2, "doctor", wrong...)
	}
}
