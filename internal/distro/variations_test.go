package distro_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

type files = testnode.Files

const (
	units       = "/etc/systemd/system/"
	k3sFile     = k3sFolder + "config.toml"
	template2   = k3sFolder + "config.toml.tmpl"
	template3   = k3sFolder + "config-v3.toml.tmpl"
	k3sOptions  = "/etc/rancher/k3s/config.yaml"
	k3sMirrors  = "/etc/rancher/k3s/registries.yaml"
	k3sEnv      = units + "k3s.service.env"
	base        = "{{ template \"base\" . }}\n"
	nodeConfigs = "/etc/eks/nodeadm.d/"
)

func service(command string) string { return "[Service]\nExecStart=" + command + "\n" }

// declaring returns the lines that declare a runtime.
func declaring(cri, name string) string {
	return "[" + cri + ".containerd.runtimes." + name + "]\nruntime_type = 'io.containerd.runc.v2'\noptions.SystemdCgroup = true\n"
}

// nodeConfig has its settings from line 6 on.
func nodeConfig(settings string) string {
	return "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  containerd:\n    config: |\n      " +
		strings.ReplaceAll(settings, "\n", "\n      ")
}

func addYouki(d runtimeconfig.Daemon) runtimeconfig.Edit { return d.Ensure(wishes["runtime"].intent) }

func TestInputsThatStopTheStart(t *testing.T) {
	for name, c := range map[string]struct {
		stock string
		files files
		at    string
	}{
		"a condition without an end":      {"k3s 1.7", files{template2: base + "{{ if .SystemdCgroup }}\n"}, template2 + ":3"},
		"an unknown function":             {"k3s", files{template3: base + "{{ lower .Program }}\n"}, template3 + ":2"},
		"an unknown field":                {"k3s", files{template3: base + "\n{{ .Nothing }}\n"}, template3 + ":3"},
		"an unknown template":             {"k3s", files{template3: "{{ template \"bass\" . }}\n"}, template3 + ":1"},
		"a table of the base":             {"k3s", files{template3: base + "[" + cri3 + ".containerd.runtimes.runc.options]\n"}, template3 + ":2"},
		"a runtime that was found":        {"k3s 1.7", files{template2: base + declaring(cri2, "crun")}, template2 + ":2"},
		"a shim that will be found":       {"k3s 1.7", files{template2: base + declaring(cri2, "spin"), "/opt/kwasm/bin/containerd-shim-spin-v2": executable}, template2 + ":2"},
		"a table of the other base":       {"k3s", files{template2: base + declaring(cri2, "crun")}, template2 + ":2"},
		"before the first start":          {"k3s", files{k3sFile: "", template3: base + declaring(cri3, "runc")}, template3 + ":2"},
		"a template that is not TOML":     {"k3s 1.7", files{template2: base + "no value\n"}, template2 + ":2"},
		"runc for default-runtime":        {"k3s", files{k3sOptions: "debug: true\ndefault-runtime: runc\n"}, k3sOptions + ":2"},
		"a template's default-runtime":    {"k3s", files{k3sOptions: "default-runtime: kata\n", template3: base + declaring(cri3, "kata")}, k3sOptions + ":1"},
		"a default off the PATH":          {"k3s", files{k3sOptions: "default-runtime: crun\n", k3sEnv: "PATH=/opt/bin\n"}, k3sOptions + ":1"},
		"a default in a flag":             {"RKE2", files{"/usr/local/lib/systemd/system/rke2-agent.service": service("/usr/local/bin/rke2 agent --default-runtime=nvidia")}, "/usr/local/lib/systemd/system/rke2-agent.service:2"},
		"options that are not YAML":       {"k3s", files{k3sOptions: "a: b: c\n"}, k3sOptions + ":1"},
		"a fault after a repeated option": {"k3s", files{k3sOptions: "a: b\na: c\nd:\n  e: 1\n  e: [\n"}, k3sOptions + ":[56]"},
		"a repeated default-runtime":      {"k3s", files{k3sOptions: "default-runtime: crun\r\ndefault-runtime: x"}, k3sOptions + ":2"},
		"registries that are not YAML":    {"k3s", files{k3sMirrors: "mirrors:\n\tdocker.io: {}\n"}, k3sMirrors + ":2"},
		"a template's byte-order mark":    {"k3s", files{template3: "\ufeff" + base}, template3 + ":1"},
		"a template in TOML 1.1":          {"k3s 2.0", files{k3sFile: "+[debug]\nlevel = 'info'\n", template3: base + "[debug]\nlevel = \"\\x69nfo\"\n"}, template3 + ":3"},
		"a drop-in of version 2":          {"k0s", files{k0sFolder + "a.toml": "\nversion = 2\n"}, k0sFolder + "a.toml:2"},
		"a drop-in of version 4":          {"k0s", files{k0sFolder + "a.toml": "version = 4\n"}, k0sFolder + "a.toml:1"},
		"CRI's old table":                 {"k0s", files{k0sFolder + "a.toml": "version = 3\n[" + cri2 + "]\n"}, k0sFolder + "a.toml:2"},
		"a drop-in that nobody reads":     {"k0s", files{k0sFolder + "a.toml": "version = 2\n", k0sFile: "version = 3\n"}, k0sFolder + "a.toml:1"},
		"a broken drop-in":                {"k0s 1.35", files{k0sFolder + "a.toml": "\n[\n"}, k0sFolder + "a.toml:2"},
		"a merged default":                {"k0s 1.35", files{k0sFolder + "a.toml": "[" + cri2 + ".containerd]\ndefault_runtime_name = 'x'\n"}, k0sFolder + "a.toml:2"},
		"a broken template":               {"MicroK8s", files{microK8sArgs + "containerd-template.toml": "version = 2\n[\n"}, "/var/snap/microk8s/current/args/containerd-template.toml:2"},
		"a migrated default":              {"EKS", files{nodeConfigs + "a.yaml": nodeConfig("[" + cri2 + ".containerd]\ndefault_runtime_name = 'x'\n")}, nodeConfigs + "a.yaml:7"},
		"a broken NodeConfig":             {"EKS", files{nodeConfigs + "a.yaml": nodeConfig("\n[")}, nodeConfigs + "a.yaml:7"},
		"version 3 for containerd 1":      {"EKS 1.7", files{nodeConfigs + "a.yml": nodeConfig(declaring(cri3, "a"))}, nodeConfigs + "a.yml:6"},
	} {
		t.Run(name, func(t *testing.T) {
			m := boot(t, c.stock).with(c.files)
			daemon := containerd.Daemon{Release: m.release}
			loaded := m.inspect(daemon)
			assert.NotEqual(t, runtimeconfig.Runs, loaded.Outcome)
			require.NotEmpty(t, loaded.Findings.Errors())
			assert.Regexp(t, "^"+c.at+`\b`, loaded.Findings.Errors()[0].Position.String())
			m.refusal(addYouki(daemon))
		})
	}
}

func TestTheNextStartIsPredictedFromInputs(t *testing.T) {
	const lost = "containerd.lost-at-start"
	tasks := "+[plugins.'io.containerd.service.v1.tasks-service']\nblockio_config_file = ''\n"
	login := "+[" + images + ".registry.configs.'r.example'.auth]\nusername = 'me'\n"
	for name, c := range map[string]struct {
		stock string
		files files
		// runtimes has the default first. warning is a code.
		runtimes, warning string
	}{
		"k3s, edited by hand":        {"k3s 2.0", files{k3sFile: "+" + declaring(cri3, "a")}, "runc crun", lost},
		"MicroK8s, edited by hand":   {"MicroK8s", files{microK8sArgs + "containerd.toml": "+" + declaring(cri2, "a")}, "runc nvidia-container-runtime", lost},
		"k0s, edited by hand":        {"k0s", files{k0sFile: "+" + declaring(cri3, "a")}, "runc", lost},
		"EKS, edited by hand":        {"EKS", files{mainFile: "+" + declaring(cri3, "a")}, "runc runsc", lost},
		"a table of some k3s nodes":  {"k3s 2.0", files{k3sFile: tasks}, "runc crun", ""},
		"a login by hand":            {"k3s 2.0", files{k3sFile: login}, "runc crun", lost},
		"a login of registries.yaml": {"k3s 2.0", files{k3sFile: login, "/etc/rancher/k3s/registries.yaml": "configs: {r.example: {auth: {username: me}}}"}, "runc crun", "containerd.deprecated"},
		"a new template":             {"k3s", files{template3: base + declaring(cri3, "a")}, "runc a crun", ""},
		"version 3 beats version 2":  {"k3s", files{template3: base, template2: "{{"}, "runc crun", ""},
		"containerd 1 has only 2":    {"k3s 1.7", files{template3: "{{"}, "runc crun", ""},
		"a program that has come":    {"k3s", files{"/usr/local/bin/containerd-shim-wasmtime-v1": executable}, "runc crun wasmtime", ""},
		"a program that has gone":    {"k3s", files{"/usr/bin/crun": ""}, "runc", lost},
		"the unit's PATH":            {"k3s", files{k3sEnv: "PATH=/opt/bin:/usr/bin\n", "/opt/bin/containerd-shim-spin-v2": executable, "/usr/local/bin/containerd-shim-wws-v1": executable}, "runc crun spin", ""},
		"a flag that no file has":    {"k3s", files{units + "k3s.service": "", k3sFile: "+[" + cri3 + ".containerd]\ndefault_runtime_name = 'crun'\n"}, "crun runc", ""},
		"a new option":               {"k3s", files{k3sOptions + ".d/a.yaml": "default-runtime: crun\n"}, "crun runc", ""},
		"a repeated option":          {"k3s", files{k3sOptions: "default-runtime: x\ndebug: true\ndefault-runtime: crun\ndebug: false\n"}, "crun runc", ""},
		"a repeated registry":        {"k3s", files{k3sMirrors: "mirrors:\n  a.example: {}\n  a.example: {}\n"}, "runc crun", ""},
		"a mark that 1.7 takes":      {"k3s 1.7", files{template2: "\ufeff" + base}, "runc crun", ""},
		"a new drop-in of k0s":       {"k0s 1.35", files{k0sFolder + "a.toml": declaring(cri2, "a") + declaring(cri2, "runc")}, "runc a", ""},
		"no pre-flight checks":       {"k0s", files{k0sFolder + "a.toml": "version = 2\n" + declaring(cri2, "a") + declaring(cri2, "runc"), units + "k0sworker.service": service("/k0s worker --ignore-pre-flight-checks")}, "runc a", ""},
		"a new NodeConfig":           {"EKS", files{nodeConfigs + "a.yaml": nodeConfig(declaring(cri2, "a"))}, "runc a runsc", ""},
		"the migration's import":     {"EKS 2.3", files{"/etc/containerd/conf.d/a.toml": "version = 3\n" + declaring(cri3, "a")}, "runc a runsc", ""},
		"which 2.1 lacks":            {"EKS", files{"/etc/containerd/conf.d/a.toml": "version = 3\n" + declaring(cri3, "a")}, "runc runsc", "containerd.drop-in-not-imported"},
		"nodeadm finds NVIDIA":       {"EKS", files{"/usr/bin/nvidia-container-runtime": executable}, "nvidia runc runsc", lost},
		"MicroK8s's switch for GPUs": {"MicroK8s", files{"/var/snap/microk8s/7/var/lock/gpu": "\n", "/usr/bin/nvidia-container-runtime": executable}, "nvidia-container-runtime runc", ""},
		"a k3s without versions":     {"k3s 1.7", files{k3sFile: declaring("plugins.cri", "runc")}, "runc", "containerd.unknown-rendering"},
	} {
		t.Run(name, func(t *testing.T) {
			m := boot(t, c.stock).with(c.files)
			loaded := m.inspect(containerd.Daemon{Release: m.release})
			assert.Equal(t, runtimeconfig.Runs, loaded.Outcome)
			assert.Equal(t, strings.Fields(c.runtimes)[0], loaded.Default)
			assert.ElementsMatch(t, strings.Fields(c.runtimes), slices.Collect(maps.Keys(loaded.Runtimes)))
			var warning string
			for _, f := range loaded.Findings {
				if f.Severity != runtimeconfig.SeverityInfo {
					warning = string(f.Code)
				}
			}
			assert.Equal(t, c.warning, warning, loaded.Findings)
		})
	}
}

func TestAPlanSaysWhatItsRestartLoses(t *testing.T) {
	for stock, file := range map[string]string{"k3s": k3sFile, "EKS": mainFile, "k0s": k0sFile} {
		m := boot(t, stock).with(files{file: "+[" + cri3 + ".containerd.runtimes.youki]\nruntime_type = 'io.containerd.runc.v2'\n"})
		daemon := containerd.Daemon{Release: m.release}
		for wish, loses := range map[string]bool{"list": true, "runtime": false} {
			plan, err := m.plan(daemon.Ensure(wishes[wish].intent))
			require.NoError(t, err)
			assert.False(t, plan.Empty())
			assert.Equal(t, loses, plan.Findings().Has("containerd.lost-at-start"), "%s, %s: %v", stock, wish, plan.Findings())
		}
	}
}

func TestTheDaemonThatIsReallyUsed(t *testing.T) {
	const k3sUnit, k0sUnit = units + "k3s.service", units + "k0sworker.service"
	const enabled = units + "multi-user.target.wants/k3s.service -> " + k3sUnit
	const ofHost = "containerd  containerd.service"
	docker := files{units + "docker.service": service("/usr/sbin/dockerd --containerd=/run/containerd/containerd.sock")}
	for name, c := range map[string]struct {
		stock string
		files files
		want  string
	}{
		"a named unit":                 {"k3s", files{k3sUnit: "", units + "k3s-edge.service": service("/usr/local/bin/k3s agent")}, "containerd k3s k3s-edge.service"},
		"a unit for backups":           {"k3s", files{units + "k3s-backup.service": service("/usr/local/bin/k3s etcd-snapshot save")}, "containerd k3s k3s.service"},
		"k3s beside Docker":            {"k3s", docker, "containerd k3s k3s.service"},
		"k3s on Docker":                {"k3s", files{k3sOptions: "docker: true\n", "/usr/bin/dockerd": executable}, "docker  docker.service"},
		"k3s at its own socket":        {"k3s", files{k3sOptions: "container-runtime-endpoint: unix:///run/k3s/containerd/containerd.sock\n"}, ofHost},
		"a k3s server without agent":   {"k3s", files{k3sUnit: service("/usr/local/bin/k3s server --disable-agent")}, ofHost},
		"RKE2 on CRI-O":                {"RKE2", files{"/etc/rancher/rke2/config.yaml": "container-runtime-endpoint: /run/crio/crio.sock\n"}, "crio  crio.service"},
		"a controller":                 {"k0s", files{k0sUnit: "", units + "k0scontroller.service": service("/k0s controller --enable-worker=false")}, ofHost},
		"a controller that works":      {"k0s", files{k0sUnit: "", units + "k0scontroller.service": service("/k0s controller --single")}, "containerd k0s k0scontroller.service"},
		"k0s on the host's":            {"k0s", files{k0sUnit: service("/k0s worker --cri-socket remote:unix:///run/containerd/containerd.sock")}, ofHost},
		"MicroK8s on the host's":       {"MicroK8s", files{microK8sArgs + "kubelet": "--container-runtime-endpoint=/run/containerd/containerd.sock\n"}, ofHost},
		"the snap k8s on the host's":   {"Canonical", files{"/var/snap/k8s/common/args/kubelet": "--container-runtime-endpoint=/run/containerd/containerd.sock\n"}, ofHost},
		"Docker and its back end":      {"Flatcar", files{units + "kubelet.service": "", units + "docker.service": docker[units+"docker.service"]}, "docker Flatcar docker.service"},
		"Docker beside a kubelet's":    {"kind", docker, "containerd kind containerd.service"},
		"EKS, whose input is not seen": {"EKS", files{"/run/eks/nodeadm/config.json": ""}, "containerd EKS AL2023 containerd.service"},
	} {
		t.Run(name, func(t *testing.T) {
			m := boot(t, c.stock).with(c.files).with(files{"/usr/bin/containerd": executable})
			delete(m.files, enabled)
			node := m.discover()
			assert.Equal(t, c.want, string(node.Daemon.Name())+" "+node.Distribution+" "+node.Unit)
		})
	}
}

func TestWhereAnEditGoes(t *testing.T) {
	const ofK0s = k0sFolder + "zz-runtimeconfig.toml"
	for name, c := range map[string]struct {
		stock string
		files files
		want  string
	}{
		"another tool's import":       {"k3s 2.0", files{k3sFile: "version = 3\nimports = ['/etc/containerd/conf.d/*.toml']\n" + declaring(cri3, "runc")}, template3},
		"k0s's mark on line 2":        {"k0s 1.35", files{k0sFile: "\n" + k0sMark + "version = 2\n"}, ofK0s},
		"the same from 1.36":          {"k0s", files{k0sFile: "\n" + k0sMark + "version = 3\n"}, k0sFile},
		"k0s before its first start":  {"k0s", files{k0sFile: ""}, ofK0s},
		"k0s's files are still older": {"k0s", files{k0sFile: k0sMark + "version = 2\nimports = ['" + k0sMerged + "']\n", k0sMerged: "version = 2\n"}, ofK0s},
		"Flatcar, already redirected": {"Flatcar", files{units + "containerd.service.d/a.conf": "[Service]\nEnvironment=CONTAINERD_CONFIG=" + mainFile + "\n", mainFile: "version = 2\n"}, mainFile},
		"EKS without a snippet":       {"EKS", files{"/run/eks/nodeadm/config.json": `{"kind": "NodeConfig"}`, userData: ""}, nodeConfigs + "zz-runtimeconfig-owner.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			m := boot(t, c.stock).with(c.files)
			daemon := containerd.Daemon{Release: m.release}
			assert.Equal(t, []string{c.want}, m.apply(addYouki(daemon)))
			if c.want != k0sFile {
				assert.Contains(t, m.servedAfterRestart(daemon).Runtimes, "youki")
			}
		})
	}
}

func TestSettingsThatCannotLast(t *testing.T) {
	set := func(key string, value any) func(runtimeconfig.Daemon) runtimeconfig.Edit {
		return func(d runtimeconfig.Daemon) runtimeconfig.Edit {
			return runtimeconfig.Set(d, strings.Fields(key), value)
		}
	}
	write := func(name string) func(runtimeconfig.Daemon) runtimeconfig.Edit {
		return func(d runtimeconfig.Daemon) runtimeconfig.Edit {
			return func(draft *runtimeconfig.Draft) error {
				draft.Guard(d)
				old, _ := fs.ReadFile(draft, name[1:])
				return draft.Write(name, append(old, "# more\n"...), runtimeconfig.WriteOptions{})
			}
		}
	}
	for name, c := range map[string]struct {
		stock, release string
		files          files
		edit           func(runtimeconfig.Daemon) runtimeconfig.Edit
		says           string
	}{
		"k3s has no base yet":            {"k3s 1.7", "1.7.1", nil, addYouki, "no addition to its input"},
		"a setting that version 2 lacks": {"EKS", "", nil, set("plugins io.containerd.cri.v1.images use_local_image_pull", true), "use_local_image_pull cannot"},
		"k0s's flag":                     {"k0s", "", nil, set("root", "/data"), "--root"},
		"k0s's log level":                {"k0s", "", nil, set("debug level", "debug"), "--log-level"},
		"MicroK8s's flag":                {"MicroK8s", "", nil, set("root", "/data"), "--root"},
		"k3s's flag":                     {"k3s 1.7", "", nil, set("state", "/data"), "--state"},
		"a table that k0s rejects":       {"k0s", "", nil, set("plugins io.containerd.grpc.v1.cri stream_idle_timeout", "1h"), "k0s"},
		"k0s's file under /run":          {"k0s 1.35", "", files{k0sFile: "version = 2\nimports = ['" + k0sMerged + "']\n"}, addYouki, "gone after a boot"},
		"a raw write on k3s":             {"k3s", "", nil, write(k3sFile), "k3s writes this file"},
		"a raw write on EKS":             {"EKS", "", nil, write(mainFile), "EKS AL2023 writes this file"},
		"a raw write on kOps":            {"kOps", "", nil, write(mainFile), "kOps writes this file"},
		"a raw write on Flatcar":         {"Flatcar", "", nil, write("/usr/share/containerd/config.toml"), "read-only"},
		"a raw write on OpenShift":       {"OpenShift", "", nil, write("/etc/crio/crio.conf.d/00-default"), "Machine Config Operator"},
		"OpenShift's registries.conf":    {"OpenShift", "", nil, write("/etc/containers/registries.conf"), "Machine Config Operator"},
	} {
		t.Run(name, func(t *testing.T) {
			m := boot(t, c.stock).with(c.files)
			if c.release != "" {
				m.release = c.release
			}
			assert.Contains(t, m.refusal(c.edit(m.discover().Daemon)).Message, c.says)
		})
	}
}

func TestNoFixTouchesAnotherSystemsFile(t *testing.T) {
	for stock, c := range map[string]struct{ file, fault, mark string }{
		"OpenShift": {"/etc/crio/crio.conf.d/00-default", "[crio.runtime]\nmanage_ns_lifecycle = true\n", "/etc/machine-config-daemon/currentconfig"},
		"NixOS":     {"/nix/store/ghi-containerd-config-checked.toml", "version = 2\ndisabled_plugins = ['io.containerd.grpc.v1.cri']\n", "/etc/os-release"},
		"kOps":      {mainFile, "version = 2\ndisabled_plugins = ['io.containerd.grpc.v1.cri']\n", "/usr/lib/systemd/system/kops-configuration.service"},
	} {
		m := boot(t, stock).with(files{c.file: c.fault})
		daemon := m.discover().Daemon
		hasFix := func(f runtimeconfig.Finding) bool { return f.Fix != nil }
		findings := m.inspect(daemon).Findings
		assert.False(t, slices.ContainsFunc(findings, hasFix), stock)
		if stock != "kOps" {
			assert.Contains(t, findings[0].Remedy, "But "+stock)
		}
		delete(m.files, c.mark)
		assert.True(t, slices.ContainsFunc(m.inspect(daemon).Findings, hasFix), "without %s", stock)
	}
}

func TestTheTextOfferedForMirrors(t *testing.T) {
	const theirs = "[host.'https://cluster.example']\n"
	const listed = "mirrors:\n  docker.io:\n    endpoint: [https://cluster.example]\n"
	for stock, c := range map[string]struct {
		files files
		key   string
	}{
		"k3s":     {files{"/etc/rancher/k3s/registries.yaml": listed}, "mirrors docker.io endpoint"},
		"k3s 1.7": {files{"/etc/rancher/k3s/registries.yaml": listed, k3sFolder + "certs.d/docker.io/hosts.toml": "# File generated by k3s. DO NOT EDIT.\n" + theirs}, "mirrors docker.io endpoint"},
		"Talos":   {files{"/etc/cri/conf.d/hosts/docker.io/hosts.toml": theirs}, "machine registries mirrors docker.io endpoints"},
		"kOps":    {nil, "spec containerd registryMirrors docker.io"},
	} {
		m := boot(t, stock).with(c.files)
		offer := offerIn(m.refusal(containerd.Daemon{Release: m.release}.Ensure(wishes["mirror"].intent)))
		want := []string{"https://mirror.example", "https://cluster.example"}
		assert.Equal(t, want, m.parse(tree.YAML, offer).Get(strings.Fields(c.key)...).Strings(), offer)
	}
}

func TestOfferedMirrorsKeepTheirPathsAndOrder(t *testing.T) {
	const generated = "# File generated by k3s. DO NOT EDIT.\n[host.'https://127.0.0.1:6443/v2']\n[host.'https://cluster.example/v2']\n"
	const listed = "mirrors: {docker.io: {endpoint: [cluster.example]}}"
	asked := []string{"https://a.example/proxy", "https://cluster.example", "https://b.example/v2/hub"}
	for stock, c := range map[string]struct {
		files       files
		key, theirs string
	}{
		"k3s":     {files{k3sMirrors: listed}, "mirrors docker.io endpoint", "cluster.example"},
		"k3s 1.7": {files{k3sMirrors: listed, k3sFolder + "certs.d/docker.io/hosts.toml": generated}, "mirrors docker.io endpoint", "cluster.example"},
		"Talos":   {files{"/etc/cri/conf.d/hosts/docker.io/hosts.toml": "[host.'https://cluster.example']\n"}, "machine registries mirrors docker.io endpoints", "https://cluster.example/v2"},
		"kOps":    {nil, "spec containerd registryMirrors docker.io", "https://cluster.example"},
	} {
		m := boot(t, stock).with(c.files)
		intent := runtimeconfig.Intent{Registries: []runtimeconfig.Registry{{Host: "docker.io", Mirrors: asked}}}
		offer := offerIn(m.refusal(containerd.Daemon{Release: m.release}.Ensure(intent)))
		settings := m.parse(tree.YAML, offer)
		want := []string{"https://a.example/proxy/v2", c.theirs, "https://b.example/v2/hub"}
		assert.Equal(t, want, settings.Get(strings.Fields(c.key)...).Strings(), offer)
		assert.Equal(t, stock == "Talos", settings.Get("machine", "registries", "mirrors", "docker.io", "overridePath").True(), offer)
	}
}

func TestMirrorsThatK3sHasWrittenNeedNoChange(t *testing.T) {
	const capabilities = "  capabilities = ['pull', 'resolve']\n"
	m := boot(t, "k3s").with(files{k3sFolder + "certs.d/docker.io/hosts.toml": "# File generated by k3s. DO NOT EDIT.\n[host]\n" +
		"[host.'https://a.example/v2']\n" + capabilities +
		"[host.'https://b.example/proxy/v2']\n  override_path = true\n" + capabilities})
	registry := runtimeconfig.Registry{Host: "docker.io", Mirrors: []string{"https://a.example", "https://b.example/proxy"}}
	assert.Empty(t, m.apply(containerd.Daemon{Release: m.release}.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{registry}})))
}

func TestAByteOrderMarkInAGeneratedFileGoesAtTheNextStart(t *testing.T) {
	for stock, file := range map[string]string{"k3s": k3sFile, "EKS": mainFile} {
		m := boot(t, stock)
		m.files[file] = "\ufeff" + m.files[file]
		assert.Equal(t, runtimeconfig.Runs, m.inspect(containerd.Daemon{Release: m.release}).Outcome, stock)
	}
}

func TestK3sSwitchesReachTheBase(t *testing.T) {
	const last = "+[" + cri3 + "]\nenable_selinux = true\ndevice_ownership_from_security_context = false\n"
	m := boot(t, "k3s").with(files{k3sFile: last, k3sOptions: "selinux: false\nnonroot-devices: yes\n"})
	loaded := m.inspect(containerd.Daemon{Release: m.release})
	for key, want := range map[string]bool{"enable_selinux": false, "device_ownership_from_security_context": true} {
		settings := loaded.Explain(runtimeconfig.Path{key})
		require.Len(t, settings, 1)
		assert.Equal(t, want, tree.Ref(settings[0].Value).Node().True(), key)
	}
}

func TestTalosTakesADocumentSince114(t *testing.T) {
	m := boot(t, "Talos").with(files{"/etc/os-release": "ID=talos\nVERSION_ID=v1.14.0\n"})
	daemon := containerd.Daemon{Release: m.release}
	offer := offerIn(m.refusal(addYouki(daemon)))
	assert.Contains(t, offer, "kind: CRICustomizationConfig")
	m.accept(m, offer)
	assert.Subset(t, slices.Collect(maps.Keys(m.servedAfterRestart(daemon).Runtimes)), []string{"youki", "runsc"})
}

func TestTheTextOfferedOnNixOS(t *testing.T) {
	m := boot(t, "NixOS")
	offer := offerIn(m.refusal(containerd.Daemon{Release: m.release}.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "a", Binary: "/opt/${x}"}}, Default: "a",
	})))
	const table = `"plugins"."io.containerd.grpc.v1.cri"."containerd".`
	assert.Contains(t, offer, "virtualisation.containerd.settings = {\n")
	assert.Contains(t, offer, table+`"default_runtime_name" = lib.mkForce "a";`)
	assert.Contains(t, offer, table+`"runtimes"."a"."options"."BinaryName" = "/opt/\${x}";`)
}

func TestAnUpgradeOfK0sIsCheckedAgainstItsDropIns(t *testing.T) {
	m := boot(t, "k0s 1.35")
	m.apply(addYouki(containerd.Daemon{Release: m.release}))
	m.restart()
	upgraded := m.inspect(containerd.Daemon{Release: "2.3.3"})
	assert.Equal(t, runtimeconfig.Exits, upgraded.Outcome)
	assert.Equal(t, k0sFolder+"zz-runtimeconfig.toml", upgraded.Findings.Errors()[0].File)

	// The owner's next run mends it.
	m.release = "2.3.3"
	daemon := containerd.Daemon{Release: m.release}
	m.apply(addYouki(daemon))
	assert.Contains(t, m.servedAfterRestart(daemon).Runtimes, "youki")
}

func TestOwnersShareADistribution(t *testing.T) {
	for _, stock := range []string{"k3s", "k3s 2.0", "k0s", "k0s 1.35", "MicroK8s", "EKS", "EKS AL2", "Flatcar", "OpenShift"} {
		for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
			t.Run(stock+"/"+order[0], func(t *testing.T) {
				m := boot(t, stock)
				daemon, original := m.discover().Daemon, maps.Clone(m.files)
				for _, m.owner = range []string{"a", "b"} {
					own := runtimeconfig.Runtime{Name: m.owner, Binary: "/opt/youki"}
					m.apply(daemon.Ensure(runtimeconfig.Intent{Runtimes: append([]runtimeconfig.Runtime{own}, youki...), Default: m.owner}))
					m.restart()
				}
				m.owner = order[0]
				m.apply(runtimeconfig.Revert(daemon))
				left := m.servedAfterRestart(daemon)
				assert.Equal(t, order[1], left.Default)
				assert.Contains(t, left.Runtimes, "youki")
				assert.NotContains(t, left.Runtimes, order[0])
				m.owner = order[1]
				m.apply(runtimeconfig.Revert(daemon))
				m.restart()
				assert.Equal(t, original, m.files)
			})
		}
	}
}

func TestEKSKeepsWhatTheUserDataGave(t *testing.T) {
	in := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "runsc", PodAnnotations: []string{"ours"}}}, Default: "runc"}
	given := nodeConfig(declaring(cri2, "runsc") + "pod_annotations = ['theirs']\n[" + cri2 + ".containerd]\ndefault_runtime_name = 'runsc'\n")
	multipart := "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws\n\n" + given + "\n--B--\n"
	for name, copied := range map[string]string{"from the cache": "", "from cloud-init": multipart} {
		t.Run(name, func(t *testing.T) {
			m := boot(t, "EKS").with(files{userData: given, "/var/lib/cloud/instance/user-data.txt": copied})
			daemon := containerd.Daemon{Release: m.release}
			want := m.servedAfterRestart(daemon)
			want.Default = "runc"
			m.checkLasts(daemon, in, want)
		})
	}
}

func TestOwnersShareAnImportOnEKS(t *testing.T) {
	m := boot(t, "EKS").with(files{userData: ""})
	m.release = "2.2.7"
	m.restart()
	daemon := containerd.Daemon{Release: m.release}
	for _, m.owner = range []string{"a", "b"} {
		in := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: m.owner, Binary: "/opt/youki"}}}
		m.apply(runtimeconfig.Policy{DropIn: "/etc/containerd/conf.d/" + m.owner + ".toml"}.For(daemon.Ensure(in)))
		m.restart()
	}
	m.owner = "a"
	m.apply(runtimeconfig.Revert(daemon))
	assert.Equal(t, map[string]string{"runc": "/usr/sbin/runc", "b": "/opt/youki"}, m.servedAfterRestart(daemon).Runtimes)
}

func TestK3sWithoutAUnitTakesADefault(t *testing.T) {
	m := boot(t, "k3s 2.0").with(files{units + "k3s.service": ""})
	daemon := containerd.Daemon{Release: m.release}
	want := m.servedAfterRestart(daemon)
	want.Default = "crun"
	m.checkLasts(daemon, runtimeconfig.Intent{Default: "crun"}, want)
}

func TestAnOfferSaysThatItsSecretsAreMasked(t *testing.T) {
	const login = "+[" + images + ".registry.configs.'r.example'.auth]\npassword = 'hunter2'\n"
	m := boot(t, "Talos").with(files{"/etc/cri/conf.d/20-customization.part": login})
	m.restart()
	offer := offerIn(m.refusal(addYouki(containerd.Daemon{Release: m.release})))
	assert.Contains(t, offer, "# Secrets are masked")
	assert.NotContains(t, offer, "hunter2")
}

func TestAMirrorGoesToTheFolderThatK3sWillName(t *testing.T) {
	m := boot(t, "k3s 2.0")
	m.files[k3sFile] = strings.Replace(m.files[k3sFile], k3sFolder+"certs.d", "/etc/containerd/certs.d", 1)
	changed := m.apply(containerd.Daemon{Release: m.release}.Ensure(wishes["mirror"].intent))
	assert.Equal(t, []string{k3sFolder + "certs.d/docker.io/hosts.toml"}, changed)
}

func TestARuntimeLeavesThoughAnotherOwnerSetsTheCgroupDriver(t *testing.T) {
	for _, stock := range []string{"k3s", "k0s", "MicroK8s", "EKS", "EKS AL2", "Flatcar"} {
		for _, driver := range []runtimeconfig.CgroupDriver{runtimeconfig.Systemd, runtimeconfig.Cgroupfs} {
			t.Run(stock+"/"+string(driver), func(t *testing.T) {
				m := boot(t, stock)
				daemon := containerd.Daemon{Release: m.release}
				m.apply(addYouki(daemon))
				m.owner = "other"
				m.apply(daemon.Ensure(runtimeconfig.Intent{CgroupDriver: driver}))
				m.restart()
				m.owner = "owner"
				m.apply(runtimeconfig.Revert(daemon))
				assert.NotContains(t, m.servedAfterRestart(daemon).Runtimes, "youki")
				assert.Equal(t, driver, m.inspect(daemon).CgroupDriver)
			})
		}
	}
}

func TestAStateFileLasts(t *testing.T) {
	const text = "owner: owner\nruntimes: [{name: youki, binary: /opt/youki}]\nsettings: {containerd: {metrics: {grpc_histogram: true}}}\n"
	file, err := state.Parse("state.yaml", []byte(text))
	require.NoError(t, err)
	for _, stock := range []string{"k3s 1.7", "k3s", "k0s 1.35", "k0s", "MicroK8s", "EKS", "EKS 2.3", "EKS AL2", "Flatcar"} {
		t.Run(stock, func(t *testing.T) {
			m := boot(t, stock)
			daemon := containerd.Daemon{Release: m.release}
			m.apply(file.Edit(daemon))
			assert.Contains(t, m.servedAfterRestart(daemon).Runtimes, "youki")
			assert.Empty(t, m.apply(file.Edit(daemon)))
		})
	}
}
