package containerd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func (p *prediction) failCRI(f finding) { p.fail(runtimeconfig.NoCRI, f) }

func (p *prediction) checkImageService() {
	p.checkRegistry()
	p.checkSnapshotter()
}

func (p *prediction) checkRuntimeService() {
	p.checkDefaultRuntime()
	for _, runtime := range p.runtimes().Members() {
		p.checkRuntime(runtime)
	}
	if cni := p.get(cniSetting); convertsBinDir.has(p.release) && cni.Get("bin_dir").Str() != "" {
		if dirs := cni.Get("bin_dirs"); !isZero(dirs) && !p.schema.at(p.key(cniSetting, "bin_dirs"), p.release).isDefault(dirs) {
			p.failCRI(problem(codeConflict, cni.Get("bin_dir").Position(), "bin_dir and bin_dirs are both set").
				see(dirs).remedy("List every folder in bin_dirs, and remove bin_dir."))
		}
	}
}

func (p *prediction) checkDefaultRuntime() {
	name, runtimes := p.get(defaultSetting), p.runtimes()
	switch runtime := p.defaultRuntime(); {
	case runtime == nil && (p.unreadable || p.faults.Has(codeWrongType)):
		// It may be in what could not be read.
	case runtime == nil && name.Text == runcName:
		p.failCRI(problem(codeUndefinedDefault, firstPosition(runtimes, name),
			`the default runtime "runc" is not declared: on %s a runtimes table replaces the built-in one`, p.name()).
			see(name).see(p.displacedRuntimes(runcName)...).remedy("Declare runc beside the other runtimes.").fix(p.fixSettings((*prediction).restoreRunc)))
	case runtime == nil || name.Text == "":
		f := problem(codeUndefinedDefault, name.Position(), "the default runtime %q is not declared", name.Text).
			see(p.displacedRuntimes(name.Text)...).remedy("Declare it, or name another.")
		if meant := suggest.Closest(name.Text, memberKeys(runtimes)); meant != "" && f.Related == nil {
			// Runtimes' names are short, and runc is not a misspelling of crun or runsc.
			if f = f.remedy("Declare it, or name another; did you mean %q?", meant); strings.EqualFold(meant, name.Text) {
				f = f.fix(p.fixValue(name, tree.NewString(meant)))
			}
		}
		p.failCRI(f)
	case runtime.Get("runtime_type").Str() != legacyShim:
		cri := p.config.Get("plugins", pluginCRI)
		p.checkLegacyKey(cri.Get("systemd_cgroup"), runtime, "SystemdCgroup")
		p.checkLegacyKey(cri.Get("containerd", "no_pivot"), runtime, "NoPivotRoot")
	}
}

// displacedRuntimes returns the declarations of a runtime that lost their place, and what took it.
func (p *prediction) displacedRuntimes(name string) (nodes []*tree.Node) {
	for _, d := range p.displaced {
		if lost := cmp.Or(d.lost.Get("containerd", "runtimes", name), d.lost.Get(name)); lost != nil {
			nodes = append(nodes, lost, d.by)
		}
	}
	return nodes
}

// checkLegacyKey refuses a key of the first shim, whose successor is an option of the runtime.
func (p *prediction) checkLegacyKey(n, runtime *tree.Node, option string) {
	if !isZero(n) {
		p.failCRI(problem(codeLegacyKey, n.Position(), "%s works only with the runtime type %s, which %q does not have", n.Key, legacyShim, runtime.Key).
			remedy("Set %s in the options of %q instead.", option, runtime.Key).
			fix(p.fixSettings(func(p *prediction) *tree.Node { return p.modernize(n.Key, runtime.Key, option) })))
	}
}

var ioType = oneOf("fifo", "streaming")

func (p *prediction) checkRuntime(runtime *tree.Node) {
	if runtime.Get("runtime_type").Str() != legacyShim {
		p.checkLegacyKey(runtime.Get("runtime_engine"), runtime, "BinaryName")
		p.checkLegacyKey(runtime.Get("runtime_root"), runtime, "Root")
	}
	const privileged = "privileged_without_host_devices"
	if all := runtime.Get(privileged + "_all_devices_allowed"); all.True() && !runtime.Get(privileged).True() {
		p.failCRI(problem(codeConflict, all.Position(), "%s is set without %s", all.Key, privileged).remedy("Set both or neither."))
	}
	if io := runtime.Get("io_type"); !isZero(io) {
		p.checkText(p.key(runtimesSetting, runtime.Key, io.Key), io, ioType, runtimeconfig.NoCRI)
	}
	if writable := runtime.Get("cgroup_writable"); writable.True() && p.node != nil && rootfs.Exists(p.node, "/sys/fs/cgroup/memory/tasks") {
		p.failCRI(problem(codeConflict, writable.Position(), "cgroup_writable is set on a node with cgroup v1").remedy("Remove it."))
	}
	if spec := runtime.Get("base_runtime_spec"); spec.Str() != "" && p.node != nil {
		content, err := rootfs.ReadFile(p.node, p.absolute(spec.Text))
		if err == nil && json.NewDecoder(bytes.NewReader(content)).Decode(&struct{}{}) != nil {
			err = errors.New(spec.Text + " is not a JSON object")
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			p.failCRI(problem(codeBadFile, spec.Position(), "the base_runtime_spec of %q cannot be loaded: %v", runtime.Key, err).
				remedy(`Restore the file, which "ctr oci spec" can start, or remove the key.`))
		}
	}
}

func (p *prediction) checkRegistry() {
	registry := p.get(registrySetting)
	refuse := func(n *tree.Node, what string) {
		if folders := p.value(p.key(registrySetting, "config_path")...); folders.Str() != "" {
			p.failCRI(problem(codeMirrorsWithConfigPath, n.Position(), "%s is set together with config_path = %q", what, folders.Text).
				see(folders).remedy(`Move it to a hosts.toml under config_path, or set config_path = "".`))
		}
	}
	if mirrors := registry.Get("mirrors").Members(); len(mirrors) > 0 {
		refuse(mirrors[0], "registry.mirrors")
	}
	for _, config := range registry.Get("configs").Members() {
		if tls := config.Get("tls"); tls != nil {
			refuse(tls, "a tls table in registry.configs")
		}
	}
}

// snapshotterNeeds holds the key without which a snapshotter does not start.
var snapshotterNeeds = map[string]string{"devmapper": "pool_name", "blockfile": "scratch_file"}

func (p *prediction) checkSnapshotter() {
	name := p.get(snapshotterSetting)
	if name.Text == "" && containerd1.has(p.release) {
		name = p.schema.at(p.key(snapshotterSetting), p.release).builtin
	}
	if cause := p.snapshotterFault(name.Text); cause != "" {
		disabler := p.disabler(snapshotterPrefix + name.Text)
		p.failCRI(problem(codeSnapshotter, firstPosition(name, disabler), "the snapshotter %q %s", name.Text, cause).
			see(disabler).remedy(`Set it up, or name another. The usual one is "overlayfs".`))
	}
}

// snapshotterFault says why a snapshotter does not start, or returns "".
func (p *prediction) snapshotterFault(name string) string {
	switch id, need := snapshotterPrefix+name, snapshotterNeeds[name]; {
	case p.disabler(id) != nil:
		return "is in disabled_plugins"
	case !p.hasPlugin(id):
		return "is neither built in nor a proxy plugin"
	case need != "" && isZero(p.config.Get("plugins", id, need)) && p.config.Get("proxy_plugins", name) == nil:
		return "has no " + need
	}
	return ""
}

func (p *prediction) checkStreaming() {
	cri := p.config.Get("plugins", pluginCRI)
	cert, key := cri.Get("x509_key_pair_streaming", "tls_cert_file"), cri.Get("x509_key_pair_streaming", "tls_key_file")
	if isZero(cert) != isZero(key) || !isZero(cert) && !cri.Get("enable_tls_streaming").True() {
		p.failCRI(problem(codeConflict, firstPosition(cert, key), "tls_cert_file and tls_key_file need each other and enable_tls_streaming").
			remedy("Set all three, or remove the files' names."))
		return
	}
	for _, n := range []*tree.Node{cert, key} {
		if !isZero(n) && p.node != nil {
			if _, err := rootfs.Stat(p.node, p.absolute(n.Text)); rootfs.IsMissing(err) {
				p.failCRI(problem(codeBadFile, n.Position(), "%s names %s, which does not exist", n.Key, n.Text).remedy("Restore the file."))
			}
		}
	}
}

// checkServing finds what ends the daemon only once a plugin has started.
func (p *prediction) checkServing() {
	if p.starts(pluginCRI) {
		p.checkText(p.key(streamPortSetting), p.get(streamPortSetting), tcpPort, runtimeconfig.Exits)
	}
	if period, _ := p.get(statsSetting).Int(); period <= 0 && crashesOnZeroPeriod.has(p.release) && p.starts(p.key(statsSetting)[1]) {
		p.failValue(p.key(statsSetting), "above zero", runtimeconfig.Exits)
	}
}
