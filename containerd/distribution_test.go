package containerd

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/loading"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	k3sFolder = "/var/lib/rancher/k3s/agent/etc/containerd/"
	k3sOption = "/etc/rancher/k3s/config.yaml.d/zz-runtimeconfig.yaml"
	eksSource = "/etc/eks/containerd/containerd-config.toml"
)

// distributed is a node, and a stand-in for its distribution's start.
type distributed struct {
	*testing.T
	daemon Daemon
	files  testnode.Files
	start  func(*distributed)
}

func (n *distributed) plan(owner string, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	n.Helper()
	plan, err := runtimeconfig.NewPlan(n.files.FS(), owner, edit)
	require.NoError(n, err)
	return plan
}

func (n *distributed) apply(owner string, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	n.Helper()
	plan := n.plan(owner, edit)
	n.files = testnode.Read(n, plan.After())
	return plan
}

func (n *distributed) refused(in runtimeconfig.Intent) runtimeconfig.Finding {
	n.Helper()
	_, err := runtimeconfig.NewPlan(n.files.FS(), "owner", n.daemon.Ensure(in))
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(n, err, &refused)
	return refused.Findings[0]
}

// loaded is what containerd makes of the files as they are, once the distribution has started.
func (n *distributed) loaded() *loading.Prediction {
	n.Helper()
	n.start(n)
	var p *loading.Prediction
	n.plan("", n.daemon.engine().Run(func(l *engine.Launch) (*engine.Result, error) {
		likeliest, err := l.Likeliest()
		p, _ = likeliest.(*loading.Prediction)
		return nil, err
	}))
	require.Equal(n, runtimeconfig.Runs, p.Outcome, "%v", p.Faults)
	return p
}

func parseTOML(t testing.TB, text string) *document.Document {
	doc, err := document.Parse("", []byte(text), tree.TOML)
	require.NoError(t, err)
	return doc
}

// requireLasts checks an intent through plan, start, plan again and revert, and returns the applied node.
func (n *distributed) requireLasts(in runtimeconfig.Intent) testnode.Files {
	n.Helper()
	original := maps.Clone(n.files)
	assert.Equal(n, runtimeconfig.Restart, n.apply("owner", n.daemon.Ensure(in)).Activation())
	applied := maps.Clone(n.files)
	predicted, err := n.daemon.Inspect(n.files.FS())
	require.NoError(n, err)
	again := n.plan("owner", n.daemon.Ensure(in))
	require.True(n, again.Empty(), "before the start: %s", again.Diff())
	assert.Equal(n, original, testnode.Read(n, n.plan("owner", runtimeconfig.Revert(n.daemon)).After()))

	p := n.loaded()
	for _, r := range in.Runtimes {
		assert.Equal(n, r.Binary, p.Get(schema.RuntimesSetting).Get(r.Name, "options", "BinaryName").Str())
		assert.Equal(n, r.Binary, predicted.Runtimes[r.Name].Binary)
	}
	assert.Equal(n, predicted.Default, p.Get(schema.DefaultRuntimeSetting).Str())
	if in.Default != "" {
		assert.Equal(n, in.Default, predicted.Default)
	}
	again = n.plan("owner", n.daemon.Ensure(in))
	require.True(n, again.Empty(), "after the start: %s", again.Diff())

	n.apply("owner", runtimeconfig.Revert(n.daemon))
	reverted := n.loaded()
	n.files = original
	assert.Empty(n, tree.Moved(n.loaded().Settings(), reverted.Settings()))
	return applied
}

func runtimeNamed(name, binary string) runtimeconfig.Intent {
	return runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: name, Binary: binary}}}
}

func asDefault(in runtimeconfig.Intent) runtimeconfig.Intent {
	in.Default = in.Runtimes[0].Name
	return in
}

// The stand-ins for k3s's base templates use the names of its fields.
const (
	k3sRuntimes = `
[plugins.CRI.containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options.SystemdCgroup = {{ .SystemdCgroup }}
[plugins.CRI.containerd.runtimes.runhcs-wcow-process]
  runtime_type = "io.containerd.runhcs.v1"
{{ range $name, $runtime := .ExtraRuntimes }}
[plugins.CRI.containerd.runtimes.'{{ $name }}']
  runtime_type = "{{ $runtime.RuntimeType }}"
  options = { BinaryName = "{{ $runtime.BinaryName }}", SystemdCgroup = {{ $.SystemdCgroup }} }
{{ end }}`
	k3sBase2 = `version = 2
[plugins.CRI]
  sandbox_image = "registry.example/pause:3.6"
[plugins.CRI.containerd]
  snapshotter = "overlayfs"
  {{ with .NodeConfig.DefaultRuntime }}default_runtime_name = "{{ . }}"{{ end }}` + k3sRuntimes
	k3sBase3 = `version = 3
IMPORTS
{{ with .NodeConfig.DefaultRuntime }}
[plugins.CRI.containerd]
  default_runtime_name = "{{ . }}"
{{ end }}` + k3sRuntimes
)

// newK3s returns a started k3s that finds the given runtimes, by name and binary.
func newK3s(t *testing.T, release, imports string, finds map[string]string) *distributed {
	n := &distributed{T: t, daemon: Daemon{Release: release}, files: testnode.Files{
		"/etc/systemd/system/k3s.service": "[Service]\nExecStart=/usr/local/bin/k3s server\n",
	}}
	n.start = func(n *distributed) {
		type runtime struct{ RuntimeType, BinaryName string }
		data := struct {
			NodeConfig    struct{ DefaultRuntime string }
			SystemdCgroup bool
			ExtraRuntimes map[string]runtime
		}{SystemdCgroup: true, ExtraRuntimes: map[string]runtime{}}
		for name, binary := range finds {
			n.files[binary], data.ExtraRuntimes[name] = "#!/bin/sh\n", runtime{schema.RuncShim, binary}
		}
		options, err := document.Parse("", []byte(n.files[k3sOption]), tree.YAML)
		require.NoError(t, err)
		if data.NodeConfig.DefaultRuntime = options.Root().Get("default-runtime").Str(); data.NodeConfig.DefaultRuntime != "" {
			require.Contains(t, finds, data.NodeConfig.DefaultRuntime, "k3s does not start")
		}
		name, base := "config.toml.tmpl", strings.ReplaceAll(k3sBase2, "CRI", tree.Quote(schema.PluginCRI))
		if _, old := n.files[k3sFolder+name]; release >= "2" && !old {
			name, base = "config-v3.toml.tmpl", strings.NewReplacer("CRI", tree.Quote(schema.PluginCRIRuntime), "IMPORTS", imports).Replace(k3sBase3)
		}
		text, custom := n.files[k3sFolder+name]
		if !custom {
			text = base
		}
		parsed := template.Must(template.New("").Parse(text))
		template.Must(parsed.New("base").Parse(base))
		var rendered strings.Builder
		require.NoError(t, parsed.Execute(&rendered, data))
		n.files[k3sFolder+"config.toml"] = rendered.String()
	}
	n.start(n)
	return n
}

const (
	k3sImports = `imports = ["` + k3sFolder + `config-v3.toml.d/*.toml"]`
	gpuRuntime = "/usr/bin/nvidia-container-runtime"
)

func changedFiles(before, after testnode.Files) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] && !strings.HasPrefix(name, "/var/lib/runtimeconfig/") {
			names = append(names, name)
		}
	}
	return names
}

func TestLastingOnK3s(t *testing.T) {
	const hostile = `/opt/{{{ .Program }}/"` + "`" + `# runtimeconfig:x`
	kata, gpu := runtimeNamed("kata", "/opt/kata"), asDefault(runtimeNamed("nvidia", gpuRuntime))
	v2, v3, dropIn := k3sFolder+"config.toml.tmpl", k3sFolder+"config-v3.toml.tmpl", k3sFolder+"config-v3.toml.d/zz-runtimeconfig.toml"
	for name, c := range map[string]struct {
		release, imports string
		in               runtimeconfig.Intent
		changed          string
	}{
		"version 2":             {"1.7.35", "", kata, v2},
		"unknown release":       {"", "", kata, v2},
		"version 3":             {"2.1.5", "", kata, v3},
		"imports":               {"2.2.7", k3sImports, kata, dropIn},
		"text stays text":       {"1.7.35", "", runtimeNamed(`{{ end }}"`, hostile), v2},
		"found default":         {"1.7.35", "", gpu, k3sOption},
		"found default, 3":      {"2.2.7", k3sImports, gpu, k3sOption},
		"other default":         {"2.1.5", "", asDefault(kata), v3},
		"other default, import": {"2.2.7", k3sImports, asDefault(kata), dropIn},
	} {
		t.Run(name, func(t *testing.T) {
			n := newK3s(t, c.release, c.imports, map[string]string{"nvidia": gpuRuntime})
			applied := n.requireLasts(c.in)
			assert.Equal(t, []string{c.changed}, changedFiles(n.files, applied))
		})
	}
}

func TestHealthyK3sHasNoFindings(t *testing.T) {
	for _, release := range []string{"1.7.35", "2.2.7"} {
		n := newK3s(t, release, k3sImports, map[string]string{"nvidia": gpuRuntime})
		loaded, err := n.daemon.Inspect(n.files.FS())
		require.NoError(t, err)
		assert.Empty(t, loaded.Findings)
	}
}

func TestK3sPositionsAreOnDisk(t *testing.T) {
	n := newK3s(t, "1.7.35", "", map[string]string{"nvidia": gpuRuntime})
	in := runtimeNamed("kata", "/opt/kata")
	in.Default = "nvidia"
	n.apply("owner", n.daemon.Ensure(in))
	loaded, err := n.daemon.Inspect(n.files.FS())
	require.NoError(t, err)
	lineAt := func(at runtimeconfig.Position) string { return strings.Split(n.files[at.File], "\n")[at.Line-1] }
	for _, name := range []string{"runc", "nvidia", "kata"} {
		assert.Contains(t, lineAt(loaded.Runtimes[name].Position), name)
	}
	assert.Contains(t, lineAt(loaded.Findings[0].Position), "/opt/kata")
	assert.Zero(t, loaded.Explain(runtimeconfig.Path{"default_runtime_name"})[0].Origin.Line)
}

func TestK3sKeepsOtherPeoplesTemplate(t *testing.T) {
	const theirs = "[plugins.\"" + schema.PluginCRI + "\".containerd.runtimes.theirs]\nruntime_type = \"io.containerd.runsc.v1\""
	for name, text := range map[string]string{
		"extends the base": "{{- template \"base\" . -}}\r\n" + theirs,
		"whole template":   strings.ReplaceAll(k3sBase2, "CRI", tree.Quote(schema.PluginCRI)) + theirs + "\n",
		"plain file":       "version = 2\n[plugins.\"" + schema.PluginCRI + "\".containerd.runtimes.runc]\nruntime_type = \"" + schema.RuncShim + "\"\n" + theirs + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			n := newK3s(t, "1.7.35", "", nil)
			n.files[k3sFolder+"config.toml.tmpl"] = text
			n.start(n)
			applied := n.requireLasts(runtimeNamed("kata", "/opt/{{kata}}"))
			assert.True(t, strings.HasPrefix(applied[k3sFolder+"config.toml.tmpl"], text))
		})
	}
}

func TestK3sComesToDeclareTheRuntime(t *testing.T) {
	finds := map[string]string{}
	n, in := newK3s(t, "1.7.35", "", finds), runtimeNamed("nvidia-cdi", gpuRuntime+".cdi")
	n.apply("owner", n.daemon.Ensure(in))
	finds["nvidia-cdi"] = gpuRuntime + ".cdi"
	assert.True(t, n.loaded().Get(schema.RuntimesSetting).Get("nvidia-cdi", "options", "SystemdCgroup").True())
	assert.True(t, n.plan("owner", n.daemon.Ensure(in)).Empty())
}

func TestK3sDefaultChangesItsPlace(t *testing.T) {
	n := newK3s(t, "2.1.5", "", map[string]string{"nvidia": gpuRuntime})
	for _, name := range []string{"nvidia", "kata", "nvidia", "runc"} {
		in := runtimeNamed("kata", "/opt/kata")
		in.Default = name
		n.apply("owner", n.daemon.Ensure(in))
		assert.Equal(t, name, n.loaded().Get(schema.DefaultRuntimeSetting).Str())
	}
}

func TestK3sOwnersLeaveInAnyOrder(t *testing.T) {
	for _, imports := range []string{"", k3sImports} {
		for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
			n := newK3s(t, "2.2.7", imports, nil)
			original := maps.Clone(n.files)
			for _, owner := range []string{"a", "b"} {
				in := asDefault(runtimeNamed(owner, "/opt/"+owner))
				in.Runtimes = append(in.Runtimes, runtimeconfig.Runtime{Name: "shared", Binary: "/opt/shared"})
				n.apply(owner, n.daemon.Ensure(in))
				n.start(n)
			}
			n.apply(order[0], runtimeconfig.Revert(n.daemon))
			p := n.loaded()
			assert.Len(t, p.Get(schema.RuntimesSetting).Members(), 4)
			assert.Equal(t, "/opt/shared", p.Get(schema.RuntimesSetting).Get("shared", "options", "BinaryName").Str())
			assert.Equal(t, order[1], p.Get(schema.DefaultRuntimeSetting).Str())
			n.apply(order[1], runtimeconfig.Revert(n.daemon))
			n.start(n)
			assert.Equal(t, original, n.files)
		}
	}
}

func TestK3sRefusesWhatWouldNotLast(t *testing.T) {
	n := newK3s(t, "1.7.35", "", map[string]string{"nvidia": gpuRuntime})
	n.files["/usr/bin/crun"] = "#!/bin/sh\n"
	for _, in := range []runtimeconfig.Intent{
		asDefault(runtimeNamed("kata", "/opt/kata")),
		runtimeNamed("nvidia", "/opt/other"),
		runtimeNamed("crun", "/opt/other"),
		{Remove: []string{"nvidia"}},
		{CDI: ptr.To(true)},
	} {
		assert.Equal(t, runtimeconfig.Code("containerd.not-lasting"), n.refused(in).Code)
	}
	in := runtimeNamed("kata", "/opt/kata")
	in.CDI = ptr.To(true)
	assert.True(t, n.plan("owner", n.daemon.Ensure(in)).Findings().Has(runtimeconfig.Code("containerd.not-lasting")))

	n.files["/etc/systemd/system/k3s.service"] = "[Service]\nExecStart=/usr/local/bin/k3s server --default-runtime nvidia\n"
	assert.Equal(t, runtimeconfig.Code("containerd.not-lasting"), n.refused(runtimeconfig.Intent{Default: "runc"}).Code)
	delete(n.files, k3sFolder+"config.toml")
	assert.Equal(t, runtimeconfig.Code("containerd.unknown-rendering"), n.refused(in).Code)
}

func TestLastingOnK0s(t *testing.T) {
	const (
		main, merged, ours = "/etc/k0s/containerd.toml", "/run/k0s/containerd-cri.toml", "/etc/k0s/containerd.d/zz-runtimeconfig.toml"
		mark, glob         = "# k0s_managed=true\n", "imports = [\"/etc/k0s/containerd.d/*.toml\"]\n"
		pause              = "[plugins.\"" + schema.PluginCRI + "\"]\nsandbox_image = \"registry.example/pause\"\n"
	)
	// With containerd 1, k0s merges the drop-ins over the defaults itself.
	merge := func(n *distributed) {
		base := parseTOML(n, "version = 2\n"+pause+"containerd.runtimes.runc.runtime_type = \""+schema.RuncShim+"\"\n")
		doc, err := base.Become(tree.DeepMerge(base.Root(), parseTOML(n, n.files[ours]).Root()))
		require.NoError(t, err)
		n.files[merged] = string(doc.Bytes())
	}
	for name, c := range map[string]struct{ release, text, changed string }{
		"imports":      {"2.2.7", mark + "version = 3\n" + glob, ours},
		"imports, 1.7": {"1.7.35", mark + "version = 2\n" + glob + pause, ours},
		"merges":       {"1.7.35", mark + "version = 2\nimports = [\"" + merged + "\"]\n", ours},
		"not managed":  {"2.2.7", "version = 3\n" + glob, main},
	} {
		t.Run(name, func(t *testing.T) {
			n := &distributed{t, Daemon{Release: c.release}, testnode.Files{main: c.text}, merge}
			n.start(n)
			applied := n.requireLasts(asDefault(runtimeNamed("kata", "/opt/kata")))
			assert.Equal(t, []string{c.changed}, changedFiles(n.files, applied))
		})
	}
}

func TestLastingOnMicroK8s(t *testing.T) {
	const args = "/var/snap/microk8s/7/args/"
	n := &distributed{t, Daemon{Release: "1.7.35"}, testnode.Files{
		"/var/snap/microk8s/current -> 7": "",
		args + "containerd-template.toml": strings.ReplaceAll(`version = 2
[plugins.CRI]
  cdi_spec_dirs = ['${SNAP_DATA}/cdi']
[plugins.CRI.containerd]
  default_runtime_name = '${RUNTIME}'
[plugins.CRI.containerd.runtimes.runc]
  runtime_type = '${RUNTIME_TYPE}'
`, "CRI", tree.Quote(schema.PluginCRI)),
	}, func(n *distributed) {
		sed := strings.NewReplacer("${RUNTIME}", "runc", "${RUNTIME_TYPE}", schema.RuncShim, "${SNAP_DATA}", "/var/snap/microk8s/current")
		n.files[args+"containerd.toml"] = sed.Replace(n.files[args+"containerd-template.toml"])
	}}
	n.start(n)
	in := runtimeNamed("${RUNTIME}", "/opt/${RUNTIME}/bin")
	in.CDISpecDirs = []string{"/var/snap/microk8s/current/cdi", "/etc/cdi"}
	applied := n.requireLasts(in)
	assert.Equal(t, []string{args + "containerd-template.toml"}, changedFiles(n.files, applied))
	for _, kept := range []string{"'${RUNTIME}'", "'${RUNTIME_TYPE}'", "'${SNAP_DATA}/cdi'"} {
		assert.Contains(t, applied[args+"containerd-template.toml"], kept)
	}
}

func TestLastingOnEKS(t *testing.T) {
	for name, live := range map[string]string{"equal files": "", "the package's file": "# version = 2\n"} {
		t.Run(name, func(t *testing.T) {
			restarts := 0
			n := &distributed{t, Daemon{Release: "1.7.35"}, testnode.Load(t, "eks-bootstrap-race"), func(n *distributed) {
				n.files[eksSource] = strings.ReplaceAll(n.files[eksSource], "SANDBOX_IMAGE", "registry.example/eks/pause:3.5")
				if n.files[eksSource] != n.files[schema.DefaultConfigPath] {
					n.files[schema.DefaultConfigPath] = n.files[eksSource]
					restarts++
				}
			}}
			if n.files = testnode.Read(t, n.files.FS()); live != "" {
				n.files[schema.DefaultConfigPath] = live
			}
			in := asDefault(runtimeNamed("kata", "/opt/SANDBOX_IMAGE"))
			applied := n.requireLasts(in)
			assert.Contains(t, applied[eksSource], `sandbox_image = "SANDBOX_IMAGE"`)

			n.files, restarts = applied, 0
			n.apply("plain", n.daemon.Ensure(asDefault(runtimeNamed("crun", "/usr/bin/crun"))))
			n.start(n)
			assert.Equal(t, 1, restarts)

			// The script runs once, so nothing mends the copy that a revert leaves.
			n.apply("owner", runtimeconfig.Revert(n.daemon))
			assert.Equal(t, n.files[eksSource], n.files[schema.DefaultConfigPath])
			n.apply("plain", runtimeconfig.Revert(n.daemon))
			assert.Equal(t, testnode.Read(t, testnode.Load(t, "eks-bootstrap-race").FS())[schema.DefaultConfigPath], n.files[schema.DefaultConfigPath])
		})
	}
}

func TestNoLastingEdit(t *testing.T) {
	for owner, files := range map[string]testnode.Files{
		"EKS AL2023":   {"/usr/bin/nodeadm": ""},
		"Talos":        {"/etc/os-release": "ID=talos\n", "/etc/cri/containerd.toml": "version = 3\n"},
		"Bottlerocket": {"/etc/os-release": "ID=bottlerocket\n"},
		"GKE":          {"/home/kubernetes/kube-env": ""},
		"AKS":          {"/opt/azure/containers/provision.sh": ""},
	} {
		t.Run(owner, func(t *testing.T) {
			files[schema.DefaultConfigPath] = "version = 3\n"
			n := &distributed{T: t, daemon: Daemon{Release: "2.2.7"}, files: files}
			assert.True(t, n.plan("owner", n.daemon.Ensure(runtimeconfig.Intent{Default: "runc"})).Empty())

			f := n.refused(runtimeNamed("kata", "/opt/a: #b"))
			assert.Equal(t, runtimeconfig.Code("containerd.owned-elsewhere"), f.Code)
			assert.Contains(t, f.Message, owner)
			_, snippet, _ := strings.Cut(f.Remedy, "\n\n")
			if path := map[string]string{"EKS AL2023": "spec containerd config", "Talos": "machine files 0 content"}[owner]; path != "" {
				input, err := document.Parse("", []byte(snippet), tree.YAML)
				require.NoError(t, err)
				snippet = input.Root().Get(strings.Fields(path)...).Str()
			}
			runtimes := parseTOML(t, snippet).Root().Get(schema.RuntimesSetting[3]...)
			assert.Equal(t, "/opt/a: #b", runtimes.Get("kata", "options", "BinaryName").Str())
		})
	}
}
