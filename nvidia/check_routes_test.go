package nvidia_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	cliTOML = "[nvidia-container-cli]\n"
	// nvidiaInDocker lacks its closing brace.
	nvidiaInDocker = `{"runtimes": {"nvidia": {"path": "` + packaged + `"}}`
	onSystemd      = `, "exec-opts": ["native.cgroupdriver=systemd"]`
	byDefault      = `, "default-runtime": "nvidia"`
)

// packages is a host driver and the toolkit's packages, with no daemon, spec or config.toml.
func packages() files {
	return with(hardware(), driver("560.35.03"), runc, without(toolkit("/usr/bin"), packaged+".cdi"), files{
		packaged + "-hook": script, "/usr/lib64/libnvidia-egl-gbm.so.1.1.2": "",
	})
}

func dockerWith(members ...string) files {
	return with(packages(), files{daemonJSON: nvidiaInDocker + strings.Join(members, "") + "}"})
}

// kubernetes has the NVIDIA runtime as containerd's default, on line 4, under systemd's cgroups.
func kubernetes(binary string) files {
	const cri = "[plugins.'io.containerd.grpc.v1.cri'.containerd"
	return files{"/etc/containerd/config.toml": "version = 2\n" + cri + "]\ndefault_runtime_name = 'nvidia'\n" +
		cri + ".runtimes.nvidia]\nruntime_type = 'io.containerd.runc.v2'\n" +
		"options = {BinaryName = '" + binary + "', SystemdCgroup = true}\n"}
}

func dpkg(versions ...string) files {
	var text string
	for _, entry := range versions {
		name, version, _ := strings.Cut(entry, "=")
		text += "Package: " + name + "\nStatus: install ok installed\nVersion: " + version + "\n\n"
	}
	return files{"/var/lib/dpkg/status": text}
}

type checkCase struct {
	daemon runtimeconfig.Daemon
	node   files
	// want has the findings that need action, less their prefix "nvidia.".
	want string
}

func runChecks(t *testing.T, cases map[string]checkCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			loaded := inspect(t, c.daemon, c.node.FS())
			require.Equal(t, runtimeconfig.Runs, loaded.Outcome, loaded.Findings)
			findings := slices.DeleteFunc(nvidia.Check(c.node.FS(), loaded, nvidia.CheckOptions{}), func(f runtimeconfig.Finding) bool {
				assert.NotEmpty(t, f.Remedy, f)
				return f.Severity == runtimeconfig.SeverityInfo
			})
			got := strings.ReplaceAll(strings.Join(summary(findings), "; "), " nvidia.", " ")
			assert.Equal(t, c.want, strings.ReplaceAll(got, toolkitConfig, "config.toml"), findings)
		})
	}
}

func TestCheckToolkitConfig(t *testing.T) {
	node := func(text string, more ...files) files {
		return with(packages(), kubernetes(packaged), files{toolkitConfig: text}, with(more...))
	}
	const ownKind = runtimeTOML + "mode = 'cdi'\nmodes.cdi.default-kind = 'example.com/gpu'"
	old := dpkg("nvidia-container-toolkit-base=1.17.2-1")
	plugin := files{"/proc/7/cmdline": "nvidia-device-plugin\x00", "/proc/7/environ": "PASS_DEVICE_SPECS=true\x00"}
	unit := func(variable string) files {
		return files{"/etc/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\nEnvironment=" + variable}
	}
	runChecks(t, map[string]checkCase{
		"empty":            {containerd17, node(""), ""},
		"BOM and CRLF":     {containerd17, node("\ufeff[nvidia-container-runtime]\r\nmode = 'auto'\r\n"), ""},
		"TOML 1.1":         {containerd17, node("\nfeatures = {a = true,}"), "error toolkit-config config.toml:2"},
		"wrong type":       {containerd17, node(cliTOML + "load-kmods = 'true'"), "error toolkit-config config.toml:2"},
		"a folder":         {containerd17, with(without(node(""), toolkitConfig), files{toolkitConfig + "/x": ""}), "error toolkit-config config.toml"},
		"misspelt":         {containerd17, node(cliTOML + "no_cgroups = true\nfuture = 1"), "warning unknown-key config.toml:2"},
		"unknown mode":     {containerd17, node(runtimeTOML + "mode = 'nvml'"), "error bad-mode config.toml:2"},
		"empty mode":       {containerd17, node(runtimeTOML + "mode = ''"), "error bad-mode config.toml:2"},
		"a key not read":   {containerd17, node(runtimeTOML + "Mode = 'nvml'"), ""},
		"jit-cdi":          {containerd17, node(runtimeTOML + "mode = 'jit-cdi'"), ""},
		"jit-cdi too soon": {containerd17, node(runtimeTOML+"mode = 'jit-cdi'", old), "error bad-mode config.toml:2"},
		"csv off Tegra":    {containerd17, node(runtimeTOML + "mode = 'csv'"), "error bad-mode config.toml:2"},
		"cdi, with no GPU spec": {
			containerd17, node(runtimeTOML+"mode = 'cdi'", files{specFile: strings.Replace(goodSpec, "nvidia.com/gpu", "nvidia.com/gds", 1)}),
			"error no-cdi-devices /etc/containerd/config.toml:4",
		},
		"cdi, of no spec's kind": {containerd17, node(ownKind, files{specFile: goodSpec}), "warning no-cdi-devices config.toml:3"},
		"cdi, of its own kind":   {containerd17, node(ownKind, files{specFile: strings.Replace(goodSpec, "nvidia.com/", "example.com/", 1)}), ""},
		"cdi, generated":         {containerd17, node(runtimeTOML + "mode = 'cdi'\nmodes.cdi.default-kind = 'runtime.nvidia.com/gpu'"), ""},
		"old, base alone":        {containerd17, without(node("", old, plugin), packaged+"-hook"), "error bad-mode config.toml"},

		"none found":  {containerd17, node(runtimeTOML + "runtimes = ['docker-runc']"), "error no-low-level-runtime config.toml:2"},
		"none listed": {containerd17, node(runtimeTOML + "runtimes = []"), "error no-low-level-runtime config.toml:2"},
		"itself":      {containerd17, node(runtimeTOML + "runtimes = ['" + packaged + "']"), "error no-low-level-runtime config.toml:2"},
		"no GPU":      {containerd17, without(node(runtimeTOML+"mode = 'x'"), "/sys", "/proc"), "error bad-mode config.toml:2"},
		"no reader":   {containerd17, node("[", runtimes()), "warning toolkit-config config.toml:1; warning runtime-missing /etc/containerd/config.toml"},

		"ldconfig without @":   {containerd17, node(cliTOML + "ldconfig = '/sbin/ldconfig'"), "error toolkit-config config.toml:2"},
		"ldconfig, allowed":    {containerd17, node("features.allow-ldconfig-from-container = true\n" + cliTOML + "ldconfig = '/sbin/ldconfig'"), ""},
		"ldconfig, in v1.17.2": {containerd17, node(cliTOML+"ldconfig = '/sbin/ldconfig'", old, plugin), ""},
		"ldconfig left behind": {containerd17, node(cliTOML+"ldconfig = '@/run/nvidia/driver/sbin/ldconfig'", old, plugin), "error wrong-driver-root config.toml:2"},
		"capabilities":         {containerd17, node("supported-driver-capabilities = 'compute,cuda'", old, plugin), "error hook-fails config.toml:1"},
		"the hook's CLI":       {containerd17, node(cliTOML+"path = '/opt/cli'", old, plugin), "error hook-fails config.toml:2"},

		"file by variable":   {containerd17, node("", unit("NVIDIA_CTK_CONFIG_FILE_PATH=/opt/c.toml"), files{"/opt/c.toml": "["}), "error toolkit-config /opt/c.toml:1"},
		"folder by variable": {containerd17, node("[", unit("XDG_CONFIG_HOME=/opt")), ""},
	})
}

func TestCheckDockersRoutes(t *testing.T) {
	const rootlessJSON = "/home/u/.config/docker/daemon.json"
	rootless := docker.Daemon{Release: "28.5.2", ConfigPath: rootlessJSON}
	spec, noCgroups := files{specFile: goodSpec}, files{toolkitConfig: cliTOML + "no-cgroups = true"}
	cdiMode := with(spec, files{toolkitConfig: runtimeTOML + "mode = 'cdi'"})
	recent := dpkg("nvidia-container-toolkit-base=1.19.1-1")
	base := without(dockerWith(), packaged+"-hook")
	runChecks(t, map[string]checkCase{
		"the packages alone":   {docker28, packages(), ""},
		"base, no spec":        {docker292, base, "warning gpus-unserved " + daemonJSON},
		"base and a spec":      {docker292, with(base, spec), ""},
		"base, before 29.2":    {docker28, with(base, spec), "warning gpus-unserved " + daemonJSON},
		"base, CDI off":        {docker292, with(base, spec, files{daemonJSON: nvidiaInDocker + `, "features": {"cdi": false}}`}), "warning gpus-unserved " + daemonJSON},
		"the hook in mode cdi": {docker28, with(dockerWith(), cdiMode), "warning hook-fails config.toml:2"},
		"mode cdi, by default": {docker28, with(dockerWith(byDefault), cdiMode), ""},
		"mode cdi, from 29.2":  {docker292, with(dockerWith(), cdiMode), ""},
		"the snap as it comes": {snapDocker, with(packages(), without(snapNode(), "/snap/docker/3400"+packaged+".cdi"), files{
			"/var/snap/docker/3400/config/daemon.json": strings.Replace(nvidiaInDocker, packaged, "/snap/docker/3400"+packaged, 1) + "}",
		}), ""},
		"the snap, a host path": {snapDocker, with(packages(), snapNode(), files{"/var/snap/docker/3400/config/daemon.json": nvidiaInDocker + "}"}, spec), "error outside-snap " + snapJSON + ":1"},

		"no-cgroups":           {docker28, with(dockerWith(), noCgroups), "warning no-cgroups config.toml:2"},
		"no-cgroups, CDI only": {docker292, with(dockerWith(), noCgroups, spec, recent), ""},
		"no-cgroups, in LXC":   {docker28, with(dockerWith(), noCgroups, files{"/run/systemd/container": "lxc"}), ""},
		"no-cgroups, rootless": {rootless, with(packages(), noCgroups), ""},
		"rootless, in its own file": {rootless, with(packages(), files{
			rootlessJSON: "{}",
			"/home/u/.config/systemd/user/docker.service":          "[Service]\nEnvironment=XDG_CONFIG_HOME=/home/u/.config\nExecStart=/usr/bin/dockerd-rootless.sh\n",
			"/home/u/.config/nvidia-container-runtime/config.toml": noCgroups[toolkitConfig],
		}), ""},
		"rootless, without it": {rootless, packages(), "warning no-cgroups config.toml"},

		"the hook under systemd": {docker28, with(dockerWith(onSystemd), spec, recent), "warning lost-at-reload " + daemonJSON},
		"the hook as a fallback": {docker292, with(dockerWith(onSystemd), recent), "warning lost-at-reload " + daemonJSON},
		"CDI under systemd":      {docker292, with(dockerWith(onSystemd), spec), ""},
		"the hook is taken out":  {docker28, with(dockerWith(onSystemd, byDefault), recent), ""},
	})
}

func TestCheckSeesThroughWrappers(t *testing.T) {
	node := func(runtime string, wrapper files) files {
		return with(packages(), wrapper, files{
			toolkitConfig: runtimeTOML + "mode = 'nvml'",
			daemonJSON:    `{"default-runtime": "gpu", "runtimes": {"gpu": ` + runtime + `}}`,
		})
	}
	const wrapper, badMode = `{"path": "/opt/gpu"}`, "error bad-mode config.toml:2"
	const execs = "exec " + packaged + " \"$@\"\n"
	runChecks(t, map[string]checkCase{
		"a link":               {docker28, node(wrapper, files{"/opt/gpu -> " + packaged: ""}), badMode},
		"a script":             {docker28, node(wrapper, files{"/opt/gpu": script + execs}), badMode},
		"a file of its own":    {docker28, node(wrapper, files{"/opt/gpu": script + "XDG_CONFIG_HOME=/opt " + execs}), ""},
		"the option of a shim": {docker28, node(`{"runtimeType": "io.containerd.runc.v2", "options": {"BinaryName": "`+packaged+`"}}`, nil), badMode},
	})
}

func TestCheckKubernetesAtReload(t *testing.T) {
	node := with(packages(), kubernetes(packaged))
	legacy := with(node, files{toolkitConfig: runtimeTOML + "mode = 'legacy'"})
	links := files{}
	for _, number := range []string{"195:255", "195:0", "195:1", "508:0"} {
		links["/dev/char/"+number+" -> ../x"] = ""
	}
	const noLink = "warning lost-at-reload /dev/char/195:255"
	runChecks(t, map[string]checkCase{
		"legacy":         {containerd17, legacy, "warning lost-at-reload /etc/containerd/config.toml:4"},
		"auto in v1.17":  {containerd17, with(node, dpkg("nvidia-container-toolkit-base=1.17.8-1")), "warning lost-at-reload /etc/containerd/config.toml:4"},
		"devices passed": {containerd17, with(legacy, files{"/proc/7/cmdline": "/bin/nvidia-device-plugin\x00--pass-device-specs\x00"}), ""},
		"runc 1.1.5":     {containerd17, with(node, dpkg("runc=1.1.5+ds1-1")), noLink},
		"with links":     {containerd17, with(node, dpkg("runc=1.1.5+ds1-1"), links), ""},
		"runc 1.1.7":     {containerd17, with(node, dpkg("runc=1.1.7-1", "systemd=252.39-1")), ""},
		"systemd 239":    {containerd17, with(node, files{"/usr/lib/systemd/libsystemd-shared-239.so": ""}), noLink},
	})
}

func TestCheckFabricManager(t *testing.T) {
	const device = "/sys/bus/pci/devices/0000:05:00.0"
	const unitFile = "/usr/lib/systemd/system/nvidia-fabricmanager.service"
	nvswitch := under(device, files{"/vendor": "0x10de", "/device": "0x22a3", "/class": "0x068000"})
	bare := with(healthy(), nvswitch)
	disabled := with(bare, files{"/usr/bin/nv-fabricmanager": script, unitFile: "[Service]\nExecStart=/usr/bin/nv-fabricmanager\n"})
	enabled := with(disabled, files{"/etc/systemd/system/multi-user.target.wants/nvidia-fabricmanager.service -> " + unitFile: ""})
	printing := func(version string) files {
		return files{"/usr/bin/nv-fabricmanager": script + "Fabric Manager version is : %s\x00" + version}
	}
	booted := files{"/proc/1/cmdline": "/sbin/init\x00"}
	runChecks(t, map[string]checkCase{
		"missing":                     {containerd17, bare, "error no-fabric-manager " + device},
		"enabled":                     {containerd17, with(enabled, dpkg("nvidia-fabricmanager-560=560.35.03-1", "nvidia-fabricmanager-dev-550=550.54.15-1")), ""},
		"another version":             {containerd17, with(enabled, dpkg("nvidia-fabricmanager-560=560.35.05-1")), "error fabric-manager-version " + device},
		"unpackaged":                  {containerd17, with(enabled, printing("560.35.03")), ""},
		"unpackaged, another version": {containerd17, with(enabled, printing("560.35.05")), "warning fabric-manager-version /usr/bin/nv-fabricmanager"},
		"only its unit":               {containerd17, without(enabled, "/usr/bin/nv-"), "error no-fabric-manager " + device},
		"disabled":                    {containerd17, disabled, "warning no-fabric-manager " + unitFile},
		"masked":                      {containerd17, with(enabled, files{"/etc/systemd/system/nvidia-fabricmanager.service -> /dev/null": ""}), "warning no-fabric-manager /etc/systemd/system/nvidia-fabricmanager.service"},
		"not running":                 {containerd17, with(enabled, booted), "warning no-fabric-manager " + device},
		"running":                     {containerd17, with(disabled, booted, files{"/proc/9/cmdline": "/usr/bin/nv-fabricmanager\x00-c\x00"}), ""},
		"driver container":            {containerd17, with(healthyUnderOperator(), nvswitch), ""},
		"for a guest":                 {containerd17, with(bare, files{device + "/driver -> ../vfio-pci": ""}), ""},
		"a chipset":                   {containerd17, with(bare, files{device + "/device": "0x03ef"}), ""},
	})
}

func TestCheckUVM(t *testing.T) {
	booted := without(with(packages(), files{"/etc/containerd/config.toml": runtimes("nvidia=" + packaged)["/etc/containerd/config.toml"]}), "/dev/nvidia-uvm")
	legacy := runtimeTOML + "mode = 'legacy'\n"
	runChecks(t, map[string]checkCase{
		"named by a spec":    {containerd17, with(booted, files{specFile: goodSpec}), "warning no-uvm-device " + specFile},
		"no device made yet": {containerd17, with(without(booted, "/dev"), files{specFile: goodSpec, "/dev/null": ""}), "warning no-uvm-device " + specFile},
		"jit-cdi":            {containerd17, with(booted, files{toolkitConfig: runtimeTOML + "mode = 'jit-cdi'"}), "warning no-uvm-device /dev/nvidia-uvm"},
		"the hook makes it":  {containerd17, with(booted, files{toolkitConfig: legacy}), ""},
		"unless forbidden":   {containerd17, with(booted, files{toolkitConfig: legacy + cliTOML + "load-kmods = false"}), "warning no-uvm-device /dev/nvidia-uvm"},
		"/dev not shown":     {containerd17, without(booted, "/dev"), ""},
		"left out of a spec": {
			containerd17, with(healthy(), files{specFile: strings.Replace(goodSpec, "-uvm\n      major: 508", "ctl", 1)}),
			"warning incomplete-cdi-spec " + specFile,
		},
	})
}

func TestNoFalseAlarm(t *testing.T) {
	const dir = "/usr/local/nvidia/toolkit"
	containerd2 := containerd.Daemon{Release: "2.1.4"}
	operator := with(without(healthyUnderOperator(), "/etc/containerd"), runc, files{dir + "/nvidia-container-runtime-hook": script})
	cdiOff := with(without(operator, "/run/cdi"), files{operatorConf: cliTOML + "root = '/run/nvidia/driver'\n" + runtimeTOML + "mode = 'legacy'"})
	spare := "[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.nvidia-cdi]\nruntime_type = 'io.containerd.runc.v2'\noptions.BinaryName = '" + operated + ".cdi'\n"
	installer := func(environ string) files {
		return files{"/run/nvidia/toolkit/toolkit.pid": "42\n", "/proc/42/environ": environ}
	}
	card := under("/sys/bus/pci/devices/0000:01:00.0", files{"/vendor": "0x10de", "/device": "0x1b80", "/class": "0x030000"})
	nouveau := with(card, files{"/sys/bus/pci/devices/0000:01:00.0/driver -> ../nouveau": "", "/proc/modules": "nouveau"})
	const store = "/nix/store/a-nvidia"
	nixOS := with(hardware(), files{
		"/run/opengl-driver -> " + store:                              "",
		store + "/lib/libnvidia-ml.so.560.35.03":                      "",
		store + "/lib/libnvidia-ml.so.1 -> libnvidia-ml.so.560.35.03": "",
		store + "/bin/nvidia-cdi-hook":                                script,
		specFile:                                                      strings.ReplaceAll(goodSpec, "/usr/bin", store+"/bin"),
	})
	const lostRuntimes = "warning runtime-missing /etc/containerd/config.toml; warning runtime-missing /etc/containerd/config.toml"
	const at = " /sys/bus/pci/devices/0000:01:00.0"
	runChecks(t, map[string]checkCase{
		"operator, CDI off":                  {containerd17, with(cdiOff, files{"/etc/containerd/config.toml": kubernetes(operated)["/etc/containerd/config.toml"] + spare}), ""},
		"operator, CDI off, not the default": {containerd17, with(cdiOff, usualRuntimes(dir)), ""},
		"operator, vGPU":                     {containerd2, with(without(cdiOff, dir), files{"/sys/module/nvidia_vgpu_vfio/version": "560.35.03"}), ""},
		"the DRA driver":                     {containerd2, with(hardware(), driver("560.35.03"), files{"/var/lib/kubelet/plugins/gpu.nvidia.com/nvidia-cdi-hook": script}), ""},
		"operator, CDI on":                   {containerd17, with(operator, usualRuntimes(dir), files{operatorConf: cliTOML + "root = '/run/nvidia/driver'\n" + runtimeTOML + "mode = 'cdi'"}), ""},
		"operator, NRI":                      {containerd2, with(operator, installer("A=b\x00ENABLE_NRI_PLUGIN=true\x00")), ""},
		"operator, no NRI":                   {containerd2, with(operator, runtimes(), installer("ENABLE_NRI_PLUGIN=false\x00")), lostRuntimes},
		"operator, CRI-O": {crio130, with(cdiOff, packagedCRIO(), files{
			"/usr/share/containers/oci/hooks.d/oci-nvidia-hook.json": `{"hook": {"path": "` + operated + `-hook"}}`,
		}), ""},
		"operator, Docker": {docker28, with(cdiOff, files{daemonJSON: strings.Replace(nvidiaInDocker, packaged, operated, 1) + `}`}), "warning runtime-missing " + daemonJSON},
		"NixOS":            {docker28, nixOS, ""},

		"a display card": {containerd17, card, ""},
		"a desktop":      {docker28, nouveau, ""},
		"a desktop, half upgraded": {
			docker28, with(card, driver("570.86.15"), files{"/proc/driver/nvidia/version": proprietaryModule}),
			"warning version-mismatch /usr/lib64/libnvidia-ml.so.570.86.15",
		},
		"a laptop": {docker28, with(nouveau, files{"/sys/bus/pci/devices/0000:01:00.0/class": "0x030200", "/sys/devices/virtual/dmi/id/chassis_type": "10"}), ""},
		"a PC's second GPU": {docker28, with(nouveau, files{"/sys/bus/pci/devices/0000:01:00.0/class": "0x030200"},
			under("/sys/bus/pci/devices/0000:00:02.0", files{"/vendor": "0x8086", "/class": "0x030000"})), ""},
		"a card in the cloud":   {containerd17, with(card, files{"/sys/devices/virtual/dmi/id/sys_vendor": "Amazon EC2\n"}), "error no-driver" + at + "; error no-toolkit" + at},
		"a server's console":    {containerd17, with(healthy(), card), ""},
		"a card that is wanted": {containerd17, with(nouveau, toolkit("/usr/bin"), runtimes("nvidia="+packaged, "nvidia-cdi=/opt/x")), "error no-driver" + at},
	})
}

func TestFixMovesLdconfigWithTheRoot(t *testing.T) {
	const container = "/run/nvidia/driver"
	toHost, toContainer := with(dockerWith(), files{"/sbin/ldconfig": script}), healthyUnderOperator()
	for name, c := range map[string]struct {
		daemon           runtimeconfig.Daemon
		node             files
		file, text, want string
	}{
		"to the host":    {docker28, toHost, toolkitConfig, "root = '" + container + "'\nldconfig = '@" + container + "/sbin/ldconfig.real'", "root = '/'\nldconfig = '@/sbin/ldconfig'"},
		"ldconfig alone": {docker28, toHost, toolkitConfig, "ldconfig = '@" + container + "/sbin/ldconfig'", "ldconfig = '@/sbin/ldconfig'"},
		"to a container": {
			containerd17, with(toContainer, files{container + "/sbin/ldconfig.real": script}), operatorConf,
			"root = '/'\nldconfig = '@/sbin/ldconfig'", "root = '" + container + "'\nldconfig = '@" + container + "/sbin/ldconfig.real'",
		},
		"which has none": {containerd17, toContainer, operatorConf, "root = '/'\nldconfig = '@/sbin/ldconfig'", "root = '" + container + "'\nldconfig = '@/sbin/ldconfig'"},
	} {
		t.Run(name, func(t *testing.T) {
			node := with(c.node, files{c.file: cliTOML + c.text}).FS()
			fixed, err := runtimeconfig.NewPlan(node, "", nvidia.Check(node, inspect(t, c.daemon, node), nvidia.CheckOptions{}).Fix())
			require.NoError(t, err)
			assert.Equal(t, cliTOML+c.want, testnode.Read(t, fixed.After())[c.file])
			assert.Empty(t, nvidia.Check(fixed.After(), inspect(t, c.daemon, fixed.After()), nvidia.CheckOptions{}))
		})
	}
}
