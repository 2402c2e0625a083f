package loading

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func (p *Prediction) failCRI(f engine.Finding) { p.Fail(runtimeconfig.NoCRI, f) }

func (p *Prediction) checkImageService() {
	p.checkRegistry()
	p.checkSnapshotter()
}

func (p *Prediction) checkRuntimeService() {
	p.checkDefaultRuntime()
	for _, runtime := range p.runtimes().Members() {
		p.checkRuntime(runtime)
	}
	if cni := p.Get(schema.CNISetting); p.Follows(schema.ConvertsBinDir) && cni.Get("bin_dir").Str() != "" {
		if dirs := cni.Get("bin_dirs"); !dirs.IsZero() && !p.schema.At(p.key(schema.CNISetting, "bin_dirs"), p.release).IsDefault(dirs) {
			p.failCRI(engine.Problem(codeConflict, cni.Get("bin_dir").Position(), "bin_dir and bin_dirs are both set").
				See(dirs).Do("List every folder in bin_dirs, and remove bin_dir."))
		}
	}
}

func (p *Prediction) checkDefaultRuntime() {
	name, runtimes := p.Get(schema.DefaultRuntimeSetting), p.runtimes()
	switch runtime := p.defaultRuntime(); {
	case runtime == nil && (p.Unreadable || slices.ContainsFunc(p.Faults, func(f engine.Finding) bool { return f.Code == codeWrongType })):
		// It may be in what could not be read.
	case runtime == nil && name.Text == schema.Runc:
		p.failCRI(engine.Problem(codeUndefinedDefault, tree.FirstPosition(runtimes, name),
			`the default runtime "runc" is not declared: on %s a runtimes table replaces the built-in one`, p.Title).
			See(name).See(p.displacedRuntimes(schema.Runc)...).Do("Declare runc beside the other runtimes.").Fixed(p.fixSettings((*Prediction).restoreRunc)))
	case runtime == nil || name.Text == "":
		f := engine.Problem(codeUndefinedDefault, name.Position(), "the default runtime %q is not declared", name.Text).
			See(p.displacedRuntimes(name.Text)...).Do("Declare it, or name another.")
		if meant := suggest.Closest(name.Text, runtimes.Keys()); meant != "" && f.Related == nil {
			// Runtimes' names are short, and runc is not a misspelling of crun or runsc.
			if f = f.Do("Declare it, or name another; did you mean %q?", meant); strings.EqualFold(meant, name.Text) {
				f = f.Fixed(p.Replace(name, tree.NewString(meant)))
			}
		}
		p.failCRI(f)
	case runtime.Get("runtime_type").Str() != schema.LegacyShim:
		cri := p.config.Get("plugins", schema.PluginCRI)
		p.checkLegacyKey(cri.Get("systemd_cgroup"), runtime, "SystemdCgroup")
		p.checkLegacyKey(cri.Get("containerd", "no_pivot"), runtime, "NoPivotRoot")
	}
}

// displacedRuntimes returns the declarations of a runtime that lost their place, and what took it.
func (p *Prediction) displacedRuntimes(name string) (nodes []*tree.Node) {
	for _, d := range p.displaced {
		if lost := cmp.Or(d.lost.Get("containerd", "runtimes", name), d.lost.Get(name)); lost != nil {
			nodes = append(nodes, lost, d.by)
		}
	}
	return nodes
}

// checkLegacyKey refuses a key of the first shim, whose successor is an option of the runtime.
func (p *Prediction) checkLegacyKey(n, runtime *tree.Node, option string) {
	if !n.IsZero() {
		p.failCRI(engine.Problem(codeLegacyKey, n.Position(), "%s works only with the runtime type %s, which %q does not have", n.Key, schema.LegacyShim, runtime.Key).
			Do("Set %s in the options of %q instead.", option, runtime.Key).
			Fixed(p.fixSettings(func(p *Prediction) *tree.Node { return p.modernize(n.Key, runtime.Key, option) })))
	}
}

var ioType = oneOf("fifo", "streaming")

func (p *Prediction) checkRuntime(runtime *tree.Node) {
	if runtime.Get("runtime_type").Str() != schema.LegacyShim {
		p.checkLegacyKey(runtime.Get("runtime_engine"), runtime, "BinaryName")
		p.checkLegacyKey(runtime.Get("runtime_root"), runtime, "Root")
	}
	const privileged = "privileged_without_host_devices"
	if all := runtime.Get(privileged + "_all_devices_allowed"); all.True() && !runtime.Get(privileged).True() {
		p.failCRI(engine.Problem(codeConflict, all.Position(), "%s is set without %s", all.Key, privileged).Do("Set both or neither."))
	}
	if io := runtime.Get("io_type"); !io.IsZero() {
		p.checkText(p.key(schema.RuntimesSetting, runtime.Key, io.Key), io, ioType, runtimeconfig.NoCRI)
	}
	if writable := runtime.Get("cgroup_writable"); writable.True() && p.Node != nil && rootfs.Exists(p.Node, "/sys/fs/cgroup/memory/tasks") {
		p.failCRI(engine.Problem(codeConflict, writable.Position(), "cgroup_writable is set on a node with cgroup v1").Do("Remove it."))
	}
	if spec := runtime.Get("base_runtime_spec"); spec.Str() != "" && p.Node != nil {
		content, err := rootfs.ReadFile(p.Node, p.Absolute(spec.Text))
		if err == nil && json.NewDecoder(bytes.NewReader(content)).Decode(&struct{}{}) != nil {
			err = errors.New(spec.Text + " is not a JSON object")
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			p.failCRI(engine.Problem(codeBadFile, spec.Position(), "the base_runtime_spec of %q cannot be loaded: %v", runtime.Key, err).
				Do(`Restore the file, which "ctr oci spec" can start, or remove the key.`))
		}
	}
}

func (p *Prediction) checkRegistry() {
	registry := p.Get(schema.RegistrySetting)
	refuse := func(n *tree.Node, what string) {
		if folders := p.value(p.key(schema.RegistrySetting, "config_path")...); folders.Str() != "" {
			p.failCRI(engine.Problem(codeMirrorsWithConfigPath, n.Position(), "%s is set together with config_path = %q", what, folders.Text).
				See(folders).Do(`Move it to a hosts.toml under config_path, or set config_path = "".`))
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

func (p *Prediction) checkSnapshotter() {
	name := p.Get(schema.SnapshotterSetting)
	if name.Text == "" && p.Follows(schema.Containerd1) {
		name = p.schema.At(p.key(schema.SnapshotterSetting), p.release).Builtin
	}
	if cause := p.snapshotterFault(name.Text); cause != "" {
		disabler := p.disabler(schema.SnapshotterPrefix + name.Text)
		p.failCRI(engine.Problem(codeSnapshotter, tree.FirstPosition(name, disabler), "the snapshotter %q %s", name.Text, cause).
			See(disabler).Do(`Set it up, or name another. The usual one is "overlayfs".`))
	}
}

// snapshotterFault says why a snapshotter does not start, or returns "".
func (p *Prediction) snapshotterFault(name string) string {
	switch id, need := schema.SnapshotterPrefix+name, snapshotterNeeds[name]; {
	case p.disabler(id) != nil:
		return "is in disabled_plugins"
	case !p.hasPlugin(id):
		return "is neither built in nor a proxy plugin"
	case need != "" && p.config.Get("plugins", id, need).IsZero() && p.config.Get("proxy_plugins", name) == nil:
		return "has no " + need
	}
	return ""
}

func (p *Prediction) checkStreaming() {
	cri := p.config.Get("plugins", schema.PluginCRI)
	cert, key := cri.Get("x509_key_pair_streaming", "tls_cert_file"), cri.Get("x509_key_pair_streaming", "tls_key_file")
	if cert.IsZero() != key.IsZero() || !cert.IsZero() && !cri.Get("enable_tls_streaming").True() {
		p.failCRI(engine.Problem(codeConflict, tree.FirstPosition(cert, key), "tls_cert_file and tls_key_file need each other and enable_tls_streaming").
			Do("Set all three, or remove the files' names."))
		return
	}
	for _, n := range []*tree.Node{cert, key} {
		if !n.IsZero() && p.Node != nil {
			if _, err := rootfs.Stat(p.Node, p.Absolute(n.Text)); rootfs.IsMissing(err) {
				p.failCRI(engine.Problem(codeBadFile, n.Position(), "%s names %s, which does not exist", n.Key, n.Text).Do("Restore the file."))
			}
		}
	}
}

// checkServing finds what ends the daemon only once a plugin has started.
func (p *Prediction) checkServing() {
	if p.starts(schema.PluginCRI) {
		p.checkText(p.key(streamPortSetting), p.Get(streamPortSetting), tcpPort, runtimeconfig.Exits)
	}
	if period, _ := p.Get(statsSetting).Int(); period <= 0 && p.Follows(schema.CrashesOnZeroPeriod) && p.starts(p.key(statsSetting)[1]) {
		p.failValue(p.key(statsSetting), "above zero", runtimeconfig.Exits)
	}
}
