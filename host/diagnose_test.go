package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func diagnosed(t *testing.T, files testnode.Files, opts DiscoverOptions) *runtimeconfig.Effective {
	t.Helper()
	root := rootOf(t, files)
	node, err := root.Discover(t.Context(), &opts)
	require.NoError(t, err)
	loaded, err := root.Diagnose(node, nil)
	require.NoError(t, err)
	return loaded
}

// edited returns the node after an edit of the daemon that is discovered.
func edited(t *testing.T, files testnode.Files, release, owner string, edit func(runtimeconfig.Daemon) runtimeconfig.Edit) testnode.Files {
	t.Helper()
	root := rootOf(t, files)
	node, err := root.Discover(t.Context(), &DiscoverOptions{Release: release})
	require.NoError(t, err)
	plan, err := runtimeconfig.NewPlan(root, owner, edit(node.Daemon))
	require.NoError(t, err)
	return testnode.Read(t, plan.After())
}

func enableGPU(defaultRuntime string) func(runtimeconfig.Daemon) runtimeconfig.Edit {
	return func(d runtimeconfig.Daemon) runtimeconfig.Edit {
		return nvidia.Ensure(d, nvidia.Options{Default: defaultRuntime})
	}
}

func severityOf(findings runtimeconfig.Findings, code runtimeconfig.Code) runtimeconfig.Severity {
	for _, f := range findings {
		if f.Code == code {
			return f.Severity
		}
	}
	return ""
}

func TestDiagnoseCgroupDriver(t *testing.T) {
	const endpoint = "/usr/bin/kubelet --container-runtime-endpoint /run/containerd/containerd.sock "
	for name, c := range map[string]struct {
		command, kubelet, daemon string
		want                     runtimeconfig.Severity
	}{
		"equal":                 {endpoint + "--cgroup-driver=cgroupfs", "", "1.7.35", ""},
		"not stated":            {endpoint, "", "1.7.35", ""},
		"differs":               {endpoint + "--cgroup-driver=systemd", "1.33.0", "1.7.35", runtimeconfig.SeverityError},
		"old kubelet":           {endpoint + "--cgroup-driver=systemd", "1.30.0", "2.2.7", runtimeconfig.SeverityError},
		"taken from CRI":        {endpoint + "--cgroup-driver=systemd", "1.33.0", "2.2.7", ""},
		"may be taken from CRI": {endpoint + "--cgroup-driver=systemd", "", "2.2.7", runtimeconfig.SeverityInfo},
		"Docker":                {"/usr/bin/kubelet --container-runtime=docker --cgroup-driver=cgroupfs", "", "20.10.24", runtimeconfig.SeverityError},
	} {
		loaded := diagnosed(t, testnode.Files{
			kubeletUnit:               execStart(c.command),
			"/var/lib/dpkg/status":    "Package: kubelet\nStatus: install ok installed\nVersion: " + c.kubelet + "\n",
			"/etc/docker/daemon.json": `{"exec-opts": ["native.cgroupdriver=systemd"]}`,
		}, DiscoverOptions{Release: c.daemon})
		assert.Equal(t, c.want, severityOf(loaded.Findings, codeCgroupDriver), name)
	}
}

func TestDiagnoseMisplacedRuntime(t *testing.T) {
	files := withFiles(allDaemons, testnode.Files{
		kubeletUnit:                         kubeletAt("/run/containerd/containerd.sock"),
		"/usr/bin/nvidia-container-runtime": standIn,
		"/etc/docker/daemon.json":           `{"runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}`,
	})
	opts := DiscoverOptions{Release: "2.2.7"}
	assert.True(t, diagnosed(t, files, opts).Findings.Has(codeMisplacedRuntime))
	assert.False(t, diagnosed(t, edited(t, files, opts.Release, "gpu", enableGPU("")), opts).Findings.Has(codeMisplacedRuntime))
}

func TestDiagnoseUnreadableKubelet(t *testing.T) {
	files := testnode.Files{kubeletUnit: execStart("/usr/bin/kubelet --config /k.yaml"), "/k.yaml": "a: [\n", "/usr/bin/containerd": standIn}
	assert.True(t, diagnosed(t, files, DiscoverOptions{}).Findings.Has(codeKubeletUnreadable))
}

func TestEKSBootstrapRace(t *testing.T) {
	const source, live, release = "/etc/eks/containerd/containerd-config.toml", "/etc/containerd/config.toml", "1.7.35"
	bootstrap := func(files testnode.Files) testnode.Files {
		filled := strings.ReplaceAll(files[source], "SANDBOX_IMAGE", "registry.example/eks/pause:3.5")
		return withFiles(files, testnode.Files{source: filled, live: filled})
	}
	original := testnode.Load(t, "eks-bootstrap-race")
	before := diagnosed(t, original, DiscoverOptions{Release: release})
	assert.True(t, before.Findings.Has("nvidia.open-module-gsp-off"), before.Findings)

	early := edited(t, original, release, "gpu", enableGPU("nvidia"))
	assert.Contains(t, early[source], `"SANDBOX_IMAGE"`)
	for _, files := range []testnode.Files{early, bootstrap(early), edited(t, bootstrap(original), release, "gpu", enableGPU("nvidia"))} {
		after := diagnosed(t, files, DiscoverOptions{Release: release})
		assert.Equal(t, "nvidia", after.Default)
		assert.True(t, after.Runtimes["nvidia"].SystemdCgroup)
		for _, c := range before.Compare(after) {
			assert.Regexp(t, `runtimes\.nvidia|default_runtime_name|enable_cdi`, c.String())
		}
	}
}

func TestK3sWithoutNvidiaCDI(t *testing.T) {
	const config, release = "/var/lib/rancher/k3s/agent/etc/containerd/config.toml", "1.7.35"
	original := testnode.Load(t, "k3s-without-nvidia-cdi")
	files := edited(t, original, release, "gpu", enableGPU(""))
	assert.Equal(t, original[config], files[config])
	assert.Contains(t, files[config+".tmpl"], `{{ template "base" . }}`)
	assert.NotContains(t, files[config+".tmpl"], `"nvidia"`)

	loaded := diagnosed(t, files, DiscoverOptions{Release: release})
	added := loaded.Runtimes["nvidia-cdi"]
	assert.Equal(t, "/usr/local/nvidia/toolkit/nvidia-container-runtime.cdi", added.Binary)
	assert.True(t, added.SystemdCgroup)
	assert.True(t, loaded.Findings.Has("nvidia.no-cdi-devices"), loaded.Findings)

	files = edited(t, files, release, "gpu", enableGPU("nvidia"))
	assert.Equal(t, "nvidia", diagnosed(t, files, DiscoverOptions{Release: release}).Default)
	assert.Equal(t, testnode.Read(t, original.FS()), edited(t, files, release, "gpu", runtimeconfig.Revert))
}

func TestDockerFlagConflict(t *testing.T) {
	const config, release = "/etc/docker/daemon.json", "20.10.24"
	original := testnode.Load(t, "docker-flag-conflict")
	loaded := diagnosed(t, original, DiscoverOptions{Release: release})
	assert.Equal(t, runtimeconfig.Docker, loaded.Daemon)
	assert.Equal(t, runtimeconfig.Exits, loaded.Outcome)
	conflict := loaded.Findings.Errors()[0]
	assert.Contains(t, conflict.Position.String(), config+":4")
	assert.Contains(t, conflict.Related[0].String(), "/etc/sysconfig/docker:2")

	fixed := edited(t, original, release, "", func(runtimeconfig.Daemon) runtimeconfig.Edit { return loaded.Findings.Fix() })
	assert.Equal(t, withFiles(original, testnode.Files{config: strings.Replace(original[config], "  \"default-runtime\": \"runc\",\n", "", 1)}), fixed)
	enabled := edited(t, fixed, release, "gpu", enableGPU("nvidia"))
	assert.Contains(t, enabled[config], "nvidia-cdi")
	assert.NotContains(t, enabled[config], "default-runtime")
	assert.Equal(t, fixed, edited(t, enabled, release, "gpu", runtimeconfig.Revert))

	assert.True(t, diagnosed(t, fixed, DiscoverOptions{Daemon: runtimeconfig.Containerd}).Findings.Has(codeDaemonUnused))
}
