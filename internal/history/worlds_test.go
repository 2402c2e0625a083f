package history

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// world is a kind of node, and how things are said and done on it.
type world struct {
	name   string
	daemon runtimeconfig.Daemon
	// releases are those that the node runs in turn.
	releases []string
	// starts are the nodes that a history may start from.
	starts []testnode.Files
	// builtIn is the default runtime that nobody has to ask for.
	builtIn string
	// option is a key that a runtime can have, with a path as its value.
	option func(path string) runtimeconfig.Runtime
	// setText and addItem are typed updates of a string and of a list. They are nil where no such edit lasts.
	setText, addItem func(daemon runtimeconfig.Daemon, value string) runtimeconfig.Edit
	// chores are what a person does to the files without changing their meaning.
	chores map[string]func(*history)
	// tune adds a line to a runtime by hand. If it is nil, a one-off plan sets the option.
	tune func(h *history, runtime, path string)
	// boot is what the distribution does at each start.
	boot func(*history)
}

var worlds = []world{containerdWorld(), dockerWorld(), crioWorld(), podmanWorld(), k3sWorld("k3s-template", ""), k3sWorld("k3s-drop-ins", k3sImports)}

// with returns a node that has every program that a history names, and these files.
func with(files testnode.Files) testnode.Files {
	node := testnode.Files{"/usr/bin/runc": "#!", "/usr/bin/crun": "#!", "/usr/bin/conmon": "#!"}
	for _, name := range append([]string{"common", "own"}, owners...) {
		node["/opt/"+name], node["/opt/"+name+"2"] = "#!", "#!"
	}
	maps.Copy(node, files)
	return node
}

func withItem(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

const (
	containerdFile = "/etc/containerd/config.toml"
	containerdRunc = "version = 2\n\n# Ours.\n[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc]\n" +
		"  runtime_type = 'io.containerd.runc.v2'\n  [plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc.options]\n" +
		"    SystemdCgroup = true\n"
)

func rootOption(path string) runtimeconfig.Runtime {
	return runtimeconfig.Runtime{Options: map[string]any{"Root": path}}
}

func containerdWorld() world {
	configure := func(d runtimeconfig.Daemon, change func(*containerd.CRI)) runtimeconfig.Edit {
		return d.(containerd.Daemon).Configure(func(c *containerd.Config) error { change(&c.CRI); return nil })
	}
	return world{
		name: "containerd", daemon: containerd.Daemon{}, releases: []string{"1.7.35", "2.2.7", "2.4.2"}, builtIn: "runc",
		starts: []testnode.Files{with(nil), with(testnode.Files{containerdFile: "version = 2\n"}), with(testnode.Files{containerdFile: containerdRunc})},
		option: rootOption,
		setText: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *containerd.CRI) { c.SandboxImage = value })
		},
		addItem: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *containerd.CRI) { c.CDISpecDirs = withItem(c.CDISpecDirs, value) })
		},
		chores: map[string]func(*history){
			"reformats": reformatTOML("/etc/containerd/"),
			"respells":  replaceIn("/etc/containerd/", "BinaryName", "binaryname"),
			"migrates":  migrate,
			"moves the file into a drop-in": func(h *history) {
				const dropIn = "/etc/containerd/conf.d/50-site.toml"
				version := h.versionLine()
				if h.files[dropIn] == "" && version != "" {
					h.files[dropIn] = h.files[containerdFile]
					h.files[containerdFile] = version + "imports = ['/etc/containerd/conf.d/*.toml']\n"
				}
			},
		},
	}
}

func (h *history) versionLine() string {
	for line := range strings.Lines(h.files[containerdFile]) {
		if strings.HasPrefix(line, "version") {
			return line
		}
	}
	return ""
}

// migrate takes all files to the newest config version that the release reads.
func migrate(h *history) {
	for name, text := range h.filesIn("/etc/containerd/") {
		doc, err := containerd.Parse(name, []byte(text))
		require.NoError(h, err)
		doc, _, err = containerd.Migrate(doc, 2+h.upgrades)
		require.NoError(h, err)
		h.files[name] = string(doc.Bytes())
	}
}

func reformatTOML(folder string) func(*history) {
	return func(h *history) {
		for name, text := range h.filesIn(folder) {
			var settings map[string]any
			require.NoError(h, toml.Unmarshal([]byte(text), &settings))
			formatted, err := toml.Marshal(settings)
			require.NoError(h, err)
			h.files[name] = string(formatted)
		}
	}
}

func replaceIn(folder, old, replacement string) func(*history) {
	return func(h *history) {
		for name, text := range h.filesIn(folder) {
			h.files[name] = strings.ReplaceAll(text, old, replacement)
		}
	}
}

func dockerWorld() world {
	const file = "/etc/docker/daemon.json"
	configure := func(d runtimeconfig.Daemon, change func(*docker.Config)) runtimeconfig.Edit {
		return d.(docker.Daemon).Configure(func(c *docker.Config) error { change(c); return nil })
	}
	return world{
		name: "docker", daemon: docker.Daemon{}, releases: []string{"25.0.6", "28.5.2", "29.7.2"}, builtIn: "runc",
		starts: []testnode.Files{with(nil), with(testnode.Files{file: "{\n\t\"debug\": true\n}"})},
		option: func(path string) runtimeconfig.Runtime { return runtimeconfig.Runtime{Args: []string{"--root", path}} },
		setText: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *docker.Config) { c.InitPath = value })
		},
		addItem: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *docker.Config) { c.DNSOpts = withItem(c.DNSOpts, value) })
		},
		chores: map[string]func(*history){
			"respells": replaceIn(file, `"path"`, `"Path"`),
			"reformats": func(h *history) {
				var settings map[string]any
				if json.Unmarshal([]byte(h.files[file]), &settings) == nil {
					formatted, err := json.Marshal(settings)
					require.NoError(h, err)
					h.files[file] = string(formatted)
				}
			},
		},
	}
}

func crioWorld() world {
	const folder = "/etc/crio/crio.conf.d/"
	configure := func(d runtimeconfig.Daemon, change func(*crio.Config)) runtimeconfig.Edit {
		return d.(crio.Daemon).Configure(func(c *crio.Config) error { change(c); return nil })
	}
	const packaged = "[crio.runtime]\ndefault_runtime = 'crun'\n\n[crio.runtime.runtimes.crun]\n" +
		"runtime_path = '/usr/bin/crun'\nmonitor_path = '/usr/bin/conmon'\n"
	return world{
		name: "crio", daemon: crio.Daemon{}, releases: []string{"1.31.0", "1.33.0", "1.37.0"}, builtIn: "crun",
		starts: []testnode.Files{with(nil), with(testnode.Files{folder + "10-crio.conf": packaged})},
		option: func(path string) runtimeconfig.Runtime {
			return runtimeconfig.Runtime{Options: map[string]any{"monitor_env": []string{"ROOT=" + path}}}
		},
		setText: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *crio.Config) { c.Network.NetworkDir = value })
		},
		addItem: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *crio.Config) { c.Image.PinnedImages = withItem(c.Image.PinnedImages, value) })
		},
		chores: map[string]func(*history){
			"reformats": reformatTOML(folder),
			"respells":  replaceIn(folder, "runtime_path", "Runtime_Path"),
			"renames the drop-ins": func(h *history) {
				renamed := testnode.Files{}
				for name, text := range h.filesIn(folder) {
					delete(h.files, name)
					renamed[strings.TrimSuffix(name, ".conf")+".m.conf"] = text
				}
				maps.Copy(h.files, renamed)
			},
		},
	}
}

func podmanWorld() world {
	const main = "/etc/containers/containers.conf"
	configure := func(d runtimeconfig.Daemon, change func(*podman.Config)) runtimeconfig.Edit {
		return d.(podman.Daemon).Configure(func(c *podman.Config) error { change(c); return nil })
	}
	return world{
		name: "podman", daemon: podman.Daemon{}, releases: []string{"5.7.0", "5.7.1", "5.8.2"}, builtIn: "crun",
		starts: []testnode.Files{with(nil), with(testnode.Files{main: "# Ours.\n[engine]\nruntime = 'crun'\n[containers]\ndns_options = ['ours', {append = true}]\n"})},
		option: func(path string) runtimeconfig.Runtime {
			return runtimeconfig.Runtime{Args: []string{"--root=" + path}}
		},
		setText: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *podman.Config) { c.Containers.InitPath = value })
		},
		addItem: func(d runtimeconfig.Daemon, value string) runtimeconfig.Edit {
			return configure(d, func(c *podman.Config) { c.Containers.DNSOptions = withItem(c.Containers.DNSOptions, value) })
		},
		chores: map[string]func(*history){
			"reformats": reformatTOML(main),
			"respells":  replaceIn(main, "init_path", "Init_Path"),
			"renames the drop-ins": func(h *history) {
				renamed := testnode.Files{}
				for name, text := range h.filesIn(main + ".d/") {
					delete(h.files, name)
					renamed[strings.TrimSuffix(name, ".conf")+".m.conf"] = text
				}
				maps.Copy(h.files, renamed)
			},
		},
	}
}

const (
	k3sFolder  = "/var/lib/rancher/k3s/agent/etc/containerd/"
	k3sImports = `imports = ["` + k3sFolder + `config-v3.toml.d/*.toml"]`
	// k3sBase stands in for the template inside k3s, which adds the crun that it finds on the node.
	k3sBase = `version = 3
IMPORTS
{{ with .NodeConfig.DefaultRuntime }}
[plugins.'io.containerd.cri.v1.runtime'.containerd]
  default_runtime_name = "{{ . }}"
{{ end }}
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
  SystemdCgroup = true
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.'crun']
  runtime_type = "io.containerd.runc.v2"
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.'crun'.options]
  BinaryName = "/usr/bin/crun"
  SystemdCgroup = true
`
)

func k3sWorld(name, imports string) world {
	const templateFile = k3sFolder + "config-v3.toml.tmpl"
	base := strings.Replace(k3sBase, "IMPORTS", imports, 1)
	w := world{
		name: name, daemon: containerd.Daemon{}, releases: []string{"2.2.7", "2.4.2"}, builtIn: "runc", option: rootOption,
		starts: []testnode.Files{with(testnode.Files{"/etc/systemd/system/k3s.service": "[Service]\nExecStart=/usr/local/bin/k3s server\n"})},
		chores: map[string]func(*history){"reformats": reformatTOML(k3sFolder + "config-v3.toml.d/")},
		boot: func(h *history) {
			text, isCustom := h.files[templateFile]
			if !isCustom {
				text = base
			}
			parsed, err := template.New("").Parse(text)
			require.NoError(h, err)
			template.Must(parsed.New("base").Parse(base))
			var data struct {
				NodeConfig    struct{ DefaultRuntime string }
				ExtraRuntimes map[string]struct{}
			}
			var rendered strings.Builder
			require.NoError(h, parsed.Execute(&rendered, data))
			h.files[k3sFolder+"config.toml"] = rendered.String()
		},
	}
	if imports == "" {
		w.tune = func(h *history, runtime, path string) {
			var text strings.Builder
			for line := range strings.Lines(h.files[templateFile]) {
				text.WriteString(line)
				if strings.Contains(line, "BinaryName") && strings.HasSuffix(line, ":"+runtime+"\n") {
					text.WriteString("Root = '" + path + "'\n")
				}
			}
			h.files[templateFile] = text.String()
		}
	}
	return w
}
