package containerd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// These tests have a person edit a distribution's input between an install and its revert.

func TestARuntimeInABootScriptsSourceStaysWholeOrGoesWhole(t *testing.T) {
	for replacement, stays := range map[string]bool{`Root = "/x"` + "\nBinaryName": true, "binaryname": false} {
		n := &distributed{T: t, daemon: Daemon{Release: "1.7.35"}}
		n.files = testnode.Read(t, testnode.Load(t, "eks-bootstrap-race").FS())
		n.start = func(n *distributed) { n.files[schema.DefaultConfigPath] = n.files[eksSource] }
		n.apply("owner", n.daemon.Ensure(runtimeNamed("kata", "/opt/kata")))
		n.files[eksSource] = strings.ReplaceAll(n.files[eksSource], `BinaryName = "/opt/kata"`, replacement+` = "/opt/kata"`)

		revert := n.apply("owner", runtimeconfig.Revert(n.daemon))
		assert.Equal(t, stays, revert.Findings().Has("plan.kept"), revert.Findings())
		runtime := n.loaded().Get(schema.RuntimesSetting).Get("kata")
		assert.Equal(t, stays, runtime != nil)
		assert.Equal(t, stays, runtime.Get("runtime_type") != nil)
	}
}

func TestARevertFollowsARenamedDropInOfK0s(t *testing.T) {
	const ours, renamed = "/etc/k0s/containerd.d/zz-runtimeconfig.toml", "/etc/k0s/containerd.d/site.toml"
	n := &distributed{T: t, daemon: Daemon{Release: "1.7.35"}, files: testnode.Files{
		"/etc/systemd/system/k0sworker.service": "[Service]\nExecStart=/usr/local/bin/k0s worker\n",
		"/etc/k0s/containerd.toml":              "# k0s_managed=true\nversion = 2\nimports = ['/run/k0s/containerd-cri.toml']\n",
		"/run/k0s/containerd-cri.toml":          "version = 2\n",
	}}
	n.apply("owner", n.daemon.Ensure(asDefault(runtimeNamed("kata", "/opt/kata"))))
	n.files[renamed] = n.files[ours]
	delete(n.files, ours)

	assert.Empty(t, n.apply("owner", runtimeconfig.Revert(n.daemon)).Findings())
	assert.Equal(t, "version = 2\n", n.files[renamed])
}

func TestAPersonsLineInK3sTemplateKeepsItsTable(t *testing.T) {
	// The first line stands before the owner's table, and the second in it.
	for mark, runtime := range map[string]string{"{{ if $add }}": "runhcs-wcow-process", `"/opt/kata"`: "kata"} {
		n := newK3s(t, "2.2.7", "", nil)
		template := n.apply("owner", n.daemon.Ensure(runtimeNamed("kata", "/opt/kata"))).Files()[0].Path
		line := mark + " # runtimeconfig:kata\n"
		n.files[template] = strings.Replace(n.files[template], line, line+"theirs = 1\n", 1)
		for _, edit := range []runtimeconfig.Edit{n.daemon.Ensure(runtimeNamed("kata", "/opt/kata")), runtimeconfig.Revert(n.daemon)} {
			n.apply("owner", edit)
			predicted, err := n.daemon.Inspect(n.files.FS())
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(predicted.Settings, predicted.Findings), "theirs")
			assert.Contains(t, n.loaded().MainRoot().Get("plugins", "io.containerd.cri.v1.runtime", "containerd", "runtimes", runtime).JSON(), "theirs")
		}
	}
}

func TestARevertFollowsARefreshOfMicroK8s(t *testing.T) {
	const snap, template = "/var/snap/microk8s/", "/args/containerd-template.toml"
	text := "version = 2\n[plugins.'" + schema.PluginCRI + "'.containerd.runtimes.runc]\nruntime_type = '${RUNTIME_TYPE}'\n"
	n := &distributed{T: t, daemon: Daemon{Release: "1.7.35"}}
	n.files = testnode.Files{snap + "current -> 7": "", snap + "7" + template: text}
	n.apply("owner", n.daemon.Ensure(runtimeNamed("kata", "/opt/kata")))
	delete(n.files, snap+"current -> 7")
	n.files[snap+"current -> 8"], n.files[snap+"8"+template] = "", n.files[snap+"7"+template]

	assert.Empty(t, n.apply("owner", runtimeconfig.Revert(n.daemon)).Findings())
	assert.Equal(t, text, n.files[snap+"8"+template])
}
