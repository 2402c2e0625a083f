package loading

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	snapshotterSetting   = schema.SettingAt("cri", "snapshotter")
	registrySetting      = schema.SettingAt("cri", "registry")
	cniSetting           = schema.SettingAt("cri", "cni")
	streamPortSetting    = schema.SettingAt("cri", "stream_server_port")
	streamAddressSetting = schema.SettingAt("cri", "stream_server_address")
	tcpAddressSetting    = schema.SettingAt("grpc", "tcp_address")
	statsSetting         = schema.SettingAt("cri", "stats_collect_period")
)

func (p *Prediction) failCRI(f engine.Finding) { p.Fail(noCRI, f) }

func (p *Prediction) failOn(outcome runtimeconfig.Outcome, faults []engine.Finding) {
	for _, f := range faults {
		p.Fail(outcome, f)
	}
}

func (p *Prediction) checkImageService() {
	p.checkRegistry()
	p.checkSnapshotter()
	for _, runtime := range p.config.Get("plugins", schema.PluginCRIImages, "runtime_platforms").Members() {
		if platform := runtime.Get("platform"); platform.Str() != "" {
			p.failOn(noCRI, p.platformFaults(platform, runtime))
		}
	}
}

func (p *Prediction) checkRuntimeService() {
	p.checkDefaultRuntime()
	for _, runtime := range p.runtimes().Members() {
		p.checkRuntime(runtime)
	}
	dir, dirs := p.Get(cniSetting).Get("bin_dir"), p.Get(cniSetting).Get("bin_dirs")
	setsBoth := dir.Str() != "" && !dirs.IsZero() && !p.fieldAt(p.key(cniSetting, "bin_dirs")).IsDefault(dirs)
	if setsBoth && p.Follows(schema.ConvertsBinDir) {
		p.failCRI(problem(codeConflict, dir, "bin_dir and bin_dirs are both set").
			See(dirs).Do("List every folder in bin_dirs, and remove bin_dir."))
	}
}

func (p *Prediction) checkDefaultRuntime() {
	name, runtime := p.Get(schema.DefaultRuntimeSetting), p.defaultRuntime()
	isWrongType := func(f engine.Finding) bool { return f.Code == codeWrongType }
	switch {
	case runtime == nil && (p.Unreadable || slices.ContainsFunc(p.Faults, isWrongType)):
		// It may be in what could not be read.
	case runtime == nil && name.Text == schema.Runc:
		p.failCRI(engine.Problem(codeUndefinedDefault, tree.FirstPosition(p.runtimes(), name),
			`the default runtime "runc" is not declared: on %s a runtimes table replaces the built-in one`, p.Title).
			See(name).See(p.displacedRuntimes(schema.Runc)...).
			Do("Declare runc beside the other runtimes.").Fixed(p.fixSettings((*Prediction).restoreRunc)))
	case runtime == nil || name.Text == "":
		f := problem(codeUndefinedDefault, name, "the default runtime %q is not declared", name.Text).
			See(p.displacedRuntimes(name.Text)...).Do("Declare it, or name another.")
		if meant := suggest.Closest(name.Text, p.runtimes().Keys()); meant != "" && f.Related == nil {
			f = f.Do("Declare it, or name another; did you mean %q?", meant)
			// Only the case is put right: names are short, and runc is not a misspelling of crun or runsc.
			if strings.EqualFold(meant, name.Text) {
				f = f.Fixed(p.Replace(name, tree.NewString(meant)))
			}
		}
		p.failCRI(f)
	default:
		cri := p.config.Get("plugins", schema.PluginCRI)
		p.checkLegacyKey(cri.Get("systemd_cgroup"), runtime, "SystemdCgroup")
		p.checkLegacyKey(cri.Get("containerd", "no_pivot"), runtime, "NoPivotRoot")
	}
}

// displacedRuntimes returns each declaration of a runtime that lost its place, followed by what took it.
func (p *Prediction) displacedRuntimes(name string) (nodes []*tree.Node) {
	for _, d := range p.displaced {
		if lost := cmp.Or(d.lost.Get("containerd", "runtimes", name), d.lost.Get(name)); lost != nil {
			nodes = append(nodes, lost, d.by)
		}
	}
	return nodes
}

// checkLegacyKey refuses a key of the legacy shim beside any other. Its successor is an option of the runtime.
func (p *Prediction) checkLegacyKey(n, runtime *tree.Node, option string) {
	if !n.IsZero() && schema.ShimOf(runtime) != schema.LegacyShim {
		p.failCRI(problem(codeLegacyKey, n,
			"%s works only with the runtime type %s, which %q does not have", n.Key, schema.LegacyShim, runtime.Key).
			Do("Set %s in the options of %q instead.", option, runtime.Key).
			Fixed(p.fixSettings(func(now *Prediction) *tree.Node { return now.modernize(n.Key, runtime.Key, option) })))
	}
}

func (p *Prediction) checkRuntime(runtime *tree.Node) {
	p.checkLegacyKey(runtime.Get("runtime_engine"), runtime, "BinaryName")
	p.checkLegacyKey(runtime.Get("runtime_root"), runtime, "Root")
	const privileged = "privileged_without_host_devices"
	if all := runtime.Get(privileged + "_all_devices_allowed"); all.True() && !runtime.Get(privileged).True() {
		p.failCRI(problem(codeConflict, all, "%s is set without %s", all.Key, privileged).Do("Set both or neither."))
	}
	if !runtime.Get("io_type").IsZero() {
		p.checkText(p.key(schema.RuntimesSetting, runtime.Key, "io_type"), ioType, noCRI)
	}
	if p.Node == nil {
		return
	}
	const cgroupV1File = "/sys/fs/cgroup/memory/tasks"
	if writable := runtime.Get("cgroup_writable"); writable.True() && rootfs.Exists(p.Node, cgroupV1File) {
		p.failCRI(problem(codeConflict, writable, "cgroup_writable is set on a node with cgroup v1").Do("Remove it."))
	}
	if spec := runtime.Get("base_runtime_spec"); spec.Str() != "" {
		content, err := rootfs.ReadFile(p.Node, p.Absolute(spec.Text))
		if err == nil && json.NewDecoder(bytes.NewReader(content)).Decode(&struct{}{}) != nil {
			err = errors.New(spec.Text + " is not a JSON object")
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) && !rootfs.IsUnseen(err) {
			p.failCRI(problem(codeBadFile, spec, "the base_runtime_spec of %q cannot be loaded: %v", runtime.Key, err).
				Do(`Restore the file, which "ctr oci spec" can start, or remove the key.`))
		}
	}
}

func (p *Prediction) checkRegistry() {
	registry := p.Get(registrySetting)
	refuse := func(n *tree.Node, what string) {
		if folders := p.Get(schema.ConfigPathSetting); folders.Str() != "" {
			p.failCRI(problem(codeMirrorsWithConfigPath, n,
				"%s is set together with config_path = %q", what, folders.Text).
				See(folders).Do(`Move it to a hosts.toml under config_path, or set config_path = "".`))
		}
	}
	if mirrors := registry.Get("mirrors").Members(); len(mirrors) > 0 {
		refuse(mirrors[0], "registry.mirrors")
	}
	for _, auth := range registry.Get("auths").Members() {
		if !succeeds(url.Parse(auth.Key)) {
			p.failCRI(problem(codeBadValue, auth, "a key of registry.auths is not a URL").
				Do("Write it as https://HOST:PORT, or use an image pull secret."))
		}
	}
	for _, config := range registry.Get("configs").Members() {
		if tls := config.Get("tls"); tls != nil {
			refuse(tls, "a tls table in registry.configs")
		}
	}
}

func (p *Prediction) checkSnapshotter() {
	name := p.Get(snapshotterSetting)
	if name.Text == "" && p.Follows(schema.Containerd1) {
		name = p.fieldAt(p.key(snapshotterSetting)).Builtin
	}
	if cause := p.whyAbsent(schema.SnapshotterPrefix + name.Text); cause != "" {
		disabler := p.disabledBy(schema.SnapshotterPrefix + name.Text)
		at := tree.FirstPosition(name, disabler)
		p.failCRI(engine.Problem(codeSnapshotter, at, "the snapshotter %q %s", name.Text, cause).
			See(disabler).Do(`Set it up, or name another. The usual one is "overlayfs".`))
	}
}

func (p *Prediction) checkStreaming() {
	cri := p.config.Get("plugins", schema.PluginCRI)
	pair := cri.Get("x509_key_pair_streaming")
	cert, key := pair.Get("tls_cert_file"), pair.Get("tls_key_file")
	isUnused := !cert.IsZero() && !cri.Get("enable_tls_streaming").True()
	if cert.IsZero() != key.IsZero() || isUnused {
		p.failCRI(engine.Problem(codeConflict, tree.FirstPosition(cert, key),
			"tls_cert_file and tls_key_file need each other and enable_tls_streaming").
			Do("Set all three, or remove the files' names."))
		return
	}
	for _, n := range []*tree.Node{cert, key} {
		if !n.IsZero() && p.Lacks(n.Text) {
			p.failCRI(problem(codeBadFile, n, "%s names %s, which does not exist", n.Key, n.Text).
				Do("Restore the file."))
		}
	}
}

// listensOnTCP reports whether the daemon opens tcp_address. As a plugin, that listener waits for a service that wants it.
func (p *Prediction) listensOnTCP() bool {
	if !p.Follows(schema.HasServerPlugins) {
		return true
	}
	isWanted := !p.value("plugins", schema.PluginCRI, "disable_tcp_service").True() && p.starts(schema.PluginCRI)
	return isWanted && !p.failsAlone(schema.PluginTCPServer)
}

// checkServing finds what ends the daemon only once a plugin has started.
func (p *Prediction) checkServing() {
	if p.starts(schema.PluginCRI) {
		p.checkText(p.key(streamPortSetting), tcpPort, exits)
		p.checkText(p.key(streamAddressSetting), bareHost, exits)
		p.checkNRIPaths()
	}
	if p.listensOnTCP() {
		p.checkText(p.key(tcpAddressSetting), hostPort, exits)
	}
	key := p.key(statsSetting)
	if plugin := key[1]; integer(p.value(key...)) <= 0 && p.Follows(schema.CrashesOnZeroPeriod) && p.starts(plugin) {
		p.failValue(key, "above zero", exits)
	}
}
