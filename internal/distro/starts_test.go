package distro_test

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// These stand in for the distributions' own programs, and share no code with the product's
// predictions. What is not on a real node, such as the user data, is under /off-node.

const (
	mainFile = "/etc/containerd/config.toml"
	cri2     = `plugins."io.containerd.grpc.v1.cri"`
	cri3     = `plugins."io.containerd.cri.v1.runtime"`
	images   = `plugins."io.containerd.cri.v1.images"`
	userData = "/off-node/user-data"
	// offConfig is containerd's file as the input off the node makes it.
	offConfig = "/off-node/config.toml"
)

const (
	k3sFolder   = "/var/lib/rancher/k3s/agent/etc/containerd/"
	k3sRuntimes = `
[CRI.containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[CRI.containerd.runtimes.runc.options]
  SystemdCgroup = {{ .SystemdCgroup }}
{{ range $name, $runtime := .ExtraRuntimes }}
[CRI.containerd.runtimes.'{{ $name }}']
  runtime_type = "{{ $runtime.RuntimeType }}"
[CRI.containerd.runtimes.'{{ $name }}'.options]
  BinaryName = "{{ $runtime.BinaryName }}"
  SystemdCgroup = {{ $.SystemdCgroup }}
{{ end }}`
	k3sBase2 = `version = 2
[CRI]
  sandbox_image = "registry.example/pause:3.6"
[CRI.containerd]
  snapshotter = "overlayfs"
  {{ with .NodeConfig.DefaultRuntime }}default_runtime_name = "{{ . }}"{{ end }}` + k3sRuntimes + `
[CRI.registry]
  config_path = "FOLDERcerts.d"
`
	k3sBase3 = `version = 3
IMPORTS
[` + images + `.pinned_images]
  sandbox = "registry.example/pause:3.6"
{{ with .NodeConfig.DefaultRuntime }}
[CRI.containerd]
  default_runtime_name = "{{ . }}"
{{ end }}` + k3sRuntimes + `
[` + images + `.registry]
  config_path = "FOLDERcerts.d"
`
)

// startRancher returns the start of "k3s" or "rke2". It imports drop-ins from containerd 2.2 on.
func startRancher(program string) func(*machine) {
	folder := strings.Replace(k3sFolder, "k3s", program, 1)
	return func(m *machine) {
		type runtime struct{ RuntimeType, BinaryName string }
		data := struct {
			NodeConfig    struct{ DefaultRuntime string }
			SystemdCgroup bool
			ExtraRuntimes map[string]runtime
		}{SystemdCgroup: true, ExtraRuntimes: map[string]runtime{}}
		if m.files["/usr/bin/crun"] != "" {
			data.ExtraRuntimes["crun"] = runtime{"io.containerd.runc.v2", "/usr/bin/crun"}
		}
		if name := m.merged(tree.YAML, "/etc/rancher/"+program+"/config.yaml.d/*").Get("default-runtime").Str(); name != "" {
			require.Contains(m, data.ExtraRuntimes, name, "%s stops", program)
			data.NodeConfig.DefaultRuntime = name
		}
		name, base, cri, imports := "config.toml.tmpl", k3sBase2, cri2, ""
		if m.release >= "2" && m.files[folder+name] == "" {
			name, base, cri = "config-v3.toml.tmpl", k3sBase3, cri3
		}
		if m.release >= "2.2" {
			imports = `imports = ["` + folder + `config-v3.toml.d/*.toml"]`
		}
		base = strings.NewReplacer("CRI", cri, "FOLDER", folder, "IMPORTS", imports).Replace(base)
		text, isCustom := m.files[folder+name]
		if !isCustom {
			text = base
		}
		parsed := template.Must(template.New("").Parse(text))
		template.Must(parsed.New("base").Parse(base))
		var rendered strings.Builder
		require.NoError(m, parsed.Execute(&rendered, data))
		m.files[folder+"config.toml"] = rendered.String()
	}
}

const (
	k0sFile, k0sMerged = "/etc/k0s/containerd.toml", "/run/k0s/containerd-cri.toml"
	k0sFolder, k0sMark = "/etc/k0s/containerd.d/", "# k0s_managed=true\n"
)

func startK0s(m *machine) {
	isOld := func(name string) bool { return strings.Contains(m.files[name], "io.containerd.grpc.v1.cri") }
	dropIns := m.glob(k0sFolder + "*.toml")
	if m.release >= "2" {
		for _, name := range dropIns {
			require.False(m, isOld(name) || strings.Contains(m.files[name], "version = 2"), "k0s stops at %s", name)
		}
		m.files[k0sFile] = k0sMark + "version = 3\nimports = ['" + k0sFolder + "*.toml']\n"
		return
	}
	settings := m.parse(tree.TOML, "version = 2\n["+cri2+".containerd.runtimes.runc]\nruntime_type = 'io.containerd.runc.v2'\n")
	var imports []string
	for _, name := range dropIns {
		if isOld(name) {
			settings = tree.DeepMerge(settings, m.parse(tree.TOML, m.files[name]))
		} else {
			imports = append(imports, name)
		}
	}
	m.files[k0sMerged] = m.spell(settings)
	m.files[k0sFile] = k0sMark + "version = 2\nimports = " + tree.NewStrings(append(imports, k0sMerged)).JSON() + "\n"
}

const microK8sArgs = "/var/snap/microk8s/7/args/"

func startMicroK8s(m *machine) {
	sed := strings.NewReplacer("${RUNTIME}", "runc", "${RUNTIME_TYPE}", "io.containerd.runc.v2", "${SNAP_DATA}", "/var/snap/microk8s/7")
	m.files[microK8sArgs+"containerd.toml"] = sed.Replace(m.files[microK8sArgs+"containerd-template.toml"])
}

func startBootstrap(m *machine) {
	m.files[mainFile] = strings.ReplaceAll(m.files["/etc/eks/containerd/containerd-config.toml"], "SANDBOX_IMAGE", "registry.example/pause:3.5")
}

func startNodeadm(m *machine) {
	hasFolder := strings.Contains(m.files["/etc/systemd/system/nodeadm-run.service"], "nodeadm.d")
	sources := m.glob(userData + "*")
	if hasFolder {
		sources = append(sources, m.glob("/etc/eks/nodeadm.d/*.yaml")...)
	}
	input := tree.NewTable()
	for _, name := range sources {
		input = tree.DeepMerge(input, m.parse(tree.TOML, m.parse(tree.YAML, m.files[name]).Get("spec", "containerd", "config").Str()))
	}
	text := m.spell(input)
	if hasFolder {
		quoted, _ := json.Marshal(text)
		m.files["/run/eks/nodeadm/config.json"] = `{"kind": "NodeConfig", "spec": {"containerd": {"config": ` + string(quoted) + "}}}"
	}
	version, cri, registry := "2", cri2, cri2
	if m.release >= "2" && (text == "" || strings.Contains(text, "io.containerd.cri.v1.")) {
		version, cri, registry = "3", cri3, images
	}
	base := "version = " + version + "\n[" + registry + ".registry]\nconfig_path = '/etc/containerd/certs.d'\n" +
		"[" + cri + ".containerd]\ndefault_runtime_name = 'runc'\n[" + cri + ".containerd.runtimes.runc]\n" +
		"runtime_type = 'io.containerd.runc.v2'\noptions = { BinaryName = '/usr/sbin/runc', SystemdCgroup = true }\n"
	m.files[mainFile] = m.spell(tree.DeepMerge(m.parse(tree.TOML, base), input))
	if m.release >= "2" && version == "2" {
		doc, err := runtimeconfig.Parse(mainFile, []byte(m.files[mainFile]), runtimeconfig.TOML)
		require.NoError(m, err)
		migrated, _, err := containerd.Migrate(doc, 3)
		require.NoError(m, err)
		// The real command also writes out every default, such as these.
		m.files[mainFile] = "oom_score = 0\nrequired_plugins = []\n" + string(migrated.Bytes())
		if m.release >= "2.2" && input.Get("imports") == nil {
			m.files[mainFile] = "imports = ['/etc/containerd/conf.d/*.toml']\n" + m.files[mainFile]
		}
	}
}

func acceptNodeConfig(m *machine, offer string) { m.files[userData+"-more"] = offer }

func startTalos(m *machine) {
	m.files["/etc/cri/conf.d/cri.toml"] = m.spell(m.merged(tree.TOML, "/etc/cri/conf.d/*.part"))
}

func acceptMachineConfig(m *machine, offer string) {
	config := m.parse(tree.YAML, offer)
	if config.Get("kind").Str() == "CRICustomizationConfig" {
		m.files["/etc/cri/conf.d/"+config.Get("name").Str()+".part"] = config.Get("content").Str()
	}
	for _, file := range config.Get("machine", "files").Items() {
		m.files[file.Get("path").Str()] = file.Get("content").Str()
	}
}

func startFromOffNode(m *machine) { m.files[mainFile] = m.files[offConfig] }

func acceptTOML(m *machine, offer string) {
	m.files[offConfig] = m.spell(tree.DeepMerge(m.parse(tree.TOML, m.files[offConfig]), m.parse(tree.TOML, offer)))
}

func acceptKopsSpec(m *machine, offer string) {
	spec := m.parse(tree.YAML, offer).Get("spec", "containerd")
	settings := m.parse(tree.TOML, m.files[offConfig])
	for _, addition := range spec.Get("configAdditions").Members() {
		require.Contains(m, []tree.Kind{tree.String, tree.Int}, addition.Kind, "kOps takes no other type")
		record := csv.NewReader(strings.NewReader(addition.Key))
		record.Comma = '.'
		key, err := record.Read()
		require.NoError(m, err)
		if addition.Text == "true" || addition.Text == "false" {
			addition = tree.NewBool(addition.Text == "true")
		}
		settings = tree.Put(settings, key, addition.Detached())
	}
	m.files[offConfig] = m.spell(settings)
	if override := spec.Get("configOverride"); override != nil {
		m.files[offConfig] = override.Str()
	}
}

// glob returns the names of the node's files that match, in order.
func (m *machine) glob(pattern string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return !matches
	})
}

func (m *machine) merged(format tree.Format, pattern string) *tree.Node {
	all := tree.NewTable()
	for _, name := range m.glob(pattern) {
		all = tree.DeepMerge(all, m.parse(format, m.files[name]))
	}
	return all
}
