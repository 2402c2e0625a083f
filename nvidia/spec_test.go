package nvidia_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func ensureSpec(node fs.FS, opts nvidia.SpecOptions) runtimeconfig.Edit {
	return nvidia.EnsureSpec(containerd17, nvidia.Scan(node, nvidia.ScanOptions{}), opts)
}

func written(t *testing.T, p *runtimeconfig.Plan, name string) string {
	t.Helper()
	require.Equal(t, name, p.Files()[0].Path)
	return string(p.Files()[0].New)
}

func TestSpecForHostDriver(t *testing.T) {
	node := with(without(healthy(), specFile), files{
		gpu0 + "drm/card1/dev": "", gpu0 + "drm/controlD65/dev": "", "/dev/dri/card1": "", "/dev/null": "",
		"/dev/dri/by-path/pci-0000:00:1e.0-card -> ../card1": "",
	}).FS()
	p := plan(t, node, ensureSpec(node, nvidia.SpecOptions{}))
	testnode.Golden(t, "testdata/host.yaml", written(t, p, specFile))
	assert.Equal(t, []string{"nvidia.mig-unknown"}, codes(p.Findings()))
	assert.Empty(t, plan(t, p.After(), ensureSpec(p.After(), nvidia.SpecOptions{})).Files())
	assert.Empty(t, check(t, p.After(), ""))
	assert.Empty(t, cdi.Check(p.After(), inspect(t, containerd17, p.After())))
}

func TestSpecKeepsAPersonsAdditionThroughARerun(t *testing.T) {
	bare := without(healthy(), specFile).FS()
	run := func(node fs.FS, edit runtimeconfig.Edit) *runtimeconfig.Plan {
		p, err := runtimeconfig.NewPlan(node, "agent", edit)
		require.NoError(t, err)
		return p
	}
	first := run(bare, ensureSpec(bare, nvidia.SpecOptions{}))
	text := written(t, first, specFile)
	edited := strings.Replace(text, "\n  env:\n", "\n  env:\n    - SITE=a\n", 1)
	require.NotEqual(t, text, edited)
	node := with(testnode.Read(t, first.After()), files{specFile: edited}).FS()

	assert.Empty(t, run(node, ensureSpec(node, nvidia.SpecOptions{})).Files())
	reverted := run(node, runtimeconfig.Revert(containerd17))
	assert.Empty(t, reverted.Files())
	assert.Equal(t, []string{"plan.kept"}, codes(reverted.Findings()))
}

func TestSpecForMIGInDriverContainer(t *testing.T) {
	node := with(without(healthyUnderOperator(), "/run/nvidia/driver/usr/bin"), under("/run/nvidia/driver", files{
		"/usr/bin/nvidia-smi -> /opt/nvidia-smi": "", "/opt/nvidia-smi": script,
	}), files{
		"/proc/driver/nvidia-caps/mig-minors": "config 1\ngpu0/gi5/access 48\ngpu0/gi5/ci1/access 50\ngpu1/gi5/access 183\n",
		"/dev/nvidia-caps/nvidia-cap48":       "", "/dev/nvidia-caps/nvidia-cap50": "",
	}).FS()
	inv := nvidia.Scan(node, nvidia.ScanOptions{})
	inv.GPUs[0].MIG, inv.GPUs[1].MIG = nvidia.MIGDisabled, nvidia.MIGEnabled
	inv.GPUs[1].MIGDevices = []nvidia.MIGDevice{{UUID: "MIG-22222222", Index: 2, GPUInstance: 5, ComputeInstance: 1}}
	p := plan(t, node, nvidia.EnsureSpec(nil, inv, nvidia.SpecOptions{}))
	testnode.Golden(t, "testdata/container-mig.yaml", written(t, p, "/run/cdi/nvidia.yaml"))
	assert.Empty(t, p.Findings())
}

func TestSpecAfterDriverUpgrade(t *testing.T) {
	node := with(without(healthy(), specFile), files{"/etc/cdi/gpus.yaml": "# Made at image build.\n" + goodSpec})
	node = testnode.Read(t, plan(t, node.FS(), ensureSpec(node.FS(), nvidia.SpecOptions{})).After())
	upgraded := with(without(node, "/usr/lib64/libcuda", "/usr/lib64/libnvidia-ml"), driver("570.86.15"), files{
		"/proc/driver/nvidia/version": strings.Replace(openModule, "560.35.03", "570.86.15", 1),
	}).FS()
	assert.Equal(t, []string{"nvidia.stale-cdi-spec"}, codes(check(t, upgraded, "")))

	p := plan(t, upgraded, ensureSpec(upgraded, nvidia.SpecOptions{}))
	assert.Contains(t, written(t, p, "/etc/cdi/gpus.yaml"), "# Made at image build.\n")
	assert.Empty(t, check(t, p.After(), ""))
	for line := range strings.Lines(p.Diff()) {
		if strings.HasPrefix(line, "+ ") || strings.HasPrefix(line, "- ") {
			assert.Regexp(t, `560\.35\.03|570\.86\.15`, line)
		}
	}
}

func TestSpecForLibraryThatIsNoLink(t *testing.T) {
	node := with(without(healthy(), "/usr/lib64/libnvidia-ml"), files{"/usr/lib64/libnvidia-ml.so.1": ""}).FS()
	spec := written(t, plan(t, node, ensureSpec(node, nvidia.SpecOptions{})), specFile)
	assert.Contains(t, spec, "hostPath: /usr/lib64/libnvidia-ml.so.1\n")
	assert.Contains(t, spec, "hostPath: /usr/lib64/libcuda.so.560.35.03\n")
}

func TestSpecKeepsRestrictedMode(t *testing.T) {
	node := healthy().FS()
	node["dev/nvidia0"].Mode = fs.ModeDevice | fs.ModeCharDevice | 0o660
	assert.Contains(t, written(t, plan(t, node, ensureSpec(node, nvidia.SpecOptions{})), specFile), "fileMode: 432")
}

func TestSpecHooks(t *testing.T) {
	const oldProgram = "#! create-symlinks update-ldcache"
	bare := without(healthy(), specFile, "/usr/bin/nvidia-cdi-hook")
	for name, c := range map[string]struct {
		node    files
		skip    []string
		command string
		count   int
	}{
		"skipped":           {healthy(), []string{"enable-cuda-compat"}, "nvidia-cdi-hook create-symlinks", 4},
		"only nvidia-ctk":   {with(bare, files{"/usr/bin/nvidia-ctk": oldProgram}), nil, "nvidia-ctk hook", 2},
		"behind its script": {with(healthy(), files{"/usr/bin/nvidia-cdi-hook.real": oldProgram}), nil, "nvidia-cdi-hook create-symlinks", 2},
	} {
		node := c.node.FS()
		after := plan(t, node, ensureSpec(node, nvidia.SpecOptions{SkipHooks: c.skip})).After()
		hooks := cdi.Load(after, nil).Devices["nvidia.com/gpu=all"].Spec.ContainerEdits.Hooks
		assert.Len(t, hooks, c.count, name)
		assert.Equal(t, c.command, strings.Join(hooks[0].Args[:2], " "), name)
	}
}

func TestIncompleteSpec(t *testing.T) {
	node := without(healthy(), "/dev/nvidia-uvm", "/usr/bin/nvidia-cdi-hook").FS()
	findings := plan(t, node, ensureSpec(node, nvidia.SpecOptions{})).Findings()
	assert.ElementsMatch(t, []string{"nvidia.incomplete-cdi-spec", "nvidia.incomplete-cdi-spec", "nvidia.mig-unknown"}, codes(findings))
}

func TestNoSpec(t *testing.T) {
	for want, node := range map[string]files{
		"shows no NVIDIA GPU":                       {},
		"neither NVML nor /proc/driver/nvidia/gpus": testnode.Load(t, "k3s-without-nvidia-cdi"),
		"no UUID or minor number":                   with(healthy(), gpu("0000:00:1f.0", "GPU-????", 0)),
		"no libnvidia-ml.so.1 under /":              without(healthy(), "/usr/lib64"),
		"version mismatch":                          with(without(healthy(), "/usr/lib64"), driver("570.86.15")),
		"/dev/nvidia1 is missing":                   without(healthy(), "/dev/nvidia1"),
		"only NVML can name its MIG devices":        with(healthy(), files{"/proc/driver/nvidia/capabilities/gpu0/mig/gi1/ci0/access": ""}),
	} {
		_, err := runtimeconfig.NewPlan(node.FS(), "gpu", ensureSpec(node.FS(), nvidia.SpecOptions{}))
		assert.ErrorContains(t, err, want)
	}
	node := healthy().FS()
	_, err := runtimeconfig.NewPlan(node, "gpu", ensureSpec(node, nvidia.SpecOptions{SkipHooks: []string{"update-ld-cache"}}))
	assert.ErrorContains(t, err, `did you mean "update-ldcache"`)
}
