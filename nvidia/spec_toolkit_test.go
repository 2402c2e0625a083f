package nvidia_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestVoidMountOnlyWhereTheRuntimeUnderstandsIt(t *testing.T) {
	const setting = "accept-nvidia-visible-devices-as-volume-mounts = true\n"
	packaged := func(version string) files {
		return files{"/var/lib/dpkg/status": "Package: nvidia-container-toolkit-base\nStatus: install ok installed\nVersion: " + version + "\n"}
	}
	takesMounts := files{"/etc/nvidia-container-runtime/config.toml": setting}
	operator := with(toolkit("/opt/toolkit"), usualRuntimes("/opt/toolkit"), files{"/opt/toolkit/.config/nvidia-container-runtime/config.toml": setting})
	for name, c := range map[string]struct {
		node files
		want bool
	}{
		"unknown":                      {nil, true},
		"unknown, and takes mounts":    {takesMounts, false},
		"old":                          {packaged("1.19.1-1"), false},
		"new, and takes mounts":        {with(packaged("1.20.2-1"), takesMounts), true},
		"new, beside the daemon's own": {with(packaged("1.20.2-1"), operator), false},
	} {
		edits := generated(t, with(gpuNode(), c.node), nvidia.SpecOptions{}).Spec.ContainerEdits
		assert.Equal(t, c.want, slices.Contains(mounted(edits), "/var/run/nvidia-container-devices/void"), name)
		assert.Contains(t, edits.Env, "NVIDIA_VISIBLE_DEVICES=void", name)
	}
}

func TestHooksGoByTheReleaseIfTheProgramTellsNothing(t *testing.T) {
	for version, want := range map[string][]string{
		"1.17.4": {"create-symlinks", "update-ldcache"},
		"1.17.5": {"create-symlinks", "enable-cuda-compat", "update-ldcache"},
		"1.19.1": {"create-symlinks", "enable-cuda-compat", "update-ldcache", "disable-device-node-modification"},
	} {
		spec := generated(t, with(gpuNode(), dpkg("nvidia-container-toolkit-base="+version+"-1")), nvidia.SpecOptions{}).Spec
		var names []string
		for _, hook := range slices.Concat(spec.ContainerEdits.Hooks, spec.Devices[0].ContainerEdits.Hooks) {
			names = append(names, hook.Args[1])
		}
		assert.Equal(t, want, slices.Compact(names), version)
	}
}

func TestSpecFindsAToolkitInNoUsualFolder(t *testing.T) {
	const dir = "/nix/store/a-toolkit/bin"
	node := with(hardware(), driver("560.35.03"), toolkit(dir))
	for _, sign := range []files{usualRuntimes(dir), {specFile: strings.ReplaceAll(goodSpec, "/usr/bin", dir)}} {
		p, err := generate(with(node, sign), nvidia.SpecOptions{})
		require.NoError(t, err)
		assert.Contains(t, written(t, p, specFile), "path: "+dir+"/nvidia-cdi-hook")
	}
}

func TestFirstSpecsFile(t *testing.T) {
	readsOnly := func(dir string) files {
		return files{toolkitConfig: runtimeTOML + "mode = 'cdi'\nmodes.cdi.spec-dirs = ['" + dir + "']"}
	}
	for want, node := range map[string]files{
		"/etc/cdi/nvidia.com-gpu.yaml": {specFile: strings.Replace(goodSpec, "nvidia.com/gpu", "nvidia.com/gds", 1)},
		"/run/cdi/nvidia.yaml":         with(usualRuntimes("/usr/bin"), readsOnly("/run/cdi")),
		"/srv/cdi/nvidia.yaml":         with(kubernetes(packaged), readsOnly("/srv/cdi")), // containerd's CDI is off
		"/etc/cdi/nvidia.yaml":         with(usualRuntimes("/usr/bin"), readsOnly("/srv/cdi")),
	} {
		p, err := generate(with(gpuNode(), node), nvidia.SpecOptions{})
		require.NoError(t, err)
		assert.Equal(t, want, p.Files()[0].Path)
	}
}

func TestSpecForSnapDocker(t *testing.T) {
	node := with(gpuNode(), snapNode()).FS()
	inv := nvidia.Scan(node, nvidia.ScanOptions{})
	_, err := runtimeconfig.NewPlan(node, "gpu", nvidia.EnsureSpec(snapDocker, inv, nvidia.SpecOptions{}))
	require.ErrorContains(t, err, "nvidia.outside-snap")
	named := plan(t, node, nvidia.EnsureSpec(snapDocker, inv, nvidia.SpecOptions{Path: specFile}))
	assert.Contains(t, codes(named.Findings()), "nvidia.outside-snap")
}

func TestRefreshService(t *testing.T) {
	const (
		unit     = "/usr/lib/systemd/system/nvidia-cdi-refresh"
		wants    = "/etc/systemd/system/multi-user.target.wants/nvidia-cdi-refresh"
		envFile  = "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env"
		variable = "NVIDIA_CTK_CDI_OUTPUT_FILE_PATH="
	)
	disabled := with(gpuNode(), files{
		"/usr/bin/nvidia-ctk": script,
		unit + ".path":        "[Path]\nPathChanged=/usr/bin/nvidia-ctk\n",
		unit + ".service": "[Service]\nType=oneshot\nEnvironment=" + variable + "/var/run/cdi/nvidia.yaml\nEnvironmentFile=-" + envFile +
			"\nExecStart=/bin/sh -c 'nvidia-smi -L'\nExecStart=/usr/bin/nvidia-ctk cdi generate\n",
	})
	enabled := with(disabled, files{wants + ".service -> " + unit + ".service": ""})
	const rule = "/udev/rules.d/99-nvidia-cdi-refresh.rules"
	byUdev := with(disabled, files{"/lib" + rule: `KERNEL=="nvidia", ENV{SYSTEMD_WANTS}+="nvidia-cdi-refresh.service"`})
	const writes, warns, refuses = "writes", "warns", "refuses"
	for name, c := range map[string]struct {
		node files
		opts nvidia.SpecOptions
		want string
	}{
		"enabled":             {node: enabled, want: refuses},
		"by its path unit":    {node: with(disabled, files{wants + ".path -> " + unit + ".path": ""}), want: refuses},
		"in the same folder":  {node: with(enabled, files{envFile: variable + "/etc/cdi/gpus.json\n"}), want: refuses},
		"beside its file":     {enabled, nvidia.SpecOptions{Path: "/run/cdi/ours.yaml"}, refuses},
		"over its file":       {enabled, nvidia.SpecOptions{Path: "/run/cdi/nvidia.yaml", Kind: "example.com/gpu"}, refuses},
		"a named file":        {enabled, nvidia.SpecOptions{Path: "/etc/cdi/ours.yaml"}, warns},
		"an unread folder":    {node: with(enabled, files{envFile: variable + "/srv/nvidia.yaml\n"}), want: warns},
		"another kind":        {enabled, nvidia.SpecOptions{Mode: nvidia.SpecManagement}, writes},
		"its kind is another": {node: with(enabled, files{envFile: "NVIDIA_CTK_CDI_GENERATE_CLASS=other\n"}), want: writes},
		"by a udev rule":      {node: byUdev, want: refuses},
		"which is masked":     {node: with(byUdev, files{"/etc" + rule + " -> /dev/null": ""}), want: writes},
		"disabled":            {node: disabled, want: writes},
		"masked":              {node: with(enabled, files{"/etc/systemd/system/nvidia-cdi-refresh.service -> /dev/null": ""}), want: writes},
		"no host nvidia-smi":  {node: without(enabled, "/usr/bin/nvidia-smi"), want: writes},
	} {
		p, err := generate(c.node, c.opts)
		if c.want == refuses {
			var refused *runtimeconfig.RefusedError
			require.ErrorAs(t, err, &refused, name)
			assert.ErrorContains(t, err, "nvidia-cdi-refresh.service", name)
			continue
		}
		require.NoError(t, err, name)
		assert.Equal(t, c.want == warns, slices.Contains(codes(p.Findings()), "nvidia.owned-elsewhere"), name)
	}
}

func TestSpecThatARebootRemoves(t *testing.T) {
	p, err := generate(gpuNode(), nvidia.SpecOptions{Path: "/var/run/cdi/nvidia.yaml"})
	require.NoError(t, err)
	assert.NotContains(t, codes(p.Findings()), "nvidia.not-lasting")
	p, err = generate(with(gpuNode(), files{"/run/cdi/nvidia.yaml": string(p.Files()[0].New)}), nvidia.SpecOptions{})
	require.NoError(t, err)
	assert.Contains(t, codes(p.Findings()), "nvidia.not-lasting")
}

func TestSpecKeepsUVMThatIsMissingAfterABoot(t *testing.T) {
	first, err := generate(with(gpuNode(), files{"/dev/nvidia-uvm-tools": ""}), nvidia.SpecOptions{})
	require.NoError(t, err)
	booted := without(testnode.Read(t, first.After()), "/dev/nvidia-uvm")
	again, err := generate(booted, nvidia.SpecOptions{})
	require.NoError(t, err)
	assert.Empty(t, again.Files())
	assert.Contains(t, again.Findings()[0].Message, "keeps /dev/nvidia-uvm")
}

func TestSpecReturnsAfterARebootEmptiesRun(t *testing.T) {
	node := with(hardware(), toolkit("/usr/bin"), under("/run/nvidia/driver", driver("560.35.03")), files{"/var/run -> ../run": ""})
	first, err := generate(node, nvidia.SpecOptions{})
	require.NoError(t, err)
	again, err := generate(without(testnode.Read(t, first.After()), "/run/cdi"), nvidia.SpecOptions{})
	require.NoError(t, err)
	assert.Equal(t, written(t, first, "/run/cdi/nvidia.yaml"), written(t, again, "/run/cdi/nvidia.yaml"))
}
